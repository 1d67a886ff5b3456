from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from learner.data.examples import Examples, Values
from learner.data.schema import Attribute, Consequent, Schema, Target
from learner.rules.conditions import Between, Has
from learner.rules.importance import (
    Feature,
    contributions,
    feature_importances,
    pairs,
    ranges,
    rule_importances,
)
from learner.rules.model import Baseline, Linear, Model, Rule
from learner.rules.prediction import predict

OLD, AGE = Between("age", 65, None), Feature("age")
HEART, LUNG = Feature("dx", "heart"), Feature("dx", "lung")
RULES = (
    Rule("yes", (OLD, Has("dx", "heart"), Has("dx", "lung")), 15, 5, 0.5, weight=3.0),
    Rule("yes", (OLD,), 30, 20, 0.4, weight=1.0),
    Rule("yes", (Between("age", None, 20),), 1, 9, 0.0, weight=-1.0),
    Rule("yes", (), 40, 60, 0.0, weight=-0.1, linear=Linear("age", 10, 90, 50, spread=2.0)),
)
MODEL = Model(
    "ensemble",
    "logit",
    Schema((Attribute("age", "numeric"), Attribute("dx", "set"))),
    Target(("no", "yes"), (Consequent("yes", (("died", "yes"),)),)),
    {"yes": Baseline(40, 60, -0.7)},
    RULES,
)


def test_a_rules_importance_is_the_spread_of_what_it_adds():
    assert rule_importances(MODEL) == pytest.approx([3 * 0.4, 0.5, 0.3, 0.2])


def test_a_concept_counts_for_itself_and_for_its_attribute():
    importances = feature_importances(MODEL)
    assert importances == pytest.approx({AGE: 1.4, Feature("dx"): 0.8, HEART: 0.4, LUNG: 0.4})
    assert next(iter(importances)) == AGE


def test_a_range_gathers_the_rules_that_share_it():
    found = ranges(MODEL)
    assert [(r.low, r.high, r.linear, r.raises, r.rules) for r in found] == [
        (65, None, False, True, (0, 1)),
        (None, 20, False, False, (2,)),
        (10, 90, True, False, (3,)),
    ]
    assert [r.importance for r in found] == pytest.approx([0.9, 0.3, 0.2])


def test_pairs_are_the_features_that_share_a_rule():
    found = {(pair.one, pair.other): pair.importance for pair in pairs(MODEL)}
    assert found == pytest.approx({(AGE, HEART): 0.4, (AGE, LUNG): 0.4, (HEART, LUNG): 0.4})


def test_a_patients_terms_add_up_exactly_to_the_log_odds():
    model = replace(MODEL, rules=RULES[1:])
    examples = Examples(model.schema, {"age": Values.of(np.array([95, 15, np.nan]))}, 3)
    parts = contributions(model, examples)
    assert parts.terms.tolist() == [[1, 0, -4], [0, -1, 3.5], [0, 0, 0]]
    assert sum(parts.terms.T, start=parts.biases[0]).tolist() == parts.scores[:, 0].tolist()
    assert parts.scores[:, 0] == pytest.approx(logit(predict(model, examples).probabilities[:, 1]))


def test_a_model_without_rules_has_nothing_to_explain():
    model = replace(MODEL, rules=())
    assert (feature_importances(model), ranges(model), pairs(model)) == ({}, [], [])
    assert contributions(model, Examples(model.schema, {}, 2)).scores.tolist() == [[-0.7]] * 2
