"""How well a model does on rows whose classes are known."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import Any

import numpy as np
import pandas as pd

from learner.data.examples import Examples, Floats, Indices, Mask
from learner.data.labels import Labels
from learner.errors import InputError
from learner.progress import log
from learner.rules.model import Model
from learner.rules.prediction import predict
from ontokit.dataset.patients import one_row_each, patients_of
from ontokit.dataset.spec import Table
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.predictor.predictor import Predictor
from ontokit.tables import read_table

LEVEL = 0.01
ENOUGH_EVENTS = 10
Z95 = 1.959964
_SHUFFLES = 9_999
_CURVE_STEPS = 100
_CALIBRATION_BINS = 10
_CHUNK = 500_000


@dataclass(frozen=True)
class Proportion:
    """p positives and n negatives, with their risk and its 95% Wilson interval."""

    p: int
    n: int
    risk: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, p: int, n: int) -> "Proportion":
        if p + n == 0:
            return cls(0, 0, None, None, None)
        centre = p + Z95**2 / 2
        spread = Z95 * sqrt(p * n / (p + n) + Z95**2 / 4)
        low, high = ((centre + sign * spread) / (p + n + Z95**2) for sign in (-1, 1))
        return cls(p, n, p / (p + n), low if p else 0.0, high if n else 1.0)


@dataclass(frozen=True)
class Bin:
    """Rows with like probabilities: their mean probability, and what was observed."""

    predicted: float
    observed: Proportion


@dataclass(frozen=True)
class Scores:
    """One class against the rest. A figure that these rows cannot give is None."""

    base: Proportion
    predicted: Proportion
    """The rows that were predicted to be of this class."""
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None
    brier: float
    mean_probability: float
    p_value: float
    """For the ranking being no better than chance, on one row for each patient."""
    calibration: tuple[Bin, ...] = field(repr=False)
    """From low to high."""
    curve: tuple[Bin, ...] = field(repr=False)
    """Finer bands, high to low. Their running totals are the ROC and precision-recall curves."""


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns. Its fields are the keys of `held_out` in metrics.json.

    Attributes
    ----------
    classes : dict
        For each class that has rules: `auc`, `f1`, `brier` and the other figures.
    rules : tuple
        For each rule: `p`, `n`, and `risk` with `low` and `high`.
    """

    rows: int
    patients: int
    accuracy: float
    balanced_accuracy: float
    classes: dict[str, Scores]
    """For each consequent, by its label."""
    rules: tuple[Proportion, ...]
    """For each rule, the rows on which it fires. A linear term has none."""
    beats_chance: bool
    enough_events: bool
    trained_on: bool = False
    """Whether these are the very rows that the model learned from."""


def evaluate_model(
    model: Model, examples: Examples, labels: Labels, *, flexible: bool = False
) -> Evaluation:
    classes = labels.classes
    own = np.array([model.target.classes.index(rule.label) for rule in model.rules], np.intp)
    counts, parts = np.zeros((2, len(model.rules)), np.int64), []
    for start in range(0, examples.size, _CHUNK):
        rows = np.arange(start, min(start + _CHUNK, examples.size))
        prediction = predict(model, examples.take(rows), flexible=flexible)
        fires = (prediction.terms == 1) & np.array([not r.linear for r in model.rules], bool)
        right = classes[rows, None] == own
        counts += [(fires & right).sum(axis=0), (fires & ~right).sum(axis=0)]
        parts.append((prediction.probabilities, prediction.classes))
    probabilities, predicted = map(np.concatenate, zip(*parts, strict=True))

    # A patient's rows are alike, so counting them all would overstate the evidence.
    sample = one_row_each(labels.patients)
    scores, events = {}, []
    for consequent in model.target.consequents:
        index = model.target.classes.index(consequent.label)
        scores[consequent.label] = class_scores(
            probabilities[:, index], predicted == index, classes == index, sample
        )
        events.append(np.bincount(classes[sample] == index, minlength=2).min())
    recalls = [(predicted[classes == index] == index).mean() for index in np.unique(classes)]
    return Evaluation(
        rows=examples.size,
        patients=len(sample),
        accuracy=float((predicted == classes).mean()),
        balanced_accuracy=float(np.mean(recalls)),
        classes=scores,
        rules=tuple(Proportion.of(p, n) for p, n in counts.T.tolist()),
        beats_chance=min(s.p_value for s in scores.values()) * len(scores) <= LEVEL,
        enough_events=bool(max(events) >= ENOUGH_EVENTS),
    )


