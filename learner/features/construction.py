"""Constructive induction: counts and equalities that say more than the attributes behind them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from learner.coverage.encoding import COMMON
from learner.coverage.rollup import Graph, Rollup
from learner.data.examples import Examples, Indices
from learner.data.schema import Attribute, CountAcross, CountUnder, Equality
from learner.features.selection import contingency, log_significance
from learner.rules.notation import number

MOST_CONSTRUCTED = 12
MOST_PAIRS = 2_000
# A numeric column with this few whole values may well be a coded answer.
FEW_VALUES = 10


def with_constructions(examples: Examples, classes: Indices) -> Examples:
    """Add the constructed attributes that tell the classes apart better than their parts do."""
    schema = examples.schema
    domains = {a.name: _shareable(a, examples) for a in schema.attributes if not a.holds_concepts}
    domains = {name: domain for name, domain in domains.items() if len(domain) > 1}
    made = [*_counts_across(domains), *_equalities(domains, examples), *_counts_under(examples)]
    made = [attribute for attribute in made if attribute.name not in examples.columns]
    trial = replace(schema, attributes=(*schema.attributes, *made))

    def table(name: str) -> Indices:
        # A fresh view each time, so that thousands of trial columns are not all kept.
        return contingency(examples.under(trial).values(name).values, classes)

    alone = {name: log_significance(table(name)) for name in domains}
    scores = {}
    for attribute in made:
        counts = table(attribute.name)
        if isinstance(attribute.construction, CountUnder):
            # Having the concept at all needs no count: only the steps beyond 1 add to it.
            score = log_significance(counts[1:])
        else:
            score = log_significance(counts)
            if score <= max(alone[name] for name in trial.sources(attribute.name)):
                continue
        if score > np.log(len(made) / 0.05):
            scores[attribute] = score
    best = sorted(scores, key=lambda attribute: -scores[attribute])[:MOST_CONSTRUCTED]
    return examples.under(replace(schema, attributes=(*schema.attributes, *best)))


def _shareable(attribute: Attribute, examples: Examples) -> tuple[str, ...]:
    """Return the values that the attribute may have in common with others."""
    if attribute.domain:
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


def _equalities(domains: dict[str, tuple[str, ...]], examples: Examples) -> list[Attribute]:
    return [
        Attribute(f"equal({left}, {right})", "nominal", ("no", "yes"), Equality(left, right))
        for left, right in combinations(domains, 2)
        if len({*domains[left]} & {*domains[right]}) > 1
        and bool(examples.schema[left].domain) == bool(examples.schema[right].domain)
    ][:MOST_PAIRS]


def _counts_under(examples: Examples) -> Iterator[Attribute]:
    for attribute in examples.schema.attributes:
        if attribute.kind == "set":
            sets = examples.sets(attribute.name)
            graph = Graph.above(sets.nodes, examples.schema.hierarchy)
            rollup = Rollup.of(sets, graph, min_depth=0)
            for head in rollup.heads[rollup.support >= COMMON * examples.size]:
                yield CountUnder(attribute.name, graph.nodes[head]).as_attribute()
