"""Each compiled sum, and the solver built on them, against a plain twin."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from learner.families.binomial import Binomial
from learner.features.preparation import encode
from learner.regression.fits import Fit, TrainingSet
from learner.regression.kernels import gram, term_sums, weighted_sum
from learner.regression.residual import Literals
from learner.regression.steps import RANGES, Span, Steps
from learner.regression.terms import TermFactory, distinct, matrix_of
from learner.rules.conditions import Between, Has, holds
from learner.rules.prediction import linear_values
from learner.settings import Settings
from tests.learner.regression.cohorts import cohort, drawn

SIZE = 1000


def factory_of(examples):
    settings = Settings(linear=True)
    return TermFactory(encode(examples, drawn(np.full(SIZE, 0.3)) == 1, settings), settings)


def unpacked(bits):
    return np.unpackbits(bits.view(np.uint8), bitorder="little").astype(float)


@pytest.fixture(scope="module")
def sample():
    return TrainingSet(
        factory_of(cohort(SIZE, gaps=0.1)),
        Binomial(),
        drawn(np.full(SIZE, 0.3)).astype(float),
        np.arange(SIZE) % 4 > 0,
        np.random.default_rng(2).random(SIZE) + 0.5,
    )


@pytest.fixture(scope="module")
def terms(sample):
    factory = sample.factory
    rules = distinct(factory.rule([literal]) for literal in factory.encoding.literals[::5])
    return (*factory.fixed, *factory.linear, *rules)


@pytest.fixture(scope="module")
def matrix(terms):
    return np.array([unpacked(t.bits) * (1 if t.values is None else t.values) for t in terms]).T


def test_sums_over_terms_are_matrix_products(sample, terms, matrix):
    random, design = np.random.default_rng(0), matrix_of(terms)
    amounts, weights = random.random(len(matrix)), random.random(len(terms))
    assert weighted_sum(design, weights) == pytest.approx(matrix @ weights)
    assert term_sums(design, amounts) == pytest.approx(amounts @ matrix)
    expected = (matrix.T * amounts * sample.training.weights) @ matrix
    assert gram(design, amounts * sample.training.weights) == pytest.approx(expected)


def test_one_pass_sums_over_the_rows_of_every_literal(sample):
    encoding, literals = sample.factory.encoding, Literals(sample.factory)
    amounts = np.random.default_rng(0).random((2, len(encoding.row_at)))
    met = np.array([holds(c, encoding.examples)[encoding.row_at] for c in literals.conditions])
    sums, total = literals.sums(sample.bits, *amounts)
    assert sums == pytest.approx(met * unpacked(sample.bits) @ amounts.T)
    assert total == pytest.approx(amounts @ unpacked(sample.bits))


def test_one_pass_sums_over_every_span_of_steps(sample):
    encoding = sample.factory.encoding
    steps, within = Steps(encoding, numbers=True), unpacked(sample.bits)
    residuals, variances = np.random.default_rng(0).random((2, len(within)))
    sums = np.array(steps.sums(sample.bits, residuals, variances))
    assert len(steps.scales) > len(steps.counts) > 1
    for scale, index in np.argwhere(steps.allowed):
        linear = steps.linear(Span(scale, *RANGES[index]))
        x = linear_values(linear, steps.examples)[encoding.row_at] * within
        assert sums[:, scale, index] == pytest.approx(
            [residuals @ x, variances @ x, variances @ x**2]
        )


def test_weights_are_those_of_scikit_learns_weighted_ridge(sample, terms, matrix):
    fit, rows = Fit(sample, terms, np.zeros(len(terms))).refit(), sample.training.weights > 0
    scales = sample.penalty.ridges(terms[1:]) ** -0.5
    rival = LogisticRegression(tol=1e-10, solver="newton-cholesky")
    rival.fit(matrix[rows, 1:] * scales, sample.training.y[rows], sample.training.weights[rows])
    assert fit.coefs == pytest.approx([*rival.intercept_, *rival.coef_[0] * scales], abs=1e-4)


def test_a_rule_never_names_a_concept_beside_its_ancestor():
    factory, chest = factory_of(cohort(SIZE)), Has("dx", "chest")
    assert factory.rule([chest, Has("dx", "heart")]).conditions == (Has("dx", "heart"),)
    assert factory.rule([chest, Has("dx", "heart", present=False)]) is None


def test_a_rule_and_its_complement_are_one_candidate():
    factory = factory_of(cohort(SIZE))
    young, old = factory.rule([Between("age", None, 59)]), factory.rule([Between("age", 60, None)])
    assert distinct([young, old]) == [young]


def test_folds_hold_out_each_patient_whole_and_once(sample):
    patients = np.arange(SIZE) // 2
    held = np.array(
        [~fold.rows for fold in replace(sample, rows=np.ones(SIZE, bool)).folds(patients, seed=0)]
    )
    assert (held[:, ::2] == held[:, 1::2]).all()
    assert (held.sum(axis=0) == 1).all()
