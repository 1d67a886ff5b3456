"""Fit a model's intercept and slope to new rows."""

from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from learner.aq.risks import fit_noisy_or
from learner.data.examples import Examples, Floats
from learner.data.labels import Labels
from learner.errors import InputError
from learner.families import family_of
from learner.regression.calibration import intercept_and_slope, line_matrix
from learner.regression.fits import effective
from learner.regression.newton import Response
from learner.rules.links import Link, expected_of
from learner.rules.model import Model, Rule
from learner.rules.prediction import predict


def recalibrate(model: Model, examples: Examples, labels: Labels) -> Model:
    known = np.flatnonzero(labels.classes >= 0)
    labels, eta = labels.take(known), predict(model, examples).scores[known]
    weights = np.ones(len(known)) if labels.weights is None else labels.weights
    baselines, slopes = {}, {}
    for label, own in zip(labels.described, eta.T, strict=True):
        y, old = labels.outcomes(label), model.baselines[label]
        if len(np.unique(y[weights > 0])) < 2:
            raise InputError(
                f"The outcome {label!r} does not vary in these rows, so they cannot recalibrate a "
                "model. Give more patients."
            )
        bias, slopes[label] = _line(model.link, own - old.bias, y, effective(weights))
        if slopes[label] <= 0:
            raise InputError(
                f"In these rows, {label!r} does not rise with the model's prediction, so "
                "recalibration cannot mend the model. Check how the outcome is written, or learn "
                "a new model."
            )
        if model.link == "identity" and min(model.floor, y.min()) >= 0:
            lowest = model.floor - old.bias
            if bias + slopes[label] * lowest < 0:  # keep the mean, and stay above zero
                slopes[label] = float(y @ weights / ((own - model.floor) @ weights))
                bias = -slopes[label] * lowest
        baselines[label] = replace(old, bias=bias)

    def scaled(terms: tuple[Rule, ...]) -> tuple[Rule, ...]:
        return tuple(replace(term, weight=term.weight * slopes[term.label]) for term in terms)

    new = replace(model, baselines=baselines, rules=scaled(model.rules), parts=scaled(model.parts))
    if len(baselines) > 1 or model.target.is_number or not 0 < model.threshold < 1:
        return new
    # The same rows stay above the threshold.
    at = brentq(lambda eta: expected_of(model.link, eta) - model.threshold, -700, 700)
    moved = np.array(bias + slopes[label] * (at - old.bias))
    return replace(new, threshold=float(expected_of(model.link, moved).clip(0)))


def _line(link: Link, totals: Floats, y: Floats, weights: Floats) -> tuple[float, float]:
    """Return the intercept and slope on the sum of the weighted terms. A constant sum keeps 1."""
    seen = totals[weights > 0]
    reach = float(abs(seen).max()) if np.ptp(seen) else np.inf
    shares, y, weights = (np.pad(each, (0, -len(y) % 64)) for each in (totals / reach, y, weights))
    if link == "log-complement":
        intercept, slope = fit_noisy_or(line_matrix(shares), y * weights, (1 - y) * weights)
    else:
        family = family_of(link, y, weights)
        # On a scale like that of a score's points, the slope's ridge is negligible.
        intercept, slope = intercept_and_slope(10 * shares, Response(family, y, weights))
        intercept, slope = intercept * family.unit, 10 * slope * family.unit
    if np.ptp(seen):
        return float(intercept), float(slope / reach)
    return float(intercept - seen[0]), 1.0
