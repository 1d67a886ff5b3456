"""How well predicted risks tell one class from the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from learner.data.examples import Floats, Indices, Mask
from learner.data.factorize import factorize
from ontokit.statistics.estimates import (
    ENOUGH_EVENTS,
    FEW_EVENTS,
    Linearised,
    auc,
    fewest_on_a_side,
    interval,
    logit_interval,
)
from ontokit.statistics.metric import Count, Exact, Metric, ratio
from ontokit.statistics.regression import calibration_line
from ontokit.statistics.sampling import Sampling

CURVE_STEPS = 100
THRESHOLDS = np.r_[np.arange(2, 10, 2) / 1000, np.arange(1, 100) / 100]
SLOPE_GUIDE = "1 is right; below 1, predictions are too extreme"
_SHUFFLES = 9_999
_OUT_OF_REACH = 30  # minus the logarithm of a chance


@dataclass(frozen=True)
class OperatingPoint:
    """The rows whose risk is at or above a threshold: a point of the ROC or the decision curve."""

    threshold: Exact[float]
    p: Count | None
    n: Count | None
    all_p: Count | None
    all_n: Count | None

    @property
    def weights(self) -> tuple[float, ...] | None:
        """The weight of each of the four counts, or None if one is masked."""
        counts = [each for each in (self.p, self.n, self.all_p, self.all_n) if each is not None]
        return tuple(each.weight for each in counts) if len(counts) == 4 else None

    @property
    def model(self) -> float | None:
        """The net benefit of acting on these rows (Vickers and Elkin 2006)."""
        return self._net_benefit(*self.weights[:2]) if self.weights else None

    @property
    def treat_all(self) -> float | None:
        """The net benefit of acting on every row."""
        return self._net_benefit(*self.weights[2:]) if self.weights else None

    def _net_benefit(self, p: float, n: float) -> float:
        everyone = sum((self.weights or ())[2:])
        return (p - n * self.threshold / (1 - self.threshold)) / everyone

    def to_json(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("threshold", "model", "treat_all", "p", "n")}


def class_metrics(risks: Floats, called: Mask, positive: Mask, sampling: Sampling) -> list[Metric]:
    """Return the AUC, the calibration line, the Brier score and the figures at the threshold."""
    sides = events, _ = sampling.count(positive), sampling.count(~positive)
    hits, calls = sampling.count(called & positive), sampling.count(called)
    slope, intercept = calibration_line(risks, positive, sampling)
    brier = float(np.average((risks - positive) ** 2, weights=sampling.weights))
    return [
        auc_metric(auc(risks, positive, sampling.weights), positive, sampling),
        slope.metric(
            "calibration_slope", "Calibration slope", sides, guide=SLOPE_GUIDE, in_subgroups=True
        ),
        intercept.metric(
            "calibration_intercept", "Calibration intercept", sides, in_subgroups=True
        ),
        Metric("brier", "Brier score", brier, counts=sides),
        ratio("precision", "Precision", hits, calls),
        ratio("recall", "Recall", hits, events),
        ratio("f1", "F1", hits, calls, events) if events else Metric("f1", "F1"),
    ]


def auc_metric(
    found: Linearised | None, positive: Mask, sampling: Sampling, is_difference: bool = False
) -> Metric:
    """Return an AUC, or the difference of two, with DeLong's interval if the events allow one."""
    fewest, sides = fewest_on_a_side(positive, sampling), (positive, ~positive)
    low, high = None, None
    if found and fewest >= ENOUGH_EVENTS:
        low, high = (interval if is_difference else logit_interval)(*found, sampling, fewest)
    note = FEW_EVENTS if fewest < ENOUGH_EVENTS else "no spread" if low is None else None
    counts = tuple(map(sampling.count, sides))
    value, guide = found.value if found else None, "0.5 is chance, 1 is perfect"
    return Metric("auc", "AUC", value, low, high, note, counts, guide=guide, in_subgroups=True)


def bins_of(predicted: Floats, most: int) -> Sequence[Indices]:
    """Group the rows by rising prediction. Equal predictions stay together."""
    levels, place = factorize(predicted)
    sizes = np.bincount(place)
    if len(levels) > most:
        # Half by rows and half by expected events, or the few high risks would share one bin.
        expected = sizes * (levels - min(levels[0], 0))
        shares = sizes / sizes.sum() + expected / expected.sum()
        place = ((shares.cumsum() - shares / 2) * most / 2).astype(np.intp)[place]
    order = np.argsort(place.astype(np.min_scalar_type(most)), kind="stable")  # a radix sort
    parts = np.split(order, np.bincount(place).cumsum()[:-1])
    return [rows for rows in parts if len(rows)]


def cuts_at(
    thresholds: Floats, risks: Floats, positive: Mask, sampling: Sampling
) -> tuple[OperatingPoint, ...]:
    """Return a cut at each of the rising thresholds, up to the first that no row reaches."""
    passed = np.searchsorted(thresholds, risks, "right")
    (all_p, *p), (all_n, *n) = (
        _counts_from(passed[side], sampling.take(side), len(thresholds))
        for side in (positive, ~positive)
    )
    cuts = (
        OperatingPoint(*each, all_p, all_n) for each in zip(thresholds.tolist(), p, n, strict=True)
    )
    return tuple(cuts)[: passed.max() + 1]


def _counts_from(levels: Indices, sampling: Sampling, top: int) -> list[Count]:
    """Count the rows at or above each level from 0 to `top`."""
    highest = levels
    if sampling.patients is not None:
        order = np.argsort(-levels)
        highest = levels[order][np.unique(sampling.patients[order], return_index=True)[1]]
    rows, patients, weights = (
        np.bincount(each, amounts, top + 1)[::-1].cumsum()[::-1].tolist()
        for each, amounts in ((levels, None), (highest, None), (levels, sampling.weights))
    )
    return [*map(Count, rows, patients, weights)]


def permutation_p_value(risks: Floats, positive: Mask) -> float:
    """Return the one-sided permutation P of the positives' rank sum, with the risks binned."""
    bins = bins_of(risks, CURVE_STEPS)
    p, sizes = np.array([(positive[rows].sum(), len(rows)) for rows in bins]).T
    ranks = 2 * sizes.cumsum() - sizes
    # By Hoeffding's bound no shuffle would come near so high a sum, so none need be drawn.
    excess = p @ ranks / max(p.sum(), 1) - len(risks)
    if excess > 0 and 2 * p.sum() * (excess / np.ptp(ranks)) ** 2 > _OUT_OF_REACH:
        return 1 / (1 + _SHUFFLES)
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(sizes, p.sum(), _SHUFFLES)
    return float((1 + np.count_nonzero(shuffled @ ranks >= p @ ranks)) / (1 + _SHUFFLES))
