"""Shrink the chosen rules toward their positives, and drop those that add too few."""

import numpy as np

from learner.aq.search import Candidate, Search
from learner.coverage.kernels import Bits, Ints, Longs, positions_of
from learner.rules.conditions import Among, Between, Condition, Has, HasAny, conjunction


def trim(search: Search, rule: Candidate) -> Candidate:
    """Return the rule narrowed toward its positives, of which it loses none.

    `optimal` drops the nominal values that no positive has; `specific` narrows every condition.
    """
    level = search.settings.trim
    if level == "general":
        return rule
    positives = rule.bits.copy()
    positives[search.encoding.split :] = 0
    premise = conjunction(
        _tightest(search, condition, positives)
        if level == "specific" or search.encoding.schema[condition.attribute].kind == "nominal"
        else condition
        for condition in rule.premise
    )
    permitted = search.encoding.signs.permits(premise)
    return search.candidate(premise, rule.exception) if permitted else rule


def _tightest(search: Search, condition: Condition, positives: Bits) -> Condition:
    if isinstance(condition, HasAny):
        return condition
    if isinstance(condition, Has):
        return _lowest(search, condition, positives) if condition.present else condition
    attribute = search.encoding.schema[condition.attribute]
    column = search.encoding.examples.values(attribute.name)
    values = column.take(search.encoding.rows(positives)).values
    seen = np.unique(values[~np.isnan(values)]).tolist()
    if not seen:
        return condition
    if isinstance(condition, Between):
        if not (cuts := search.fixed_cuts(attribute.name)):
            return Between(attribute.name, seen[0], seen[-1])
        low = max((cut.above for cut in cuts if cut.above <= seen[0]), default=None)
        high = min((cut.below for cut in cuts if cut.below >= seen[-1]), default=None)
        return condition if low is high is None else Between(attribute.name, low, high)
    if attribute.kind == "ordinal":
        return Among(attribute.name, attribute.domain[int(seen[0]) : int(seen[-1]) + 1])
    return Among(attribute.name, tuple(attribute.domain[int(index)] for index in seen))


def _lowest(search: Search, condition: Has, positives: Bits) -> Has:
    encoding, hierarchy = search.encoding, search.hierarchy
    for child in sorted(hierarchy.children.get(condition.concept, ())):
        lower = Has(condition.attribute, child)
        if (
            encoding.column(lower.attribute, child) >= 0
            and not (positives & ~encoding.cover(lower)).any()
        ):
            return _lowest(search, lower, positives)
    return condition


def truncate(search: Search, rules: list[Candidate]) -> list[Candidate]:
    """Drop, weakest first, the rules that alone cover fewer than `min_unique` positives."""
    covered, times = times_covered(rules, search.encoding.split)
    for rule in sorted(rules, key=lambda rule: -rule.p)[::-1]:
        if np.count_nonzero(times[covered[rule]] == 1) < search.settings.min_unique:
            times[covered.pop(rule)] -= 1
    return list(covered)


def times_covered(rules: list[Candidate], split: int) -> tuple[dict[Candidate, Ints], Longs]:
    """Return the positions of each rule's positives, and how many rules cover each position."""
    covered = {rule: positions_of(rule.bits[:split]) for rule in rules}
    times = np.zeros(64 * split, np.int64)
    for positions in covered.values():
        times[positions] += 1
    return covered, times
