"""The tables of a manuscript, as text. The page shows them, and `export` writes them."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from learner.rules.model import Level, Model
from learner.rules.notation import EPOCH, percent, premise_notation
from ontokit.dataset.concept_names import EXACTLY
from ontokit.disclosure.cohort import ShownStep, ShownTableOne
from ontokit.disclosure.held_out import HeldOut
from ontokit.disclosure.run import Shown
from ontokit.disclosure.small_cells import MASKED
from ontokit.disclosure.training import Finding, Training
from ontokit.report import words
from ontokit.report.card import totals_table
from ontokit.report.words import Sheet
from ontokit.study.baselines import BASELINES
from ontokit.study.result import Run
from ontokit.study.table_one import Cell, Characteristic

MOST_MEMBERS = 3
_RANKING = {
    "auc": "AUC",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
}


def manuscript_tables(run: Run, shown: Shown) -> dict[str, Sheet]:
    """Return the tables that the run has, by the names that files and sheets get."""
    model, training, held_out = run.predictor.model, shown.training, shown.held_out
    intervals = words.INTERVALS[run.held_out.intervals] if run.held_out else ""
    tables = {
        "flow": _flow(shown.flow),
        "table1": _table_one(shown.table_one) if shown.table_one else None,
        "rules": _rules(model, training, held_out, intervals),
        "conditions": _parts(model, training),
        "totals": totals_table(model, training, held_out),
        "performance": _performance(held_out, intervals) if held_out else None,
        "baselines": _baselines(held_out) if held_out else None,
        "subgroups": subgroups_table(held_out) if held_out else None,
    }
    return {name: sheet for name, sheet in tables.items() if sheet and sheet.rows}


def main_members(model: Model, training: Training, finding: Finding) -> list[str]:
    """Name, for each group in a rule, the codes through which most of the rule's rows meet it."""
    name, found = model.schema.hierarchy.name, []
    rows = finding.counts.p + finding.counts.n if finding.counts else 0

    def share(level: Level) -> float:
        return (level.p + level.n) / rows

    for levels in training.levels.get(finding.number, ()) if rows else ():
        group, carriers = (
            name(levels.lift.concept),
            sorted(levels.lift.carriers, key=share, reverse=True),
        )
        members = [
            f"{name(each.concept)} {percent(share(each))}"
            for each in carriers[:MOST_MEMBERS]
            if share(each) >= 0.05
        ]
        if members and any(name(each.concept).replace(EXACTLY, "") != group for each in carriers):
            found.append(f"In {group}: {'; '.join(members)}.")
    return found


def _rules(model: Model, training: Training, held_out: HeldOut | None, intervals: str) -> Sheet:
    rows = []
    for rule, finding in zip(model.rules, training.findings, strict=True):
        row = {
            "No.": str(finding.number),
            "Class": rule.label,
            "Rule": premise_notation(rule, model.schema),
        }
        if model.scale:
            row["Points"] = str(finding.points)
        else:
            row["Weight"] = MASKED if finding.weight is None else f"{finding.weight:.3g}"
        row["Training events"] = "" if rule.linear else words.events_text(finding.counts)
        if held_out:
            tested = held_out.rules[finding.number - 1]
            row["Held-out events"] = "" if rule.linear else words.events_text(tested)
            row["Held-out risk (95% CI)"] = "" if rule.linear else words.risk_text(tested)
            row["Adjusted odds ratio (95% CI)"] = words.odds_ratio_text(tested)
        rows.append(row | {"Main members": " ".join(main_members(model, training, finding))})
    note = f"Odds ratios are adjusted for the other rules, on held-out rows only. {intervals}"
    return Sheet(
        "Rules",
        [*rows[0]] if rows else [],
        [[*row.values()] for row in rows],
        note if held_out else "",
    )


def _parts(model: Model, training: Training) -> Sheet:
    def weight(value: float | None) -> str:
        return MASKED if value is None else f"{value:.3g}"

    rows = [
        [label, "Every row (the intercept)", weight((training.biases or {}).get(label))]
        for label in model.baselines
    ]
    rows += [
        [part.label, premise_notation(part, model.schema), weight(value)]
        for part, value in zip(model.parts, training.parts, strict=True)
    ]
    note = "A row's log-odds is the sum of the weights that apply to it, here and among the rules."
    return Sheet(
        "What else the probability is made of",
        ["Class", "Condition", "Weight"],
        rows if model.link == "logit" and not model.scale else [],
        note,
    )


