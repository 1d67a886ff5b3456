"""Round a fit's coefficients to whole points, and fit the risk of each total."""

from collections.abc import Sequence

import numpy as np

from learner.data.examples import Floats, Indices
from learner.regression.calibration import intercept_and_slope
from learner.regression.fits import Fit, Optimum
from learner.regression.kernels import weighted_sum
from learner.regression.terms import Term, matrix_of

MOST_POINTS = 10
# The most that a rules file can give an item.
MOST_BESIDE = 999
# What the heaviest item would get before rounding. Past MOST_POINTS it is cut down, which costs
# little if it is rare, and leaves finer steps for the others.
HEAVIEST = np.arange(1, 3 * MOST_POINTS, 0.125)
# Smaller points are easier to add, so they are taken unless larger ones gain this much deviance.
LEEWAY, SMOOTHED_LEEWAY = 4.0, 0.5


def whole_points(fit: Optimum) -> list[int]:
    """Return whole points for the terms that, at their best scale, raise the deviance least."""
    units = np.array([term.unit for term in fit.terms[1:]])
    coefs = fit.coefs[1:] * units
    if not coefs.any():
        return [0] * fit.size
    covariance = fit.covariance[1:, 1:] * np.outer(units, units)
    curvature = np.linalg.inv(covariance).astype(float)
    signs = np.array([term.sign for term in fit.terms[1:]])
    trials = _rounded(np.outer(HEAVIEST, coefs / abs(coefs).max()), curvature, signs)
    # The rise in loss from each set of points, at its best scale.
    pulls = trials @ curvature
    rises = -((pulls @ coefs) ** 2) / np.maximum((pulls * trials).sum(axis=1), 1e-300)
    leeway = LEEWAY if fit.sample.smoothed is None else SMOOTHED_LEEWAY
    points = trials[np.flatnonzero(rises <= rises.min() + leeway)[0]].astype(int)
    return [int(each) for each in points // max(np.gcd.reduce(points), 1)]


def _rounded(aims: Floats, curvature: Floats, signs: Indices) -> Floats:
    """Round each row of aims, then move one item at a time to where it best suits the others."""
    low, high = -MOST_POINTS * (signs <= 0), MOST_POINTS * (signs >= 0)
    points = np.clip(np.round(aims), low, high)
    for _ in range(MOST_POINTS):
        before = points.copy()
        for item, row in enumerate(curvature):
            best = points[:, item] + (aims - points) @ row / row[item]
            points[:, item] = np.clip(np.round(best), low[item], high[item])
        if (points == before).all():
            break
    return points


def points_beside(fit: Fit, given: Sequence[int]) -> list[int]:
    """Return whole points for the adjusting terms, on the scale of `given`, followed by `given`."""
    fixed, units = fit.terms[: fit.fixed], np.array([term.unit for term in fit.terms])
    totals = weighted_sum(matrix_of(fit.terms), np.append(np.zeros(fit.fixed), given) / units)
    if fit.fixed == 1 or not totals.any():
        return [0] * (fit.fixed - 1) + [*given]
    total = Term((), fixed[0].bits, 1, complexity=0, values=totals)
    *coefs, scale = Fit(fit.sample, fixed, np.zeros(fit.fixed)).extended([total]).refit().coefs
    points = np.clip(coefs * units[: fit.fixed] / scale, -MOST_BESIDE, MOST_BESIDE)
    return [*map(round, points[1:].tolist()), *given]


def calibrated(fit: Fit, points: Sequence[int]) -> tuple[Fit, float]:
    """Regress the outcome on the total. Return that fit, and the weight of one point."""
    sample = fit.sample
    shape = np.array([0, *points]) / [term.unit for term in fit.terms]
    bias, scale = intercept_and_slope(weighted_sum(matrix_of(fit.terms), shape), sample.training)
    return Fit(sample, fit.terms, np.append(bias, scale * shape[1:])), scale * sample.family.unit
