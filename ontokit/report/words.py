"""Figures and findings in words, the same in the terminal, on the page and in the tables."""

from collections.abc import Sequence
from dataclasses import dataclass

from learner.methods import METHODS
from learner.rules.model import Model
from learner.rules.notation import consequent_clauses, percent
from ontokit.disclosure.held_out import NO_FIGURE, HeldOut
from ontokit.disclosure.small_cells import MASKED, UNMASKED, SmallCells
from ontokit.statistics.estimates import ENOUGH_EVENTS, Proportion
from ontokit.study.baselines import BASELINES, BaselineResult
from ontokit.study.evaluation import Evaluation, RuleFigures
from ontokit.study.figures import Figures
from ontokit.study.provenance import Provenance
from ontokit.study.result import Run

NO_RULES = "No rule was good enough to keep, so the model gives every row the base rate."
NOT_TESTED = "No rows were held out, so nothing here shows how the rules do on new patients."
TRAINED_ON = (
    "The model learned from this very file, so these figures flatter it. Test it on other patients."
)
MASKED_FILES = (
    "Only report.html, rules.txt and the exported tables are masked: model.json, metrics.json, "
    "the mapping and the hierarchy are not."
)
INTERVALS = {
    "rows": "Intervals take the rows to be independent.",
    "patients": "Intervals allow for patients who have several rows.",
    "survey": "Intervals follow the survey's design. Risks are weighted, and counts are not.",
}


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are text."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def method_name(run: Run) -> str:
    title = METHODS[run.predictor.model.method].title
    if run.provenance.rules:
        return f"Given rules, weighted as by {title if title.isupper() else 'a ' + title.lower()}"
    return "AQ21-OG" if title == "AQ21" and run.provenance.ontology else title


def outcome_name(run: Run) -> str:
    consequents = run.predictor.model.target.consequents
    if len(consequents) > 1:
        return f"each class of {consequents[0].terms[0][0]}"
    return " and ".join(" ".join(clause) for clause in consequent_clauses(consequents[0]))


def validation_name(provenance: Provenance) -> str:
    """Say what kind of test it was, unless the rows were drawn at random."""
    if provenance.split:
        return (
            f"{(provenance.validation or '').capitalize()} test on the rows with {provenance.split}"
        )
    return "Test on a separate file" if provenance.validation == "file" else ""


def verdict(evaluation: Evaluation, small: SmallCells = UNMASKED) -> str:
    if evaluation.trained_on:
        return TRAINED_ON
    least = max(ENOUGH_EVENTS, small.least)
    few = f"fewer than {least} held-out patients on one side of the outcome"
    if evaluation.beats_chance:
        caution = "" if evaluation.enough_events else f" With {few}, the figures are rough."
        return f"The model beats chance (at the 1% level).{caution}"
    if not evaluation.enough_events:
        return f"There are too few events to tell whether the model beats chance: {few}."
    return "The model does not beat chance (at the 1% level). Treat any rules as noise."


def baselines_verdict(held_out: HeldOut) -> str:
    """Say in one line whether the model beats each baseline, by the interval of the difference."""
    found = [
        (BASELINES[name], each)
        for name, each in held_out.baselines.items()
        if each and each.difference is not None
    ]
    parts = [f"{_standing(each)} {title} ({difference_text(each)})" for title, each in found]
    return f"In AUC it {' and '.join(parts)}." if parts else ""


def _standing(result: BaselineResult) -> str:
    if result.low is None or result.high is None:
        return "cannot be told from"
    return (
        "beats"
        if result.low > 0
        else "is worse than"
        if result.high < 0
        else "does not clearly beat"
    )


def difference_text(result: BaselineResult) -> str:
    interval = "" if result.low is None else f", {result.low:+.3f} to {result.high:+.3f}"
    return f"{result.difference:+.3f}{interval}"


def size_text(model: Model) -> str:
    count = len(model.rules)
    return f"{count:,} {'item' if model.scale else 'rule'}{'s' * (count != 1)}"


def count_text(count: int | None) -> str:
    return MASKED if count is None else f"{count:,}"


def rate_text(risk: Proportion | None) -> str:
    return percent(risk.risk or 0) if risk else MASKED


def risk_text(risk: Proportion | None, prefix: str = "") -> str:
    if risk is None or risk.risk is None:
        return NO_FIGURE if risk else MASKED
    if risk.low is None or risk.high is None:
        return percent(risk.risk)
    return f"{percent(risk.risk)} ({prefix}{percent(risk.low)} to {percent(risk.high)})"


def events_text(risk: Proportion | None) -> str:
    return f"{risk.p:,} of {risk.p + risk.n:,}" if risk else MASKED


def interval_text(
    estimate: float | None, low: float | None, high: float | None, form: str = ".3f"
) -> str:
    if estimate is None:
        return NO_FIGURE
    return format(estimate, form) + ("" if low is None else f" ({low:{form}} to {high:{form}})")


def figure_text(figures: Figures | None, name: str) -> str:
    """Return the AUC, or the calibration's slope or intercept, with its interval or why not."""
    if figures is None:
        return MASKED
    value, low, high = (getattr(figures, name + end) for end in ("", "_low", "_high"))
    text = interval_text(value, low, high, ".3f" if name == "auc" else "z.2f")
    if note := figures.notes.get(f"{name}_low"):
        return f"{text} (no interval: {note})" if text != NO_FIGURE else f"{text} ({note})"
    return f"{text} ({note})" if (note := figures.notes.get(name)) else text


def odds_ratio_text(figures: RuleFigures | None) -> str:
    if figures is None or figures.odds_ratio.note == MASKED:
        return MASKED
    ratio = figures.odds_ratio
    if ratio.estimate is None or ratio.low is None or ratio.high is None:
        return f"{NO_FIGURE} ({ratio.note})"
    estimate, low, high = (
        f"{x:.0f}" if x >= 99.5 else f"{x:#.3g}" if x >= 1 else f"{x:#.2g}"
        for x in (ratio.estimate, ratio.low, ratio.high)
    )
    return f"{estimate} ({low} to {high})"
