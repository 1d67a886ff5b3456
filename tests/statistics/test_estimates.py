import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from ontokit.statistics.estimates import auc, logit_interval, proportion
from ontokit.statistics.sampling import Sampling
from ontokit.study.baselines import against_baselines
from tests.figures import OUTCOME, truth_of


def stays(random, patients=250, each=4):
    """A patient's frailty shows in all of their stays, and in their outcomes."""
    frailty = np.repeat(random.normal(size=(2, patients)), each, axis=1)
    risks = expit(frailty[0] + 0.3 * random.normal(size=patients * each))
    positive = random.random(patients * each) < expit(frailty[0] + 1.5 * frailty[1] - 1)
    return risks, positive, Sampling.of(np.arange(patients * each) // each)


def test_the_weighted_auc_equals_scikit_learns():
    random = np.random.default_rng(0)
    risks, positive, _ = stays(random)
    risks, weights = risks.round(1), random.exponential(size=len(risks))
    expected = roc_auc_score(positive, risks, sample_weight=weights)
    assert auc(risks, positive, weights).value == pytest.approx(expected)


def test_the_intervals_agree_with_a_bootstrap_of_patients():
    random = np.random.default_rng(1)
    risks, positive, sampling = stays(random)
    worse = risks + 0.3 * random.normal(size=len(risks))
    draws = [(4 * random.integers(0, 250, 250)[:, None] + np.arange(4)).ravel() for _ in range(600)]
    own, other = np.array(
        [[auc(r[d], positive[d], np.ones(1000)).value for d in draws] for r in (risks, worse)]
    )
    found = logit_interval(*auc(risks, positive, sampling.weights), sampling)
    assert found == pytest.approx(np.quantile(own, [0.025, 0.975]), abs=0.008)
    truths, theirs = [truth_of(positive, sampling)], {"worse": worse[:, None]}
    gap = against_baselines(OUTCOME, truths, risks[:, None], theirs)["worse"]
    assert (gap.low, gap.high) == pytest.approx(np.quantile(own - other, [0.025, 0.975]), abs=0.005)


def test_with_repeated_patients_95_in_100_intervals_cover_the_truth():
    random = np.random.default_rng(2)
    risks, positive, sampling = stays(random, 200_000)
    truth = auc(risks, positive, sampling.weights).value, positive.mean()
    covered = []
    for _ in range(1000):
        risks, positive, sampling = stays(random)
        risk = proportion(positive, sampling)
        low, high = logit_interval(*auc(risks, positive, sampling.weights), sampling)
        covered.append((low < truth[0] < high, risk.low < truth[1] < risk.high))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)


def test_one_patients_rows_give_no_interval_and_no_false_certainty():
    one = Sampling.of(np.zeros(50, int))
    assert proportion(np.arange(50) < 20, one).low is None
    assert proportion(np.ones(50, bool), one).low < 0.25
