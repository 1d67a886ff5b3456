"""A run as the terminal shows it: the model, how well it does, and one verdict."""

from collections.abc import Sequence
from textwrap import fill, wrap

from learner.rules.model import Model
from learner.rules.notation import notation, premise_words
from ontokit.disclosure.run import FEW_TERMS, gives_predictions, published, published_test
from ontokit.predictor.predictor import Predictor
from ontokit.report import words
from ontokit.report.card import score_items, totals_table
from ontokit.report.tables import (
    main_members,
    manuscript_tables,
    performance_table,
    subgroups_table,
)
from ontokit.report.words import Sheet
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.evaluation import Evaluation
from ontokit.study.result import Run
from ontokit.study.rule_figures import RuleFigures

WIDTH = 100
_ITEM_WIDTH = 54


def run_text(run: Run, details: bool = False) -> str:
    """Return what `learn` prints. With `details`, also what else the report's tables say."""
    small = SmallCells(run.predictor.min_cell)
    run = published(run) if small else run  # without --min-cell, the user sees their own values
    held_out = run.held_out
    rules = held_out.rules if held_out else run.training.rules
    parts = [_heading(run), *_model_text(run.predictor, rules, held_out, gives_predictions(run))]
    if details:
        parts += _details(run)
    if held_out:
        parts += [_headlines(held_out, words.tested_on(held_out, run.provenance))]
        parts += [_subgroups_text(held_out)]
    notes = [f"{words.verdict(held_out, small)} {words.baselines_verdict(held_out)}"]
    if run.leaks:
        notes.append(f"Columns that may give the outcome away: {', '.join(run.leaks)}.")
    notes += [words.WEIGHTED * (run.table_one.weighted and not held_out), words.masking_note(run)]
    parts.append("\n".join(map(_filled, filter(None, notes))))
    return "\n\n".join(filter(None, parts)) + "\n"


def evaluation_text(predictor: Predictor, evaluation: Evaluation) -> str:
    """Return what `test` prints."""
    small = SmallCells(predictor.min_cell)
    predictor, evaluation = published_test(predictor, evaluation)
    # The training rows are not at hand, to tell whether a weight would give their counts.
    model, masking = predictor.model, small.note(bool(predictor.encoder.id)) * bool(small)
    has_weights = not small or bool(model.scale and len(model.terms) >= FEW_TERMS)
    parts = [
        *_model_text(predictor, evaluation.rules, evaluation, has_weights),
        _sheet_text(performance_table(evaluation, words.tested_on(evaluation, None))),
        _subgroups_text(evaluation),
        _filled(f"{words.verdict(evaluation, small)} {masking}"),
    ]
    return "\n\n".join(filter(None, parts))


