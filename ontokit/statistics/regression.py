"""Regressions on the tested rows: the rules' adjusted effects, and the calibration line."""

from collections.abc import Sequence
from math import exp
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy import sparse

from learner.data.examples import Floats, Mask
from learner.data.factorize import factorize
from ontokit.statistics.estimates import FEW_EVENTS, has_enough_events
from ontokit.statistics.metric import Count, Metric
from ontokit.statistics.sampling import Sampling

# A Wald interval needs about this many rows in each cell of a rule's table.
ENOUGH_IN_CELL = 5
MOST_TERMS = 300
NO_ROW, SAME_ROWS = "it covers no row", "other rules cover the same rows"
# A coefficient that runs off to infinity stops with a standard error far above this.
_SEPARATED = 50


class Coefficient(NamedTuple):
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    note: str | None = None
    """Why there is no number."""

    def metric(self, name: str, title: str, counts: Sequence[Count], **details: Any) -> Metric:
        return Metric(name, title, *self, counts=tuple(counts), decimals=2, **details)

    def exponentiated(self) -> "Coefficient":
        estimate, low, high = (None if x is None else exp(min(x, 700)) for x in self[:3])
        return Coefficient(estimate, low, high, self.note)


def odds_ratios(terms: Any, binary: Mask, positive: Mask, sampling: Sampling) -> list[Coefficient]:
    """Return each rule's odds ratio, adjusted for the others. A linear term's is for one step.

    `terms` is a sparse matrix of rows by rules, and `binary` says which only fire or not.
    """
    count, events, others = terms.shape[1], positive.sum(), (~positive).sum()
    if count > MOST_TERMS:
        return [Coefficient(note=f"more than {MOST_TERMS} rules to adjust for")] * count
    if not has_enough_events(positive, sampling) or min(events, others) <= count:
        return [Coefficient(note=FEW_EVENTS)] * count
    p, n = positive @ terms, ~positive @ terms
    least = np.where(binary, np.min([p, n, events - p, others - n], axis=0), np.inf)
    _, *fitted = _fit(sparse.hstack([np.ones((len(positive), 1)), terms]), positive, sampling)
    return [
        Coefficient(note=found.note or FEW_EVENTS)
        if cell < ENOUGH_IN_CELL
        else found.exponentiated()
        for found, cell in zip(fitted, least, strict=True)
    ]


def calibration_line(
    risks: Floats, positive: Mask, sampling: Sampling
) -> tuple[Coefficient, Coefficient]:
    """Return the slope, and the intercept with the slope held at 1 (calibration in the large)."""
    if not has_enough_events(positive, sampling):
        return Coefficient(note=FEW_EVENTS), Coefficient(note=FEW_EVENTS)
    log_odds, ones = scipy.special.logit(np.clip(risks, 1e-12, 1 - 1e-12)), np.ones((len(risks), 1))
    _, slope = _fit(np.c_[ones, log_odds], positive, sampling)
    if not np.ptp(log_odds):
        slope = Coefficient(note="every row has the same risk")
    return slope, _fit(ones, positive, sampling, offset=log_odds)[0]


def linear_regression(columns: Any, y: Floats, sampling: Sampling) -> list[Coefficient]:
    """Return the least squares coefficients, with sandwich errors since y is seldom normal."""
    columns, multiplier = sparse.csr_array(columns), sampling.multiplier
    if multiplier is None or columns.shape[1] > min(MOST_TERMS, len(y) - 2):
        return [Coefficient(note="too few rows for so many terms")] * columns.shape[1]
    scale = np.maximum(abs(columns).max(axis=0).toarray().ravel(), 1e-300)
    columns = columns @ sparse.diags_array(1 / scale)
    weighted = sparse.diags_array(sampling.weights) @ columns
    products = (columns.T @ weighted).toarray()
    inverse = scipy.linalg.pinvh(products, rtol=1e-11)
    estimates = inverse @ (weighted.T @ y)
    influences = sparse.diags_array(y - columns @ estimates) @ weighted
    errors = np.sqrt(abs(np.diag(inverse @ sampling.covariance(influences) @ inverse)))
    identified = np.diag(inverse @ products) > 1 - 1e-6
    notes = np.select([~products.any(axis=0), ~identified], [NO_ROW, SAME_ROWS], "")
    return _coefficients(estimates / scale, multiplier * errors / scale, notes)