def class_scores(risks: Floats, called: Mask, positive: Mask, independent: Indices) -> Scores:
    return Scores(
        base=_risk(positive),
        predicted=_risk(positive[called]),
        **class_metrics(risks, called, positive),
        p_value=_chance(_bands(risks[independent], positive[independent], _CURVE_STEPS)),
        calibration=_bands(risks, positive, _CALIBRATION_BINS),
        curve=_bands(risks, positive, _CURVE_STEPS)[::-1],
    )


def class_metrics(risks: Floats, called: Mask, positive: Mask) -> dict[str, Any]:
    """Return the figures of one class against the rest. One that these rows cannot give is None."""
    hits, calls, events = (int(each.sum()) for each in (called & positive, called, positive))
    return {
        "precision": hits / calls if calls else None,
        "recall": hits / events if events else None,
        "f1": 2 * hits / (calls + events) if events else None,
        "auc": auc(risks, positive),
        "brier": float(np.mean((risks - positive) ** 2)),
        "mean_probability": float(risks.mean()),
    }


def auc(risks: Floats, positive: Mask) -> float | None:
    _, level = np.unique(risks, return_inverse=True)
    p, n = np.bincount(level, positive), np.bincount(level, ~positive)
    pairs = p.sum() * n.sum()
    return float(p @ (n.cumsum() - n / 2) / pairs) if pairs else None


def _risk(positive: Mask) -> Proportion:
    p = int(positive.sum())
    return Proportion.of(p, len(positive) - p)


def _bands(risks: Floats, positive: Mask, most: int) -> tuple[Bin, ...]:
    """Group the rows by rising probability. Equal probabilities stay together."""
    levels, band, sizes = np.unique(risks, return_inverse=True, return_counts=True)
    if len(levels) > most:
        # Half by rows and half by expected events, or the few high risks would share one band.
        weights = sizes / sizes.sum() + sizes * levels / (sizes @ levels)
        band = ((weights.cumsum() - weights / 2) * most / 2).astype(np.intp)[band]
    total, p, expected = np.bincount(band), np.bincount(band, positive), np.bincount(band, risks)
    return tuple(
        Bin(float(expected[i] / total[i]), Proportion.of(int(p[i]), int(total[i] - p[i])))
        for i in np.flatnonzero(total)
    )


def _chance(bands: Sequence[Bin]) -> float:
    """Return how often shuffled classes give the positives as high a sum of ranks."""
    p = np.array([band.observed.p for band in bands])
    sizes = p + [band.observed.n for band in bands]
    ranks = 2 * sizes.cumsum() - sizes
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(sizes, p.sum(), _SHUFFLES)
    return float((1 + np.count_nonzero(shuffled @ ranks >= p @ ranks)) / (1 + _SHUFFLES))


def evaluate_table(
    predictor: Predictor, table: pd.DataFrame, long: Table | None, flexible: bool
) -> Evaluation:
    labels = predictor.outcome.labels(table, patients_of(table, predictor.encoder.id))
    rows, warnings = known_rows(labels.classes), InputWarnings()
    examples = predictor.examples(table, None if long is None else read_table(long), warnings)
    warnings.warn()
    return evaluate_model(
        predictor.model, examples.take(rows), labels.take(rows), flexible=flexible
    )


def known_rows(classes: Indices) -> Indices:
    rows = np.flatnonzero(classes >= 0)
    if not len(rows):
        raise InputError("No row has a known outcome. Check the file and its target column.")
    if len(rows) < len(classes):
        log.warning(
            f"Rows left out because their outcome is not known: {len(classes) - len(rows):,}."
        )
    return rows
