"""A run as the terminal shows it, and as rules.txt keeps it."""

from collections.abc import Sequence
from textwrap import fill

from learner.methods import METHODS
from learner.rules.model import Link, Model
from learner.rules.notation import percent
from ontokit.disclosure.held_out import Measures, held_out_details, held_out_summary
from ontokit.disclosure.small_cells import MASKED, UNMASKED, SmallCells
from ontokit.disclosure.training import Finding, Training, training_figures
from ontokit.study.evaluation import ENOUGH_EVENTS, Evaluation, Proportion
from ontokit.study.run import Run

WIDTH = 100
NO_RULES = "No rule was good enough to keep, so the model gives every row the base rate."
NOT_TESTED = "No rows were held out, so nothing here shows how the rules do on new patients."
TRAINED_ON = (
    "The model learned from this very file, so these figures flatter it. Test it on other patients."
)
MASKED_FILES = (
    "Only report.html and rules.txt are masked: model.json, metrics.json, the mapping and the "
    "hierarchy are not."
)


def run_text(run: Run, small: SmallCells = UNMASKED) -> str:
    model = run.predictor.model
    parts = [
        _heading(run, training_figures(model, small)),
        rules_text(model, run.held_out, run.predictor.settings.w, small),
        evaluation_text(run.held_out, small) if run.held_out else NOT_TESTED,
    ]
    if small:
        parts.append(fill(f"{small.note()} {MASKED_FILES}", WIDTH))
    return "\n\n".join(parts) + "\n"


def rules_text(
    model: Model, evaluation: Evaluation | None, w: float, small: SmallCells = UNMASKED
) -> str:
    if not model.rules:
        return NO_RULES
    tested = held_out_details(model, evaluation, small).rules if evaluation else ()
    rows = "whole file" if evaluation and evaluation.trained_on else "held out"
    findings = training_figures(model, small).findings
    return "\n\n".join(_rule_text(finding, model.link, tested, rows, w) for finding in findings)


def evaluation_text(evaluation: Evaluation, small: SmallCells = UNMASKED) -> str:
    summary = held_out_summary(evaluation, small)
    lines = [f"On {count_text(summary.rows)} {'' if evaluation.trained_on else 'held-out '}rows:"]
    lines += [_measures_text(label, measures) for label, measures in summary.classes.items()]
    lines.append(f"  accuracy {summary.accuracy}, balanced {summary.balanced_accuracy}")
    return "\n".join([*lines, verdict(evaluation, small)])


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


def method_name(run: Run) -> str:
    title = METHODS[run.predictor.model.method].title
    return "AQ21-OG" if title == "AQ21" and run.provenance.ontology else title


def count_text(count: int | None) -> str:
    return MASKED if count is None else f"{count:,}"


def rate_text(risk: Proportion | None) -> str:
    return percent(risk.risk or 0) if risk else MASKED


def _heading(run: Run, training: Training) -> str:
    model, provenance = run.predictor.model, run.provenance
    rates = ", ".join(f"{label} {rate_text(base)}" for label, base in training.bases.items())
    count = f"{len(model.rules):,} rule{'s' * (len(model.rules) != 1)}"
    lines = [
        f"{method_name(run)}: {count} from {count_text(training.rows)} training rows "
        f"(base rate: {rates})."
    ]
    if model.search:
        lines.append(f"Rules {', '.join(f'{step}: {n:,}' for step, n in model.search.items())}.")
    if model.rules and len(model.baselines) == 1 and training.threshold is not None:
        (label,) = model.baselines
        lines.append(f"A probability of {training.threshold:.3f} or more predicts {label}.")
    if sources := run.predictor.sources:
        lines.append(f"Vocabulary: {', '.join(f'{sab} ({r})' for sab, r in sources.items())}.")
    if provenance.excluded:
        lines.append(f"Left out, also from every group above: {', '.join(provenance.excluded)}.")
    return "\n".join(lines)


def _rule_text(
    finding: Finding, link: Link, tested: Sequence[Proportion | None], rows: str, w: float
) -> str:
    figures = []
    if counts := finding.counts:
        figures.append(f"p={counts.p:,} n={counts.n:,} Q({w:g})={finding.q:.3f}")
    if finding.weight is None:
        figures.append(f"training: {MASKED}")
    elif link == "logit":
        figures.append(f"weight={finding.weight:+.3g}")
    else:
        figures.append(f"u={count_text(finding.u)}")
    if tested and not finding.linear:
        figures.append(f"| {rows}: {_risk_text(tested[finding.number - 1])}")
    words = fill(finding.sentence, WIDTH, initial_indent="    ", subsequent_indent="    ")
    return f"{finding.number:>2}. {finding.notation}\n    {' '.join(figures)}\n{words}"


def _risk_text(risk: Proportion | None) -> str:
    if risk is None:
        return MASKED
    counts = f"p={risk.p:,} n={risk.n:,}"
    if risk.risk is None or risk.low is None or risk.high is None:
        return counts
    return (
        f"{counts}, risk {percent(risk.risk)} (95% CI {percent(risk.low)} to {percent(risk.high)})"
    )


def _measures_text(label: str, measures: Measures) -> str:
    mean = MASKED if measures.mean_probability is None else percent(measures.mean_probability)
    return (
        f"  {label}: {', '.join(f'{name} {text}' for name, text in measures.figures.items())}\n"
        f"  mean predicted risk {mean}, observed {rate_text(measures.base)}"
    )
