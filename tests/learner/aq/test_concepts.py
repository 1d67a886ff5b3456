import random
from dataclasses import replace
from itertools import product

import pytest

from learner.data.hierarchy import Hierarchy
from learner.data.schema import Attribute
from learner.methods import METHODS
from learner.rules.conditions import Among, Between, Has, HasAny, concepts_of
from tests.learner.problems import ATTRIBUTES, LEAVES, TREE, problem_of, random_problem

COLOUR, _, _, SITE, DX = ATTRIBUTES


def cohort(*groups, attributes=(DX,), hierarchy=TREE):
    """A group is its row's cells, then its numbers of positives and negatives."""
    rows = [cells for *cells, p, n in groups for _ in range(p + n)]
    positive = [index < p for *_, p, n in groups for index in range(p + n)]
    return problem_of(attributes, rows, positive, hierarchy)


def premises(model):
    return {rule.conditions for rule in model.rules}


def named(model):
    return {concept for condition in model.conditions() for concept in concepts_of(condition)}


@pytest.mark.parametrize(("copd", "concept"), [((25, 45), "asthma"), ((42, 28), "lung")])
def test_a_concept_gives_way_to_the_member_that_holds_the_risk(copd, concept):
    problem = cohort((["asthma"], 120, 80), (["copd"], *copd), (["gout"], 20, 1000))
    assert problem.learn(max_rules=1, w=0.5).rules[0].conditions == (Has("dx", concept),)


def test_members_are_listed_by_their_rows():
    problem = cohort((["asthma"], 30, 0), (["copd"], 29, 2), (["gout"], 0, 200))
    (record,) = problem.learn().rules[0].lifts
    assert [(m.concept, m.p, m.n) for m in record.carriers] == [("copd", 29, 2), ("asthma", 30, 0)]


def test_siblings_with_one_risk_are_joined_by_or():
    problem = cohort(
        (["asthma"], 40, 2), (["copd"], 40, 2), (["oedema"], 2, 400), (["gout"], 2, 99)
    )
    (rule,) = problem.learn().rules
    assert (rule.conditions, rule.p, rule.n) == ((HasAny("dx", ("asthma", "copd")),), 80, 4)
    assert [record.concept for record in rule.lifts] == ["asthma", "copd"]
    assert len(problem.learn(max_conditions=1).rules) == 2


@pytest.mark.parametrize("other", [(["copd"], 60, 50), (["gout"], 100, 2)])
def test_concepts_of_another_risk_or_kind_stay_apart(other):
    problem = cohort((["asthma"], 100, 2), other, (["oedema"], 2, 900), (["unplaced"], 2, 900))
    assert premises(problem.learn()) == {(Has("dx", "asthma"),), (Has("dx", other[0][0]),)}


def test_a_count_is_used_where_presence_does_not_tell():
    draw = random.Random(0)
    rows = [([leaf for leaf in LEAVES if draw.random() < 0.4],) for _ in range(300)]
    positive = [len({"asthma", "copd", "oedema"} & {*dx}) >= 2 for (dx,) in rows]
    model = problem_of([DX], rows, positive).learn()
    assert premises(model) == {(Between("count(dx in lung)", 2, None),)}


def test_a_count_gives_way_to_a_concept_with_which_the_rules_cover_as_well():
    groups = [(colour, ["gout"], 0, 150) for colour in ("red", "blue")]
    groups += [("red", ["gout", "angina"], 60, 0), ("blue", ["gout", "angina"], 0, 60)]
    groups += [("red", ["gout", "asthma"], 40, 0), ("blue", ["gout", "asthma"], 30, 0)]
    model = cohort(*groups, attributes=(COLOUR, DX)).learn()
    assert premises(model) == {
        (Among("colour", ("red",)), Has("dx", "heart")),
        (Has("dx", "lung"),),
    }


def test_the_first_listed_value_is_used_only_where_its_place_matters():
    first = Attribute("first", "structured", first_of="dx")
    orders = [["gout", "asthma"], ["asthma", "gout"], ["angina", "asthma"], ["asthma", "angina"]]
    rows = [(dx, dx[0]) for dx in orders] * 30
    anywhere = problem_of([DX, first], rows, ["gout" in dx for dx, _ in rows])
    assert premises(anywhere.learn()) == {(Has("dx", "gout"),)}
    leading = problem_of([DX, first], rows, [one == "gout" for _, one in rows])
    assert premises(leading.learn()) == {(Has("first", "gout"),)}


def test_an_empty_set_is_a_count_and_not_the_absence_of_the_root():
    problem = cohort(([], 50, 0), *(([leaf], 0, 30) for leaf in LEAVES[:-1]))
    assert premises(problem.learn()) == {(Between("count(dx)", None, 0),)}


def test_an_absence_is_used_only_if_it_clearly_wins():
    def learned(missed):
        groups = [("red", ["asthma"], 100 - missed, 0), ("blue", ["asthma"], missed, 0)]
        groups.append(("blue", ["asthma", "gout"], 0, 100))
        groups.append(("blue", ["gout"], 0, 100))
        return premises(cohort(*groups, attributes=(COLOUR, DX)).learn(max_rules=1))

    assert learned(missed=5) == {(Among("colour", ("red",)),)}
    assert learned(missed=90) == {(Has("dx", "gout", present=False),)}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "hierarchy",
    [replace(TREE, names={"disease": "A vocabulary"}), replace(TREE, catch_alls={"disease"})],
)
def test_no_method_names_a_root(method, hierarchy):
    groups = [([leaf], 40 * (leaf != "unplaced"), 200 * (leaf == "unplaced")) for leaf in LEAVES]
    assert "disease" in named(cohort(*groups).learn())
    assert "disease" not in named(cohort(*groups, hierarchy=hierarchy).learn(method=method))


@pytest.mark.parametrize(
    "settings",
    [{"method": method} for method in METHODS]
    + [{"mode": mode, "trim": "specific", "exceptions": True} for mode in ("pd", "atf", "tf")],
)
def test_only_nameable_concepts_are_named(settings):
    problem = random_problem(4, size=250)
    hierarchy = replace(TREE, nameable=frozenset({"lung", "heart", "gout"}))
    problem.schema = replace(problem.schema, hierarchy=hierarchy)
    concepts = problem.learn(**settings).concepts() - {""}
    assert concepts
    assert concepts <= hierarchy.nameable


def test_the_top_of_a_flat_group_is_no_root():
    tree = Hierarchy({"asthma": ("lung",), "copd": ("lung",)}, {"lung": "Lung disease"})
    problem = cohort((["asthma"], 20, 0), (["copd"], 20, 0), (["gout"], 0, 80), hierarchy=tree)
    assert premises(problem.learn()) == {(Has("dx", "lung"),)}


@pytest.mark.parametrize("trim", ["optimal", "specific"])
@pytest.mark.parametrize("mode", ["pd", "tf"])
def test_rules_keep_to_the_given_cuts(mode, trim):
    size = Attribute("size", "numeric", cuts=(3, 7))
    rows = [row for row in product(range(10)) for _ in range(20)]
    model = problem_of([size], rows, [x >= 6 for (x,) in rows]).learn(mode=mode, trim=trim)
    assert model.rules
    for condition in model.conditions():
        assert condition.low in (None, 3, 7)
        assert condition.high is None or round(condition.high, 9) in (3, 7)
