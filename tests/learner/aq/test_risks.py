import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from learner.aq import refit
from learner.aq.risks import PART_RIDGE, RULE_RIDGE
from learner.constraints import Constraints
from learner.data.labels import Labels
from learner.data.schema import Attribute, Consequent, Target
from learner.fit import learn_model
from learner.regression.fits import effective
from learner.rules.conditions import Among, Between, Has
from learner.rules.model import Rule
from learner.rules.prediction import predict, term_values
from learner.settings import Settings
from tests.learner.problems import TARGET, problem_of, random_problem

A, B = (Attribute(name, "nominal", ("no", "yes")) for name in "ab")
HAS_A, HAS_B = (Among(name, ("yes",)) for name in "ab")


@pytest.fixture
def large(monkeypatch):
    """Treat the table as one that needs no reference model."""
    monkeypatch.setattr("learner.aq.weighing.is_small", lambda _: False)


def with_risks(attributes, risks, size=200):
    """Return `size` rows for each key, of which exactly its share are positive."""
    rows = [row for row in risks for _ in range(size)]
    return problem_of(
        attributes, rows, [i < risks[row] * size for row in risks for i in range(size)]
    )


def pairs(*risks):
    return dict(zip(product(A.domain, repeat=2), risks, strict=True))


def labels_of(problem, weights=None):
    return Labels(TARGET, np.array(problem.positive, int), np.arange(len(problem.rows)), weights)


def given(*premises):
    return [Rule("yes", premise, 0, 0, 0.0) for premise in premises]


def test_meeting_part_of_a_rule_raises_the_risk():
    problem = with_risks([A, B], pairs(0.02, 0.1, 0.2, 0.9))
    model = problem.learn()
    assert [rule.conditions for rule in model.rules] == [(HAS_A, HAS_B)]
    assert [(part.conditions, part.p) for part in model.parts] == [((HAS_A,), 220), ((HAS_B,), 200)]
    risks = predict(model, problem.examples).probabilities[::200, 1]
    assert risks == pytest.approx([0.02, 0.1, 0.2, 0.9], abs=0.03)


def test_a_part_that_says_nothing_alone_is_left_out():
    problem = with_risks([A, B], pairs(0.05, 0.05, 0.05, 0.9))
    assert problem.learn().parts == ()


def test_the_risk_rises_with_the_distance_beyond_a_bound():
    risks = {(0,): 0.02, (1,): 0.02, (2,): 0.45, (3,): 0.7, (4,): 0.95}
    problem = with_risks([Attribute("size", "numeric")], risks)
    fitted = predict(problem.learn(), problem.examples).probabilities[::200, 1]
    assert fitted == pytest.approx(list(risks.values()), abs=0.06)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.usefixtures("large")
def test_the_weights_are_those_of_scikit_learn(weighted, monkeypatch):
    monkeypatch.setattr("learner.aq.risks.PART_SHARE", 1)
    problem = with_risks([A, B], pairs(0.02, 0.1, 0.2, 0.9))
    counts = np.random.default_rng(0).uniform(1, 9, 800) if weighted else np.ones(800)
    labels = labels_of(problem, counts if weighted else None)
    model = learn_model(problem.examples, labels, Settings())
    assert model.parts
    terms = [term for term in model.terms if term.weight]
    scales = np.sqrt([PART_RIDGE if term in model.parts else RULE_RIDGE for term in terms])
    columns = term_values(terms, problem.examples.under(model.schema)) / scales
    peer = LogisticRegression(C=1, tol=1e-9).fit(columns, problem.positive, effective(counts))
    assert [term.weight for term in terms] == pytest.approx(peer.coef_[0] / scales, abs=1e-3)
    assert model.baselines["yes"].bias == pytest.approx(peer.intercept_[0], abs=1e-3)


@pytest.mark.usefixtures("large")
def test_shrinking_the_parts_keeps_the_risk_of_the_rule_and_of_everyone():
    problem = with_risks([A, B], pairs(0.02, 0.1, 0.2, 0.9))
    risks = predict(problem.learn(), problem.examples).probabilities[:, 1]
    assert risks.mean() == pytest.approx(np.mean(problem.positive), abs=1e-4)
    assert risks[-1] == pytest.approx(0.9, abs=0.005)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.usefixtures("large")
def test_no_weight_contradicts_the_counts_of_its_term(seed):
    model = random_problem(seed, size=600).learn()
    rate = model.baselines["yes"].rate
    assert all(term.weight * (term.p / (term.p + term.n) - rate) >= 0 for term in model.terms)


@pytest.mark.parametrize("mode", ["pd", "tf"])
@pytest.mark.usefixtures("large")
def test_refitting_a_models_rules_gives_the_model(mode):
    problem = with_risks([A, B], pairs(0.02, 0.1, 0.2, 0.9))
    model = problem.learn(mode=mode)
    rules = given(*(rule.conditions for rule in model.rules))
    examples = problem.examples.under(model.schema)
    assert refit(examples, labels_of(problem), Settings(mode=mode), rules, Constraints()) == model


def test_given_rules_keep_their_order_and_may_lower_the_risk_or_say_nothing():
    problem = random_problem(3, size=400, gaps=0)
    premises = [
        (Between("size", 99, None),),
        (Between("size", None, 0),),
        (Between("size", -99, None),),
        (Has("site", "gout"),),
        (Has("dx", "never recorded"),),
    ]
    model = refit(problem.examples, labels_of(problem), Settings(), given(*premises), Constraints())
    assert [rule.conditions for rule in model.rules] == premises
    assert [(rule.p, rule.n) for rule in model.rules] == list(map(problem.counts, premises))
    assert [np.sign(rule.weight) for rule in model.rules] == [0, -1, 0, 1, 0]


def test_a_given_rule_is_tested_with_its_own_bound_alone():
    problem = with_risks([Attribute("size", "numeric")], {(0,): 0.1, (1,): 0.4, (2,): 0.8})
    rules = given((Between("size", 1, None),))
    model = refit(problem.examples, labels_of(problem), Settings(), rules, Constraints())
    risks = predict(model, problem.examples).probabilities[::200, 1]
    assert risks == pytest.approx([0.1, 0.6, 0.6], abs=0.005)


def test_given_rules_keep_their_classes():
    problem = with_risks([A], {("no",): 0.1, ("yes",): 0.8})
    both = Target(TARGET.classes, tuple(Consequent(c, (("outcome", c),)) for c in TARGET.classes))
    rules = [*given((HAS_A,)), Rule("no", (Among("a", ("no",)),), 0, 0, 0.0)]
    model = refit(
        problem.examples, replace(labels_of(problem), target=both), Settings(), rules, Constraints()
    )
    assert [(rule.label, rule.p) for rule in model.rules] == [("yes", 160), ("no", 180)]


def test_a_rare_class_is_predicted_where_it_is_most_frequent():
    draw, names = random.Random(0), ("rare", "some", "most")
    shares = {"yes": [25, 35, 40], "no": [2, 30, 68]}
    rows = [("yes",)] * 400 + [("no",)] * 1600
    classes = np.array([draw.choices(range(3), shares[a])[0] for (a,) in rows])
    target = Target(names, tuple(Consequent(name, (("outcome", name),)) for name in names))
    problem = problem_of([A], rows, classes)
    labels = replace(labels_of(problem), target=target, classes=classes)
    result = predict(learn_model(problem.examples, labels, Settings()), problem.examples)
    assert result.probabilities[0] == pytest.approx([0.25, 0.35, 0.4], abs=0.06)
    assert result.classes[[0, -1]].tolist() == [0, 2]
