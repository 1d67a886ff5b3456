"""A comparison without its small cells, so that no writer can show one."""

from collections.abc import Sequence
from dataclasses import replace

from ontokit.report.masking import SmallCells
from ontokit.study.recurrence import RecurringRule
from ontokit.study.standings import Comparison, Contest, Standing

_FROM_COUNTS = ("f1", "precision", "recall")


def masked(comparison: Comparison, small: SmallCells) -> Comparison:
    if not small:
        return comparison
    outcomes = tuple(_contest(contest, small) for contest in comparison.outcomes)
    return replace(comparison, outcomes=outcomes, min_cell=small.least)


def _contest(contest: Contest, small: SmallCells) -> Contest:
    events = contest.events or {}
    rare = any(small.among(count, contest.rows - count) for count in events.values())
    shown: list[RecurringRule] = []
    methods = {}
    for name, standing in contest.methods.items():
        rules = []
        for rule in standing.rules:
            hidden = rare or _reveals(rule, events[rule.label], contest.rows, shown, small)
            rules.append(replace(rule, p=None, n=None, q=None) if hidden else rule)
            shown += [] if hidden else [rule]
        methods[name] = replace(_scores(standing, rare, small), rules=tuple(rules))
    differences = tuple(
        each
        for each in contest.differences
        if each.metric in methods[each.method].metrics.keys() & methods[each.against].metrics
    )
    return replace(
        contest, events=None if rare else events, methods=methods, differences=differences
    )


def _scores(standing: Standing, rare: bool, small: SmallCells) -> Standing:
    """One split's figures give away its counts, and the Brier score gives away the base rate."""
    few = any(0 < cell < small.least for cells in standing.confusion for cell in cells)
    hidden = (*_FROM_COUNTS, "brier") if rare else _FROM_COUNTS if few else ()
    metrics = {name: each for name, each in standing.metrics.items() if name not in hidden}
    return replace(standing, metrics=metrics, splits={}, confusion=[])


def _reveals(
    rule: RecurringRule, events: int, rows: int, shown: Sequence[RecurringRule], small: SmallCells
) -> bool:
    """A rule that shares a term with another may lie within it, and leave a small cell between."""
    p, n, terms = rule.p or 0, rule.n or 0, {term.name for term in rule.terms}
    return small.in_table(p, n, events, rows - events) or any(
        small.among(p - (other.p or 0), n - (other.n or 0))
        for other in shown
        if other.label == rule.label and any(term.name in terms for term in other.terms)
    )
