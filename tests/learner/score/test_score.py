from itertools import product

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from learner.errors import InputError
from learner.rules.conditions import Among, Between, Has, length
from learner.rules.model import Linear
from learner.rules.prediction import predict, term_values
from tests.learner.regression.cohorts import cohort, drawn, learn, meets, refit, written

HEART, SKIN = Has("dx", "heart"), Has("dx", "skin")
OLD, LATE = Between("age", 60, None), Among("stage", ("high",))
POINTS = {HEART: 3, OLD: 2, SKIN: -2, LATE: 1}


@pytest.fixture(scope="module")
def planted():
    examples = cohort(8000)
    totals = sum(points * meets(examples, item) for item, points in POINTS.items())
    return examples, drawn(expit(0.7 * totals - 2))


@pytest.fixture(scope="module")
def model(planted):
    return learn(*planted, method="score", max_rules=4)


def test_a_planted_score_is_found_at_its_levels_with_its_effects(model):
    weights = {rule.conditions[0]: rule.weight / 0.7 for rule in model.rules}
    assert weights == pytest.approx(POINTS, abs=0.3)
    assert [rule.weight for rule in model.rules] == [r.points * model.scale for r in model.rules]
    assert [lift.concept for lift in model.rules[0].lifts] == ["heart"]


def test_the_risk_of_a_total_is_that_of_a_regression_on_the_totals(planted, model):
    examples, classes = planted
    result = predict(model, examples)
    totals = result.points[:, None]
    rival = LogisticRegression(C=1e9, tol=1e-10).fit(totals, classes)
    assert result.probabilities == pytest.approx(rival.predict_proba(totals), abs=1e-3)


@pytest.mark.parametrize("cap", [1, 3, 2000])
def test_items_are_single_conditions_within_the_cap_with_points_up_to_ten(cap):
    examples = cohort(1500, gaps=0.1)
    scores = 9 * meets(examples, Has("dx", "lung0")) + meets(examples, HEART) + meets(examples, OLD)
    rules = learn(examples, drawn(expit(scores - 2)), method="score", max_rules=cap).rules
    assert 0 < sum(length(rule.conditions) or 1 for rule in rules) <= cap
    for rule in rules:
        assert len(rule.conditions) == (rule.linear is None)
        assert type(rule.points) is int
        assert 1 <= abs(rule.points) <= 10


def test_no_whole_points_fit_much_better_than_the_rounded_ones():
    examples = cohort(3000)
    rules = [written(HEART), written(OLD)]
    values = term_values(rules, examples)
    classes = drawn(expit(values @ [2.3, 0.65] - 2))

    def deviance(points):
        totals = values @ np.array(points)[:, None]
        risks = LogisticRegression(C=1e9).fit(totals, classes).predict_proba(totals)
        return 2 * log_loss(classes, risks, normalize=False)

    best = min(deviance(pair) for pair in product(range(2, 11), range(1, 5)))
    assert (
        deviance([rule.points for rule in refit(examples, classes, rules, "score").rules])
        < best + 1.5
    )


def test_noise_gives_no_item_and_the_base_rate():
    classes = drawn(np.full(400, 0.3))
    model = learn(cohort(400), classes, method="score")
    assert model.rules == ()
    assert expit(model.baselines["yes"].bias) == pytest.approx(classes.mean())


def test_a_class_of_one_patient_gets_its_base_rate(caplog):
    model = learn(cohort(40), (np.arange(40) == 0) * 1, method="score")
    assert expit(model.baselines["yes"].bias) == pytest.approx(1 / 40, abs=1e-6)
    assert "base rate" in caplog.text


def test_a_few_rows_that_one_item_parts_do_not_give_certainty():
    examples = cohort(40)
    model = learn(examples, meets(examples, HEART) * 1, method="score")
    assert [(rule.conditions, rule.points) for rule in model.rules] == [((HEART,), 1)]
    assert 0.8 < predict(model, examples).probabilities[:, 1].max() < 0.995


def test_several_classes_are_refused_with_what_to_do():
    with pytest.raises(InputError, match=r"has 3\. Name one, as in --target 'class=x'"):
        learn(cohort(60), np.arange(60) % 3, method="score")


def test_a_published_score_keeps_its_points(planted):
    published = [written(OLD, points=12), written(HEART, points=1), written(SKIN, points=0)]
    model = refit(*planted, published, "score")
    assert [rule.points for rule in model.rules] == [12, 1, 0]
    assert predict(model, planted[0]).probabilities[:, 1].mean() == pytest.approx(planted[1].mean())


def test_points_that_run_against_the_risk_are_warned_of(planted, caplog):
    refit(*planted, [written(SKIN, points=2)], "score")
    assert "the more points, the lower the risk" in caplog.text


def test_a_slope_without_steps_is_refused(planted):
    with pytest.raises(InputError, match="whole steps of age"):
        refit(*planted, [written(linear=Linear("age", 20, 90, 20))], "score")
