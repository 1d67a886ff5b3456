from dataclasses import replace
from math import log

import numpy as np
import pytest
from scipy.special import expit

from learner.data.schema import Consequent, Target
from learner.errors import InputError
from learner.rules.conditions import Among, Between, Has, HasAny, holds, undecided
from learner.rules.links import expected_of
from learner.rules.model import Baseline, Linear, Model, Rule
from learner.rules.notation import notation, percent, premise_words
from learner.rules.prediction import predict
from tests.learner.problems import ATTRIBUTES, TARGET, problem_of

LARGE, RED, LUNG = Between("size", 2, None), Among("colour", ("red",)), Has("dx", "lung")


def rows_of(*rows):
    return problem_of(ATTRIBUTES, [(c, "I", size, "gout", dx) for c, size, dx in rows], [])


def model_of(problem, *rules):
    """Without a rule the risk is 10%, and each rule alone brings 50%."""
    rules = tuple(Rule("yes", r[0], 30, 10, 0.5, log(2), exception=r[1]) for r in rules)
    baselines = {"yes": Baseline(50, 150, -log(0.9))}
    return Model("aq", "log-complement", problem.schema, TARGET, baselines, rules, threshold=0.3)


def test_risks_combine_as_a_probabilistic_sum():
    problem = rows_of(("red", 3, []), ("red", 1, []), ("blue", 1, []))
    result = predict(model_of(problem, ((RED,), ()), ((LARGE,), ())), problem.examples)
    assert result.probabilities[:, 1] == pytest.approx([0.775, 0.55, 0.1])
    assert result.classes.tolist() == [1, 1, 0]


def test_an_exception_holds_back_its_rule_only_if_all_of_it_is_met():
    problem = rows_of(("red", 3, ["copd"]), ("red", 3, []), ("red", "?", ["copd"]))
    result = predict(model_of(problem, ((RED,), (LARGE, LUNG))), problem.examples)
    assert result.classes.tolist() == [0, 1, 1]


def test_the_three_kinds_of_missing_value_differ():
    problem = rows_of(*[("red", size, []) for size in ("?", "N/A", "*")])
    model = model_of(problem, ((RED, LARGE), ()))
    assert predict(model, problem.examples).terms[:, 0].tolist() == [0, 0, 1]
    assert predict(model, problem.examples, flexible=True).terms[:, 0].tolist() == [0.75, 0, 1]


def test_an_unanswered_question_is_not_a_no():
    examples = rows_of(
        *[("red", 1, dx) for dx in (["?copd"], ["?gout"], ["copd", "?asthma"])]
    ).examples
    assert holds(LUNG, examples).tolist() == [False, False, True]
    assert holds(Has("dx", "lung", present=False), examples).tolist() == [False, True, False]


def test_a_rule_reads_in_notation_and_in_words():
    premise = (Among("stage", ("III", "IV")), Between("size", 0.5, 2), Has("site", "lung"))
    model = model_of(rows_of(), (premise, (Has("dx", "gout", present=False),)))
    assert notation(model.rules[0], model) == (
        "[outcome = yes] <= [stage >= III] & [size = 0.5..2] & [site in lung] |_ [dx has no gout]"
    )
    assert premise_words(model.rules[0], model.schema) == (
        "stage is at least III and size is from 0.5 to 2 and site is a kind of lung "
        "(unless dx does not include gout)"
    )


def test_a_share_is_never_rounded_to_certainty():
    shares = [0, 0.0001, 0.019, 0.996, 0.9999, 1]
    assert list(map(percent, shares)) == ["0%", "under 0.1%", "1.9%", "99.6%", "over 99.9%", "100%"]


def test_any_of_several_concepts_meets_a_condition():
    problem = rows_of(*[("red", 1, dx) for dx in (["copd"], ["gout"], ["angina"], ["?gout"])])
    either = HasAny("dx", ("lung", "gout"))
    assert holds(either, problem.examples).tolist() == [True, True, False, False]
    assert undecided(either, problem.examples).tolist() == [False, False, False, True]
    model = model_of(problem, ((either,), ()))
    assert notation(model.rules[0], model) == "[outcome = yes] <= [dx has lung or gout]"
    assert model.concepts() == {"lung", "gout"}


def test_a_score_adds_points_for_each_whole_step():
    problem = rows_of(("red", 0.3, []), ("blue", 0.29, []), ("blue", 9, []), ("red", "?", []))
    steps = Rule("yes", (), 0, 0, 0, 0.5, linear=Linear("size", 0, 1, 0, step=0.1), points=2)
    red = Rule("yes", (RED,), 0, 0, 0, -0.25, points=-1)
    model = Model(
        "score", "logit", problem.schema, TARGET, {"yes": Baseline(1, 1, -2)}, (steps, red)
    )
    result = predict(model, problem.examples)
    assert result.points.tolist() == [5, 4, 20, -1]
    assert result.probabilities[:, 1] == pytest.approx(expit([-0.75, -1, 3, -2.25]))
    assert notation(steps, model) == "[outcome = yes] <= [each 0.1 of size from 0 to 1]"


def test_parts_add_to_the_score_without_being_rules():
    problem = rows_of(("red", 3, []), ("red", 1, []))
    model = replace(model_of(problem, ((RED, LARGE), ())), parts=(Rule("yes", (RED,), 1, 1, 0, 1),))
    result = predict(model, problem.examples)
    assert result.terms.tolist() == [[1], [0]]
    assert result.scores[:, 0] == pytest.approx([1 - log(0.45), 1 - log(0.9)])


def test_emphasis_lets_a_rare_class_be_predicted():
    problem = rows_of(("red", 1, []), ("blue", 1, []))
    target = Target(tuple("abc"), tuple(Consequent(label, (("y", label),)) for label in "abc"))
    baselines = {"a": Baseline(8, 2, 1), "b": Baseline(1, 9, -2), "c": Baseline(1, 9, -2, 3.0)}
    rules = (Rule("c", (RED,), 1, 1, 0, 1.5),)
    result = predict(
        Model("aq", "logit", problem.schema, target, baselines, rules), problem.examples
    )
    assert result.probabilities.argmax(axis=1).tolist() == [0, 0]
    assert result.classes.tolist() == [2, 0]


def test_alternatives_and_steps_read_in_words():
    model = model_of(rows_of(), ((HasAny("dx", ("lung", "gout")), RED), ()))
    words = premise_words(model.rules[0], model.schema)
    assert words == "dx includes either lung or gout, and colour is red"
    steps = replace(model.rules[0], conditions=(), linear=Linear("size", 0, 90, 0, step=10))
    assert premise_words(steps, model.schema) == "each step of 10 in size from 0 to 90"


def test_an_unknown_link_is_refused():
    with pytest.raises(InputError, match="link is 'probit'"):
        expected_of("probit", np.zeros(1))
