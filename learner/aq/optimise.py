"""Rework one rule: drop conditions, lift concepts, widen values and move bounds."""

from collections.abc import Iterator
from itertools import starmap
from typing import cast

import numpy as np

from learner.aq.search import Candidate, Remainder, Search
from learner.coverage.kernels import count_some, evidences
from learner.coverage.quality import evidence
from learner.rules.conditions import (
    Among,
    Between,
    Condition,
    Conjunction,
    Has,
    are_kin,
    conjunction,
)

# For `narrow`: a share of the positives, a share of Q(w), and the G statistic at 1%.
MOST, AS_GOOD, CLEARLY = 0.6, 0.9, 6.63


def optimise(search: Search, rule: Candidate, remainder: Remainder) -> Candidate:
    """Return the rule shortened, lifted and widened until nothing changes, then narrowed."""
    while True:
        before = rule
        rule = lift(search, _shorten(search, rule, remainder), remainder)
        for condition in rule.premise:
            other = rule
            if isinstance(condition, Among):
                other = _widen(search, rule, condition)
            elif isinstance(condition, Between) and not search.consistent:
                other = _move_bounds(search, rule, condition)
            if other is not rule and remainder.gain(other.bits) >= remainder.gain(rule.bits):
                rule = other
        if rule is before:
            break
    narrowed = rule if search.consistent else narrow(search, rule)
    return rule if narrowed is rule else _shorten(search, narrowed, remainder)


def narrow(search: Search, rule: Candidate) -> Candidate:
    """Lower each concept to a descendant that holds most of the positives, if that is as good.

    It is as good if Q(w) falls little, and the rows that it gives up are clearly at a lower risk.
    Where those rows share the risk, the wide concept is the finding.
    """
    encoding = search.encoding
    for condition in rule.premise:
        if not isinstance(condition, Has) or not condition.present:
            continue
        others, wide, lower = _without(rule.premise, condition), rule, condition
        while len(columns := search.children(lower)):
            counts = count_some(encoding.covers, columns, wide.bits)
            largest = counts[:, 0].argmax()
            p, n = counts[largest].tolist()
            lower = cast("Has", encoding.literals[columns[largest]])
            if p < max(MOST * wide.p, search.min_support):
                break
            if (
                search.quality(p, n) >= AS_GOOD * wide.q
                and evidence(p, n, rule.p, rule.n) >= CLEARLY
            ):
                rule = search.candidate(conjunction([*others, lower]))
    return rule


def lift(search: Search, rule: Candidate, remainder: Remainder) -> Candidate:
    """Raise each concept to the highest level that stays consistent, or that maximises Q(w).

    Q never falls and no positive is lost. A level is passed over if it gains less: its Q then
    rests on positives that other rules already cover. An absence grows general by moving down.
    """
    for condition in rule.premise:
        if not isinstance(condition, Has):
            continue
        others = _without(rule.premise, condition)
        best = rule
        for q, moved in _generalisations(search, condition, others):
            if q < best.q or (q == best.q and not condition.present):
                continue
            other = search.candidate(conjunction([*others, moved]))
            if (
                not (search.consistent and other.n > rule.n)
                and remainder.gain(other.bits) >= remainder.gain(rule.bits)
                and not any(are_kin(moved, kept, search.hierarchy) for kept in others)
            ):
                best = other
        rule = best
    return rule


def _generalisations(
    search: Search, condition: Has, others: Conjunction
) -> Iterator[tuple[float, Has]]:
    """Yield with their Q the ancestors from low to high or, for an absence, the children."""
    encoding, attribute = search.encoding, condition.attribute
    rest = encoding.cover_all(others)
    if condition.present:
        ancestors, columns = search.ancestors(condition)
        counts = count_some(encoding.covers, columns, rest).tolist()
        yield from zip(starmap(search.quality, counts), ancestors, strict=True)
        return
    for child in sorted(search.hierarchy.children.get(condition.concept, ())):
        if (absence := Has(attribute, child, present=False)) in search.absences:
            yield search.quality(*encoding.count(encoding.cover(absence), rest)), absence


def _shorten(search: Search, rule: Candidate, remainder: Remainder) -> Candidate:
    """Drop the conditions that are not significant, the weakest first."""
    while len(rule.premise) > 1:
        shorter = [search.candidate(_without(rule.premise, c)) for c in rule.premise]
        counts = remainder.count(rule.bits)
        needless = [
            other
            for other in shorter
            if _no_worse(search, other, rule)
            or evidence(*counts, *remainder.count(other.bits)) < search.critical
        ]
        if not needless:
            break
        rule = max(needless, key=lambda other: other.q)
    return rule


def _widen(search: Search, rule: Candidate, condition: Among) -> Candidate:
    """Add the values that bring positives with them. An ordinal range stays unbroken."""
    encoding, attribute = search.encoding, search.encoding.schema[condition.attribute]
    others = _without(rule.premise, condition)
    _, counts = search.histogram(attribute.name, encoding.cover_all(others))
    taken = {attribute.domain.index(value) for value in condition.values}
    p, n = rule.p, rule.n
    for index in np.argsort(counts[:, 1] / np.maximum(counts[:, 0], 0.1), kind="stable").tolist():
        more_p, more_n = counts[index].tolist()
        if (
            index not in taken
            and more_p
            and len(taken) + 1 < len(attribute.domain)
            and (attribute.kind == "nominal" or taken & {index - 1, index + 1})
            and not (search.consistent and more_n)
            and search.evidence(more_p, more_n) >= search.critical
            and search.quality(p + more_p, n + more_n) > search.quality(p, n)
        ):
            taken.add(index)
            p, n = p + more_p, n + more_n
    if p == rule.p:
        return rule
    wider = Among(attribute.name, tuple(attribute.domain[index] for index in sorted(taken)))
    return search.candidate(conjunction([*others, wider]))


def _move_bounds(search: Search, rule: Candidate, condition: Between) -> Candidate:
    """Leave a round bound for another cut only if that parts the classes clearly better."""
    encoding, others = search.encoding, _without(rule.premise, condition)
    for end in ("low", "high"):
        if getattr(condition, end) is None:
            continue
        low, high = (None, condition.high) if end == "low" else (condition.low, None)
        rest = encoding.cover_all([*others, Between(condition.attribute, low, high)])
        cuts, counts = search.histogram(condition.attribute, rest)
        below = counts.cumsum(axis=0)
        inside = (below[-1] - below if end == "low" else below)[:-1]
        totals = encoding.count(rest)
        statistics = evidences(inside, *totals)
        if not cuts or statistics.max() <= evidence(rule.p, rule.n, *totals) + search.critical / 2:
            continue
        cut = cuts[statistics.argmax()]
        low, high = (cut.above, high) if end == "low" else (low, cut.below)
        moved = Between(condition.attribute, low, high)
        other = search.candidate(conjunction([*others, moved]))
        if other.q > rule.q:
            rule, condition = other, moved
    return rule


def _no_worse(search: Search, other: Candidate, rule: Candidate) -> bool:
    """Say whether the shorter rule `other` is as good.

    In `pd` negatives decide, not Q over all rows: the rule was found for the uncovered rows.
    """
    return other.q >= rule.q if search.settings.mode == "atf" else other.n <= rule.n


def _without(premise: Conjunction, condition: Condition) -> Conjunction:
    return tuple(other for other in premise if other != condition)
