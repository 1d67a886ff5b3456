"""The single conditions that measure how far a row matches the rules."""

from collections.abc import Iterable, Iterator

from learner.aq.search import Candidate
from learner.coverage.encoding import Encoding
from learner.rules.conditions import Between, Condition, Has, HasAny

# About how many other bounds show how far a number lies from a rule's own.
GRADES = 5


def parts_of(rules: list[Candidate], encoding: Encoding, *, near: bool) -> list[Condition]:
    """Return the rules' conditions and, with `near`, their near matches. None is a whole rule."""
    parts = [part for rule in rules for condition in rule.premise for part in _split(condition)]
    if near:
        parts += [other for part in parts for other in _near_matches(part, encoding)]
        for name in dict.fromkeys(part.attribute for part in parts):
            if source := encoding.schema[name].first_of:
                parts += _moved(parts, {name: source, source: name}, encoding)
    whole = {rule.premise for rule in rules if not rule.exception}
    return [part for part in dict.fromkeys(parts) if (part,) not in whole]


def _split(condition: Condition) -> Iterable[Condition]:
    if isinstance(condition, HasAny):
        return (Has(condition.attribute, concept) for concept in condition.concepts)
    return (condition,)


def _near_matches(condition: Condition, encoding: Encoding) -> Iterator[Condition]:
    """Yield a concept's parents, or other bounds on the same side of a number."""
    name = condition.attribute
    if isinstance(condition, Has) and condition.present:
        parents = encoding.schema.hierarchy.parents.get(condition.concept, ())
        yield from (Has(name, parent) for parent in parents if encoding.column(name, parent) >= 0)
    elif isinstance(condition, Between):
        cuts = encoding.cuts[name]
        for cut in cuts[:: max(round(len(cuts) / GRADES), 1)]:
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
