"""Figures and findings in words, the same in the terminal, on the page and in the tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp

from learner.methods import METHODS
from learner.rules.model import Model, Rule
from learner.rules.notation import premise_words
from ontokit.outcomes.kind import OutcomeKind
from ontokit.statistics.estimates import ENOUGH_EVENTS
from ontokit.statistics.metric import MASKED, Metric, Observed
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.baselines import BASELINES, BaselineResult
from ontokit.study.evaluation import Evaluation
from ontokit.study.provenance import Provenance
from ontokit.study.result import Run
from ontokit.study.rule_figures import RuleFigures

NOT_TESTED = "No rows were held out, so nothing here shows how the model does on new patients."
TRAINED_ON = (
    "The model learned from these very patients, so the figures flatter it. Test it on others."
)
OWN_COUNTS = (
    "A rule's own counts are of the training rows, so they flatter one that was found there."
)
WEIGHTED = "Counts are not weighted, and risks, means and shares are."
INTERVALS = {
    "rows": "Intervals take the rows to be independent.",
    "patients": "Intervals allow for patients who have several rows.",
    "survey": f"Intervals follow the survey's design. {WEIGHTED}",
}
LINEAR_PREDICTORS = {
    "logit": "log-odds",
    "log-complement": "-log(1 - risk)",
    "identity": "expected value",
    "log": "logarithm of the expected value",
}


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are text."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def method_name(run: Run) -> str:
    """Return the method as a heading names it."""
    title = METHODS[run.predictor.model.method].title
    if run.provenance.recalibrated:
        return f"{title}, recalibrated"
    if run.provenance.rules:
        return f"Given rules, weighted as by {title if title.isupper() else 'a ' + title.lower()}"
    return "AQ21-OG" if title == "AQ21" and run.provenance.ontology else title


def knows_patients(run: Run) -> bool:
    """Say whether the run could tell patients apart. Otherwise its rows may be visits."""
    return bool(run.predictor.encoder.id)


def has_quality(run: Run) -> bool:
    """Say whether Q and u are shown. After recalibration they are of another table's rows."""
    predictor = run.predictor
    is_own = predictor.min_cell == 1 and not run.provenance.recalibrated
    return predictor.model.method == "aq" and is_own


def masking_note(run: Run) -> str:
    small = SmallCells(run.predictor.min_cell)
    return small.note(knows_patients(run)) if small else ""


def no_rules(model: Model) -> str:
    """Say what a model without rules predicts from."""
    rest = (
        "rests on single conditions, which the report lists"
        if model.parts
        else "gives every row the same"
    )
    return f"No rule was good enough to keep, so the model {rest}."


def rules_source(evaluation: Evaluation | None) -> str:
    """Return which rows an evaluation's `rules` and `totals` describe, as an adjective."""
    if evaluation is None or evaluation.folds:
        return "Training"
    return "Observed" if evaluation.trained_on else "Held-out"


def tested_on(evaluation: Evaluation, provenance: Provenance | None) -> str:
    """Say which rows the figures are of, and how they were kept from the model."""
    rows = f"{count_text(evaluation.rows)} rows"
    if evaluation.patients != evaluation.rows:
        rows += f" of {count_text(evaluation.patients)} patients"
    if evaluation.folds:
        return f"Out of fold, by {evaluation.folds}-fold cross-validation of {rows}"
    if provenance is None:
        return f"On {rows}"
    if provenance.split:
        kind = (provenance.validation or "").capitalize()
        return f"{kind} test on the {rows} with {provenance.split}"
    if provenance.validation == "file":
        return f"Test on a separate file of {rows}"
    return f"On {rows.replace('rows', 'held-out rows')}"


