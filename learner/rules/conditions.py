"""Conditions on one attribute, their conjunctions, and the rows for which they hold."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from learner.data.examples import IRRELEVANT, KNOWN, UNKNOWN, Examples, Mask
from learner.data.hierarchy import Hierarchy


@dataclass(frozen=True, slots=True)
class Among:
    """A nominal or ordinal attribute has one of these values, given in the domain's order."""

    attribute: str
    values: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Between:
    """A number lies in a range that includes its ends. `None` leaves an end open."""

    attribute: str
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True)
class Has:
    """A set or structured attribute has a value at or under the concept, or surely has none."""

    attribute: str
    concept: str
    present: bool = True


Condition = Among | Between | Has
Conjunction = tuple[Condition, ...]


def holds(condition: Condition, examples: Examples) -> Mask:
    """Say for each row whether it meets the condition."""
    state = examples[condition.attribute].state
    met: Mask
    match condition:
        case Among(attribute, values):
            domain = examples.schema[attribute].domain
            met = np.isin(examples.values(attribute).values, [domain.index(v) for v in values])
        case Between(attribute, low, high):
            numbers = examples.values(attribute).values
            met = numbers >= (-np.inf if low is None else low)
            met &= numbers <= (np.inf if high is None else high)
        case Has(attribute, concept, present):
            sets, members = examples.sets(attribute), examples.schema.hierarchy.below(concept)
            met = sets.count(members) > 0
            if not present:
                met = ~met & ~sets.may_have(members) & (state == KNOWN)
    met[state == IRRELEVANT] = True
    return met


def undecided(condition: Condition, examples: Examples) -> Mask:
    """Say for each row whether an unknown value leaves the condition open."""
    unknown: Mask = examples[condition.attribute].state == UNKNOWN
    if isinstance(condition, Has):
        sets = examples.sets(condition.attribute)
        members = examples.schema.hierarchy.below(condition.concept)
        unknown = sets.may_have(members) & (sets.count(members) == 0)
    return unknown


def conjunction(conditions: Iterable[Condition]) -> Conjunction:
    """Merge the conditions on each attribute, and put them in a standard order."""
    merged: dict[tuple[bool, str, str], Condition] = {}
    for condition in conditions:
        if isinstance(condition, Has):
            merged[not condition.present, condition.attribute, condition.concept] = condition
        else:
            key = (False, condition.attribute, "")
            merged[key] = _intersection(merged.get(key, condition), condition)
    return tuple(merged[key] for key in sorted(merged))


def _intersection(one: Condition, other: Condition) -> Condition:
    if isinstance(one, Among) and isinstance(other, Among):
        return Among(one.attribute, tuple(v for v in one.values if v in other.values))
    assert isinstance(one, Between)
    assert isinstance(other, Between)
    low = max((end for end in (one.low, other.low) if end is not None), default=None)
    high = min((end for end in (one.high, other.high) if end is not None), default=None)
    return Between(one.attribute, low, high)


def is_empty(condition: Condition) -> bool:
    """Say whether no value meets the condition. Rows where it is irrelevant still would."""
    match condition:
        case Among(_, values):
            return not values
        case Between(_, low, high) if low is not None and high is not None:
            return low > high
    return False


def are_kin(one: Condition, other: Condition, hierarchy: Hierarchy) -> bool:
    """Say whether the two name one concept, or a concept and its ancestor."""
    return (
        isinstance(one, Has)
        and isinstance(other, Has)
        and one.attribute == other.attribute
        and (
            one.concept in hierarchy.above(other.concept)
            or other.concept in hierarchy.above(one.concept)
        )
    )


def has_kin(conditions: Iterable[Condition], hierarchy: Hierarchy) -> bool:
    return any(are_kin(one, other, hierarchy) for one, other in combinations(conditions, 2))
