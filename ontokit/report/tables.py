"""The tables of a manuscript, as text. The page shows them, and `export` writes them."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from learner.rules.notation import EPOCH, percent, premise_notation
from ontokit.dataset.concept_names import EXACTLY
from ontokit.disclosure.run import gives_predictions
from ontokit.report import words
from ontokit.report.card import score_items, totals_table
from ontokit.report.words import Sheet
from ontokit.statistics.metric import MASKED, Metric
from ontokit.study.baselines import BASELINES
from ontokit.study.curves import TABLE_STEP
from ontokit.study.evaluation import Evaluation
from ontokit.study.result import Run
from ontokit.study.table_one import Cell, Characteristic, TableOne

MOST_MEMBERS = 3


def manuscript_tables(run: Run) -> dict[str, Sheet]:
    """Return the tables of a published run, by the names that files and sheets get."""
    predictor, held_out = run.predictor, run.held_out
    tables = {
        "flow": _flow(run),
        "table1": _table_one(run.table_one),
        "rules": _rules(run),
        "conditions": _parts(run),
        "totals": totals_table(
            predictor.model, predictor.outcome, held_out, gives_predictions(run)
        ),
        "performance": held_out
        and performance_table(held_out, words.tested_on(held_out, run.provenance)),
        "incidence": held_out and _incidence(held_out),
        "baselines": held_out and baselines_table(held_out),
        "subgroups": held_out and subgroups_table(held_out),
    }
    sheets = {name: sheet for name, sheet in tables.items() if sheet and sheet.rows}
    for name in {"rules", "totals", "incidence", "subgroups"} & sheets.keys():
        if run.table_one.weighted and words.WEIGHTED not in (note := sheets[name].note):
            sheets[name] = replace(sheets[name], note=f"{note} {words.WEIGHTED}".strip())
    return sheets


def main_members(run: Run, index: int) -> list[str]:
    """Name, for each group in a rule, the codes through which most of the rule's rows meet it."""
    name, found = run.predictor.model.schema.hierarchy.name, []
    rows = run.training.rules[index].rows
    for tree in run.training.levels[index] if rows else ():
        group = name(tree.own.concept)
        shares = {name(c.concept): (c.observed.rows or 0) / (rows or 1) for c in tree.carriers}
        ranked = sorted(shares, key=shares.__getitem__, reverse=True)[:MOST_MEMBERS]
        members = [f"{each} {percent(shares[each])}" for each in ranked if shares[each] >= 0.05]
        if members and any(each.replace(EXACTLY, "") != group for each in shares):
            found.append(f"In {group}: {'; '.join(members)}.")
    return found


def _rules(run: Run) -> Sheet:
    model, held_out, rows = run.predictor.model, run.held_out, []
    source, has_weights = words.rules_source(held_out), gives_predictions(run)
    bands = {item.index: item.bands for item in score_items(model)} if model.scale else {}
    unit = "rows" if model.target.is_number else "events"
    for index, rule in enumerate(model.rules):
        row = {"No.": str(index + 1), "Class": rule.label}
        row["Rule"] = premise_notation(rule, model.schema)
        if model.scale:
            row["Points"] = "; ".join(f"{b}: {p}" for b, p in bands[index]) or str(rule.points)
        else:
            row["Weight"] = words.weight_text(rule.weight, model) if has_weights else MASKED
        row[f"Training {unit}"] = words.events_text(run.training.rules[index]) * (not rule.linear)
        if held_out:
            own = held_out.rules[index]
            row[f"{source} {unit}"] = words.events_text(own) * (not rule.linear)
            row[f"{source} {own.level.title.lower()} (95% CI)"] = own.level.text() * (
                not rule.linear
            )
            row |= {f"{each.title} (95% CI)": each.text() for each in own.effects.values()}
            if own.recurs is not None:
                row["Refits that have it"] = words.recurrence_text(own, held_out.folds)
        rows.append(row | {"Main members": " ".join(main_members(run, index))})
    note = ""
    if held_out:
        note = "Each effect is adjusted for the other rules"
        note += f". {words.OWN_COUNTS}" if held_out.folds else ", on held-out rows only."
        note += f" {words.INTERVALS[held_out.intervals]}"
    return Sheet("Rules", [*rows[0]] if rows else [], [[*row.values()] for row in rows], note)


def _parts(run: Run) -> Sheet | None:
    model = run.predictor.model
    if model.scale or model.link == "log-complement":
        return None
    terms = [(label, "Every row (the intercept)", b.bias) for label, b in model.baselines.items()]
    terms += [(p.label, premise_notation(p, model.schema), p.weight) for p in model.parts]
    rows = [
        [label, text, words.weight_text(weight, model) if gives_predictions(run) else MASKED]
        for label, text, weight in terms
    ]
    total = "expected value is the product" if model.link == "log" else ""
    total = total or f"{words.LINEAR_PREDICTORS[model.link]} is the sum"
    note = f"A row's {total} of the weights that apply to it, here and among the rules."
    title = f"What else the {run.predictor.outcome.quantity} is made of"
    return Sheet(title, ["Class", "Condition", "Weight"], rows, note)


