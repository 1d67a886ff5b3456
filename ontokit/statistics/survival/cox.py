"""Cox regression with case weights and Efron's handling of ties, and the rules' hazard ratios."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from learner.data.examples import Floats, Indices, Mask
from ontokit.statistics.estimates import FEW_EVENTS, has_enough_events
from ontokit.statistics.regression import ENOUGH_IN_CELL, MOST_TERMS, Coefficient
from ontokit.statistics.sampling import Sampling
from ontokit.statistics.survival.follow_up import FollowUp

_MOST_STEPS = 30
# Keeps the equations solvable where the rows do not determine a coefficient.
_TINY_RIDGE = 1e-8
# A coefficient that runs off to infinity stops with a standard error far above this.
_SEPARATED = 50


class RiskSets:
    """Who is at risk at each event. A row that leaves at the time of an event still is."""

    def __init__(self, time: Floats | Indices, event: Mask, weights: Floats) -> None:
        self.event, self.weights = event, weights
        times, tied = np.unique(time[event], return_counts=True)
        self._passed = np.searchsorted(times, time, "right")
        # Times by rows: each row's weight at the last time of an event that it is at risk for.
        cells, shape = (self._passed, np.arange(len(time) + 1)), (len(times) + 1, len(time))
        self._leaving, self._failing = (
            sparse.csc_array((each, *cells), shape) for each in (weights, weights * event)
        )
        # Efron: tied events happen one by one, and at each a further share of them has left.
        self._time = np.repeat(np.arange(len(times)), tied)
        self._starts = tied.cumsum() - tied
        self._gone = (np.arange(tied.sum()) - self._starts[self._time]) / tied[self._time]
        self.event_weights: Floats = (np.bincount(self._passed, weights * event)[1:] / tied)[
            self._time
        ]

    def totals(self, values: Any) -> Floats:
        """Return for each event the weighted column sums of `values` over its risk set."""
        leaving, failing = (_dense(rows @ values)[1:] for rows in (self._leaving, self._failing))
        at_risk = leaving[::-1].cumsum(axis=0)[::-1]
        return np.asarray(at_risk[self._time] - self._gone[:, None] * failing[self._time])

    def while_at_risk(self, amounts: Floats) -> Floats:
        """Return for each row the sum of `amounts`, a row for each event, over its risk sets."""
        sums = self._by_time(amounts).cumsum(axis=0)[self._passed]
        sums[self.event] -= self._by_time(self._gone[:, None] * amounts)[self._passed[self.event]]
        return sums

    def at_own_event(self, amounts: Floats) -> Floats:
        """Return for each row that has the event the mean of `amounts` over the events tied."""
        tied = np.bincount(self._time)[self._time, None]
        return self._by_time(amounts / tied)[self._passed[self.event]]

    def _by_time(self, amounts: Floats) -> Floats:
        return np.vstack([np.zeros(amounts.shape[1]), np.add.reduceat(amounts, self._starts)])


class CoxFit(NamedTuple):
    coefficients: Floats
    log_likelihood: float
    """Less the ridge penalty."""
    gradient: Floats
    information: Floats
    relative_hazards: Floats
    expected: Floats
    """Each row's cumulative hazard at the end of its follow-up."""
    increments: Floats
    """For each event, the rise in the baseline's cumulative hazard."""
    means: Floats
    """For each event, the mean of the columns in its risk set, weighted by hazard."""


def fit_cox(
    columns: Any, sets: RiskSets, ridge: float, prior: Floats | None = None, slack: float = 1e-9
) -> CoxFit:
    """Maximise the partial likelihood by Newton's method, until a step gains less than `slack`.

    `columns` may be sparse. The `ridge` penalty draws the coefficients towards `prior`, or 0.
    """
    prior = np.zeros(columns.shape[1]) if prior is None else prior
    evaluate = partial(_evaluate, columns, sets, ridge, prior)
    fit = evaluate(prior)
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(fit.information, fit.gradient)
        if fit.gradient @ step < slack:
            break
        step /= max(1, abs(step).max() / 3)  # the first step for a rare, strong rule overshoots
        for _ in range(_MOST_STEPS):
            trial = evaluate(fit.coefficients + step)
            if trial.log_likelihood >= fit.log_likelihood - slack:
                break
            step /= 2
        fit = trial
    return fit


