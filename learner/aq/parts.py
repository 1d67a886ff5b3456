"""The single conditions that measure how far a row matches the rules."""

from collections.abc import Iterable, Iterator

from learner.aq.search import Candidate, Search
from learner.coverage.binning import quantile_cuts
from learner.coverage.encoding import Encoding
from learner.rules.conditions import Between, Condition, Has, HasAny

# About how many other bounds show how far a number lies from a rule's own.
GRADES = 6


def parts_of(search: Search, rules: list[Candidate], *, near: bool) -> list[Condition]:
    """Return the rules' single conditions, and `near` matches, except any that is a rule itself."""
    parts = [part for rule in rules for condition in rule.premise for part in _split(condition)]
    if near:
        parts += [other for part in dict.fromkeys(parts) for other in _near_matches(part, search)]
        for name in dict.fromkeys(part.attribute for part in parts):
            if source := search.encoding.schema[name].first_of:
                parts += _moved(parts, {name: source, source: name}, search.encoding)
    whole = {rule.premise for rule in rules if not rule.exception}
    return [part for part in dict.fromkeys(parts) if (part,) not in whole]


def _split(condition: Condition) -> Iterable[Condition]:
    if isinstance(condition, HasAny):
        return (Has(condition.attribute, concept) for concept in condition.concepts)
    return (condition,)


def _near_matches(condition: Condition, search: Search) -> Iterator[Condition]:
    """Yield a concept's parents, or other bounds on the same side of a number."""
    name, encoding = condition.attribute, search.encoding
    if isinstance(condition, Has) and condition.present:
        parents = encoding.schema.hierarchy.parents.get(condition.concept, ())
        yield from (Has(name, parent) for parent in parents if encoding.column(name, parent) >= 0)
    elif isinstance(condition, Between):
        values = encoding.examples.values(name)
        for cut in search.fixed_cuts(name) or quantile_cuts(values, GRADES):
            if condition.low is not None:
                yield Between(name, cut.above, None)
            if condition.high is not None:
                yield Between(name, None, cut.below)


def _moved(parts: list[Condition], other: dict[str, str], encoding: Encoding) -> list[Has]:
    """Return the first-listed concepts in any place, and the others in the first place."""
    moved = (
        Has(other[part.attribute], part.concept)
        for part in parts
        if isinstance(part, Has) and part.present and part.attribute in other
    )
    return [part for part in moved if encoding.column(part.attribute, part.concept) >= 0]