def _performance(held_out: HeldOut, intervals: str) -> Sheet:
    columns = []
    for measures in held_out.classes.values():
        ranking = measures.ranking
        column = {
            "Events": words.events_text(measures.base),
            "Observed risk (95% CI)": words.risk_text(measures.base),
        }
        column["Mean predicted risk"] = percent(ranking.mean_probability) if ranking else MASKED
        column |= {
            f"{title} (95% CI)": words.figure_text(ranking, name)
            for name, title in _RANKING.items()
        }
        column["Brier score"] = measures.figures["Brier"]
        column["Events among those predicted"] = words.events_text(measures.predicted)
        column |= {
            title: measures.figures[name]
            for name, title in (("precision", "Precision"), ("recall", "Recall"), ("F1", "F1"))
        }
        columns.append(column)
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    note = f"Perfect calibration has a slope of 1 and an intercept of 0. {intervals}"
    return Sheet("Performance on held-out rows", ["Measure", *held_out.classes], rows, note)


def _baselines(held_out: HeldOut) -> Sheet:
    rows = [
        [
            BASELINES[name],
            words.interval_text(each.auc, each.auc_low, each.auc_high) if each else MASKED,
            words.interval_text(each.difference, each.low, each.high) if each else MASKED,
        ]
        for name, each in held_out.baselines.items()
    ]
    note = "Each is a logistic model on its groups and the plain columns, with the same split."
    note += " Figures are means over the classes." * (len(held_out.classes) > 1)
    return Sheet(
        "Baselines", ["Baseline", "AUC (95% CI)", "The model's AUC less this (95% CI)"], rows, note
    )


def subgroups_table(held_out: HeldOut) -> Sheet:
    rows = [
        [
            f"{row.column}: {row.value}" + f", for {row.label}" * (len(held_out.classes) > 1),
            words.events_text(row.base),
            words.risk_text(row.base),
            percent(row.ranking.mean_probability) if row.ranking else MASKED,
            *(words.figure_text(row.ranking, name) for name in _RANKING),
        ]
        for row in held_out.subgroups
    ]
    headings = ["Subgroup", "Events", "Observed risk", "Mean predicted", *_RANKING.values()]
    return Sheet(
        "Subgroups",
        headings,
        rows,
        "Intervals are 95%, and are not adjusted for the number of subgroups.",
    )


def _flow(steps: Sequence[ShownStep]) -> Sheet:
    rows = [
        [
            step.label,
            *map(words.count_text, (step.rows, step.patients)),
            "" if step.left_out == 0 else words.count_text(step.left_out),
        ]
        for step in steps
    ]
    return Sheet("Who was left out, and why", ["Step", "Rows", "Patients", "Rows left out"], rows)


def _table_one(table: ShownTableOne) -> Sheet:
    def rows() -> Iterator[list[str]]:
        yield ["Rows", *map(words.count_text, table.groups.values())]
        for each, cells in table.rows:
            title = (
                f"{each.name}: {each.value}" if each.value else f"{each.name}, median (quartiles)"
            )
            yield [title, *(_cell(cell, each) for cell in cells)]

    note = "Shares and quartiles are weighted, and counts are not. " * table.weighted
    note += f"{table.omitted:,} more columns are not listed." * bool(table.omitted)
    return Sheet(
        "Table 1. The cohort", ["Characteristic", *table.groups], list(rows()), note.strip()
    )


def _cell(cell: Cell | None, row: Characteristic) -> str:
    if cell is None:
        return MASKED
    if cell.quartiles:
        low, median, high = (
            EPOCH + timedelta(round(x)) if row.is_date else f"{float(f'{x:.5g}'):.10g}"
            for x in cell.quartiles
        )
        return f"{median} ({low} to {high})"
    return "" if cell.share is None else f"{cell.count:,} ({cell.share:.1%})"
