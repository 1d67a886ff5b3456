"""Constructive induction: counts and equalities that say more than the attributes behind them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from learner.coverage.encoding import COMMON
from learner.coverage.rollup import over_rows, rollups_of
from learner.coverage.rollup_kernels import count_tallies, lineages
from learner.data.examples import Examples, Indices, Values
from learner.data.schema import Attribute, CountAcross, CountUnder, Equality
from learner.features.selection import contingency, log_significance
from learner.rules.notation import number
from learner.settings import Settings

MOST_CONSTRUCTED = 12
MOST_COUNTS = 4
# Higher counts are taken together when a count is judged.
LONGEST_COUNT = 8
MOST_PAIRS = 2_000
# A numeric column with this few whole values may well be a coded answer.
FEW_VALUES = 10


def with_constructions(examples: Examples, classes: Indices) -> Examples:
    """Add the constructed attributes that tell the classes apart better than their parts do."""
    schema = examples.schema
    domains = {a.name: _shareable(a, examples) for a in schema.attributes if not a.holds_concepts}
    domains = {name: domain for name, domain in domains.items() if len(domain) > 1}
    made = [*_counts_across(domains), *islice(_equalities(domains, examples), MOST_PAIRS)]
    trial = replace(schema, attributes=(*schema.attributes, *made))

    def significance(values: Values) -> float:
        return log_significance(contingency(values.values, classes))

    alone = {name: significance(examples.values(name)) for name in domains}
    found = _counts_under(examples, classes, 0)
    tried = len(made) + len(found)
    for attribute in made:
        assert attribute.construction
        together = significance(examples.construct(attribute.construction))
        if together > max(alone[name] for name in trial.sources(attribute.name)):
            found[attribute] = together
    return _adding(examples, _best(found, tried)[:MOST_CONSTRUCTED])


def with_counts(examples: Examples, classes: Indices, settings: Settings) -> Examples:
    """Add each set's size, and the counts under concepts that say most beyond their presence."""
    sets = [a.name for a in examples.schema.attributes if a.is_countable]
    sizes = [CountUnder(name, "").as_attribute() for name in sets]
    found = _counts_under(examples, classes, settings.min_depth)
    return _adding(examples, [*sizes, *_best(found, len(found))[:MOST_COUNTS]])


def _best(found: dict[Attribute, float], tried: int) -> list[Attribute]:
    """Return those that are significant at 5% after Bonferroni's correction, best first."""
    passed = [attribute for attribute in found if found[attribute] > np.log(tried / 0.05)]
    return sorted(passed, key=lambda attribute: -found[attribute])


def _adding(examples: Examples, attributes: list[Attribute]) -> Examples:
    schema = examples.schema
    taken = {attribute.name for attribute in schema.attributes} | examples.columns.keys()
    new = (attribute for attribute in attributes if attribute.name not in taken)
    return examples.under(replace(schema, attributes=(*schema.attributes, *new)))


def _shareable(attribute: Attribute, examples: Examples) -> tuple[str, ...]:
    """Return the values that the attribute may have in common with others."""
    if attribute.domain or attribute.is_date:
        return attribute.domain
    values = examples.values(attribute.name).values
    distinct = np.unique(values[~np.isnan(values)])
    coded = len(distinct) <= FEW_VALUES and (distinct == np.floor(distinct)).all()
    return tuple(map(number, distinct)) if coded else ()


def _counts_across(domains: dict[str, tuple[str, ...]]) -> Iterator[Attribute]:
    groups = defaultdict(list)
    for name, domain in domains.items():
        for value in domain:
            groups[value, frozenset[str]()].append(name)
            groups[value, frozenset(domain)].append(name)
    counts = (CountAcross(tuple(g), value) for (value, _), g in groups.items() if len(g) > 1)
    for count in dict.fromkeys(counts):
        name = f"count({', '.join(count.attributes)} = {count.value})"
        yield Attribute(name, "numeric", construction=count)


def _equalities(domains: dict[str, tuple[str, ...]], examples: Examples) -> Iterator[Attribute]:
    for left, right in combinations(domains, 2):
        alike = bool(examples.schema[left].domain) == bool(examples.schema[right].domain)
        if alike and len({*domains[left]} & {*domains[right]}) > 1:
            name = f"equal({left}, {right})"
            yield Attribute(name, "nominal", ("no", "yes"), Equality(left, right))


def _counts_under(examples: Examples, classes: Indices, min_depth: int) -> dict[Attribute, float]:
    """Return the significance of the count under each common concept, in the rows that have it."""
    found, (graph, rollups) = {}, rollups_of(examples, min_depth)
    for name in (a.name for a in examples.schema.attributes if a.is_countable):
        rollup = rollups[name]
        common = rollup.heads[rollup.support >= COMMON * examples.size]
        place = np.full(len(graph.nodes), -1, np.int32)
        place[common] = np.arange(len(common))
        lineage = lineages(rollup.values, graph.parents, place)
        shape = len(common), LONGEST_COUNT, int(classes.max()) + 1
        tallies = over_rows(count_tallies, rollup.rows, lineage, classes.astype(np.int32), shape)
        for head, table in zip(common, -np.diff(tallies, axis=1, append=0), strict=True):
            count = CountUnder(name, graph.nodes[head])
            found[count.as_attribute()] = log_significance(table[table.any(axis=1)])
    return found
