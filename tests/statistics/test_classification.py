import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, fisher_exact
from sklearn import metrics

from learner.data.splits import folds, held_out
from ontokit.statistics.classification import permutation_p_value
from tests.figures import OUTCOME, figures_of, truth_of


@given(st.integers(0, 1000), st.sampled_from([1, 6]))
def test_the_scores_equal_scikit_learns(seed, digits):
    random = np.random.default_rng(seed)
    risks = random.random(300).round(digits)
    positive = random.random(300) < risks
    scores = figures_of(risks, risks > 0.4, positive)
    assert scores.auc == pytest.approx(metrics.roc_auc_score(positive, risks))
    assert scores.brier == pytest.approx(metrics.brier_score_loss(positive, risks))
    expected = metrics.precision_recall_fscore_support(positive, risks > 0.4, average="binary")
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected[:3])
    assert sum(band.observed.p for band in scores.calibration) == positive.sum()


def test_the_interval_is_wilsons():
    interval = binomtest(7, 40).proportion_ci(method="wilson")
    risk = OUTCOME.observe(truth_of(np.arange(40) < 7))
    assert (risk.low, risk.high) == pytest.approx(interval)


def test_for_one_rule_the_test_against_chance_is_fishers(monkeypatch):
    monkeypatch.setattr("ontokit.statistics.classification._SHUFFLES", 1_000_000)
    fired = np.arange(100) < 20
    positive = (np.arange(100) < 7) | (np.arange(100) >= 88)
    exact = fisher_exact([[7, 13], [12, 68]], alternative="greater").pvalue
    assert permutation_p_value(0.1 + 0.3 * fired, positive) == pytest.approx(exact, abs=0.001)


@pytest.mark.parametrize("strength", [-1, 0, 0.1, 0.3, 0.6, 1])
def test_shuffles_are_spared_only_where_they_would_give_the_same(monkeypatch, strength):
    random = np.random.default_rng(0)
    risks = random.random(2000)
    positive = random.random(2000) < 0.5 + strength * (risks - 0.5)
    found = permutation_p_value(risks, positive)
    monkeypatch.setattr("ontokit.statistics.classification._OUT_OF_REACH", np.inf)
    assert found == permutation_p_value(risks, positive)


@given(st.integers(0, 1000))
def test_no_patient_lands_on_both_sides_and_each_class_keeps_its_share(seed):
    random = np.random.default_rng(seed)
    patients = random.integers(0, 500, 1000)
    classes = (patients % 10 == 0).astype(int)
    held, fold = held_out(classes, patients, 0.2, seed), folds(classes, patients, 5, seed)
    assert {*patients[held]}.isdisjoint(patients[~held])
    assert len({*zip(patients, fold, strict=True)}) == len({*patients})
    for own in (classes == 0, classes == 1):
        assert len({*patients[held & own]}) == round(0.2 * len({*patients[own]}))
