"""The tables of a manuscript, as text. The page shows them, and `export` writes them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from scipy.special import expit

from learner.rules.model import Level, Model, Rule
from learner.rules.notation import EPOCH, percent, premise_notation, premise_words
from ontokit.disclosure.cohort import ShownStep, ShownTableOne
from ontokit.disclosure.held_out import HeldOut
from ontokit.disclosure.run import Shown
from ontokit.disclosure.small_cells import MASKED
from ontokit.disclosure.training import Finding, Training
from ontokit.report import words
from ontokit.study.baselines import BASELINES
from ontokit.study.result import Run
from ontokit.study.table_one import Cell, Characteristic

MOST_MEMBERS = 3
# Totals whose risk lies beyond these are put together, at the two ends of a score's table.
_ENDS = 0.001, 0.99
_RANKING = {
    "auc": "AUC",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
}


@dataclass(frozen=True)
class Sheet:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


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
        if members and name(carriers[0].concept) != group:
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


def score_items(model: Model) -> list[tuple[str, int]]:
    """Return each item in words with its points, the largest first."""
    items = [(premise_words(rule, model.schema), rule.points or 0) for rule in model.rules]
    return sorted(items, key=lambda item: -item[1])


def totals_table(model: Model, training: Training, held_out: HeldOut | None) -> Sheet | None:
    """Return a score's risk for each total, beside what was seen in the held-out rows."""
    if not model.scale:
        return None
    (label,) = model.baselines
    bias, bands = (training.biases or {}).get(label), held_out.bands if held_out else ()
    exact = model.baselines[label].bias
    totals = _totals(model, exact, range(bands[0].low, bands[-1].high + 1) if bands else range(0))
    rows = []
    for total in totals:
        risk = MASKED if bias is None else percent(float(expit(exact + model.scale * total)))
        row = [str(total), risk]
        if held_out:
            band = next((each for each in bands if each.low <= total <= each.high), None)
            if band is None:
                row += ["0 of 0" if bands else MASKED, ""]
            elif total == band.low:
                span = f" (totals {band.low} to {band.high})" * (band.high > band.low)
                row += [words.events_text(band.observed) + span, words.risk_text(band.observed)]
            else:
                row += ["", ""]
        rows.append(row)
    headings = ["Total", "Risk", *["Held-out events", "Observed (95% CI)"] * bool(held_out)]
    return Sheet(
        "From total to risk",
        headings,
        rows,
        "" if bias is None else f"The log-odds is {bias:.3g} + {model.scale:.3g} x total.",
    )


def _totals(model: Model, bias: float, seen: range) -> range:
    """Return the totals that were seen or, without a test, the possible ones of telling risk."""
    if seen:
        return seen
    ends = np.sum([sorted(_extremes(rule)) for rule in model.rules], axis=0)
    totals = np.arange(int(ends[0]), int(ends[1]) + 1)
    risks = expit(bias + (model.scale or 0) * totals)
    telling = totals[(risks >= _ENDS[0]) & (risks <= _ENDS[1])]
    return (
        range(max(telling.min() - 1, totals[0]), min(telling.max() + 1, totals[-1]) + 1)
        if len(telling)
        else range(totals[0], totals[-1] + 1)
    )


def _extremes(item: Rule) -> list[int]:
    """Return the points that an item gives at its two ends."""
    steps, linear = [0, 1], item.linear
    if linear:
        steps = [
            round((end - linear.centre) // (linear.step or 1)) for end in (linear.low, linear.high)
        ]
    return [(item.points or 0) * count for count in steps]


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
