import random
from dataclasses import replace
from itertools import product

import pytest

from learner.data.schema import Attribute
from learner.errors import InputError
from learner.rules.conditions import Among, Between, Has, is_empty
from learner.rules.prediction import predict
from tests.learner.problems import ATTRIBUTES, LEAVES, problem_of, random_problem

COLOUR, STAGE, SIZE, SITE, DX = ATTRIBUTES


def premises(model):
    return {rule.conditions for rule in model.rules}


@pytest.fixture
def sites():
    rows = [(leaf,) for leaf in LEAVES] * 10
    return problem_of([SITE], rows, [leaf in ("asthma", "copd", "oedema") for (leaf,) in rows])


@pytest.mark.parametrize("mode", ["pd", "atf", "tf"])
def test_a_rule_rises_to_the_concept_that_holds_its_codes(sites, mode):
    (rule,) = sites.learn(mode=mode).rules
    (record,) = rule.lifts
    assert (rule.conditions, rule.p, rule.n) == ((Has("site", "lung"),), 30, 0)
    assert (
        record.reason == f"one level up {'covers a negative' if mode == 'tf' else 'has a lower Q'}"
    )
    assert [(level.concept, level.p, level.n) for level in record.up] == [("disease", 30, 30)]
    assert {level.concept: level.p for level in record.carriers} == {
        "asthma": 10,
        "copd": 10,
        "oedema": 10,
    }


def test_rules_climb_no_higher_than_they_may(sites):
    model = sites.learn(min_depth=2, max_conditions=1)
    assert {c.concept for c in model.conditions()}.isdisjoint({"lung", "heart", "disease"})
    assert {r.reason for rule in model.rules for r in rule.lifts} >= {"rules may climb no higher"}


def test_a_group_is_found_though_each_of_its_codes_is_too_rare_to_start_a_rule():
    rows = [([f"code{number}"],) for number in range(200)]
    groups = {f"code{number}": (f"group{number % 10}",) for number in range(200)}
    tree = replace(random_problem(0).schema.hierarchy, parents=groups)
    model = problem_of([DX], rows, [number % 10 == 3 for number in range(200)], tree).learn()
    assert premises(model) == {(Has("dx", "group3"),)}


def test_shuffled_classes_give_no_rule_and_the_base_rate():
    problem = random_problem(1, size=500)
    random.Random(1).shuffle(problem.positive)
    model = problem.learn()
    assert model.rules == ()
    rate = sum(problem.positive) / 500
    assert predict(model, problem.examples).probabilities[:, 1] == pytest.approx(rate)


def test_a_bound_leaves_the_round_numbers_when_the_data_insist():
    rows = [(age,) for age in range(100)] * 10
    assert premises(problem_of([SIZE], rows, [age >= 67 for (age,) in rows]).learn()) == {
        (Between("size", 67, None),)
    }


@pytest.mark.parametrize(("epsilon", "bound"), [(0.5, 15), (0.2, 18), (1, 11)])
def test_a_theory_cuts_a_gap_at_epsilon_from_the_seed(epsilon, bound):
    model = problem_of([SIZE], [(10,), (20,)], [0, 1]).learn(mode="tf", epsilon=epsilon)
    assert premises(model) == {(Between("size", bound, None),)}


@pytest.mark.parametrize(
    ("trim", "premise"),
    [
        ("general", (Among("colour", ("red", "green")), Between("size", 15, None))),
        ("optimal", (Among("colour", ("red",)), Between("size", 15, None))),
        ("specific", (Among("colour", ("red",)), Between("size", 20, 30))),
    ],
)
def test_trimming_shrinks_a_rule_toward_its_positives(trim, premise):
    rows = [("red", 20), ("red", 30), ("red", 10), ("blue", 20), ("blue", 30)]
    model = problem_of([COLOUR, SIZE], rows, [1, 1, 0, 0, 0]).learn(mode="tf", trim=trim, seed=1)
    assert premises(model) == {premise}


@pytest.mark.parametrize(
    ("policy", "colours"),
    [
        ("positive", "red green blue"),
        ("negative", "red"),
        ("majority", "red green"),
        ("ignore", "red"),
    ],
)
def test_ambiguous_examples_are_settled_by_the_policy(policy, colours):
    colour = Attribute("colour", "nominal", ("red", "green", "blue", "grey"))
    rows = [("red",), *[("green",)] * 3, *[("blue",)] * 3, ("grey",)]
    model = problem_of([colour], rows, [1, 1, 1, 0, 1, 0, 0, 0]).learn(mode="tf", ambiguity=policy)
    assert premises(model) == {(Among("colour", tuple(colours.split())),)}


