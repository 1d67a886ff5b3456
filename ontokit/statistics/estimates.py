"""Risks, means and the AUC, with 95% intervals that follow the sampling."""

from math import sqrt
from typing import NamedTuple

import numpy as np
import scipy

from learner.data.examples import Floats, Mask
from learner.data.factorize import factorize
from ontokit.statistics.metric import Count, Metric, Observed
from ontokit.statistics.sampling import Z95, Sampling, distinct

ENOUGH_EVENTS = 10
FEW_EVENTS = "too few events"
Interval = tuple[float, float] | tuple[None, None]


class Linearised(NamedTuple):
    """An estimate with each row's influence on it, from which its variance follows."""

    value: float
    influence: Floats


def observed_risk(rows: Count, p: Count, n: Count, risk: float | None, ends: Interval) -> Observed:
    """Return a group of rows with its events, and its risk however that was estimated."""
    low, high = ends
    metric = Metric(
        "risk", "Risk", risk, low, high, counts=(p, rows), is_ratio=True, is_percent=True
    )
    return Observed(rows, metric, p, n)


def proportion(positive: Mask, sampling: Sampling) -> Observed:
    """Return the share of the rows that are positive.

    Its interval is Wilson's, at their effective size if patients repeat. A survey gets the logit
    interval.
    """
    rows, p, n = sampling.count(), sampling.count(positive), sampling.count(~positive)
    if not rows.weight:
        return observed_risk(rows, p, n, None, (None, None))
    risk = p.weight / rows.weight if n else 1.0
    return observed_risk(rows, p, n, risk, _risk_interval(risk, positive, sampling))


def _risk_interval(risk: float, positive: Mask, sampling: Sampling) -> Interval:
    if sampling.is_simple:
        return wilson(risk, len(positive))
    if risk in (0, 1):  # no spread to go by, so a unit's rows are taken to be alike
        return wilson(risk, sampling.effective_units)
    influence = sampling.weights / sampling.weights.sum() * (positive - risk)
    if sampling.strata is not None or (multiplier := sampling.multiplier) is None:
        return logit_interval(risk, influence, sampling)
    spread = risk * (1 - risk)
    size = spread / max(sampling.variance(influence), spread / len(positive))
    return wilson(risk, size * (Z95 / multiplier) ** 2)


def wilson(risk: float, size: float) -> tuple[float, float]:
    """Return Wilson's interval for a risk among this many independent rows."""
    centre = risk * size + Z95**2 / 2
    margin = Z95 * sqrt(size * risk * (1 - risk) + Z95**2 / 4)
    low, high = ((centre + sign * margin) / (size + Z95**2) for sign in (-1, 1))
    return low if risk > 0 else 0.0, high if risk < 1 else 1.0


def interval(estimate: float, influence: Floats, sampling: Sampling, fewest: int = 0) -> Interval:
    """Return a Wald interval, or none where the rows show no spread or have too few units.

    Where the variance rests on a few events, `fewest` is their number, and t allows for it.
    """
    error, multiplier = sqrt(sampling.variance(influence)), sampling.multiplier
    if multiplier is None or error < 1e-12:
        return None, None
    margin = error * max(
        multiplier, float(scipy.special.stdtrit(fewest - 1, 0.975)) if fewest > 1 else 0
    )
    return estimate - margin, estimate + margin


def logit_interval(
    share: float, influence: Floats, sampling: Sampling, fewest: int = 0
) -> Interval:
    """Return an `interval` on the logit scale, which stays between 0 and 1."""
    if not 1e-12 < share < 1 - 1e-12:
        return None, None
    ends = interval(scipy.special.logit(share), influence / (share * (1 - share)), sampling, fewest)
    return (
        ends
        if ends[0] is None
        else (float(scipy.special.expit(ends[0])), float(scipy.special.expit(ends[1])))
    )


def mean_of(values: Floats, weights: Floats) -> Linearised:
    """Return the weighted mean."""
    shares = weights / weights.sum()
    mean = float(shares @ values)
    return Linearised(mean, shares * (values - mean))


def auc(risks: Floats, positive: Mask, weights: Floats) -> Linearised | None:
    """Return the weighted AUC, or None if the rows are all on one side.

    The influences are DeLong's placement values. Summed by patient they give Obuchowski's variance.
    """
    if not (weights @ positive and weights @ ~positive):
        return None
    level = factorize(risks).places.astype(np.intp)
    p, n = np.bincount(level, weights * positive), np.bincount(level, weights * ~positive)
    below, above = (n.cumsum() - n / 2) / n.sum(), 1 - (p.cumsum() - p / 2) / p.sum()
    value = float(p @ below / p.sum())
    # Each side's spread is about its own mean, which costs it a degree of freedom.
    events = int(np.count_nonzero(positive))
    scales = (sqrt(rows / max(rows - 1, 1)) for rows in (len(positive) - events, events))
    placed = np.c_[(above - value) / n.sum(), (below - value) / p.sum()] * [*scales]
    return Linearised(value, weights * placed.take(2 * level + positive))


def fewest_on_a_side(positive: Mask, sampling: Sampling) -> int:
    """Return the patients on the smaller side of the outcome; for a survey, its rows."""
    if sampling.strata is not None:
        return int(min(positive.sum(), (~positive).sum()))
    return min(distinct(sampling.units[side]) for side in (positive, ~positive))


def has_enough_events(positive: Mask, sampling: Sampling) -> bool:
    """Say whether each side of the outcome has enough for an interval."""
    return fewest_on_a_side(positive, sampling) >= ENOUGH_EVENTS
