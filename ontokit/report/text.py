"""A run as the terminal shows it, and as rules.txt keeps it."""

from collections.abc import Sequence
from textwrap import fill

from learner.rules.model import Model
from learner.rules.notation import percent
from ontokit.disclosure.held_out import HeldOut, Measures, held_out_figures
from ontokit.disclosure.run import shown_run
from ontokit.disclosure.small_cells import MASKED, UNMASKED, SmallCells
from ontokit.disclosure.training import Finding, Training, training_figures
from ontokit.predictor.predictor import Predictor
from ontokit.report import words
from ontokit.report.card import totals_table
from ontokit.report.tables import main_members, subgroups_table
from ontokit.report.words import Sheet
from ontokit.study.evaluation import Evaluation, RuleFigures
from ontokit.study.result import Run

WIDTH = 100


def run_text(run: Run, small: SmallCells = UNMASKED) -> str:
    shown = shown_run(run, small)
    parts = [
        _heading(run, shown.training),
        *_body(
            run.predictor,
            shown.training,
            run.held_out,
            shown.held_out,
            small,
            words.validation_name(run.provenance),
        ),
    ]
    if run.leaks:
        parts.append(
            fill(f"Columns that may give the outcome away: {', '.join(run.leaks)}.", WIDTH)
        )
    if small:
        parts.append(fill(f"{small.note()} {words.MASKED_FILES}", WIDTH))
    return "\n\n".join(parts) + "\n"


def evaluation_text(predictor: Predictor, evaluation: Evaluation, small: SmallCells) -> str:
    """Return what `ontokit test` prints."""
    training = training_figures(predictor.model, small)
    return "\n\n".join(
        _body(
            predictor,
            training,
            evaluation,
            held_out_figures(predictor.model, evaluation, small),
            small,
            "",
        )
    )


def aligned(rows: Sequence[Sequence[str]], sides: str) -> str:
    """Return rows as columns, each set to the side given by < or >."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=False)]
    return "\n".join(f"  {'  '.join(map(format, row, formats))}".rstrip() for row in rows)


def _body(
    predictor: Predictor,
    training: Training,
    evaluation: Evaluation | None,
    held_out: HeldOut | None,
    small: SmallCells,
    test: str,
) -> list[str]:
    model = predictor.model
    rows = "whole file" if evaluation and evaluation.trained_on else "held out"
    parts = [
        _rule_text(predictor, training, finding, held_out, rows) for finding in training.findings
    ]
    if totals := totals_table(model, training, held_out):
        parts.append(_sheet_text(totals, ">>><"))
    figures = (
        _figures_text(evaluation, held_out, small, test)
        if evaluation and held_out
        else words.NOT_TESTED
    )
    return [*(parts or [words.NO_RULES]), figures]


def _heading(run: Run, training: Training) -> str:
    model, provenance = run.predictor.model, run.provenance
    rates = ", ".join(f"{label} {words.rate_text(base)}" for label, base in training.bases.items())
    count = words.size_text(model)
    base = "unweighted base rate" if "weights" in provenance.columns else "base rate"
    lines = [
        f"{words.method_name(run)}: {count} from {words.count_text(training.rows)} training rows "
        f"({base}: {rates})."
    ]
    if model.search:
        lines.append(f"Rules {', '.join(f'{step}: {n:,}' for step, n in model.search.items())}.")
    if model.parts:
        lines.append(
            "The probability also counts single conditions of the rules. The report lists them."
        )
    if model.rules and len(model.baselines) == 1 and training.threshold is not None:
        (label,) = model.baselines
        lines.append(f"A probability of {training.threshold:.3f} or more predicts {label}.")
    if sources := run.predictor.sources:
        lines.append(f"Vocabulary: {', '.join(f'{sab} ({r})' for sab, r in sources.items())}.")
    if provenance.excluded:
        lines.append(f"Left out, also from every group above: {', '.join(provenance.excluded)}.")
    return "\n".join(lines)


def _rule_text(
    predictor: Predictor, training: Training, finding: Finding, held_out: HeldOut | None, rows: str
) -> str:
    model = predictor.model
    figures = _training_text(model, finding, predictor.settings.w, predictor.edited)
    if held_out:
        figures += f" | {rows}: {_tested_text(held_out.rules[finding.number - 1], finding.linear)}"
    # The counts in a file that was edited by hand need not be those of its rules.
    prose = [] if predictor.edited else [finding.sentence, *main_members(model, training, finding)]
    lines = (fill(each, WIDTH, initial_indent="    ", subsequent_indent="    ") for each in prose)
    return "\n".join([f"{finding.number:>2}. {finding.notation}", f"    {figures}", *lines])


def _training_text(model: Model, finding: Finding, w: float, edited: bool) -> str:
    figures = [] if finding.points is None else [f"points={finding.points:+}"]
    if edited:
        return " ".join([*figures, "training: not known, as the model was edited"])
    if counts := finding.counts:
        figures.append(f"p={counts.p:,} n={counts.n:,} Q({w:g})={finding.q:.3f}")
    if not (counts or finding.linear):
        figures.append(f"training: {MASKED}")
    elif any(rule.u for rule in model.rules):
        figures.append(f"u={words.count_text(finding.u)}")
    elif finding.points is None:
        figures.append(f"weight={finding.weight:+.3g}")
    return " ".join(figures)


def _tested_text(tested: RuleFigures | None, linear: bool) -> str:
    if tested is None:
        return MASKED
    parts = [] if linear else [f"p={tested.p:,} n={tested.n:,}"]
    if tested.risk is not None:
        parts.append(f"risk {words.risk_text(tested, '95% CI ')}")
    if linear or tested.odds_ratio.estimate:
        parts.append(f"adjusted OR {words.odds_ratio_text(tested)}")
    return ", ".join(parts)


def _figures_text(evaluation: Evaluation, held_out: HeldOut, small: SmallCells, test: str) -> str:
    lines = [f"{test}."] if test else []
    lines.append(
        f"On {words.count_text(held_out.rows)} {'' if evaluation.trained_on else 'held-out '}rows:"
    )
    lines += [_measures_text(label, measures) for label, measures in held_out.classes.items()]
    lines.append(f"  accuracy {held_out.accuracy}, balanced {held_out.balanced_accuracy}")
    if held_out.subgroups:
        sheet = subgroups_table(held_out)
        lines.append(aligned([(*row[:3], row[4]) for row in (sheet.headings, *sheet.rows)], "<><<"))
    if evaluation.intervals != "rows":
        lines.append(words.INTERVALS[evaluation.intervals])
    lines += [words.verdict(evaluation, small), words.baselines_verdict(held_out)]
    return "\n".join(filter(None, lines))


def _measures_text(label: str, measures: Measures) -> str:
    ranking = measures.ranking
    figures = {**measures.figures, "AUC": words.figure_text(ranking, "auc")}
    mean = percent(ranking.mean_probability) if ranking else MASKED
    return (
        f"  {label}: {', '.join(f'{name} {text}' for name, text in figures.items())}\n"
        f"  mean predicted risk {mean}, observed {words.rate_text(measures.base)}, "
        f"calibration slope {words.figure_text(ranking, 'calibration_slope')}"
    )


def _sheet_text(sheet: Sheet, sides: str) -> str:
    return "\n".join(
        filter(None, [f"{sheet.title}:", aligned([sheet.headings, *sheet.rows], sides), sheet.note])
    )