def test_an_unknown_value_parts_two_rows_only_if_nothing_else_does():
    rows = [("red", "I"), ("?", "II")]
    assert premises(problem_of([COLOUR, STAGE], rows, [1, 0]).learn(mode="tf")) == {
        (Among("stage", ("I",)),)
    }
    assert premises(problem_of([COLOUR], [("red",), ("?",)], [1, 0]).learn(mode="tf")) == {
        (Among("colour", ("red",)),)
    }


def test_an_exception_describes_the_negatives_that_a_premise_covers():
    a, b, c = (Attribute(name, "nominal", tuple("0123")) for name in "abc")
    rows = list(product("0123", repeat=3)) * 10
    problem = problem_of([a, b, c], rows, [a == "0" and (b, c) != ("1", "1") for a, b, c in rows])
    (rule,) = problem.learn(exceptions=True, max_conditions=1).rules
    assert (rule.conditions, rule.n) == ((Among("a", ("0",)),), 0)
    assert rule.exception == (Among("b", ("1",)), Among("c", ("1",)))


def test_the_users_criteria_and_tolerances_decide_the_choice():
    wide, pure = (Attribute(name, "nominal", ("no", "yes")) for name in ("wide", "pure"))
    rows = [("yes", "no")] * 60 + [("no", "yes")] * 40 + [("no", "no")] * 300
    problem = problem_of([wide, pure], rows, [1] * 50 + [0] * 10 + [1] * 40 + [0] * 300)

    def choice(lef):
        (rule,) = problem.learn(max_rules=1, lef=lef).rules
        return rule.conditions[0].attribute

    assert choice("MaxPositives,MinNegatives") == "wide"
    assert choice("maxpositives:25%,MinNegatives") == "pure"
    with pytest.raises(InputError, match="no criterion 'MaxFun'"):
        choice("MaxFun")


@pytest.mark.parametrize("mode", ["pd", "atf", "tf"])
def test_limits_on_rules_conditions_and_support_hold(mode):
    problem = random_problem(2, size=400, gaps=0, noise=0.02)
    rules = problem.learn(mode=mode, max_rules=2, max_conditions=2, min_support=8).rules
    assert 1 <= len(rules) <= 2
    assert all(len(rule.conditions) <= 2 and rule.p >= 8 for rule in rules)


def test_truncation_drops_rules_that_alone_cover_too_few():
    problem = random_problem(2, size=200, gaps=0)
    assert min(rule.u for rule in problem.learn(mode="tf").rules) == 1
    assert min(rule.u for rule in problem.learn(mode="tf", min_unique=3).rules) >= 3


def test_one_concept_may_serve_in_two_attributes():
    attributes = [Attribute("now", "set"), Attribute("before", "set")]
    rows = list(product([["asthma"], ["gout"], ["angina"]], repeat=2)) * 30
    model = problem_of(
        attributes, rows, [now == before == ["gout"] for now, before in rows]
    ).learn()
    assert premises(model) == {(Has("before", "gout"), Has("now", "gout"))}


def test_a_concept_that_trimming_lowered_says_that_its_parent_covers_the_same_rows():
    rows = [(["asthma"],)] * 20 + [(["gout"],)] * 20 + [(["angina"],)] * 20
    problem = problem_of([DX], rows, [dx == ["asthma"] for (dx,) in rows])
    (rule,) = problem.learn(mode="tf", trim="specific").rules
    assert (rule.conditions, rule.n) == ((Has("dx", "asthma"),), 0)
    assert rule.lifts[0].reason == "one level up covers the same rows"


@pytest.mark.parametrize("mode", ["pd", "atf", "tf"])
def test_irrelevant_values_alone_give_no_condition_that_nothing_meets(mode):
    rows = [("*", "*")] * 30 + [(c, size) for c in COLOUR.domain for size in (1, 2)] * 20
    model = problem_of([COLOUR, SIZE], rows, [c == "*" for c, _ in rows]).learn(mode=mode)
    assert not any(map(is_empty, model.conditions()))


@pytest.mark.parametrize("mode", ["pd", "tf"])
def test_a_column_with_no_known_value_is_left_out(mode):
    rows = [("*", 1), ("?", 2)] * 30
    empty = Attribute("empty", "nominal")
    model = problem_of([empty, SIZE], rows, [size == 1 for _, size in rows]).learn(mode=mode)
    assert premises(model) == {(Between("size", None, 1),)}


def test_the_largest_numbers_can_be_cut():
    rows = [(size,) for size in (-1.7e308, *(n * 1e306 for n in range(120, 171)))]
    model = problem_of([SIZE], rows * 5, [size > 1.5e308 for (size,) in rows] * 5).learn()
    assert [(rule.p, rule.n) for rule in model.rules] == [(100, 0)]