def performance_table(evaluation: Evaluation, tested_on: str) -> Sheet:
    """Return every metric of each class."""
    columns = []
    for figures in evaluation.classes.values():
        base = figures.base
        column = {"Events" if base.has_events else "Rows": words.events_text(base)}
        column[f"Observed {base.level.title.lower()}"] = base.level.text()
        column |= {each.title: each.text() for each in figures.metrics.values()}
        if figures.predicted:
            column["Events among those predicted"] = words.events_text(figures.predicted)
        columns.append(column)
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    overall = (each for each in evaluation.metrics.values() if each.title not in columns[0])
    rows += [[each.title, each.text(), *[""] * (len(columns) - 1)] for each in overall]
    note = (
        f"{tested_on}, with 95% intervals. Perfect calibration has a slope of 1 and an intercept "
        f"of 0. {words.INTERVALS[evaluation.intervals]}"
    )
    return Sheet("Performance", ["Measure", *evaluation.classes], rows, note)


def _incidence(evaluation: Evaluation) -> Sheet | None:
    if not (curves := evaluation.incidence):
        return None
    rows = [
        [name, *(f"{words.count_text(p.at_risk)} ({p.risk.text()})" for p in curve[::TABLE_STEP])]
        for name, curve in ({"All rows": curves.everyone} | curves.bands | curves.by_rule).items()
    ]
    headings = ["Time", *(f"{point.time:,g}" for point in curves.everyone[::TABLE_STEP])]
    note = words.OWN_COUNTS * bool(evaluation.folds)
    return Sheet("Number at risk (cumulative incidence)", headings, rows, note)


def baselines_table(evaluation: Evaluation) -> Sheet:
    """Return each baseline's main figure, and the model's lead over it."""
    rows = [
        [BASELINES[name], *(m.text("+" * (m.name == "difference")) for m in each.metrics.values())]
        for name, each in evaluation.baselines.items()
    ]
    title = next(iter(evaluation.classes.values())).main.title
    note = "Each is a regression, fitted and tested on the same rows as the model. One on groups"
    note += " also has the plain columns."
    note += " Figures are means over the classes." * (len(evaluation.classes) > 1)
    headings = ["Baseline", f"{title} (95% CI)", f"The model's {title} less this (95% CI)"]
    return Sheet("Baselines", headings, rows, note)


def subgroups_table(evaluation: Evaluation) -> Sheet:
    """Return the main figures of each subgroup."""
    rows, headings = [], []
    for column, groups in evaluation.subgroups.items():
        for value, figures in groups.items():
            base, shown = figures.base, [m for m in figures.metrics.values() if m.in_subgroups]
            name, _, label = (
                column.rpartition(", for ") if len(evaluation.classes) > 1 else (column, "", "")
            )
            title = f"{name}: {value}" + f", for {label}" * bool(label)
            rows.append(
                [title, words.events_text(base), base.level.text(), *map(Metric.text, shown)]
            )
            headings = [
                "Events" if base.has_events else "Rows",
                f"Observed {base.level.title.lower()}",
            ]
            headings += [each.title for each in shown]
    note = "Intervals are 95%, and are not adjusted for the number of subgroups."
    return Sheet("Subgroups", ["Subgroup", *headings], rows, note)


def _flow(run: Run) -> Sheet:
    flow = run.flow
    rows = [
        [
            step.label,
            *map(words.count_text, (step.rows, step.patients)),
            words.count_text(step.left_out) * bool(place),
        ]
        for steps in (flow.steps, (flow.training,), flow.test)
        for place, step in enumerate(steps)
    ]
    note = " ".join(f"{title}: {words.fact_text(fact)}." for title, fact in flow.facts.items())
    headings = ["Step", "Rows", "Patients", "Rows left out"]
    if not (words.knows_patients(run) or run.provenance.cohort):  # they may be visits
        headings, rows = [*headings[:2], headings[3]], [[*row[:2], row[3]] for row in rows]
    return Sheet("Who was left out, and why", headings, rows, note)


def _table_one(table: TableOne) -> Sheet:
    def rows() -> Iterator[list[str]]:
        yield ["Rows", *map(words.count_text, table.groups.values())]
        for each in table.characteristics:
            title = (
                f"{each.name}: {each.value}" if each.value else f"{each.name}, median (quartiles)"
            )
            yield [title, *(_cell(cell, each) for cell in each.cells)]

    note = "Shares and quartiles are weighted, and counts are not. " * table.weighted
    note += f"{table.omitted:,} more columns are not listed." * bool(table.omitted)
    headings = ["Characteristic", *table.groups]
    return Sheet("Table 1. The cohort", headings, list(rows()), note.strip())


def _cell(cell: Cell, row: Characteristic) -> str:
    if cell.count is None:
        return MASKED
    if cell.quartiles:
        low, median, high = (
            EPOCH + timedelta(round(x)) if row.is_date else f"{float(f'{x:.5g}'):.10g}"
            for x in cell.quartiles
        )
        return f"{median} ({low} to {high})"
    share = cell.share and cell.share.estimate
    return "" if share is None else f"{cell.count:,} ({share:.1%})"
