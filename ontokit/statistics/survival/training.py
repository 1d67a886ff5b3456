"""Weights under which a model of "event or not" learns the cumulative incidence at the horizon.

Inverse-probability weights drop the censored and let others stand in for them. That fails where
censoring depends on the predictors: late entrants have nobody to stand in but those who had the
event early. Here a censored row stays, as a part of a negative. The part is such that, among like
patients who could be followed equally long, events are to negatives as risk is to 1 - risk.

It comes from cause-specific Cox models, which mainly say when events tend to happen. How many
happen is left to the data, so a predictor that the Cox models miss keeps nearly all its effect.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from learner.data.examples import Floats, Indices, Mask
from ontokit.statistics.survival.cox import RiskSets, fit_cox
from ontokit.statistics.survival.follow_up import FollowUp, LifeTable

# Time is cut into at most this many steps, with about as many events in each.
_STEPS = 40
# A Cox model learns from at most this many rows with its event, and this many without.
_MOST_CASES, _MOST_OTHERS = 2_000, 4_000
# It gains up to this many columns in each round.
_ROUNDS, _ADDED = 3, 6
# Normal priors: a coefficient's standard deviation is 1, and that of its change over time 0.5.
_RIDGE, _PERIOD_RIDGE = 1.0, 4.0
# The most that an event is weighed up.
_HEAVIEST = 5.0
_TINY = 1e-200


class RowWeights(NamedTuple):
    weights: Floats
    """What to multiply each row's own weight by."""
    drawn: Mask
    """Every event, and so many of the other rows that plain counts are about right."""


def row_weights(columns: Any, follow_up: FollowUp, weights: Floats) -> RowWeights:
    """Return training weights that allow for censoring. `columns` are predictors of 0/1 scale."""
    from ontokit.statistics.survival.kernels import balanced_weights

    if not follow_up.censored.any() or not follow_up.event.any():
        return RowWeights(np.ones(len(weights)), np.ones(len(weights), bool))
    stepped, columns = _in_steps(follow_up), sparse.csr_array(columns, dtype=float)
    table = LifeTable.of(stepped, weights)
    # Rows are sampled in the order of their contents, so that the file's order changes nothing.
    contents = columns @ np.random.default_rng(0).random(columns.shape[1])
    order = np.lexsort((weights, contents, table.place))
    # Hazards are seldom proportional throughout, so an early and a late period have their own.
    periods = (table.times > stepped.horizon / 2).astype(np.intp)
    relative = np.array(
        [
            _relative_hazards(columns, table.place, periods, e, _case_cohort(e, weights, order))
            for e in (stepped.event, stepped.competing)
        ]
    )
    model = periods, relative, _baselines(table, periods, relative, weights)
    # Weighing late events up keeps the risks near right when the models have the timing wrong.
    factors = np.array([np.minimum(1 / table.followed, _HEAVIEST), np.ones(len(periods))])
    # The chance of being censored later, for patients who leave at thrice the average rate.
    leaving = 1 - (table.followed[-1] / table.followed) ** 3
    found, chances = balanced_weights(stepped.status, table.place, *model, factors, leaving).round(
        8
    )
    drawn = np.zeros(len(order), bool)
    drawn[order] = np.diff(np.floor(chances[order].clip(0, 1).cumsum() + 0.5), prepend=0) > 0
    return RowWeights(found.clip(0, 4 * _HEAVIEST), drawn | follow_up.event)


def _in_steps(follow_up: FollowUp) -> FollowUp:
    """Give an event the step that it falls in, and any other row the last that it half saw."""
    ended = follow_up.event | follow_up.competing
    times = np.sort(follow_up.time[ended])
    if len(ends := np.unique(times)) > _STEPS:
        ends = np.unique(times[np.arange(1, _STEPS + 1) * len(times) // _STEPS - 1])
    counts = np.append(0, np.searchsorted(times, ends, "right"))
    seen = np.searchsorted(times[(counts[:-1] + counts[1:]) // 2], follow_up.time, "right")
    steps = np.where(ended, np.searchsorted(ends, follow_up.time) + 1, seen)
    return FollowUp(steps.astype(float), follow_up.status * ended, len(ends))


def _case_cohort(event: Mask, weights: Floats, order: Indices) -> Floats:
    """Return the weights of a case-cohort sample, with a mean of 1 for cases and 0 outside it."""
    drawn = np.zeros(len(order))
    for side, most in ((event, _MOST_CASES), (~event, _MOST_OTHERS)):
        rows = order[side[order]]
        stride = len(rows) // most + 1
        drawn[rows[::stride]] = stride * weights[rows[::stride]]
    return drawn / drawn[event & (drawn > 0)].mean() if event.any() else drawn


def _relative_hazards(
    columns: Any, steps: Indices, periods: Indices, event: Mask, weights: Floats
) -> Floats:
    """Return periods by rows, from a Cox model of the rows that have weight."""
    if not event.any():
        return np.ones((2, len(event)))
    rows = np.flatnonzero(weights)
    sample, steps, event, weights = columns[rows], steps[rows], event[rows], weights[rows]
    chosen, pooled = _forward_selection(sample, RiskSets(steps, event, weights))
    coefficients, sample = np.zeros((2, columns.shape[1])), sample[:, chosen].toarray()
    for period in range(2):
        own = RiskSets(steps, event & (periods[steps] == period), weights)
        fit = own.event.any() and fit_cox(sample, own, _PERIOD_RIDGE, pooled, slack=1)
        coefficients[period, chosen] = fit.coefficients if fit else pooled
    scores = coefficients @ columns.T
    return np.asarray(np.exp(np.clip(scores - scores.mean(axis=1, keepdims=True), -30, 30)))


def _forward_selection(columns: Any, sets: RiskSets) -> tuple[Indices, Floats]:
    """Return the columns that pass a score test, a few in each round, and their coefficients."""
    squares, chance = columns.power(2), 2 * np.log(columns.shape[1] + 1)
    chosen = np.zeros(0, np.intp)
    fit = fit_cox(np.zeros((columns.shape[0], 0)), sets, _RIDGE)
    for _ in range(_ROUNDS):
        expected = sets.weights * fit.expected
        variances = expected @ squares - (expected @ columns) ** 2 / expected.sum()
        gains = ((sets.weights * sets.event - expected) @ columns) ** 2 / (variances + _RIDGE)
        gains[chosen] = 0
        best = np.argsort(-gains.round(6), kind="stable")[: min(_ADDED, (gains > chance).sum())]
        if not len(best):
            break
        chosen, prior = np.append(chosen, best), np.append(fit.coefficients, np.zeros(len(best)))
        fit = fit_cox(columns[:, chosen].toarray(), sets, _RIDGE, prior, slack=1)
    return chosen, fit.coefficients


def _baselines(table: LifeTable, periods: Indices, relative: Floats, weights: Floats) -> Floats:
    """Return causes by steps: hazards that give the life table's own if all rows are alike."""
    counts, steps = np.array([table.events, table.competing]), np.arange(len(periods))
    rates = -np.log1p(-table.hazard.clip(max=1 - 1e-9)) / np.maximum(counts.sum(axis=0), _TINY)
    leaving = np.apply_along_axis(
        lambda each: np.bincount(table.place, weights * each), 2, relative
    )
    at_risk = leaving[..., ::-1].cumsum(axis=2)[..., ::-1][:, periods, steps]
    return np.ascontiguousarray(rates * counts * table.at_risk / at_risk)
