"""Risks and the AUC, with 95% intervals that follow the sampling."""

from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from learner.data.examples import Floats, Mask
from ontokit.statistics.sampling import Z95, Sampling

ENOUGH_EVENTS = 10
Interval = tuple[float, float] | tuple[None, None]


@dataclass(frozen=True)
class Proportion:
    """p positives and n negatives. With weights, the risk is weighted while they stay counts."""

    p: int
    n: int
    risk: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, p: int, n: int) -> "Proportion":
        """Return Wilson's interval, which is for independent rows."""
        if p + n == 0:
            return cls(0, 0, None, None, None)
        return cls(p, n, p / (p + n), *_wilson(p / (p + n), p + n))


def proportion(positive: Mask, sampling: Sampling) -> Proportion:
    """A survey gets the logit interval, and repeated patients Wilson's at their effective size."""
    p, n = int(positive.sum()), int((~positive).sum())
    if sampling.is_simple or not p + n:
        return Proportion.of(p, n)
    if not p or not n:  # no spread to go by, so a unit's rows are taken to be alike
        return Proportion(p, n, float(p > 0), *_wilson(float(p > 0), sampling.effective_units))
    shares = sampling.weights / sampling.weights.sum()
    risk, multiplier = float(shares @ positive), sampling.multiplier
    influence = shares * (positive - risk)
    if sampling.strata is not None or multiplier is None:
        return Proportion(p, n, risk, *logit_interval(risk, influence, sampling))
    size = risk * (1 - risk) / max(sampling.variance(influence), risk * (1 - risk) / (p + n))
    return Proportion(p, n, risk, *_wilson(risk, size * (Z95 / multiplier) ** 2))


def _wilson(risk: float, size: float) -> tuple[float, float]:
    centre = risk * size + Z95**2 / 2
    margin = Z95 * sqrt(size * risk * (1 - risk) + Z95**2 / 4)
    low, high = ((centre + sign * margin) / (size + Z95**2) for sign in (-1, 1))
    return low if risk > 0 else 0.0, high if risk < 1 else 1.0


def interval(estimate: float, influence: Floats, sampling: Sampling) -> Interval:
    """Return no interval where the rows show no spread, or have too few units to show it."""
    error, multiplier = sqrt(sampling.variance(influence)), sampling.multiplier
    if multiplier is None or error < 1e-12:
        return None, None
    return estimate - multiplier * error, estimate + multiplier * error


def logit_interval(share: float, influence: Floats, sampling: Sampling) -> Interval:
    if not 1e-12 < share < 1 - 1e-12:
        return None, None
    ends = interval(logit(share), influence / (share * (1 - share)), sampling)
    return ends if ends[0] is None else (float(expit(ends[0])), float(expit(ends[1])))


class Auc(NamedTuple):
    value: float
    influence: Floats
    """DeLong's placement values, weighted. Summed by patient they give Obuchowski's variance."""


def auc(risks: Floats, positive: Mask, weights: Floats) -> Auc | None:
    if positive.all() or not positive.any():
        return None
    _, level = np.unique(risks, return_inverse=True)
    p, n = np.bincount(level, weights * positive), np.bincount(level, weights * ~positive)
    below, above = (n.cumsum() - n / 2) / n.sum(), 1 - (p.cumsum() - p / 2) / p.sum()
    value = float(p @ below / p.sum())
    placed = np.where(positive, (below[level] - value) / p.sum(), (above[level] - value) / n.sum())
    return Auc(value, weights * placed)


def has_enough_events(positive: Mask, sampling: Sampling) -> bool:
    """Whether each side of the outcome has enough for an interval that rests on large samples."""
    if sampling.strata is not None:
        return bool(min(positive.sum(), (~positive).sum()) >= ENOUGH_EVENTS)
    return all(
        len(np.unique(sampling.units[side])) >= ENOUGH_EVENTS for side in (positive, ~positive)
    )
