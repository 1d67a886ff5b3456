import random
from itertools import product

from learner.data.schema import Attribute, CountAcross, CountUnder, Equality
from learner.rules.conditions import Among, Between
from tests.learner.problems import LEAVES, problem_of


def constructions(model):
    return [(model.schema[c.attribute].construction, c) for c in model.conditions()]


def test_a_count_across_columns_replaces_many_rules():
    names = ("walk", "dress", "bathe", "eat", "sit")
    rows = list(product(("able", "impaired"), repeat=5))
    attributes = [Attribute(name, "nominal", ("able", "impaired")) for name in names]
    problem = problem_of(attributes, rows, [row.count("impaired") >= 2 for row in rows])
    assert len(problem.learn(mode="tf").rules) == 10
    ((construction, condition),) = constructions(problem.learn(mode="tf", construct=True))
    assert (construction, condition.low, condition.high) in [
        (CountAcross(names, "impaired"), 2, None),
        (CountAcross(names, "able"), None, 3),
    ]


def test_an_equality_compares_values_whatever_the_order_of_the_domains():
    attributes = [Attribute("a", "nominal", tuple("xyz")), Attribute("b", "nominal", tuple("zxy"))]
    rows = list(product("xyz", repeat=2)) * 4
    model = problem_of(attributes, rows, [a == b for a, b in rows]).learn(construct=True)
    assert constructions(model) == [(Equality("a", "b"), Among("equal(a, b)", ("yes",)))]


def test_a_count_within_a_concept_is_found():
    draw = random.Random(0)
    rows = [([leaf for leaf in LEAVES if draw.random() < 0.4],) for _ in range(300)]
    positive = [len({"asthma", "copd", "oedema"} & {*dx}) >= 2 for (dx,) in rows]
    model = problem_of([Attribute("dx", "set")], rows, positive).learn(construct=True)
    assert constructions(model) == [
        (CountUnder("dx", "lung"), Between("count(dx in lung)", 2, None))
    ]


def test_attribute_selection_keeps_the_informative_ones():
    draw = random.Random(0)
    rows = [[draw.random() for _ in range(4)] for _ in range(300)]
    attributes = [Attribute(name, "numeric") for name in "abcd"]
    model = problem_of(attributes, rows, [b + d > 1 for _, b, _, d in rows]).learn(max_attributes=2)
    assert [attribute.name for attribute in model.schema.attributes] == ["b", "d"]


def test_rules_keep_to_the_cuts_of_a_discretised_attribute():
    positive = [size >= 37 or size == 5 for size in range(100)]
    problem = problem_of([Attribute("size", "numeric")], [(s,) for s in range(100)], positive)
    assert len(problem.learn(mode="tf").rules) == 2
    assert {*problem.learn(chimerge=2).conditions()} == {Between("size", 37, None)}
