"""Adjusting for attributes, and holding or banning an item, with every method."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from learner.constraints import Constraints, Signs
from learner.data.examples import Values
from learner.errors import InputError
from learner.fit import learn_model
from learner.rules.conditions import Among, Between, Has, concepts_of
from learner.rules.given import GivenRules
from learner.rules.prediction import predict, term_values
from learner.settings import Settings
from tests.learner.regression.cohorts import HIERARCHY, cohort, drawn, labels_of, meets, written

HEART, SKIN, OLD = Has("dx", "heart"), Has("dx", "skin"), Between("age", 60, None)
WARD = Among("ward", ("b",))
EXAMPLES = cohort(700)
AGE = EXAMPLES.values("age").values
SIGNS = 2.5 * meets(EXAMPLES, HEART) - 2 * meets(EXAMPLES, SKIN) + 2 * meets(EXAMPLES, WARD)
LABELS = labels_of(drawn(expit(SIGNS + 0.06 * (AGE - 80))))
SEARCHES = {
    "aq": {},
    "aq, large": {},
    "theory": {"mode": "atf"},
    "score": {"method": "score"},
    "ensemble": {"method": "ensemble", "source": "residual", "max_rules": 8},
    "lasso": {"method": "ensemble", "source": "forest", "max_rules": 8},
}


@pytest.fixture(params=SEARCHES)
def settings(request, monkeypatch):
    monkeypatch.setattr("learner.ensemble.lasso.TREES", 10)
    if request.param == "aq, large":
        monkeypatch.setattr("learner.aq.weighing.is_small", lambda _: False)
    return Settings(**SEARCHES[request.param])


def effect(model, name, before, after):
    """Return how each row's log-odds changes when a plain attribute does."""
    changed = (
        replace(EXAMPLES, columns={**EXAMPLES.columns, name: Values.of(np.full(700, float(value)))})
        for value in (before, after)
    )
    low, high = (predict(model, each).scores for each in changed)
    return high - low


def test_a_banned_concept_is_not_named_but_counts_under_its_group(settings):
    constraints = Constraints(banned=(("dx", "heart"), ("age", "")))
    model = learn_model(EXAMPLES, LABELS, settings, None, constraints)
    assert "age" not in model.attributes()
    assert not model.concepts() & HIERARCHY.below("heart")
    risks, heart = predict(model, EXAMPLES).expected[:, 0], meets(EXAMPLES, HEART)
    assert risks[heart].mean() > risks[~heart].mean() + 0.05


@pytest.mark.parametrize(
    ("constraints", "condition", "sign"),
    [
        (Constraints(banned=(("ward", ""),)), Among("ward", ("a", "f")), None),
        (Constraints(raises=(("ward", "b"),)), Among("ward", tuple("acdef")), -1),
        (Constraints(raises=(("ward", "b"),)), Among("ward", ("c",)), 0),
        (Constraints(raises=(("stage", ""),)), Among("stage", ("low", "middle")), -1),
        (Constraints(raises=(("age", ""),)), Between("age", 30, 50), None),
        (Constraints(lowers=(("dx", "chest"),)), Has("dx", "heart", present=False), 1),
        (Constraints(lowers=(("dx", "heart"),)), Has("dx", "chest"), 0),
    ],
)
def test_the_sign_that_is_left_to_a_condition(constraints, condition, sign):
    assert Signs(constraints, EXAMPLES.schema).of((condition,)) == sign


def test_signs_are_held_even_against_the_data(settings):
    constraints = Constraints(raises=(("dx", "skin"),), lowers=(("age", ""), ("ward", "b")))
    model = learn_model(EXAMPLES, LABELS, settings, None, constraints)
    assert "heart" in model.concepts()
    assert (effect(model, "age", 30, 85) <= 0).all()
    for term in model.terms:
        assert term.weight <= 0 or WARD not in term.conditions
        for condition in term.conditions:
            if HIERARCHY.below("skin") & {*concepts_of(condition)}:
                assert term.weight * (1 if getattr(condition, "present", True) else -1) >= 0


def test_a_sign_that_the_data_bears_out_costs_nothing(settings):
    model = learn_model(EXAMPLES, LABELS, settings, None, Constraints(raises=(("age", ""),)))
    assert effect(model, "age", 30, 85).mean() > 0.2


def test_adjusters_stay_beyond_the_cap_and_a_proxy_of_theirs_adds_nothing(settings):
    stage = Values.of(np.digitize(AGE + np.random.default_rng(5).normal(0, 4, 700), [45, 65]) * 1.0)
    examples = replace(EXAMPLES, columns={**EXAMPLES.columns, "stage": stage})
    labels = labels_of(drawn(expit(0.1 * (AGE - 65) + 2 * meets(EXAMPLES, HEART))))
    settings = replace(settings, max_rules=1, adjust=("age", "ward"))
    model = learn_model(examples, labels, settings)
    assert model.adjusted == ("age", "ward")
    assert "ward" in model.attributes()
    (rule,) = (r for r in model.rules if r.conditions and r.conditions[0].attribute != "ward")
    assert HEART in rule.conditions
    assert effect(model, "age", 30, 80).mean() == pytest.approx(5, abs=1)


@pytest.mark.parametrize("method", ["aq", "ensemble"])
def test_a_given_rule_gets_the_adjusted_log_odds_ratio_of_statsmodels(method):
    given = GivenRules((written(HEART), written(OLD)), ())
    model = learn_model(EXAMPLES, LABELS, Settings(method=method, adjust=("age", "ward")), given)
    assert len(model.parts) == 6
    columns = sm.add_constant(term_values(model.terms, EXAMPLES))
    expected = sm.Logit(LABELS.classes, columns).fit(disp=0).params[1:]
    assert [term.weight for term in model.terms] == pytest.approx(expected, abs=0.05)


def test_a_published_score_keeps_its_points_beside_the_adjusters():
    given = GivenRules((written(HEART, points=5), written(SKIN, points=-4)), ())
    model = learn_model(EXAMPLES, LABELS, Settings(method="score", adjust=("age",)), given)
    assert [rule.points for rule in model.rules] == [5, -4, 1]
    assert model.rules[-1].linear.step == 10


@pytest.mark.parametrize("method", ["aq", "ensemble", "score"])
def test_a_given_rule_against_its_sign_gets_no_weight_and_a_banned_one_is_refused(method):
    given = GivenRules((written(HEART), written(SKIN)), ())
    data = EXAMPLES, LABELS, Settings(method=method), given
    model = learn_model(*data, Constraints(raises=(("dx", "skin"),)))
    assert [np.sign(rule.weight) for rule in model.rules] == [1, 0]
    with pytest.raises(InputError, match="--ban"):
        learn_model(*data, Constraints(banned=(("dx", "chest"),)))


@pytest.mark.parametrize(
    ("constraints", "adjust", "cause"),
    [
        (Constraints(raises=(("height", ""),)), (), "not a predictor"),
        (Constraints(raises=(("ward", ""),)), (), "has no order"),
        (Constraints(banned=(("ward", "z"),)), (), "not a category"),
        (Constraints((("dx", "chest"),), (("dx", "heart1"),)), (), "overlap in chest and heart1"),
        (Constraints(banned=(("age", ""),)), ("age",), "both --ban and --adjust"),
        (Constraints(), ("dx",), "plain predictor"),
    ],
)
def test_what_cannot_be_held_is_refused(constraints, adjust, cause):
    with pytest.raises(InputError, match=cause):
        learn_model(EXAMPLES, LABELS, Settings(adjust=adjust), None, constraints)