def _coefficients(values: Floats, margins: Floats, notes: Any) -> list[Coefficient]:
    rows = zip(values.tolist(), margins.tolist(), notes.tolist(), strict=True)
    return [Coefficient(note=note) if note else Coefficient(x, x - e, x + e) for x, e, note in rows]


def _fit(
    columns: Any, positive: Mask, sampling: Sampling, offset: Floats | None = None
) -> list[Coefficient]:
    """Independent rows get the usual standard errors, and all others the sandwich estimator."""
    columns, multiplier = sparse.csr_array(columns), sampling.multiplier
    if multiplier is None:
        return [Coefficient(note="too few sampling units")] * columns.shape[1]
    weights = sampling.weights / sampling.weights.mean()
    offset = np.zeros(len(positive)) if offset is None else offset
    # Equal rows are fitted as one. Unequal ones differ in a random sum of their values.
    sums = columns @ np.random.default_rng(0).random(columns.shape[1]) + offset
    alike = factorize(sums)
    first, pattern = alike.representatives(), alike.places
    patterns, totals = columns[first].toarray(), np.bincount(pattern, weights).astype(float)
    scale = np.maximum(abs(patterns).max(axis=0), 1e-300)
    basis, identified = row_space(patterns / scale)
    reduced = patterns / scale @ basis
    rates = np.clip(np.bincount(pattern, weights * positive) / totals, 0, 1)
    estimates, fitted = _glm(rates, reduced, totals, offset[first])

    information = (reduced.T * (totals * fitted * (1 - fitted))) @ reduced
    inverse = basis @ np.linalg.inv(information + 1e-12 * np.eye(len(information))) @ basis.T
    separated, covariance = np.diag(inverse) > _SEPARATED**2, inverse
    if not sampling.is_simple:
        residuals = sparse.diags_array(weights * (positive - fitted[pattern]))
        covariance = (
            inverse
            @ sampling.covariance(residuals @ columns @ sparse.diags_array(1 / scale))
            @ inverse
        )
    values, margins = (
        basis @ estimates / scale,
        multiplier * np.sqrt(abs(np.diag(covariance))) / scale,
    )
    notes = np.select(
        [~patterns.any(axis=0), ~identified, separated],
        [NO_ROW, SAME_ROWS, "separation"],
        "",
    )
    return _coefficients(values, margins, notes)


def row_space(columns: Floats) -> tuple[Floats, Mask]:
    """Return a basis with no redundant direction, and which coefficients the rows determine."""
    sizes, directions = scipy.linalg.eigh(columns.T @ columns)
    basis = directions[:, sizes > 1e-11 * sizes.max()]
    return basis, (basis**2).sum(axis=1) > 1 - 1e-6


def _glm(rates: Floats, columns: Floats, totals: Floats, offset: Floats) -> tuple[Floats, Floats]:
    """Return the unpenalised coefficients and the fitted rates, by Newton's method.

    statsmodels would warn of separation, which the caller reports, and threads cannot silence it.
    """

    def loss(coefs: Floats) -> float:
        log_odds = columns @ coefs + offset
        return float(totals @ (np.logaddexp(0, log_odds) - rates * log_odds))

    coefs = np.zeros(columns.shape[1])
    for _ in range(100):
        fitted, before = scipy.special.expit(columns @ coefs + offset), loss(coefs)
        information = (columns.T * (totals * fitted * (1 - fitted))) @ columns
        gradient = columns.T @ (totals * (rates - fitted))
        step = np.linalg.solve(information + 1e-12 * np.eye(len(coefs)), gradient)
        size = next((s for s in 0.5 ** np.arange(50) if loss(coefs + s * step) <= before), 0)
        coefs = coefs + size * step
        if before - loss(coefs) < 1e-10:
            break
    return coefs, scipy.special.expit(columns @ coefs + offset)
