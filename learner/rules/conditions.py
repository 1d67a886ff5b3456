"""Conditions on one attribute, their conjunctions, and the rows for which they hold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from learner.data.examples import IRRELEVANT, KNOWN, UNKNOWN, Examples, Floats, Mask
from learner.data.hierarchy import Hierarchy
from learner.data.schema import Schema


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


@dataclass(frozen=True, slots=True)
class HasAny:
    """A set or structured attribute has a value at or under at least one of the concepts."""

    attribute: str
    concepts: tuple[str, ...]


Condition = Among | Between | Has | HasAny
Conjunction = tuple[Condition, ...]


def concepts_of(condition: Condition) -> tuple[str, ...]:
    """Return the concepts that the condition names: none for a plain attribute."""
    if isinstance(condition, HasAny):
        return condition.concepts
    return (condition.concept,) if isinstance(condition, Has) else ()


def is_absence(condition: Condition) -> bool:
    return isinstance(condition, Has) and not condition.present


def length(conditions: Conjunction) -> int:
    """Count the conditions, and each concept of an `or` as one."""
    return sum(len(concepts_of(condition)) or 1 for condition in conditions)


def holds(condition: Condition, examples: Examples) -> Mask:
    """Say for each row whether it meets the condition."""
    return holds_each([condition], examples)[condition]


def holds_each(conditions: Iterable[Condition], examples: Examples) -> dict[Condition, Mask]:
    """Return the rows that meet each condition. Those on one set share a pass over its codes."""
    by_attribute: dict[str, list[Condition]] = defaultdict(list)
    for condition in dict.fromkeys(conditions):
        by_attribute[condition.attribute].append(condition)
    found: dict[Condition, Mask] = {}
    for name, own in by_attribute.items():
        irrelevant = examples[name].state == IRRELEVANT
        masks = (_in_sets if concepts_of(own[0]) else _in_values)(own, examples)
        found |= {condition: met | irrelevant for condition, met in zip(own, masks, strict=True)}
    return found


def _in_sets(conditions: list[Condition], examples: Examples) -> Iterator[Mask]:
    sets = examples.sets(conditions[0].attribute)
    groups = [examples.schema.hierarchy.below(*concepts_of(each)) for each in conditions]
    for condition, members, met in zip(conditions, groups, sets.have(groups), strict=True):
        if is_absence(condition):
            met = ~met & ~sets.may_have(members) & (sets.state == KNOWN)
        yield met


def _in_values(conditions: list[Condition], examples: Examples) -> Iterator[Mask]:
    values = examples.values(conditions[0].attribute).values
    return (value_holds(condition, values, examples.schema) for condition in conditions)


def value_holds(condition: Condition, values: Floats, schema: Schema) -> Mask:
    """Say for each of a plain attribute's values whether it meets the condition."""
    if isinstance(condition, Among):
        return np.isin(values, [*map(schema[condition.attribute].domain.index, condition.values)])
    assert isinstance(condition, Between)
    low = -np.inf if condition.low is None else condition.low
    high = np.inf if condition.high is None else condition.high
    return (values >= low) & (values <= high)


def undecided(condition: Condition, examples: Examples) -> Mask:
    """Say for each row whether an unknown value leaves the condition open."""
    unknown: Mask = examples[condition.attribute].state == UNKNOWN
    if concepts := concepts_of(condition):
        sets = examples.sets(condition.attribute)
        members = examples.schema.hierarchy.below(*concepts)
        unknown = sets.may_have(members) & (sets.count(members) == 0)
    return unknown


def conjunction(conditions: Iterable[Condition]) -> Conjunction:
    """Merge the conditions on each attribute, and put them in a standard order."""
    merged: dict[tuple[bool, str, tuple[str, ...]], Condition] = {}
    for condition in conditions:
        key = (is_absence(condition), condition.attribute, concepts_of(condition))
        merged[key] = _intersection(merged.get(key, condition), condition)
    return tuple(merged[key] for key in sorted(merged))


def _intersection(one: Condition, other: Condition) -> Condition:
    if isinstance(one, Among) and isinstance(other, Among):
        return Among(one.attribute, tuple(v for v in one.values if v in other.values))
    if isinstance(one, Between) and isinstance(other, Between):
        low = max((end for end in (one.low, other.low) if end is not None), default=None)
        high = min((end for end in (one.high, other.high) if end is not None), default=None)
        return Between(one.attribute, low, high)
    return one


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
    return one.attribute == other.attribute and any(
        hierarchy.is_under(mine, theirs) or hierarchy.is_under(theirs, mine)
        for mine, theirs in product(concepts_of(one), concepts_of(other))
    )


def has_kin(conditions: Iterable[Condition], hierarchy: Hierarchy) -> bool:
    return any(are_kin(one, other, hierarchy) for one, other in combinations(conditions, 2))
