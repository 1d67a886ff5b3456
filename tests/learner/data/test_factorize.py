import numpy as np
import pytest

from learner.data.factorize import factorize

RANDOM = np.random.default_rng(0)
COLUMNS = {
    "none": np.zeros(0),
    "all distinct": RANDOM.random(9000),
    "few": RANDOM.choice([3.5, -1.0, 0.0, -0.0, np.inf, np.nan, -np.nan], 9000),
    "whole": RANDOM.integers(-(2**62), 2**62, 40)[RANDOM.integers(40, size=9000)],
    "not contiguous": RANDOM.integers(5, size=(9000, 2))[:, 1],
}


@pytest.mark.parametrize("name", COLUMNS)
def test_the_values_and_places_are_numpys(name):
    column = COLUMNS[name]
    values, places, counts = np.unique(column, return_inverse=True, return_counts=True)
    found = factorize(column)
    np.testing.assert_array_equal(found.values, values)
    np.testing.assert_array_equal(found.places, places)
    np.testing.assert_array_equal(found.sums(), counts)
    np.testing.assert_array_equal(column[found.representatives()], values)