def verdict(evaluation: Evaluation | None, small: SmallCells) -> str:
    """Return the verdict, with what a reader should do about it."""
    if evaluation is None or evaluation.trained_on:
        return TRAINED_ON if evaluation else NOT_TESTED
    if evaluation.beats_chance:
        return "The model beats chance (at the 1% level)."
    if evaluation.verdict == "no better than chance":
        return "The model is no better than chance. Treat any rules as noise."
    cause = "These rows cannot tell the model from chance, nor rule out that it is of use."
    if not evaluation.enough_events:
        least = max(ENOUGH_EVENTS, small.least)
        unit = "rows" if evaluation.patients == evaluation.rows else "patients"
        cause = f"There are too few events: under {least} {unit} on one side of the outcome."
    needed = evaluation.patients_needed
    advice = f" A model of this size needs about {needed.text()} patients (Riley et al. 2019)."
    return f"The result is inconclusive. {cause}{advice * bool(needed.estimate)}"


def baselines_verdict(evaluation: Evaluation | None) -> str:
    """Say whether the model beats the best baseline, and the adjusted columns if it has any."""
    results = evaluation.baselines if evaluation else {}
    known = {name: each for name, each in results.items() if each.difference is not None}
    if not known:
        return ""
    best = min(known, key=lambda name: known[name].difference)
    titles = {name: BASELINES[name].replace("The ", "the ") for name in known}
    titles[best] = f"the best baseline, {titles[best]}," if len(known) > 1 else titles[best]
    named = dict.fromkeys(name for name in (best, "adjusted") if name in known)
    return " ".join(_standing(known[name], titles[name]) for name in named)


def _standing(result: BaselineResult, title: str) -> str:
    main, gap = result.metrics.values()
    verb = "cannot be told from" if gap.low is None else "does not clearly beat"
    if gap.low is not None and gap.high is not None and gap.low * gap.high > 0:
        verb = "beats" if gap.low > 0 else "is worse than"
    return f"It {verb} {title} in {main.title}: {gap.text('+')}."


def rule_sentence(
    rule: Rule, model: Model, outcome: OutcomeKind, observed: Observed, base: Observed
) -> str:
    """Return a rule in words, with what its training rows showed."""
    premise, level = premise_words(rule, model.schema), outcome.level_words(rule.label)
    effect = "raises" if rule.weight > 0 else "lowers" if rule.weight else "does not change"
    if rule.linear:
        return f"{premise[0].upper()}{premise[1:]} {effect} the {level}."
    if observed.rows == 0:
        return f"There is no training row in which {premise}."
    if observed.risk is None:
        return f"When {premise}, the model {'lowers' if rule.weight < 0 else 'raises'} the {level}."
    found = f"{level_text(observed)} in training ({events_text(observed)})"
    lowered = " Given the other rules, the model lowers it." * (rule.weight < 0)
    return f"When {premise}, the {level} was {found}, against {level_text(base)} overall.{lowered}"


def size_text(model: Model) -> str:
    count = len(model.rules)
    return f"{count:,} {'item' if model.scale else 'rule'}{'s' * (count != 1)}"


def count_text(count: int | None) -> str:
    return MASKED if count is None else f"{count:,}"


def level_text(observed: Observed) -> str:
    """Return a group's risk or mean, without its interval."""
    return observed.level.number(observed.risk)


def events_text(observed: Observed) -> str:
    """Return "41 of 85", or for a number "85 rows"."""
    if observed.rows is None:
        return MASKED
    return (
        f"{count_text(observed.p)} of {observed.rows:,}"
        if observed.has_events
        else f"{observed.rows:,} rows"
    )


def weight_text(weight: float, model: Model) -> str:
    """Return what a term adds or, where the link is the logarithm, what it multiplies by."""
    if model.link == "log":
        return f"x{Metric('ratio', '', digits=4).number(exp(weight))}"
    return Metric("weight", "", decimals=12).number(weight, "+")


def recurrence_text(figures: RuleFigures, folds: int | None) -> str:
    """Return in how many of the refits a rule came back, as in "4 of 5"."""
    return "" if figures.recurs is None else f"{round(figures.recurs * (folds or 0))} of {folds}"


def fact_text(fact: int | Metric | None) -> str:
    return fact.text() if isinstance(fact, Metric) else count_text(fact)
