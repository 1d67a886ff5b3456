"""What may be shown of the figures on held-out rows. A figure that is masked is left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from learner.data.hierarchy import Hierarchy
from learner.rules.conditions import Among
from learner.rules.model import Model
from ontokit.disclosure.ledger import Ledger
from ontokit.disclosure.nesting import nesting
from ontokit.disclosure.small_cells import MASKED, SmallCells
from ontokit.disclosure.training import shown_rules
from ontokit.statistics.estimates import Proportion
from ontokit.statistics.regression import OddsRatio
from ontokit.study.baselines import BaselineResult
from ontokit.study.evaluation import Evaluation, RuleFigures, Subgroup
from ontokit.study.figures import Bin, Figures, NetBenefit, Scores
from ontokit.study.rows import CONDITION_GROUPS

NO_FIGURE = "n/a"
# With no more levels of risk than this, the AUC and the like can be solved for a count.
_FEW_LEVELS = 4
# A curve whose steps were merged is drawn only if its area stays this close to the AUC.
_TRUE_TO = 0.02


@dataclass(frozen=True)
class Measures:
    """One class against the rest."""

    base: Proportion | None
    predicted: Proportion | None
    figures: Mapping[str, str]
    """Precision, recall, F1, AUC and Brier as they are printed."""
    ranking: Figures | None
    """For its figures that rest on the risks: the AUC's interval, calibration and mean risk."""


@dataclass(frozen=True)
class Band:
    """Totals of a score's points that are counted together."""

    low: int
    high: int
    observed: Proportion


@dataclass(frozen=True)
class SubgroupRow:
    column: str
    value: str
    label: str
    base: Proportion | None
    ranking: Subgroup | None


@dataclass(frozen=True)
class HeldOut:
    rows: int | None
    patients: int | None
    classes: Mapping[str, Measures]
    accuracy: str
    balanced_accuracy: str
    rules: tuple[RuleFigures | None, ...]
    baselines: Mapping[str, BaselineResult | None]
    bands: tuple[Band, ...]
    subgroups: tuple[SubgroupRow, ...]
    calibration: Mapping[str, Sequence[Bin]]
    curves: Mapping[str, Sequence[Bin]]
    decision_curves: Mapping[str, Sequence[NetBenefit]]


def held_out_figures(model: Model, evaluation: Evaluation, small: SmallCells) -> HeldOut:
    """Offer the figures to one ledger, those that matter most first."""
    scores, rows, patients = evaluation.classes, evaluation.rows, evaluation.patients
    totals = {label: (each.base.p, each.base.n) for label, each in scores.items()}
    untested = {name for name in _plain_columns(evaluation) if name not in model.attributes()}
    ledger = Ledger(small, totals, nesting(model.schema.hierarchy, Hierarchy()), untested)
    # The tables of the classes add up, so they are shown together or not at all.
    called = [
        ledger.counts(label, s.predicted.p, s.predicted.n, evaluation.predicted.get(label, ()))
        for label, s in scores.items()
    ]
    tabled = all(map(ledger.shows, scores)) and all(map(ledger.admits, called))
    solvable = any(_is_solvable(each, small) for each in scores.values())
    ranked = all(map(ledger.shows, scores)) and not solvable
    classes = {
        label: _measures(each, ledger.shows(label), tabled, ledger.shows(label) and not solvable)
        for label, each in scores.items()
    }
    # Bins know only their own class, and two classes mirror each other.
    binned = [
        label
        for label in scores
        if not small or (len(scores) <= 2 and label == next(iter(scores)) and ledger.shows(label))
    ]
    # Rules go first: one that is refused loses all its figures, but a band only joins the next.
    shown = shown_rules(model, [(r.p, r.n, r.by_class) for r in evaluation.rules], ledger)
    bands = _bands(evaluation, ledger) if binned else ()
    rules = (
        r if ranked else replace(r, odds_ratio=OddsRatio(note=MASKED)) for r in evaluation.rules
    )
    subgroups = _subgroups(evaluation, ledger, small)
    curves = {label: _merged(scores[label].curve, ledger, evaluation) for label in binned}
    return HeldOut(
        rows=None if small.among(rows) else rows,
        patients=None if small.among(patients, rows - patients) else patients,
        classes=classes,
        accuracy=figure_text(evaluation.accuracy, tabled),
        balanced_accuracy=figure_text(evaluation.balanced_accuracy, tabled),
        rules=tuple(rule if show else None for rule, show in zip(rules, shown, strict=True)),
        baselines={name: each if ranked else None for name, each in evaluation.baselines.items()},
        bands=bands,
        subgroups=subgroups,
        calibration={
            label: _merged(scores[label].calibration[::-1], ledger, evaluation)[::-1]
            for label in binned
        },
        curves={label: bins for label, bins in curves.items() if _is_true(bins, scores[label].auc)},
        decision_curves={
            label: [
                point for point in scores[label].decision_curve if ledger.admits((point.p, point.n))
            ]
            for label in binned
        },
    )