def aligned(rows: Sequence[Sequence[str]], sides: str) -> str:
    """Return rows as columns, each set to the side given by < or >."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=False)]
    return "\n".join(f"  {'  '.join(map(format, row, formats))}".rstrip() for row in rows)


def _heading(run: Run) -> str:
    model, training = run.predictor.model, run.training
    outcome, rows = run.predictor.outcome, words.count_text(training.rows)
    levels = ", ".join(
        f"{label} " * (len(training.bases) > 1) + words.level_text(base)
        for label, base in training.bases.items()
    )
    overall = next(iter(training.bases.values())).level.title.lower()
    return _filled(
        f"{words.method_name(run)} for {outcome.name}: {words.size_text(model)} from {rows} rows "
        f"(overall {overall} {levels})."
    )


def _model_text(
    predictor: Predictor,
    figures: Sequence[RuleFigures],
    evaluation: Evaluation | None,
    has_weights: bool,
) -> list[str]:
    model = predictor.model
    if totals := totals_table(model, predictor.outcome, evaluation, has_weights):
        return [_card_text(model, figures, evaluation), _totals_text(totals)]
    lines = []
    for number, (rule, own) in enumerate(zip(model.rules, figures, strict=True), start=1):
        facts = []
        if has_weights and model.method != "aq":
            facts.append(f"weight {words.weight_text(rule.weight, model)}")
        if not rule.linear:
            source, level = words.rules_source(evaluation).lower(), own.level
            found = f", {level.title.lower()} {level.text()}" * (own.rows is not None)
            facts.append(f"{source}: {words.events_text(own)}{found}")
        if evaluation and own.recurs is not None:
            facts.append(f"in {words.recurrence_text(own, evaluation.folds)} refits")
        lines.append(f"{number:>2}. {notation(rule, model)}")
        if any(model.schema[each.attribute].path for each in rule.conditions):
            lines.append(f"    if {premise_words(rule, model.schema)}")  # with the graph's labels
        lines.append(f"    {'; '.join(facts)}")
    if model.adjusted and model.rules:
        lines.append(f"The rules are adjusted for {', '.join(model.adjusted)}.")
    if model.rules and model.parts and model.method == "aq":
        lines.append(
            f"The {predictor.outcome.quantity} also counts {len(model.parts):,} single "
            f"condition{'s' * (len(model.parts) > 1)}, which the report lists."
        )
    return ["\n".join(filter(str.strip, lines)) or words.no_rules(model)]


def _card_text(model: Model, figures: Sequence[RuleFigures], evaluation: Evaluation | None) -> str:
    folds, first = evaluation.folds if evaluation else None, figures[0]
    unit = "events" if first.has_events else "rows"
    headings = [f"{words.rules_source(evaluation)} {unit}", first.level.title]
    rows = [["Item", "Points", *headings, "In refits" * (first.recurs is not None)]]
    banded = []
    for item in score_items(model):
        own = figures[item.index]
        recurs = words.recurrence_text(own, folds)
        if item.bands:
            bands = ", ".join(
                f"{band} = {points}".replace(" ", "\0") for band, points in item.bands
            )
            text = f"Points by {item.words}: {bands}" + f" (in {recurs} refits)" * bool(recurs)
            banded.append(fill(text, WIDTH, initial_indent="  ", subsequent_indent="    "))
            continue
        text, *rest = wrap(item.words, _ITEM_WIDTH)
        rows.append([text, str(item.points), words.events_text(own), words.level_text(own), recurs])
        rows += [[f"  {line}", *[""] * 4] for line in rest]
    table = [aligned(rows, "<>>>>")] * (len(rows) > 1)
    return "\n".join([*table, *banded]).replace("\0", " ")  # no line ends within a band


def _totals_text(sheet: Sheet) -> str:
    """Lay the totals out side by side, as many to a line as fit."""
    blocks = [[sheet.headings[:2]]]
    for row in sheet.rows:
        if sum(max(map(len, cells)) + 2 for cells in (*blocks[-1], row[:2])) > WIDTH:
            blocks.append([sheet.headings[:2]])
        blocks[-1].append(row[:2])
    return "\n".join(aligned([*zip(*each, strict=True)], "<" + ">" * len(each)) for each in blocks)


def _headlines(evaluation: Evaluation, tested_on: str) -> str:
    rows = []
    for label, figures in evaluation.classes.items():
        of_class, level = f" for {label}" * (len(evaluation.classes) > 1), figures.base.level
        rows += [
            [m.title + of_class, m.text(), m.guide] for m in figures.metrics.values() if m.guide
        ]
        predicted = f"the model predicted {figures.mean_prediction.text()}"
        rows.append([f"Observed {level.title.lower()}{of_class}", level.text(), predicted])
    note = "" if evaluation.intervals == "rows" else f"\n{words.INTERVALS[evaluation.intervals]}"
    return f"{tested_on}, with 95% intervals:\n{aligned(rows, '<<<')}{note}"


def _subgroups_text(evaluation: Evaluation) -> str:
    sheet = subgroups_table(evaluation)
    return aligned([row[:4] for row in (sheet.headings, *sheet.rows)], "<><<") if sheet.rows else ""


def _details(run: Run) -> list[str]:
    predictor, model, training = run.predictor, run.predictor.model, run.training
    lines = []
    for index, (rule, own) in enumerate(zip(model.rules, training.rules, strict=True)):
        sentence = words.rule_sentence(
            rule, model, predictor.outcome, own, training.bases[rule.label]
        )
        quality = f" Q({predictor.settings.w:g}) is {rule.q:.3f}." * (
            bool(rule.q) and words.has_quality(run)
        )
        lines.append(f"{index + 1}. {sentence}{quality} {' '.join(main_members(run, index))}")
    if model.search:
        lines.append(f"Rules {', '.join(f'{step}: {n:,}' for step, n in model.search.items())}.")
    if len(model.baselines) == 1 and not model.target.is_number and gives_predictions(run):
        (label,) = model.baselines
        lines.append(f"A probability of {model.threshold:.3g} or more predicts {label}.")
    if predictor.sources:
        lines.append(
            f"Vocabulary: {', '.join(f'{s} ({r})' for s, r in predictor.sources.items())}."
        )
    tables = manuscript_tables(run)
    names = ("conditions", "totals", "performance", "baselines")
    return ["\n".join(map(_filled, lines)), *(_sheet_text(tables[n]) for n in names if n in tables)]


def _sheet_text(sheet: Sheet) -> str:
    table = aligned([sheet.headings, *sheet.rows], "<" * len(sheet.headings))
    return f"{sheet.title}:\n{table}\n{_filled(sheet.note)}".rstrip()


def _filled(text: str) -> str:
    return fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)
