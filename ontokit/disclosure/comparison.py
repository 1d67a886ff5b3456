"""A comparison without its small cells, so that no writer can show one."""

from dataclasses import replace
from itertools import zip_longest

from ontokit.comparison.results import Comparison, Contest, Standing
from ontokit.comparison.stability import RecurringRule
from ontokit.disclosure.small_cells import Ledger, SmallCells

_FROM_COUNTS = ("f1", "precision", "recall")


def masked(comparison: Comparison, small: SmallCells) -> Comparison:
    if not small:
        return comparison
    outcomes = tuple(_contest(contest, small) for contest in comparison.outcomes)
    return replace(comparison, outcomes=outcomes, min_cell=small.least)


def _contest(contest: Contest, small: SmallCells) -> Contest:
    rare = any(small.among(n, contest.rows - n) for n in (contest.events or {}).values())
    shown = set() if rare else _shown_rules(contest, small)
    methods = {}
    for name, standing in contest.methods.items():
        rules = (r if r in shown else replace(r, p=None, n=None, q=None) for r in standing.rules)
        methods[name] = replace(_scores(standing, rare, small), rules=tuple(rules))
    differences = tuple(
        each
        for each in contest.differences
        if each.metric in methods[each.method].metrics.keys() & methods[each.against].metrics
    )
    events = None if rare else contest.events
    return replace(contest, events=events, methods=methods, differences=differences)


def _scores(standing: Standing, rare: bool, small: SmallCells) -> Standing:
    """One split's figures give away its counts, and the Brier score gives away the base rate."""
    few = any(0 < cell < small.least for cells in standing.confusion for cell in cells)
    hidden = (*_FROM_COUNTS, "brier") if rare else _FROM_COUNTS if few else ()
    metrics = {name: each for name, each in standing.metrics.items() if name not in hidden}
    return replace(standing, metrics=metrics, splits={}, confusion=[])


def _shown_rules(contest: Contest, small: SmallCells) -> set[RecurringRule]:
    """Offer each method's first rule, then its second. Any rule may lie within any other."""
    ledgers = {
        label: Ledger(small, events, contest.rows - events, lambda _one, _other: True)
        for label, events in (contest.events or {}).items()
    }
    ranks = zip_longest(*(standing.rules for standing in contest.methods.values()))
    offered = (rule for rank in ranks for rule in rank if rule)
    return {rule for rule in offered if ledgers[rule.label].admits(rule.p or 0, rule.n or 0)}
