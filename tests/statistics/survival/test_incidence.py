from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight

from ontokit.statistics.estimates import proportion, wilson
from ontokit.statistics.sampling import Sampling
from ontokit.statistics.survival.accuracy import auc_at_horizon, with_bands
from ontokit.statistics.survival.follow_up import (
    FollowUp,
    LifeTable,
    censoring_weights,
    median_follow_up,
)
from ontokit.statistics.survival.incidence import (
    aalen_johansen,
    incidence,
    incidence_curve,
)
from tests.follow_up import follow_up_of, simulated, tied, true_risks


def risk(times, statuses, horizon):
    follow_up = FollowUp(np.array(times, float), np.array(statuses), horizon)
    return incidence(follow_up, Sampling.of(np.arange(len(times))))


@pytest.mark.parametrize("weights", [np.ones(300), np.arange(300) % 4 + 1.0])
def test_the_curve_equals_statsmodels(weights):
    _, follow_up = tied()
    theirs = CumIncidenceRight(follow_up.time, follow_up.status, freq_weights=weights)
    curve = incidence_curve(follow_up, Sampling(weights, np.arange(300)))[::2]
    assert [point.time for point in curve] == theirs.times[:11].tolist()
    assert [point.risk.estimate for point in curve] == pytest.approx(theirs.cinc[0][:11])
    assert [point.at_risk for point in curve] == [(follow_up.time >= t).sum() for t in range(11)]
    assert curve[-1].events == follow_up.event.sum()


def test_the_interval_is_as_wide_as_statsmodels_error_says():
    follow_up = follow_up_of(simulated(3000))
    theirs = CumIncidenceRight(follow_up.time.clip(max=2), follow_up.status * (follow_up.time < 2))
    found = incidence(follow_up, Sampling.of(np.arange(3000)))
    error = theirs.cinc_se[0][theirs.times <= 1][-1]
    assert (found.high - found.low) / 2 == pytest.approx(1.96 * error, rel=0.01)


def test_the_influence_of_a_row_is_the_derivative_by_its_weight():
    (_, follow_up), weights = tied(90), np.arange(90) % 3 + 1.0
    table = LifeTable.of(follow_up, weights)
    moved = [LifeTable.of(follow_up, weights + 1e-6 * row).incidence[-1] for row in np.eye(90)]
    slopes = (np.array(moved) - table.incidence[-1]) / 1e-6
    assert aalen_johansen(follow_up, weights).influence / weights == pytest.approx(slopes, abs=1e-7)


@pytest.mark.parametrize("copies", [1, 3])
def test_intervals_cover_the_true_risk_95_times_in_100(copies):
    truth, patients = simulated(400_000).would.mean(), np.arange(150).repeat(copies)
    everyone = follow_up_of(simulated(150 * 500, seed=1))
    found = [
        incidence(everyone.take(patients + 150 * i), Sampling.of(patients)) for i in range(500)
    ]
    assert 0.93 <= np.mean([each.low <= truth <= each.high for each in found]) <= 0.975


def test_censoring_weights_give_the_aalen_johansen_risk_whatever_the_ties():
    (_, follow_up), weights = tied(), np.arange(300) % 4 + 1.0
    found = censoring_weights(follow_up, weights)
    assert found.sum() == pytest.approx(weights.sum())
    assert not found[follow_up.censored].any()
    expected = LifeTable.of(follow_up, weights).incidence[-1]
    assert np.average(follow_up.event, weights=found) == pytest.approx(expected)


def test_a_row_followed_exactly_to_the_horizon_is_not_censored():
    assert risk([5, 5, 5, 9], [1, 0, 0, 1], 5) == proportion(
        np.arange(4) < 1, Sampling.of(np.arange(4))
    )


def test_there_is_no_risk_where_follow_up_stops_short_of_the_horizon():
    assert risk([1, 2, 3], [1, 0, 0], 5).risk is None
    follow_up = FollowUp(np.r_[1.0, 3], np.r_[1, 0], 20)
    curve = incidence_curve(follow_up, Sampling.of(np.arange(2)))
    assert [point.risk.estimate for point in curve[:5]] == [0, 0.5, 0.5, 0.5, None]


def test_one_late_event_among_the_censored_is_no_risk_of_100_percent():
    assert risk(range(1, 51), [0] * 49 + [1], 60).risk is None
    assert risk(range(1, 51), [0] + [1] * 49, 60).risk == 1


def test_bands_are_kept_only_where_censoring_depends_on_risk():
    for censoring in ("independent", "entry", "age"):
        table = simulated(5000, censoring)
        assert (with_bands(follow_up_of(table), true_risks(table)).bands is None) == (
            censoring != "age"
        )


def test_bands_mend_the_auc_where_censoring_depends_on_risk():
    table = simulated(200_000, "age")
    follow_up, risks, sampling = (
        follow_up_of(table),
        true_risks(table),
        Sampling.of(np.arange(200_000)),
    )
    pooled, banded = (
        auc_at_horizon(risks, each, sampling).value - roc_auc_score(table.would, risks)
        for each in (follow_up, with_bands(follow_up, risks))
    )
    assert abs(banded) < 0.007 < 0.02 < abs(pooled)


def test_within_bands_the_weights_the_curve_and_the_influence_agree_with_the_risk():
    (table, follow_up), weights = tied(150), np.arange(150) % 3 + 1.0
    follow_up = replace(follow_up, bands=table.drug.to_numpy(int))
    risk, influence = aalen_johansen(follow_up, weights)
    assert risk != pytest.approx(LifeTable.of(follow_up, weights).incidence[-1])
    assert np.average(
        follow_up.event, weights=censoring_weights(follow_up, weights)
    ) == pytest.approx(risk)
    assert incidence_curve(follow_up, Sampling(weights, np.arange(150)))[
        -1
    ].risk.estimate == pytest.approx(risk)
    moved = [aalen_johansen(follow_up, weights * (1 + 1e-6 * row)).value for row in np.eye(150)]
    assert influence == pytest.approx((np.array(moved) - risk) / 1e-6, abs=1e-7)


def test_with_no_event_the_interval_rests_on_the_rows_that_were_followed():
    assert risk([1, 1, 5, 5], [0, 0, 0, 0], 5).high == wilson(0, 2)[1]


def test_median_follow_up_is_that_of_the_reverse_kaplan_meier():
    follow_up = follow_up_of(simulated(301), horizon=0.1)
    expected = SurvfuncRight(follow_up.time, follow_up.status == 0).quantile(0.5)
    assert median_follow_up(follow_up, np.ones(301)) == expected
    assert median_follow_up(FollowUp(np.r_[1.0, 2], np.r_[1, 1], 2), np.ones(2)) is None
