import numpy as np
import pytest
from scipy.sparse import csr_array

from learner.data.examples import Examples, Sets, Values
from learner.data.hierarchy import Hierarchy
from learner.data.schema import Attribute, Schema
from ontokit.comparison.peers import Columns, columns_of, fit_forest, fit_logistic

TRAIN, TEST = np.arange(8), np.arange(8, 10)


def columns(attribute, column, hierarchy):
    examples = Examples(Schema((attribute,), hierarchy), {attribute.name: column}, 10)
    return columns_of(examples, TRAIN, TRAIN, TEST, min_depth=0)


def test_a_code_that_training_never_saw_counts_under_its_ancestor():
    tree = Hierarchy({"a": ["heart"], "b": ["heart"], "new": ["heart"]})
    codes = np.eye(4, dtype=bool)[[0, 0, 1, 1, 3, 3, 3, 3, 2, 3]]
    sets = Sets(["a", "b", "new", "other"], csr_array(codes), np.zeros(10, np.int8))
    found = columns(Attribute("dx", "set"), sets, tree)
    heart, other = found.test.toarray().T.tolist()  # a and b are too rare for a column
    assert (heart, other) == ([1, 0], [0, 1])


def test_test_rows_do_not_shape_the_columns():
    def with_last(value):
        ages = Values.of(np.array([1, 2, 3, 4, 5, 6, 7, np.nan, np.nan, value]))
        return columns(Attribute("age", "numeric"), ages, Hierarchy())

    assert (with_last(5).train != with_last(5000).train).nnz == 0
    assert with_last(8).test.toarray().tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("fit", [fit_forest, fit_logistic])
def test_the_threshold_finds_a_risk_group_that_stays_under_a_half(fit):
    exposed = np.arange(600) < 150
    positive = np.where(exposed, np.arange(600) % 3 == 0, np.arange(600) % 50 == 0)
    train = csr_array(exposed[:, None].astype(np.float32))
    found = fit(Columns(train, train[[0, -1]], np.arange(600)), positive, 0)
    assert found.risks == pytest.approx([1 / 3, 1 / 50], abs=0.03)
    assert found.risks[1] < found.threshold < 0.5


@pytest.mark.filterwarnings("error")
def test_the_solver_says_nothing_to_a_caller():
    rows = csr_array(np.eye(2)[np.arange(60) % 2])
    fit = fit_logistic(Columns(rows, rows[:2], np.arange(60)), np.arange(60) % 2 == 1, seed=0)
    assert fit.risks[0] < 0.5 < fit.risks[1]
