"""What may be shown of the counts on held-out rows. A figure that is masked is left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from learner.data.hierarchy import Hierarchy
from learner.rules.model import Model
from ontokit.disclosure.nesting import nesting
from ontokit.disclosure.small_cells import MASKED, Ledger, SmallCells
from ontokit.disclosure.training import shown_bases, shown_rules
from ontokit.study.evaluation import Bin, Evaluation, Proportion, Scores

# With no more bands than this, AUC and the like are simple enough to solve for a count.
_FEW_BANDS = 4


@dataclass(frozen=True)
class Measures:
    """One class against the rest."""

    base: Proportion | None
    predicted: Proportion | None
    figures: Mapping[str, str]
    """Precision, recall, F1, AUC and Brier as they are printed."""
    mean_probability: float | None


@dataclass(frozen=True)
class Summary:
    rows: int | None
    patients: int | None
    classes: Mapping[str, Measures]
    accuracy: str
    balanced_accuracy: str


@dataclass(frozen=True)
class Details:
    rules: tuple[Proportion | None, ...]
    calibration: Mapping[str, Sequence[Bin]]
    curves: Mapping[str, Sequence[Bin]]


def held_out_summary(evaluation: Evaluation, small: SmallCells) -> Summary:
    scores, rows, patients = evaluation.classes, evaluation.rows, evaluation.patients
    bases = shown_bases({label: (s.base.p, s.base.n) for label, s in scores.items()}, small)
    # The tables of the classes add up, so they are shown together or not at all.
    tabled = all(bases.values()) and not any(
        small.in_table(s.predicted.p, s.predicted.n, s.base.p, s.base.n) for s in scores.values()
    )
    return Summary(
        rows=None if small.among(rows) else rows,
        patients=None if small.among(patients, rows - patients) else patients,
        classes={label: _measures(s, bases[label], tabled, small) for label, s in scores.items()},
        accuracy=_figure(evaluation.accuracy, tabled),
        balanced_accuracy=_figure(evaluation.balanced_accuracy, tabled),
    )


def _measures(scores: Scores, base: Proportion | None, tabled: bool, small: SmallCells) -> Measures:
    counts = [count for band in scores.curve for count in (band.observed.p, band.observed.n)]
    ranked = bool(base) and not (len(scores.curve) <= _FEW_BANDS and small.among(*counts))
    figures = {
        "precision": _figure(scores.precision, tabled),
        "recall": _figure(scores.recall, tabled),
        "F1": _figure(scores.f1, tabled),
        "AUC": _figure(scores.auc, ranked),
        "Brier": _figure(scores.brier, ranked),
    }
    mean = scores.mean_probability if ranked else None
    return Measures(base, scores.predicted if tabled else None, figures, mean)


def _figure(value: float | None, shown: bool) -> str:
    return MASKED if not shown else "n/a" if value is None else f"{value:.3f}"


def held_out_details(model: Model, evaluation: Evaluation, small: SmallCells) -> Details:
    """Return the counts of each rule, and the bands, merged until none is small."""
    nested, ledgers = nesting(model.schema.hierarchy, Hierarchy()), {}
    for label, measures in held_out_summary(evaluation, small).classes.items():
        if measures.base:
            ledgers[label] = Ledger(small, measures.base.p, measures.base.n, nested)
            if measures.predicted:
                ledgers[label].admits(measures.predicted.p, measures.predicted.n)
    shown = shown_rules(model, [(risk.p, risk.n) for risk in evaluation.rules], ledgers, small)
    # Two classes mirror each other, so bands merged in two ways could be subtracted.
    banded = list(ledgers)[:1] if small and len(model.target.classes) == 2 else ledgers
    calibration, curves = {}, {}
    for label in banded:
        scores = evaluation.classes[label]
        calibration[label] = _merged(scores.calibration[::-1], ledgers[label], small)[::-1]
        curves[label] = _merged(scores.curve, ledgers[label], small)
    rules = tuple(r if show else None for r, show in zip(evaluation.rules, shown, strict=True))
    return Details(rules, calibration, curves)


def _merged(bands: Sequence[Bin], ledger: Ledger, small: SmallCells) -> list[Bin]:
    """Keep the cuts whose running totals, from the highest risk down, may be shown."""
    if not small:
        return list(bands)
    p = [0, *accumulate(band.observed.p for band in bands)]
    n = [0, *accumulate(band.observed.n for band in bands)]
    cuts = [cut for cut in range(1, len(bands)) if ledger.admits(p[cut], n[cut])]
    return [_joined(bands[start:end]) for start, end in pairwise([0, *cuts, len(bands)])]


def _joined(bands: Sequence[Bin]) -> Bin:
    p, n = sum(band.observed.p for band in bands), sum(band.observed.n for band in bands)
    expected = sum(band.predicted * (band.observed.p + band.observed.n) for band in bands)
    return Bin(float(f"{expected / (p + n):.2g}"), Proportion.of(p, n))
