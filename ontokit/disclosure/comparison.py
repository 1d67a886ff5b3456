"""A comparison without its small cells, so that no writer can show one."""

from dataclasses import replace
from itertools import zip_longest

from ontokit.comparison.results import Comparison, MethodResult, OutcomeResult
from ontokit.comparison.stability import RecurringRule
from ontokit.disclosure.ledger import Ledger
from ontokit.disclosure.small_cells import SmallCells

_FROM_COUNTS = ("f1", "precision", "recall")


def masked(comparison: Comparison, small: SmallCells) -> Comparison:
    if not small:
        return comparison
    outcomes = tuple(_outcome_result(outcome, small) for outcome in comparison.outcomes)
    return replace(comparison, outcomes=outcomes, min_cell=small.least)


def _outcome_result(outcome: OutcomeResult, small: SmallCells) -> OutcomeResult:
    rare = any(small.among(n, outcome.rows - n) for n in (outcome.events or {}).values())
    shown = set() if rare else _shown_rules(outcome, small)
    methods = {}
    for name, result in outcome.methods.items():
        rules = (r if r in shown else replace(r, p=None, n=None, q=None) for r in result.rules)
        methods[name] = replace(_scores(result, rare, small), rules=tuple(rules))
    differences = tuple(
        each
        for each in outcome.differences
        if each.metric in methods[each.method].metrics.keys() & methods[each.against].metrics
    )
    events = None if rare else outcome.events
    return replace(outcome, events=events, methods=methods, differences=differences)


def _scores(result: MethodResult, rare: bool, small: SmallCells) -> MethodResult:
    """One split's figures give away its counts, and the Brier score gives away the base rate."""
    few = any(0 < cell < small.least for cells in result.confusion for cell in cells)
    hidden = (*_FROM_COUNTS, "brier") if rare else _FROM_COUNTS if few else ()
    metrics = {name: each for name, each in result.metrics.items() if name not in hidden}
    return replace(result, metrics=metrics, splits={}, confusion=[])


def _shown_rules(outcome: OutcomeResult, small: SmallCells) -> set[RecurringRule]:
    """Offer each method's first rule, then its second. Any rule may lie within any other.

    With more than two classes no rule's counts are shown, as they are known for one class only.
    """
    ledger = Ledger(
        small, {label: (p, outcome.rows - p) for label, p in (outcome.events or {}).items()}
    )
    ranks = zip_longest(*(result.rules for result in outcome.methods.values()))
    offered = (rule for rank in ranks for rule in rank if rule)
    return {r for r in offered if ledger.admits(ledger.counts(r.label, r.p or 0, r.n or 0))}
