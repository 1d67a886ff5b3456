"""What the score and the ensemble have in common."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from learner.data.examples import Sets, Values
from learner.data.schema import CountUnder
from learner.ensemble import stepwise
from learner.features.preparation import encode
from learner.regression import sizing
from learner.regression.terms import TermFactory
from learner.rules.conditions import Among, Between, Has, HasAny, is_absence
from learner.rules.model import Linear
from learner.rules.prediction import predict
from learner.settings import Settings
from tests.learner.regression.cohorts import (
    ATTRIBUTES,
    CODES,
    HIERARCHY,
    cohort,
    drawn,
    learn,
    meets,
    refit,
    written,
)

HEART, OLD = Has("dx", "heart"), Between("age", 60, None)


@pytest.fixture(params=["score", "ensemble"])
def method(request):
    return request.param


@pytest.fixture
def fit(method):
    options = {"source": "residual"} if method == "ensemble" else {}
    return lambda *data, **more: learn(*data, method=method, **options, **more)


def risks(model, examples):
    return predict(model, examples).probabilities[:, 1]


def shuffled(examples, rows, random):
    """Return the rows in that order, with the attributes and the codes in a random one."""
    examples, order = examples.take(rows), random.permutation(len(CODES))
    dx = examples.sets("dx")
    dx = Sets([dx.nodes[index] for index in order], dx.present[:, order], dx.state)
    attributes = tuple(random.permutation(examples.schema.attributes))
    schema = replace(examples.schema, attributes=attributes)
    return replace(examples, schema=schema, columns={**examples.columns, "dx": dx})


@pytest.mark.parametrize(
    "options", [{"method": "score"}, {"source": "mixed"}, {"source": "forest"}], ids=str
)
@settings(max_examples=2, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000))
def test_the_order_of_rows_columns_and_codes_changes_nothing(options, seed):
    random, examples = np.random.default_rng(seed), cohort(240, gaps=0.1)
    classes = (
        random.random(240) < expit(3 * meets(examples, HEART) + 2 * meets(examples, OLD) - 2)
    ) * 1
    patients, weights, rows = (
        random.integers(150, size=240),
        random.integers(1, 3, 240) * 1.0,
        random.permutation(240),
    )
    renumbered = random.permutation(150)[patients]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stepwise, "TREES", 8)
        patch.setattr(stepwise, "TREES_IN_FOLDS", 4)
        patch.setattr("learner.ensemble.lasso.TREES", 8)
        one = learn(examples, classes, patients, weights, max_rules=4, **options)
        moved = shuffled(examples, rows, random), classes[rows], renumbered[rows], weights[rows]
        assert learn(*moved, max_rules=4, **options) == one
    assert one.rules


def test_a_steady_rise_with_age_is_counted_in_decades(fit):
    examples = cohort(4000)
    classes = drawn(expit(0.6 * (examples.values("age").values // 10) - 3))
    (rule,) = fit(examples, classes, max_rules=1).rules
    assert replace(rule.linear, spread=1) == Linear("age", 20, 80, 20, step=10)
    assert rule.weight == pytest.approx(0.6, abs=0.06)
    assert rule.p + rule.n == meets(examples, Between("age", 30, None)).sum()


def test_each_code_under_a_concept_counts_where_each_adds_risk(fit):
    examples = cohort(3000)
    count = examples.sets("dx").count(HIERARCHY.below("chest"))
    model = fit(examples, drawn(expit(1.2 * count - 2)), max_rules=1)
    (rule,) = model.rules
    assert model.schema[rule.linear.attribute].construction == CountUnder("dx", "chest")
    assert (rule.linear.low, rule.linear.step) == (0, 1)
    assert rule.weight == pytest.approx(1.2, abs=0.12)


def test_concepts_are_joined_where_either_is_enough(fit):
    examples, either = cohort(3000), HasAny("dx", ("heart", "skin"))
    model = fit(examples, drawn(expit(3 * meets(examples, either) - 2)), max_rules=2)
    assert model.rules[0].conditions == (either,)
    assert [lift.concept for lift in model.rules[0].lifts] == ["heart", "skin"]


def test_having_no_code_is_said_by_a_count_and_not_by_the_root(fit):
    examples = cohort(1500)
    model = fit(examples, drawn(expit(2 - 4 * meets(examples, Has("dx", "any")))), max_rules=1)
    ((condition,),) = (rule.conditions for rule in model.rules)
    assert model.schema[condition.attribute].construction == CountUnder("dx", "")


@pytest.mark.parametrize(
    ("vague", "others", "expected"),
    [({"lung"}, 2.0, "lung0"), (set(), 2.0, "lung"), ({"lung"}, 3.5, "lung")],
)
def test_a_vague_group_gives_way_only_to_a_member_that_it_dilutes(fit, vague, others, expected):
    examples, random = cohort(6000), np.random.default_rng(3)
    dx = examples.sets("dx")
    present = dx.present.toarray()
    present[:, 10:20] = random.random((6000, 10)) < [0.15, *[0.015] * 9]
    columns = {**examples.columns, "dx": replace(dx, present=type(dx.present)(present))}
    schema = replace(examples.schema, hierarchy=replace(HIERARCHY, vague=frozenset(vague)))
    examples = replace(examples, schema=schema, columns=columns)
    scores = np.where(present[:, 10], 3.5, others * present[:, 11:20].any(axis=1)) - 3.5
    model = fit(examples, drawn(expit(scores)), max_rules=1, max_conditions=1)
    assert model.rules[0].conditions == (Has("dx", expected),)


def test_no_term_is_an_absence_or_a_presence_written_as_a_count():
    examples, count = cohort(500), CountUnder("dx", "chest").as_attribute()
    examples = examples.under(replace(examples.schema, attributes=(*ATTRIBUTES, count)))
    factory = TermFactory(encode(examples, meets(examples, OLD), Settings()), Settings())
    bounds = [(None, 0), (None, 1), (1, None), (2, None)]
    allowed = [bool(factory.rule([OLD, Between(count.name, *ends)])) for ends in bounds]
    assert allowed == [False, False, False, True]


def test_an_absence_is_named_only_where_it_is_the_finding():
    examples, spared = cohort(4000), Has("dx", "heart", present=False)
    additive = drawn(expit(2 * meets(examples, OLD) - 2 * meets(examples, HEART) - 1))
    rules = learn(examples, additive, source="residual", max_rules=5).rules
    assert not any(is_absence(condition) for rule in rules for condition in rule.conditions)
    joint = drawn(expit(4 * meets(examples, OLD, spared) - 2))
    assert learn(examples, joint, source="residual", max_rules=1).rules[0].conditions == (
        OLD,
        spared,
    )


@pytest.mark.parametrize("small", [10_000, 100], ids=["plain", "rare class weighed up"])
def test_weights_undo_a_sample_that_favours_the_cases(fit, small, monkeypatch):
    monkeypatch.setattr(sizing, "SMALL", small)
    everyone = cohort(12_000)
    truth = expit(2 * meets(everyone, HEART) - 3)
    classes = drawn(truth)
    rows = np.flatnonzero(classes | (np.arange(12_000) % 5 == 0))
    weights = np.where(classes[rows], 1000.0, 5000.0)
    model = fit(everyone.take(rows), classes[rows], None, weights, max_rules=1)
    assert risks(model, everyone) == pytest.approx(truth, abs=0.025)
    assert model.rules[0].p == (meets(everyone, HEART) & classes).sum()


def test_rows_of_no_weight_teach_nothing(fit):
    examples, ignored = cohort(1200), np.arange(1200) % 3 > 0
    classes = np.where(ignored, meets(examples, OLD), drawn(expit(4 * meets(examples, HEART) - 2)))
    assert fit(examples, classes, None, 1.0 - ignored, max_rules=1).rules[0].conditions == (HEART,)


def test_given_rules_keep_their_order_and_get_true_counts_and_weights(method):
    examples, wards = cohort(5000), Among("ward", ("a", "b"))
    decades = Linear("age", 20, 80, 20, step=10)
    steps = examples.values("age").values // 10 - 2
    excepted = meets(examples, HEART) & ~meets(examples, wards)
    classes = drawn(expit(0.3 * steps + 1.5 * excepted - 2))
    nobody = Between("age", 200, 300), Between("age", 400, None)
    rules = [
        written(*nobody),
        written(linear=decades),
        written(HEART, exception=(wards,)),
        written(),
    ]
    model = refit(examples, classes, rules, method)
    assert [rule.conditions for rule in model.rules] == [rule.conditions for rule in rules]
    assert [rule.weight for rule in model.rules] == pytest.approx([0, 0.3, 1.5, 0], abs=0.12)
    assert model.rules[0].weight == model.rules[3].weight == 0
    assert (model.rules[2].p, model.rules[2].n) == (excepted @ classes, excepted @ (1 - classes))
    assert risks(model, examples).mean() == pytest.approx(classes.mean())


def test_given_rules_of_several_classes_keep_their_order():
    examples = cohort(600)
    classes = np.where(meets(examples, HEART), 2, meets(examples, OLD))
    rules = [written(HEART, label="z"), written(OLD, label="y"), written(HEART, label="y")]
    model = refit(examples, classes, rules, "ensemble")
    assert [(rule.label, rule.weight > 0) for rule in model.rules] == [
        ("z", True),
        ("y", True),
        ("y", False),
    ]
    assert (predict(model, examples).classes == classes).all()


@pytest.mark.parametrize(("factor", "step"), [(1e-3, 0.01), (0.3, 2), (1e6, 1e7)])
def test_steps_are_round_in_any_unit(factor, step):
    examples = cohort(2000)
    age = examples.values("age").values
    examples = replace(examples, columns={**examples.columns, "age": Values.of(age * factor)})
    (item,) = learn(examples, drawn(expit(0.07 * age - 4)), method="score", max_rules=1).rules
    assert item.linear.step == step
    assert item.linear.low / step == pytest.approx(round(item.linear.low / step))
