import numpy as np
import pytest
from scipy.special import expit

from learner.ensemble import forest
from learner.rules.conditions import (
    Among,
    Between,
    Has,
    concepts_of,
    conjunction,
    has_kin,
    is_absence,
)
from learner.rules.importance import rule_importances
from learner.rules.prediction import predict
from tests.learner.regression.cohorts import HIERARCHY, cohort, drawn, learn, meets

SOURCES = ["mixed", "forest", "residual"]
HEART, OLD = Has("dx", "heart"), Between("age", 60, None)


@pytest.fixture(scope="module")
def gappy():
    examples = cohort(500, gaps=0.1)
    scores = 3 * meets(examples, HEART, OLD) + 2 * meets(examples, Among("ward", ("b", "e"))) - 2.5
    return examples, drawn(expit(scores))


@pytest.fixture(scope="module", params=SOURCES)
def source(request):
    return request.param


@pytest.fixture(scope="module")
def model(gappy, source):
    return learn(*gappy, source=source, linear=True)


def test_counts_are_those_of_prediction_whatever_is_unknown(gappy, model):
    examples, classes = gappy
    assert model.search["harvested"] > model.search["survived"] == len(model.rules) > 1
    for rule, values in zip(model.rules, predict(model, examples).terms.T, strict=True):
        if not rule.linear:
            assert (rule.p, rule.n) == (values @ classes, values @ (1 - classes))


def test_the_mean_risk_is_the_observed_rate(gappy, model):
    examples, classes = gappy
    risks = predict(model, examples).probabilities[:, 1]
    assert risks.mean() == pytest.approx(classes.mean(), abs=0.003)


def test_rules_are_merged_distinct_and_free_of_kin(gappy, model):
    covers = set()
    for rule in (rule for rule in model.rules if not rule.linear):
        assert rule.conditions == conjunction(rule.conditions)
        assert not has_kin(rule.conditions, HIERARCHY)
        assert sum(map(is_absence, rule.conditions)) <= 1
        concepts = [concept for c in rule.conditions for concept in concepts_of(c)]
        assert [lift.concept for lift in rule.lifts] == concepts
        met = meets(gappy[0].under(model.schema), *rule.conditions)
        assert met.tobytes() not in covers
        covers |= {met.tobytes(), (~met).tobytes()}


def test_the_most_important_rule_comes_first(model):
    assert rule_importances(model) == sorted(rule_importances(model), reverse=True)


def test_the_same_seed_gives_the_same_model_on_any_number_of_jobs(gappy, model, source):
    assert learn(*gappy, source=source, linear=True, jobs=3) == model


def test_a_group_of_rare_codes_and_a_set_of_categories_are_found(source):
    examples, wards = cohort(3000), Among("ward", ("b", "e"))
    scores = 5 * meets(examples, HEART, OLD) + 2 * meets(examples, wards) - 3
    model = learn(examples, drawn(expit(scores)), source=source, max_rules=2)
    first, second = (rule.conditions for rule in model.rules)
    assert first == (OLD, HEART)
    assert second in [(wards,), (Among("ward", tuple("acdf")),)]


def test_the_cap_holds_for_all_classes_together(source):
    examples = cohort(300)
    classes = np.where(meets(examples, HEART), 2, meets(examples, OLD))
    model = learn(examples, classes, source=source, max_rules=4, linear=True)
    assert len(model.rules) == 4
    assert (predict(model, examples).classes == classes).mean() > 0.9


def test_a_linear_term_carries_the_slope_for_each_unit():
    examples = cohort(4000)
    classes = drawn(expit(0.06 * (examples.values("age").values - 55)))
    (rule,) = learn(examples, classes, source="residual", linear=True, max_rules=1).rules
    assert (rule.linear.attribute, rule.weight) == ("age", pytest.approx(0.06, abs=0.006))


def test_limits_on_length_and_support_hold(gappy, source):
    rules = learn(*gappy, source=source, max_conditions=1, min_support=40).rules
    assert {len(rule.conditions) for rule in rules} == {1}
    assert min(rule.p for rule in rules) >= 40


def test_noise_gives_the_base_rate_even_when_each_patient_repeats(source):
    patients = np.repeat(np.arange(100), 4)
    examples, classes = cohort(100).take(patients), drawn(np.full(100, 0.4))[patients]
    model = learn(examples, classes, patients, source=source)
    assert model.rules == ()
    assert expit(model.baselines["yes"].bias) == pytest.approx(classes.mean())


def test_a_forest_on_some_of_the_rows_still_gives_calibrated_risks(gappy, monkeypatch):
    monkeypatch.setattr(forest, "MOST_ROWS", 200)
    examples, classes = gappy
    model = learn(examples, classes, source="forest")
    assert model.rules
    assert predict(model, examples).probabilities[:, 1].mean() == pytest.approx(classes.mean())


def test_a_rare_class_that_is_never_the_likeliest_is_still_predicted():
    examples = cohort(2000)
    rare = drawn(np.where(meets(examples, Has("dx", "heart0")), 0.35, 0.005))
    model = learn(examples, np.where(rare, 2, meets(examples, OLD)), source="residual", max_rules=4)
    result = predict(model, examples)
    assert (result.probabilities.argmax(axis=1) != 2).all()
    assert ((result.classes == 2) == meets(examples, Has("dx", "heart0"))).all()
