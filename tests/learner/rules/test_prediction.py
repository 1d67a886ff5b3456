from math import log

import pytest

from learner.rules.conditions import Among, Between, Has, holds
from learner.rules.model import Baseline, Model, Rule
from learner.rules.notation import notation, percent, sentence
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
    assert sentence(model.rules[0], model) == (
        "When stage is at least III and size is from 0.5 to 2 and site is a kind of lung "
        "(unless dx does not include gout), outcome is yes in 30 of 40 training cases (75%), "
        "against 25% overall."
    )


def test_a_share_is_never_rounded_to_certainty():
    shares = [0, 0.0001, 0.019, 0.996, 0.9999, 1]
    assert list(map(percent, shares)) == ["0%", "under 0.1%", "1.9%", "99.6%", "over 99.9%", "100%"]
