"""The single conditions that measure how far a row matches the rules."""

from collections.abc import Iterator

from learner.aq.search import Candidate, is_absence
from learner.coverage.encoding import Encoding
from learner.rules.conditions import Between, Condition, Has, HasAny, concepts_of

# How many other bounds show how far a number lies from a rule's own.
GRADES = 5


def parts_of(rules: list[Candidate], encoding: Encoding) -> list[Condition]:
    """Return the candidate parts of the rules' premises, but none that is a rule by itself."""
    conditions = [condition for rule in rules for condition in rule.premise]
    parts = [part for condition in conditions for part in _parts(condition, encoding)]
    for name in dict.fromkeys(condition.attribute for condition in conditions):
        if source := encoding.schema[name].first_of:
            parts += [
                *_moved(parts, name, source, encoding),
                *_moved(parts, source, name, encoding),
            ]
    whole = {rule.premise for rule in rules if not rule.exception}
    return [part for part in dict.fromkeys(parts) if (part,) not in whole]


def _parts(condition: Condition, encoding: Encoding) -> Iterator[Condition]:
    """Yield the condition and its near matches: a concept's parents, a number's other bounds."""
    name, parents = condition.attribute, encoding.schema.hierarchy.parents
    if not isinstance(condition, HasAny):
        yield condition
    for concept in () if is_absence(condition) else concepts_of(condition):
        yield Has(name, concept)
        yield from (
            Has(name, up) for up in parents.get(concept, ()) if encoding.column(name, up) >= 0
        )
    if isinstance(condition, Between):
        cuts = encoding.cuts[name]
        for cut in cuts[:: max(round(len(cuts) / GRADES), 1)]:
            if condition.low is not None:
                yield Between(name, cut.above, None)
            if condition.high is not None:
                yield Between(name, None, cut.below)


def _moved(parts: list[Condition], old: str, new: str, encoding: Encoding) -> Iterator[Has]:
    """A concept in the first place is a closer match than in any place, and the reverse is near."""
    for part in parts:
        if part.attribute == old and not is_absence(part):
            yield from (Has(new, c) for c in concepts_of(part) if encoding.column(new, c) >= 0)
