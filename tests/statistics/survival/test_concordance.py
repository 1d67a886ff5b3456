import numpy as np
import pytest

from ontokit.statistics.survival.concordance import concordance
from ontokit.statistics.survival.follow_up import FollowUp
from tests.follow_up import tied


def pair_by_pair(risks, follow_up, weights):
    time, event = follow_up.time, follow_up.event
    later = (time > time[:, None]) | ((time == time[:, None]) & ~event) | follow_up.competing
    pairs = event[:, None] * later * np.outer(weights, weights)
    return (pairs * (np.sign(risks[:, None] - risks) + 1) / 2).sum() / pairs.sum()


def test_concordance_and_its_influence_equal_a_count_of_all_pairs():
    (table, follow_up), weights = tied(80), np.arange(80) % 3 + 1.0
    risks = (table.old + 2.0 * table.ill + table.drug / 2).to_numpy()
    value, influence = concordance(risks, follow_up, weights)
    assert value == pytest.approx(pair_by_pair(risks, follow_up, weights))
    moved = [pair_by_pair(risks, follow_up, weights * (1 + 1e-6 * row)) for row in np.eye(80)]
    assert influence == pytest.approx((np.array(moved) - value) / 1e-6, abs=1e-6)


def test_with_no_event_by_the_horizon_there_is_no_concordance():
    assert concordance(np.r_[0.1, 0.2], FollowUp(np.r_[3.0, 4], np.r_[1, 0], 2), np.ones(2)) is None
