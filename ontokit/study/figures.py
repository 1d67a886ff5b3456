"""The figures of one class against the rest. The field names are keys of metrics.json."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from learner.data.examples import Floats, Indices, Mask
from ontokit.statistics.estimates import (
    Proportion,
    auc,
    has_enough_events,
    logit_interval,
    proportion,
)
from ontokit.statistics.regression import FEW_EVENTS, calibration_line
from ontokit.statistics.sampling import Sampling

_SHUFFLES = 9_999
_CURVE_STEPS = 100
_CALIBRATION_BINS = 10
_THRESHOLDS = np.r_[np.arange(2, 10, 2) / 1000, np.arange(1, 100) / 100]


@dataclass(frozen=True)
class Bin:
    """Rows with like probabilities: their mean probability, and what was observed."""

    predicted: float
    observed: Proportion
    weight: float | None = None
    """For a survey, the bin's share of all the weight."""

    @property
    def size(self) -> float:
        return self.observed.p + self.observed.n if self.weight is None else self.weight

    @property
    def masses(self) -> tuple[float, float]:
        """The size of its positives and of its negatives."""
        return self.size * (self.observed.risk or 0), self.size * (1 - (self.observed.risk or 0))


@dataclass(frozen=True)
class NetBenefit:
    """A point of the decision curve (Vickers and Elkin 2006). Treating no one gives 0."""

    threshold: float
    model: float
    treat_all: float
    p: int
    n: int
    """p and n count the rows whose risk is at or above the threshold."""


@dataclass(frozen=True, kw_only=True)
class Figures:
    """A figure that these rows cannot give is None, and `notes` says why."""

    base: Proportion
    predicted: Proportion
    """The rows that were predicted to be of this class."""
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None
    auc_low: float | None
    auc_high: float | None
    brier: float
    mean_probability: float
    calibration_slope: float | None
    calibration_slope_low: float | None
    calibration_slope_high: float | None
    calibration_intercept: float | None
    calibration_intercept_low: float | None
    calibration_intercept_high: float | None
    notes: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Scores(Figures):
    p_value: float
    """For the ranking being no better than chance, on one row for each patient."""
    calibration: tuple[Bin, ...] = field(repr=False)
    """From low to high."""
    curve: tuple[Bin, ...] = field(repr=False)
    """Finer bins, high to low. Their running totals are the ROC and precision-recall curves."""
    decision_curve: tuple[NetBenefit, ...] = field(repr=False)


def class_metrics(risks: Floats, called: Mask, positive: Mask, weights: Floats) -> dict[str, Any]:
    """Return the figures that need no interval."""
    hits, calls, events = (float(weights @ rows) for rows in (called & positive, called, positive))
    ranking = auc(risks, positive, weights)
    return {
        "precision": hits / calls if calls else None,
        "recall": hits / events if events else None,
        "f1": 2 * hits / (calls + events) if events else None,
        "auc": ranking and ranking.value,
        "brier": float(np.average((risks - positive) ** 2, weights=weights)),
        "mean_probability": float(np.average(risks, weights=weights)),
    }


def class_figures(risks: Floats, called: Mask, positive: Mask, sampling: Sampling) -> Figures:
    found, notes = class_metrics(risks, called, positive, sampling.weights), {}
    ranking, enough = auc(risks, positive, sampling.weights), has_enough_events(positive, sampling)
    low, high = logit_interval(*ranking, sampling) if ranking and enough else (None, None)
    if low is None:
        notes["auc_low"] = "the rows show no spread in it" if enough else FEW_EVENTS
    line = calibration_line(risks, positive, sampling)
    for name, part in zip(("calibration_slope", "calibration_intercept"), line, strict=True):
        found |= {name: part.estimate, f"{name}_low": part.low, f"{name}_high": part.high}
        notes |= {name: part.note} if part.note else {}
    return Figures(
        base=proportion(positive, sampling),
        predicted=proportion(positive[called], sampling.take(called)),
        auc_low=low,
        auc_high=high,
        notes=notes,
        **found,
    )


def class_scores(
    risks: Floats,
    called: Mask,
    positive: Mask,
    independent: Indices,
    sampling: Sampling | None = None,
) -> Scores:
    """`independent` holds one row for each patient."""
    sampling = sampling or Sampling.of(np.arange(len(risks)))
    return Scores(
        **vars(class_figures(risks, called, positive, sampling)),
        p_value=_chance(_bins(risks[independent], _CURVE_STEPS), positive[independent]),
        calibration=observed_bins(_bins(risks, _CALIBRATION_BINS), risks, positive, sampling),
        curve=observed_bins(_bins(risks, _CURVE_STEPS), risks, positive, sampling)[::-1],
        decision_curve=_decision_curve(risks, positive, sampling.weights),
    )


def _bins(risks: Floats, most: int) -> Sequence[Indices]:
    """Group the rows by rising probability. Equal probabilities stay together."""
    levels, place, sizes = np.unique(risks, return_inverse=True, return_counts=True)
    if len(levels) > most:
        # Half by rows and half by expected events, or the few high risks would share one bin.
        shares = sizes / sizes.sum() + sizes * levels / (sizes @ levels)
        place = ((shares.cumsum() - shares / 2) * most / 2).astype(np.intp)[place]
    parts = np.split(np.argsort(place, kind="stable"), np.bincount(place).cumsum()[:-1])
    return [rows for rows in parts if len(rows)]


def observed_bins(
    bins: Sequence[Indices], risks: Floats, positive: Mask, sampling: Sampling
) -> tuple[Bin, ...]:
    weights, total = sampling.weights, sampling.weights.sum()
    return tuple(
        Bin(
            float(np.average(risks[rows], weights=weights[rows])),
            proportion(positive[rows], sampling.take(rows)),
            None if sampling.strata is None else float(weights[rows].sum() / total),
        )
        for rows in bins
    )


def _decision_curve(risks: Floats, positive: Mask, weights: Floats) -> tuple[NetBenefit, ...]:
    """It ends at the first threshold that no row reaches."""
    passed, shares = np.searchsorted(_THRESHOLDS, risks, "right"), weights / weights.sum()
    p, n, true, false = (
        np.bincount(passed, amounts, len(_THRESHOLDS) + 1)[::-1].cumsum()[::-1]
        for amounts in (positive, ~positive, shares * positive, shares * ~positive)
    )
    odds = _THRESHOLDS / (1 - _THRESHOLDS)
    columns = (
        _THRESHOLDS,
        true[1:] - false[1:] * odds,
        true[0] - false[0] * odds,
        p[1:].astype(int),
        n[1:].astype(int),
    )
    return tuple(map(NetBenefit, *(column.tolist() for column in columns)))[: passed.max() + 1]


def _chance(bins: Sequence[Indices], positive: Mask) -> float:
    """Return how often shuffled classes give the positives as high a sum of ranks."""
    p, sizes = np.array([(positive[rows].sum(), len(rows)) for rows in bins]).T
    ranks = 2 * sizes.cumsum() - sizes
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(sizes, p.sum(), _SHUFFLES)
    return float((1 + np.count_nonzero(shuffled @ ranks >= p @ ranks)) / (1 + _SHUFFLES))
