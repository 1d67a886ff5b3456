"""Small tables get the shrinkage that they need, and no more."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from learner.fit import learn_model
from learner.rules.conditions import Between, Has, length
from learner.rules.prediction import predict
from learner.settings import Settings
from tests.learner.regression.cohorts import cohort, drawn, labels_of, learn, meets

EVERYONE = cohort(8000)
HEART, OLD = Has("dx", "heart"), Between("age", 60, None)


@pytest.mark.parametrize("method", ["aq", "score"])
def test_many_weak_effects_give_calibrated_risks_on_new_rows(method):
    effects = np.random.default_rng(4).normal(0, 0.4, 30) + np.repeat([0.6, 0, -0.6], 10)
    truth = EVERYONE.sets("dx").present @ effects + 0.025 * (EVERYONE.values("age").values - 85)
    y, slopes, aucs = drawn(expit(truth)), [], []
    for rows in np.arange(1600).reshape(4, 400):
        eta = predict(learn(EVERYONE.take(rows), y[rows], method=method), EVERYONE).scores[1600:]
        slopes.append(sm.Logit(y[1600:], sm.add_constant(eta)).fit(disp=0).params[1])
        aucs.append(roc_auc_score(y[1600:], eta))
    assert 0.85 < np.median(slopes) < 1.2
    assert np.mean(aucs) > roc_auc_score(y, truth) - 0.07


def test_a_clear_rule_keeps_its_risk():
    examples = cohort(600)
    truth = np.where(meets(examples, HEART, OLD), 0.9, 0.05)
    risks = predict(learn(examples, drawn(truth), method="aq"), examples).expected[:, 0]
    assert abs(risks - truth).mean() < 0.02


def test_aqs_parts_are_single_conditions():
    examples = cohort(600)
    eta = 1.5 * meets(examples, HEART) + 1.5 * meets(examples, OLD) - 2
    parts = learn(examples, drawn(expit(eta)), method="aq").parts
    assert {length(part.conditions) for part in parts if not part.linear} == {1}


def test_noise_gives_aq_no_parts():
    assert learn(cohort(400), drawn(np.full(400, 0.3)), method="aq").terms == ()


def test_thinning_the_common_class_keeps_the_risks(monkeypatch):
    monkeypatch.setattr("learner.regression.reference.FEW_ROWS", 2000)
    y = drawn(expit(3 * meets(EVERYONE, HEART) - 4))
    risks = predict(learn(EVERYONE, y, method="aq"), EVERYONE).expected[:, 0]
    for rows in (meets(EVERYONE, HEART), ~meets(EVERYONE, HEART)):
        assert risks[rows].mean() == pytest.approx(y[rows].mean(), rel=0.1)


def test_aq_searches_only_the_search_rows_and_counts_all():
    examples, first = cohort(1200), np.arange(1200) < 400
    y = np.where(first, meets(examples, HEART), meets(examples, OLD)) * 1
    labels = replace(labels_of(y), search_rows=first)
    (rule,) = learn_model(examples, labels, Settings()).rules
    assert (rule.conditions, rule.p) == ((HEART,), meets(examples, HEART) @ y)
