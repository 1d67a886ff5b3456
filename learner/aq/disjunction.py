"""Join two rules that differ in one concept into one rule with `or`."""

from itertools import combinations

from learner.aq.search import Candidate, Search
from learner.aq.selection import Pool
from learner.coverage.quality import evidence
from learner.rules.conditions import HasAny, are_kin, concepts_of, conjunction, is_absence

MOST_ALTERNATIVES = 3
# The G statistic from which two rules differ in risk, at 0.1%, and so are worth showing apart.
DIFFERENT = 10.83


def join_alternatives(pool: Pool) -> None:
    """Merge pairs of chosen rules with `or`, and refill the rule set after each merge."""
    while True:
        for pair in combinations(pool.chosen, 2):
            if joined := _joined(pool.search, *pair):
                pool.chosen = [joined, *(rule for rule in pool.chosen if rule not in pair)]
                pool.fill()
                break
        else:
            return


def _joined(search: Search, one: Candidate, other: Candidate) -> Candidate | None:
    """Return one rule for both, if their risks are alike and they share conditions or a parent."""
    shared = [condition for condition in one.premise if condition in other.premise]
    if not len(one.premise) == len(other.premise) == len(shared) + 1:
        return None
    left, right = (next(c for c in rule.premise if c not in shared) for rule in (one, other))
    concepts = sorted({*concepts_of(left), *concepts_of(right)})
    if (
        left.attribute != right.attribute
        or not 0 < len(concepts) <= MOST_ALTERNATIVES
        or is_absence(left)
        or is_absence(right)
        or are_kin(left, right, search.hierarchy)
    ):
        return None
    parents = [set(search.hierarchy.parents.get(concept, ())) for concept in concepts]
    totals = one.p + other.p, one.n + other.n
    premise = conjunction([*shared, HasAny(left.attribute, tuple(concepts))])
    if (
        (shared or set.intersection(*parents))
        and search.is_short_enough(premise)
        and max(evidence(rule.p, rule.n, *totals) for rule in (one, other)) < DIFFERENT
    ):
        return search.candidate(premise)
    return None
