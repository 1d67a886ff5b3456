"""A comparison as the terminal shows it, and the words that its page shares."""

from collections.abc import Sequence
from dataclasses import astuple
from textwrap import fill

from ontokit.comparison.results import (
    Comparison,
    Difference,
    MethodResult,
    OutcomeResult,
    RecurringRule,
)
from ontokit.comparison.tasks import METHODS
from ontokit.report.text import WIDTH, aligned
from ontokit.report.words import count_text
from ontokit.statistics.metric import MASKED, NO_FIGURE
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.baselines import BASELINES

CAUTION = (
    "Intervals are corrected resampled t intervals (Nadeau and Bengio 2003), which allow for "
    "overlapping training sets. They are not adjusted for the number of comparisons."
)
ONTOLOGY = (
    "AQ21-OG is AQ21 with the ontology: its rules may name disease groups, and not only codes."
)
_UNITS = {"forest": "leaves", "score": "items"} | dict.fromkeys(["logistic", *BASELINES], "terms")


def comparison_text(comparison: Comparison) -> str:
    parts = [f"{splits_words(comparison)}, the same for every method."]
    if "aq21-og" in comparison.methods:
        parts[0] += f"\n{ONTOLOGY}"
    if comparison.sources:
        parts[0] += f"\nVocabulary: {sources_words(comparison)}."
    parts += [_outcome_text(outcome, reference(comparison)) for outcome in comparison.outcomes]
    if best := _best_rules(comparison):
        parts.append(best)
    notes = ["* The 95% interval leaves out 0.", CAUTION] if len(comparison.methods) > 1 else []
    notes.append(masking_words(comparison))
    return "\n\n".join(filter(None, [*parts, fill(" ".join(notes), WIDTH)])) + "\n"


def reference(comparison: Comparison) -> str:
    """Return the method that the others are set against: plain AQ21, if it ran."""
    return comparison.methods[0]


def splits_words(comparison: Comparison) -> str:
    plan, unit = comparison.resampling, "patient" if comparison.id else "row"
    if plan.holdout:
        return f"{plan.repeats} stratified splits that hold out {plan.holdout * 100:g}% of {unit}s"
    times = {1: "", 2: ", run twice"}.get(plan.repeats, f", run {plan.repeats} times")
    return f"Stratified {plan.folds}-fold cross-validation by {unit}{times}"


def sources_words(comparison: Comparison) -> str:
    return ", ".join(f"{sab} ({release})" for sab, release in comparison.sources.items())


def headlines(outcome: OutcomeResult) -> dict[str, str]:
    """Return the titles of the two metrics that the terminal shows, by name."""
    return dict([*outcome.titles.items()][:2])


def plotted(outcome: OutcomeResult) -> dict[str, str]:
    """Return the titles of the metrics to plot on one axis: two, or one for a numeric outcome."""
    return dict([*outcome.titles.items()][: 2 if outcome.events else 1])


def events_words(outcome: OutcomeResult) -> str:
    events = (f"{count_text(count)} with {label}" for label, count in outcome.events.items())
    return ", ".join([f"{count_text(outcome.rows)} rows", *events])


def missing_words(outcome: OutcomeResult) -> str:
    return MASKED if outcome.fewest_patients is None else NO_FIGURE


def masking_words(comparison: Comparison) -> str:
    small = SmallCells(comparison.min_cell)
    return (
        f"{small.note(bool(comparison.id))} Other figures keep two significant digits."
        if small
        else ""
    )


def size_words(method: str, result: MethodResult) -> str:
    digits = int(result.size < 100)
    return f"{result.size:,.{digits}f} {_UNITS.get(method, 'rules')}"


def number_words(value: float, sign: str = "") -> str:
    return f"{value:{sign}z,.{3 if abs(value) < 100 else 0}f}"


def difference_words(difference: Difference) -> str:
    mean, low, high = (number_words(each, "+") for each in astuple(difference.estimate))
    return f"{mean} ({low} to {high})"


def ontology_words(outcome: OutcomeResult) -> str:
    """Say what the ontology did for AQ, if it ran both ways."""
    gain = outcome.difference("auc", "aq21-og", "aq21")
    if gain is None:
        return ""
    answer, effect = ("Yes", "raised") if gain.estimate.mean > 0 else ("No", "lowered")
    if not gain.is_clear:
        answer, effect = "Not clearly", "made no clear difference to"
    found = f"The ontology {effect} AQ21's AUC: {difference_words(gain)}."
    return f"Did the ontology help? {answer}. {found}"


def _outcome_text(outcome: OutcomeResult, against: str) -> str:
    rows, minus = [["method", "size"]], f"minus {METHODS[against]}" * (len(outcome.methods) > 1)
    rows[0] += [text for title in headlines(outcome).values() for text in (title, minus)]
    for method, result in outcome.methods.items():
        rows.append([METHODS[method], size_words(method, result)])
        for metric in headlines(outcome):
            own, gap = result.metrics.get(metric), outcome.difference(metric, method, against)
            rows[-1].append(number_words(own.mean) if own else missing_words(outcome))
            rows[-1].append(
                difference_words(gap).replace(" to ", ",") + "*" * gap.is_clear if gap else ""
            )
    lines = [f"{outcome.outcome}: {events_words(outcome)}", aligned(rows, "<>><><")]
    return "\n".join(filter(None, [*lines, ontology_words(outcome)]))


def _best_rules(comparison: Comparison) -> str:
    """Return the table of Min et al. 2017."""
    methods = [method for method in comparison.methods if method.startswith("aq")]
    if not methods:
        return ""
    quality = f"Q({comparison.settings['w']:g})"
    rows = [["outcome", "method", "events", quality, "recurs"]]
    for outcome in comparison.outcomes:
        for method in methods:
            best = _best(outcome.methods[method].rules, comparison.resampling.splits)
            rows.append([outcome.outcome * (method == methods[0]), METHODS[method], *best])
    return "The best rule from all rows, and the splits in which it recurs:\n" + aligned(
        rows, "<<>>>"
    )


def _best(rules: Sequence[RecurringRule], splits: int) -> list[str]:
    """Return the cells of the best rule. AQ lists each class's rules from the best down."""
    if not rules:
        return ["no rule", "", ""]
    firsts = {rule.label: rule for rule in reversed(rules)}.values()
    best = max(firsts, key=lambda rule: 2 if rule.q is None else rule.q)
    events = f"{count_text(best.p)} of {count_text(best.rows)}"
    return [events, MASKED if best.q is None else f"{best.q:.3f}", f"{best.recurs} of {splits}"]
