import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from learner.data import examples
from learner.data.examples import Sets
from learner.threads import threads

NODES = tuple("abcdefghij")


def sets_of(table):
    return Sets(NODES, csr_array(table), np.zeros(len(table), np.int8))


@given(st.integers(0, 60), st.sampled_from([0, 0.05, 0.5]), st.sampled_from([1, 8, 9, 64, 70]))
def test_sets_are_counted_and_searched_as_a_dense_table_is(rows, share, count):
    random = np.random.default_rng(rows)
    table, chosen = random.random((rows, 10)) < share, random.random((count, 10)) < 0.3
    groups = [set(np.compress(each, NODES)) for each in chosen]
    expected = chosen.astype(int) @ table.T
    with pytest.MonkeyPatch.context() as patch, threads(2):
        patch.setattr(examples, "_STEP", 7)
        assert [met.tolist() for met in sets_of(table).have(groups)] == (expected > 0).tolist()
        assert sets_of(table).count(groups[0]).tolist() == expected[0].tolist()


def test_a_slice_of_sets_has_the_rows_of_the_slice():
    table = np.random.default_rng(0).random((30, 10)) < 0.2
    assert (sets_of(table).take(slice(7, 19)).present.toarray() == table[7:19]).all()