def figure_text(value: float | None, shown: bool = True) -> str:
    return MASKED if not shown else NO_FIGURE if value is None else f"{value:.3f}"


def _is_solvable(scores: Scores, small: SmallCells) -> bool:
    """Say whether the AUC and the like, of this class or of the others, give a small count."""
    counts = [count for each in scores.curve for count in (each.observed.p, each.observed.n)]
    return len(scores.curve) <= _FEW_LEVELS and small.among(*counts)


def _measures(scores: Scores, based: bool, tabled: bool, ranked: bool) -> Measures:
    figures = {
        "precision": figure_text(scores.precision, tabled),
        "recall": figure_text(scores.recall, tabled),
        "F1": figure_text(scores.f1, tabled),
        "AUC": figure_text(scores.auc, ranked),
        "Brier": figure_text(scores.brier, ranked),
    }
    return Measures(
        scores.base if based else None,
        scores.predicted if tabled else None,
        figures,
        scores if ranked else None,
    )


def _plain_columns(evaluation: Evaluation) -> set[str]:
    """Return the titles of the subgroups that are a column's values, and not a condition's."""
    return {
        title
        for title, values in evaluation.subgroups.items()
        if not {*values} <= {*CONDITION_GROUPS}
    }


def _subgroups(
    evaluation: Evaluation, ledger: Ledger, small: SmallCells
) -> tuple[SubgroupRow, ...]:
    groups: dict[str, dict[str, list[Subgroup]]] = {}
    for title, values in evaluation.subgroups.items():
        for value, each in values.items():
            groups.setdefault(title.removesuffix(f", for {each.label}"), {}).setdefault(
                value, []
            ).append(each)
    detailed = not small or all(len(s.curve) > _FEW_LEVELS for s in evaluation.classes.values())
    found = []
    for column, parts in groups.items():
        counts = {
            value: ledger.counts(
                each[0].label, each[0].base.p, each[0].base.n, tuple(one.base.p for one in each)
            )
            for value, each in parts.items()
        }
        admitted = [
            value
            for value in sorted(parts, key=lambda v: -sum(counts[v]))
            if ledger.admits(
                counts[value],
                (Among(column, (value,)),) if column in _plain_columns(evaluation) else None,
            )
        ]
        shown = admitted[: ledger.leading_parts([counts[value] for value in admitted])]
        for value, figures in parts.items():
            for one in (
                figures if not small.among(sum(counts[value])) else ()
            ):  # a rare value is not named
                show = value in shown and ledger.shows(one.label)
                found.append(
                    SubgroupRow(
                        column,
                        value,
                        one.label,
                        one.base if show else None,
                        one if show and detailed else None,
                    )
                )
    return tuple(found)


def _bands(evaluation: Evaluation, ledger: Ledger) -> tuple[Band, ...]:
    totals = evaluation.totals[::-1]
    bins = [Bin(total.predicted, total.observed, total.weight) for total in totals]
    return tuple(
        Band(
            totals[end - 1].points,
            totals[start].points,
            _joined(bins[start:end], evaluation).observed,
        )
        for start, end in _spans(bins, ledger)
    )[::-1]


def _merged(bins: Sequence[Bin], ledger: Ledger, evaluation: Evaluation) -> list[Bin]:
    return [_joined(bins[start:end], evaluation) for start, end in _spans(bins, ledger)]


def _spans(bins: Sequence[Bin], ledger: Ledger) -> list[tuple[int, int]]:
    """Keep the cuts whose running totals, from the highest risk down, may be shown."""
    p, n = (
        accumulate(each.observed.p for each in bins),
        accumulate(each.observed.n for each in bins),
    )
    cuts = [
        cut
        for cut, counts in enumerate(zip(p, n, strict=True), 1)
        if cut == len(bins) or ledger.admits(counts)
    ]
    return list(pairwise([0, *cuts]))


def _joined(bins: Sequence[Bin], evaluation: Evaluation) -> Bin:
    """The interval of joined bins is known only for independent rows."""
    if len(bins) == 1:
        return bins[0]
    sizes = [each.size for each in bins]
    predicted, risk = np.average(
        [(b.predicted, b.observed.risk or 0) for b in bins], 0, sizes
    ).tolist()
    observed = Proportion.of(sum(b.observed.p for b in bins), sum(b.observed.n for b in bins))
    if evaluation.intervals != "rows":
        observed = replace(observed, risk=risk, low=None, high=None)
    return Bin(float(f"{predicted:.2g}"), observed, None if bins[0].weight is None else sum(sizes))


def _is_true(bins: Sequence[Bin], auc: float | None) -> bool:
    if auc is None:
        return False
    p, n = np.array([each.masses for each in bins]).T
    return bool(abs(n @ (p.cumsum() - p / 2) / (p.sum() * n.sum()) - auc) <= _TRUE_TO)
