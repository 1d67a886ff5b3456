"""A run as the terminal shows it, and as rules.txt keeps it."""

from textwrap import fill

from learner.model import Model, Rule
from learner.wording import notation, percent, sentence
from ontokit.study.evaluation import ENOUGH_EVENTS, Evaluation, Risk, Scores
from ontokit.study.run import Run

WIDTH = 100


def run_text(run: Run) -> str:
    model = run.predictor.model
    parts = [_heading(run), rules_text(model, run.held_out, run.predictor.settings.w)]
    if run.held_out:
        parts.append(evaluation_text(run.held_out))
    else:
        parts.append(
            "No rows were held out, so nothing here shows how the rules do on new patients."
        )
    return "\n\n".join(parts) + "\n"


def rules_text(model: Model, evaluation: Evaluation | None, w: float) -> str:
    if not model.rules:
        return "No rule did better than chance, so the model gives every row the base rate."
    tested = evaluation.rules if evaluation else [None] * len(model.rules)
    return "\n\n".join(
        _rule_text(number, rule, model, risk, w)
        for number, (rule, risk) in enumerate(zip(model.rules, tested, strict=True), start=1)
    )


def evaluation_text(evaluation: Evaluation) -> str:
    lines = [f"On {evaluation.rows:,} held-out rows:"]
    lines += [_scores_text(label, scores) for label, scores in evaluation.classes.items()]
    lines.append(
        f"  accuracy {evaluation.accuracy:.3f}, balanced {evaluation.balanced_accuracy:.3f}"
    )
    return "\n".join([*lines, verdict(evaluation)])


def verdict(evaluation: Evaluation) -> str:
    few = f"fewer than {ENOUGH_EVENTS} held-out rows on one side of the outcome"
    if evaluation.beats_chance:
        caution = "" if evaluation.enough_events else f" With {few}, the figures are rough."
        return f"The model beats chance (at the 1% level).{caution}"
    if not evaluation.enough_events:
        return f"There are too few events to tell whether the model beats chance: {few}."
    return "The model does not beat chance (at the 1% level). Treat any rules as noise."


def _heading(run: Run) -> str:
    model, provenance = run.predictor.model, run.provenance
    aq = "AQ21-OG" if provenance.ontology else "AQ21"
    method = "Rule ensemble" if model.method == "ensemble" else aq
    first = next(iter(model.baselines.values()))
    rates = ", ".join(f"{label} {percent(base.rate)}" for label, base in model.baselines.items())
    count = f"{len(model.rules)} rule{'s' * (len(model.rules) != 1)}"
    lines = [
        f"{method}: {count} from {first.positives + first.negatives:,} training rows "
        f"(base rate: {rates})."
    ]
    if model.search:
        lines.append(f"Rules {', '.join(f'{step}: {n:,}' for step, n in model.search.items())}.")
    if model.rules and len(model.baselines) == 1:
        (label,) = model.baselines
        lines.append(f"A probability of {model.threshold:.3f} or more predicts {label}.")
    if sources := run.predictor.sources:
        lines.append(f"Vocabulary: {', '.join(f'{sab} ({r})' for sab, r in sources.items())}.")
    if provenance.excluded:
        lines.append(f"Left out, also from every group above: {', '.join(provenance.excluded)}.")
    return "\n".join(lines)


def _rule_text(number: int, rule: Rule, model: Model, tested: Risk | None, w: float) -> str:
    figures = [] if rule.linear else [f"p={rule.p:,} n={rule.n:,} Q({w:g})={rule.q:.3f}"]
    figures.append(f"weight={rule.weight:+.3g}" if model.method == "ensemble" else f"u={rule.u:,}")
    if tested and not rule.linear:
        figures.append(f"| held out: {_risk_text(tested)}")
    words = fill(sentence(rule, model), WIDTH, initial_indent="    ", subsequent_indent="    ")
    return f"{number:>2}. {notation(rule, model)}\n    {' '.join(figures)}\n{words}"


def _risk_text(risk: Risk) -> str:
    counts = f"p={risk.p:,} n={risk.n:,}"
    if risk.risk is None or risk.low is None or risk.high is None:
        return counts
    return (
        f"{counts}, risk {percent(risk.risk)} (95% CI {percent(risk.low)} to {percent(risk.high)})"
    )


def _scores_text(label: str, scores: Scores) -> str:
    figures = {
        "precision": scores.precision,
        "recall": scores.recall,
        "F1": scores.f1,
        "AUC": scores.auc,
        "Brier": scores.brier,
    }
    listed = ", ".join(f"{n} {'n/a' if v is None else f'{v:.3f}'}" for n, v in figures.items())
    return (
        f"  {label}: {listed}\n"
        f"  mean predicted risk {percent(scores.mean_probability)}, "
        f"observed {percent(scores.base.risk or 0)}"
    )
