"""The compiled loops. They are imported at first use, since numba takes seconds to load."""

import numpy as np

from learner.coverage.jit import kernel
from learner.data.examples import Floats, Indices
from ontokit.statistics.survival.follow_up import COMPETING, EVENT

_TINY = 1e-200


@kernel
def earlier_weights(order: Indices, turns: Indices, ranks: Indices, weights: Floats) -> Floats:
    """Return, for each row, the weight of lower-ranked rows of earlier turns, and of all those.

    An equal rank counts a half. The sums by rank are kept in a Fenwick tree.
    """
    found = np.zeros((2, len(order)))
    tree, equal = np.zeros(ranks.max() + 2), np.zeros(ranks.max() + 1)
    added, total = 0, 0.0
    for row in order:
        while turns[order[added]] != turns[row]:
            other = order[added]
            equal[ranks[other]] += weights[other]
            total += weights[other]
            node = ranks[other] + 1
            while node < len(tree):
                tree[node] += weights[other]
                node += node & -node
            added += 1
        lower, node = equal[ranks[row]] / 2, ranks[row]
        while node:
            lower += tree[node]
            node -= node & -node
        found[0, row], found[1, row] = lower, total
    return found


@kernel
def balanced_weights(
    status: Indices,
    last: Indices,
    periods: Indices,
    relative: Floats,
    baselines: Floats,
    factors: Floats,
    leaving: Floats,
) -> Floats:
    """Return row weights that balance events against negatives, as `training` describes.

    `relative` is causes by periods by rows, and `baselines` causes by steps. Each row of `factors`
    weighs the events of each step, and gives a row of the result.
    """
    found, (events, competing, free) = factors[:, last], np.zeros((3, len(periods)))
    for row in np.flatnonzero(status != EVENT):
        left = 1.0
        for step, period in enumerate(periods):
            own = baselines[0, step] * relative[0, period, row]
            other = baselines[1, step] * relative[1, period, row]
            exposure = -left * np.expm1(-own - other) / (own + other + _TINY)
            events[step], competing[step] = own * exposure, other * exposure
            free[step] = left = max(left - events[step] - competing[step], _TINY)
        odds_against = (left + competing.sum()) / (events.sum() + _TINY)
        for factor, result in zip(factors, found):  # noqa: B905 (numba has no `strict`)
            owed, share = 0.0, 1.0  # the weight of negatives that the events so far call for
            for step in range(last[row] + 1):
                owed += odds_against * factor[step] * events[step]
                paid = factor[step] * competing[step]
                share = 1.0
                if paid > max(owed, 0):  # count these less, or the censored would go below 0
                    share -= leaving[step] * (1 - max(owed, 0) / paid)
                owed -= share * paid
            result[row] = (
                result[row] * share if status[row] == COMPETING else owed / free[last[row]]
            )
    return found
