import numpy as np
import pytest
from scipy import sparse

from ontokit.statistics.survival.follow_up import LifeTable, censoring_weights
from ontokit.statistics.survival.training import row_weights
from tests.follow_up import follow_up_of, simulated, tied

PREDICTORS = ["old", "ill", "drug"]


def weights_of(table, follow_up, predictors=PREDICTORS):
    columns = sparse.csr_array(table[predictors].to_numpy(float))
    return row_weights(columns, follow_up, np.ones(len(table))).weights


def worst_error(table, weights):
    """Return how far the weighted share of events is from the truth, in the worst of the groups."""
    table = table.assign(weight=weights, events=weights * follow_up_of(table).event)
    groups = table.groupby(PREDICTORS)[["weight", "events", "would"]].mean()
    return abs(groups.events / groups.weight - groups.would).max()


@pytest.mark.parametrize(
    "case",
    [
        {"censoring": "age"},
        {"censoring": "entry"},
        {"censoring": "entry", "death": 0},
        {"censoring": "entry", "shapes": (2.5, 0.7)},
        {"censoring": "independent", "shapes": (lambda ill: np.where(ill, 0.4, 1.5), 1)},
    ],
    ids=["age", "entry", "no death", "death comes first", "hazards cross"],
)
def test_weighted_shares_of_events_are_the_true_risks(case):
    table = simulated(300_000, **case)
    assert worst_error(table, weights_of(table, follow_up_of(table))) < 0.02


def test_inverse_probability_weights_would_make_a_new_drug_look_lethal():
    table = simulated(50_000, "entry")
    assert worst_error(table, censoring_weights(follow_up_of(table), np.ones(50_000))) > 0.3


def test_with_no_predictor_the_share_of_events_is_aalen_johansens():
    table, follow_up = tied()
    found = np.average(follow_up.event, weights=weights_of(table, follow_up, []))
    assert found == pytest.approx(LifeTable.of(follow_up, np.ones(300)).incidence[-1])


def test_the_order_of_the_rows_changes_no_weight():
    table = simulated(20_000, "age").round(1)
    backwards = table[::-1]
    found = weights_of(backwards, follow_up_of(backwards))[::-1]
    assert found == pytest.approx(weights_of(table, follow_up_of(table)), abs=1e-7)
