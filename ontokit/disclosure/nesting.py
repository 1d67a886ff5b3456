"""Whether the rows of one premise must lie within those of another."""

from collections.abc import Callable
from functools import cache
from math import inf

from learner.data.hierarchy import Hierarchy
from learner.rules.conditions import (
    Among,
    Between,
    Condition,
    Conjunction,
    Has,
    HasAny,
    concepts_of,
)


def nesting(members: Hierarchy, links: Hierarchy) -> Callable[[Conjunction, Conjunction], bool]:
    """Return a test for either of two premises implying the other.

    `members` is a model's flat hierarchy, and `links` the whole one, as far as it is at hand.
    """
    below, above = cache(members.below), cache(links.above)

    @cache
    def is_under(concept: str, other: str) -> bool:
        return other in above(concept) or (below(concept) - {concept} or {concept}) <= below(other)

    def implies(one: Condition, other: Condition) -> bool:
        if one.attribute != other.attribute:
            return False
        match one, other:
            case Among(_, values), Among(_, more):
                return {*values} <= {*more}
            case Between() as inner, Between() as outer:
                (low, high), (lowest, highest) = _ends(inner), _ends(outer)
                return lowest <= low and high <= highest
            case Has(_, wider, False), Has(_, concept, False):
                return is_under(concept, wider)
            case Has(_, _, True) | HasAny(), Has(_, _, True) | HasAny():
                return all(
                    any(is_under(c, w) for w in concepts_of(other)) for c in concepts_of(one)
                )
        return False

    def is_within(inner: Conjunction, outer: Conjunction) -> bool:
        return all(any(implies(own, condition) for own in inner) for condition in outer)

    return lambda one, other: is_within(one, other) or is_within(other, one)


def _ends(condition: Between) -> tuple[float, float]:
    low, high = condition.low, condition.high
    return -inf if low is None else low, inf if high is None else high
