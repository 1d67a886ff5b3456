from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learner.aq.optimise import lift
from learner.aq.search import Remainder, Search
from learner.coverage.quality import quality
from learner.data.schema import Attribute, Schema
from learner.features.preparation import encode
from learner.options import options_of
from learner.rules.conditions import Has, concepts_of, conjunction, has_kin
from learner.rules.prediction import predict
from learner.settings import Settings
from tests.learner.problems import LEAVES, TREE, random_problem


def choice(name):
    return st.sampled_from(options_of(Settings)[name].choices)


seeds = st.integers(0, 10_000)
any_settings = st.fixed_dictionaries(
    {name: choice(name) for name in ("mode", "trim", "ambiguity")}
    | {name: st.booleans() for name in ("construct", "exceptions", "list_exceptions")}
    | {"significance": st.sampled_from([0.05, 1]), "w": st.sampled_from([0, 0.3, 0.7, 1])}
)


@given(seeds, choice("trim"), st.integers(1, 3), st.floats(0, 1))
def test_a_theory_is_complete_and_consistent(seed, trim, maxstar, epsilon):
    problem = random_problem(seed, size=60, gaps=0, noise=0.3)
    classes = {}
    for index, row in enumerate(problem.rows):  # equal rows get equal classes
        problem.positive[index] = classes.setdefault(str(row), problem.positive[index])
    model = problem.learn(mode="tf", trim=trim, maxstar=maxstar, epsilon=epsilon)
    covered = np.any([problem.covered(rule.conditions) for rule in model.rules], axis=0)
    assert covered.tolist() == problem.positive
    assert predict(model, problem.examples).classes.tolist() == problem.positive


@given(seeds)
def test_a_theory_is_complete_with_missing_values_too(seed):
    problem = random_problem(seed, size=40)
    model = problem.learn(mode="tf", ambiguity="keep")
    covered = np.any([problem.covered(rule.conditions) for rule in model.rules], axis=0)
    assert covered[problem.positive].all()


def moved_to(concept, record, condition):
    if condition.attribute != record.attribute or record.concept not in concepts_of(condition):
        return condition
    if isinstance(condition, Has):
        return replace(condition, concept=concept)
    return replace(condition, concepts=(concept, *{*condition.concepts} - {record.concept}))


@given(seeds, any_settings)
def test_every_count_equals_a_naive_recount(seed, settings):
    problem = random_problem(seed, size=80)
    model = problem.learn(**settings)
    totals = sum(problem.positive), len(problem.rows) - sum(problem.positive)
    covers = [problem.covered(r.conditions, r.exception, model.schema) for r in model.rules]
    alone = (np.sum(covers, axis=0) == 1) & problem.positive
    assert predict(model, problem.examples).terms.T.astype(bool).tolist() == covers
    for rule, cover in zip(model.rules, np.array(covers), strict=True):
        assert (rule.p, rule.n) == problem.counts(rule.conditions, rule.exception, model.schema)
        assert rule.q == quality(rule.p, rule.n, *totals, settings["w"])
        assert rule.u == (cover & alone).sum()
        assert not has_kin(rule.every_condition, TREE)
        negatives = np.flatnonzero(cover & ~np.array(problem.positive)) + 1
        assert rule.exception_rows == (tuple(negatives) if settings["list_exceptions"] else ())
        for record in rule.lifts:
            for level in record.up + record.down:
                moved = [moved_to(level.concept, record, c) for c in rule.conditions]
                assert (level.p, level.n) == problem.counts(moved, rule.exception, model.schema)


@given(seeds, choice("mode"), st.data())
def test_lifting_never_lowers_q_or_loses_a_positive(seed, mode, data):
    problem, settings = random_problem(seed), Settings(mode=mode)
    encoding = encode(problem.examples, np.array(problem.positive), settings)
    search = Search(encoding, settings)
    concepts = st.builds(Has, st.sampled_from(["dx", "site"]), st.sampled_from(LEAVES))
    concepts = concepts.filter(lambda c: encoding.column(c.attribute, c.concept) >= 0)
    literals = st.lists(st.sampled_from(encoding.literals) | concepts, min_size=1, max_size=3)
    premise = data.draw(literals.map(conjunction).filter(lambda p: not has_kin(p, TREE)))
    rule = search.candidate(premise)
    lifted = lift(search, rule, Remainder(encoding.everyone, encoding.split))
    assert lifted.q >= rule.q
    assert not (rule.bits & ~lifted.bits).any()
    assert not has_kin(lifted.premise, TREE)
    assert mode != "tf" or lifted.n == rule.n


@pytest.mark.parametrize("seed", range(4))
def test_the_model_depends_on_the_seed_and_not_on_the_threads(seed):
    problem = random_problem(seed, size=600)
    one, two = (problem.learn(seed=seed, jobs=jobs, exceptions=True) for jobs in (1, 3))
    assert one.rules
    assert one == two


@pytest.mark.parametrize("seed", range(4))
def test_the_mean_probability_is_the_observed_rate(seed):
    problem = random_problem(seed, size=600)
    risks = predict(problem.learn(), problem.examples).probabilities[:, 1]
    assert risks.mean() == pytest.approx(np.mean(problem.positive), rel=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_patterns_do_not_depend_on_the_order_of_the_columns(seed):
    problem = random_problem(seed, size=300)
    for row in problem.rows:
        row["twin"] = row["size"]
    attributes = (*problem.schema.attributes, Attribute("twin", "numeric"))
    one, other = (
        replace(problem, schema=Schema(order, TREE)).learn().terms
        for order in (attributes, attributes[::-1])
    )
    assert one == other
