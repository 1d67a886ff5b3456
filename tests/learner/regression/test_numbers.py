"""Numeric outcomes, the families' fits against statsmodels, and recalibration."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from learner.data.labels import Labels
from learner.data.schema import Target
from learner.errors import InputError
from learner.fit import learn_model, recalibrated
from learner.regression.ridge import fit_glm
from learner.rules.conditions import Between, Has
from learner.rules.given import GivenRules
from learner.rules.prediction import predict
from learner.settings import Settings
from tests.learner.regression.cohorts import cohort, drawn, labels_of, meets, written

HEART, OLD = Has("dx", "heart"), Between("age", 60, None)
EXAMPLES = cohort(1500)
COLUMNS = np.transpose([meets(EXAMPLES, HEART), meets(EXAMPLES, OLD)]).astype(float)
ETA = COLUMNS @ [1.2, 0.7]
WEIGHTS = np.random.default_rng(2).uniform(1, 3, 1500)
OUTCOMES = {
    "log": np.random.default_rng(3).gamma(2, 50 * np.exp(ETA)),
    "identity": np.random.default_rng(3).normal(10 * ETA - 5, 4),
    "logit": drawn(expit(2 * ETA - 2)),
}
PEERS = {
    "log": sm.families.Poisson(),
    "identity": sm.families.Gaussian(),
    "logit": sm.families.Binomial(),
}


def labels(link, weights=None, unit=1.0):
    if link == "logit":
        return labels_of(OUTCOMES[link], weights=weights)
    y = OUTCOMES[link] * unit
    return Labels(Target.number("y"), np.zeros(len(y), int), np.arange(len(y)), weights, y)


def peer(link, columns):
    return sm.GLM(OUTCOMES[link], sm.add_constant(columns), PEERS[link], var_weights=WEIGHTS).fit()


@pytest.mark.parametrize("method", ["ensemble", "score"])
@pytest.mark.parametrize("link", ["log", "identity"])
def test_planted_effects_are_found_in_any_unit(method, link):
    settings = Settings(method=method, max_rules=2)
    model, other = (learn_model(EXAMPLES, labels(link, unit=u), settings) for u in (1, 1e-7))
    assert model.link == link
    truth = {(HEART,): 1.2, (OLD,): 0.7} if link == "log" else {(HEART,): 12, (OLD,): 7}
    assert {r.conditions: r.weight for r in model.rules} == pytest.approx(truth, rel=0.15)
    assert [(r.p, r.n) for r in model.rules] == [(count, 0) for count in COLUMNS.sum(axis=0)]
    assert (model.baselines["y"].positives, model.baselines["y"].negatives) == (1500, 0)
    expected = predict(model, EXAMPLES).expected
    assert expected.mean() == pytest.approx(OUTCOMES[link].mean(), rel=1e-3)
    assert predict(other, EXAMPLES).expected * 1e7 == pytest.approx(expected, rel=1e-4)


def test_amounts_that_add_up_get_a_sum_that_recalibration_keeps_above_zero():
    y = np.random.default_rng(3).gamma(4, (10 + COLUMNS @ [100, 50]) / 4)
    amounts = replace(labels("log"), values=y)
    model = learn_model(EXAMPLES, amounts, Settings(method="ensemble", max_rules=2))
    assert model.link == "identity"
    assert [rule.weight for rule in model.rules] == pytest.approx([100, 50], rel=0.1)
    steeper = recalibrated(model, EXAMPLES, replace(amounts, values=y**3))
    expected = predict(steeper, EXAMPLES).expected
    assert (expected.min(), expected.mean()) == pytest.approx((0, (y**3).mean()))


def test_a_number_far_from_zero_gets_the_same_model():
    near, settings = labels("identity"), Settings(method="score", max_rules=2)
    one, other = (
        predict(learn_model(EXAMPLES, each, settings), EXAMPLES).expected
        for each in (near, replace(near, values=OUTCOMES["identity"] + 1e9))
    )
    assert other - 1e9 == pytest.approx(one, abs=1e-3)


@pytest.mark.parametrize("link", ["log", "identity"])
def test_given_rules_get_the_weights_of_statsmodels(link):
    given = GivenRules((written(HEART, label="y"), written(OLD, label="y")), ())
    model = learn_model(EXAMPLES, labels(link, WEIGHTS), Settings(method="ensemble"), given)
    found = [model.baselines["y"].bias, *(rule.weight for rule in model.rules)]
    assert found == pytest.approx(peer(link, COLUMNS).params, rel=3e-3)


@pytest.mark.parametrize("method", ["ensemble", "score"])
@pytest.mark.parametrize("y", [np.zeros(1500), np.full(1500, 7.0), np.eye(1, 1500)[0]], ids="07x")
def test_a_number_that_hardly_varies_gets_its_mean(method, y):
    model = learn_model(EXAMPLES, replace(labels("log"), values=y), Settings(method=method))
    assert predict(model, EXAMPLES).expected == pytest.approx(y.mean(), abs=1e-6)


@pytest.mark.parametrize("settings", [Settings(), Settings(method="ensemble", source="forest")])
def test_a_search_for_classes_refuses_a_number(settings):
    with pytest.raises(InputError, match="classes"):
        learn_model(EXAMPLES, labels("log"), settings)


@pytest.mark.parametrize("link", PEERS)
def test_a_sparse_fit_with_next_to_no_ridge_is_that_of_statsmodels(link):
    columns = np.c_[COLUMNS, EXAMPLES.values("age").values * 1000]
    fit = fit_glm(csr_array(columns), OUTCOMES[link], link, WEIGHTS, ridge=1e-6)
    assert fit.expected(csr_array(columns)) == pytest.approx(
        peer(link, columns).fittedvalues, rel=1e-4
    )


def test_a_sparse_logistic_fit_is_scikit_learns():
    columns, y = EXAMPLES.sets("dx").present.astype(float), OUTCOMES["logit"]
    rival = LogisticRegression(C=0.2, tol=1e-9).fit(columns, y, WEIGHTS)
    assert fit_glm(columns, y, "logit", WEIGHTS, 5).coefs == pytest.approx(rival.coef_[0], abs=1e-4)


def first_rows(link, **settings):
    rows = np.arange(200)
    return learn_model(EXAMPLES.take(rows), labels(link).take(rows), Settings(**settings))


@pytest.mark.parametrize(
    ("method", "link"),
    [("aq", "logit"), ("score", "logit"), ("score", "log"), ("ensemble", "identity")],
)
def test_recalibration_is_a_regression_on_the_linear_predictor(method, link):
    model = first_rows(link, method=method)
    before = predict(model, EXAMPLES)
    after = predict(recalibrated(model, EXAMPLES, labels(link, WEIGHTS)), EXAMPLES)
    assert after.expected[:, 0] == pytest.approx(peer(link, before.scores).fittedvalues, rel=1e-3)
    assert (after.classes == before.classes).all()
    assert np.array_equal(after.points, before.points)


def test_a_recalibrated_theory_has_the_new_rates():
    model = learn_model(EXAMPLES, labels_of(meets(EXAMPLES, HEART) * 1), Settings(mode="tf"))
    y = drawn(np.where(meets(EXAMPLES, HEART), 0.4, 0.1))
    new = predict(recalibrated(model, EXAMPLES, labels_of(y)), EXAMPLES)
    for rows in (meets(EXAMPLES, HEART), ~meets(EXAMPLES, HEART)):
        assert new.expected[rows] == pytest.approx(y[rows].mean(), abs=0.002)
    assert (new.classes == meets(EXAMPLES, HEART)).all()


def test_a_model_without_terms_moves_to_the_new_rate():
    model = replace(first_rows("logit"), rules=(), parts=())
    new = recalibrated(model, EXAMPLES, labels("logit"))
    assert expit(new.baselines["yes"].bias) == pytest.approx(OUTCOMES["logit"].mean())


@pytest.mark.parametrize(
    ("y", "cause"), [(1 - OUTCOMES["logit"], "rise"), (np.zeros(1500, int), "vary")]
)
def test_recalibration_refuses_rows_that_cannot_mend_a_model(y, cause):
    with pytest.raises(InputError, match=f"does not {cause}"):
        recalibrated(first_rows("logit"), EXAMPLES, labels_of(y))