def _evaluate(
    columns: Any, sets: RiskSets, ridge: float, prior: Floats, coefficients: Floats
) -> CoxFit:
    scores, change = columns @ coefficients, coefficients - prior
    scores = np.maximum(scores - scores.max(), -200)
    relative = np.exp(scores)
    totals = sets.totals(relative[:, None])
    means = sets.totals(columns * relative[:, None]) / totals
    increments = sets.event_weights[:, None] / totals
    expected = relative * sets.while_at_risk(increments)[:, 0]
    likelihood = (sets.weights * sets.event) @ scores - sets.event_weights @ np.log(totals[:, 0])
    squares = _dense(columns.T @ (columns * (sets.weights * expected)[:, None]))
    return CoxFit(
        coefficients,
        float(likelihood - ridge * change @ change / 2),
        (sets.weights * (sets.event - expected)) @ columns - ridge * change,
        squares - (means.T * sets.event_weights) @ means + ridge * np.eye(len(coefficients)),
        relative,
        expected,
        increments,
        means,
    )


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def _score_residuals(columns: Any, sets: RiskSets, fit: CoxFit) -> Floats:
    """Return each row's share of the gradient."""
    residuals = fit.relative_hazards[:, None] * sets.while_at_risk(fit.increments * fit.means)
    residuals += _dense(columns * (sets.event - fit.expected)[:, None])
    residuals[sets.event] -= sets.at_own_event(fit.means)
    return sets.weights[:, None] * residuals


def hazard_ratios(
    terms: Any, binary: Mask, follow_up: FollowUp, sampling: Sampling
) -> list[Coefficient]:
    """Return each rule's cause-specific hazard ratio up to the horizon, adjusted for the others.

    `terms` is a sparse matrix of rows by rules, and `binary` says which only fire or not.
    Independent rows get the usual standard errors, and all others the sandwich estimator.
    """
    count, event, multiplier = terms.shape[1], follow_up.event, sampling.multiplier
    if count > MOST_TERMS:
        return [Coefficient(note=f"more than {MOST_TERMS} rules to adjust for")] * count
    if not count or not has_enough_events(event, sampling) or event.sum() <= count:
        return [Coefficient(note=FEW_EVENTS)] * count
    if multiplier is None:
        return [Coefficient(note="too few sampling units")] * count
    columns, scale = unit_columns(terms)
    sets = RiskSets(follow_up.time, event, sampling.weights / sampling.weights.mean())
    fit = fit_cox(columns, sets, _TINY_RIDGE)
    inverse = covariance = np.linalg.inv(fit.information)
    if not sampling.is_simple:
        covariance = sampling.covariance(_score_residuals(columns, sets, fit) @ inverse)
    p = event @ terms
    notes = np.select(
        [
            abs(columns).sum(axis=0) == 0,
            ~_determined(columns),
            binary & (np.minimum(p, event.sum() - p) < ENOUGH_IN_CELL),
            np.diag(inverse) > _SEPARATED**2,
        ],
        ["it covers no row", "other rules cover the same rows", FEW_EVENTS, "separation"],
        "",
    )
    values, margins = fit.coefficients / scale, multiplier * np.sqrt(abs(np.diag(covariance)))
    return [
        Coefficient(note=note)
        if note
        else Coefficient(value, value - margin, value + margin).exponentiated()
        for value, margin, note in zip(values, margins / scale, notes.tolist(), strict=True)
    ]


def unit_columns(terms: Any) -> tuple[Any, Floats]:
    """Return a sparse matrix with each column scaled by its largest magnitude, and the scales."""
    terms = sparse.csr_array(terms, dtype=np.float64)
    largest = abs(terms).max(axis=0).toarray().ravel()
    scale = np.where(largest > 0, largest, 1)
    return terms @ sparse.diags_array(1 / scale), scale


def _determined(columns: Any) -> Mask:
    """Return which columns are no combination of the others and a constant."""
    columns = sparse.hstack([np.ones((columns.shape[0], 1)), columns], format="csr")
    sizes, directions = np.linalg.eigh((columns.T @ columns).toarray())
    return np.asarray((directions[1:, sizes > 1e-11 * sizes.max()] ** 2).sum(axis=1) > 1 - 1e-6)
