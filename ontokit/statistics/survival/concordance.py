"""Harrell's concordance up to the horizon, with competing events as in Wolbers et al. 2009."""

import numpy as np

from learner.data.examples import Floats
from ontokit.statistics.estimates import Linearised
from ontokit.statistics.survival.follow_up import FollowUp


def concordance(risks: Floats, follow_up: FollowUp, weights: Floats) -> Linearised | None:
    """Return the share of pairs in which the row that had the event first has the higher risk.

    A row with a competing event never has the event, so it pairs with all rows that do.
    """
    from ontokit.statistics.survival.kernels import earlier_weights

    ends = np.where(follow_up.competing, np.inf, follow_up.time)
    # A row that is censored at the time of an event has outlasted it.
    turns = 2 * np.unique(ends, return_inverse=True)[1] + ~follow_up.event
    ranks, cases = np.unique(risks, return_inverse=True)[1], weights * follow_up.event
    order = np.argsort(turns)
    as_case = cases * earlier_weights(order[::-1].copy(), turns, ranks, weights)
    as_control = weights * earlier_weights(order, turns, ranks.max() - ranks, cases)
    concordant, pairs = as_case.sum(axis=1)
    if not pairs:
        return None
    value, (own_concordant, own_pairs) = float(concordant / pairs), as_case + as_control
    return Linearised(value, (own_concordant - value * own_pairs) / pairs)
