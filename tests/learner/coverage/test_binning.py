import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learner.coverage.binning import Cut, chimerge_cuts, cut_between, quantile_cuts, roundest
from learner.data.examples import Values

numbers = st.floats(-1e12, 1e12) | st.integers(-100, 100).map(float)


@pytest.mark.parametrize(
    ("low", "high", "expected"), [(61, 68, 65), (58, 68, 60), (0.31, 0.34, 0.32), (-7, 3, 0)]
)
def test_the_roundest_number_has_the_fewest_digits(low, high, expected):
    assert roundest(low, high) == expected


@given(numbers, numbers, st.floats(0, 1))
def test_a_cut_always_parts_its_two_values(one, other, share):
    low, high = sorted([one, other])
    if low < high:
        cut = cut_between(low, high, share)
        assert low <= cut.below < high
        assert low < cut.above <= high


@given(st.lists(numbers, max_size=80), st.integers(3, 20))
def test_every_value_falls_on_exactly_one_side_of_a_quantile_cut(values, most):
    values = np.array(values)
    for cut in quantile_cuts(Values.of(values), most):
        below, above = values <= cut.below, values >= cut.above
        assert (below != above).all()
        assert below.any()
        assert above.any()


def test_chimerge_keeps_the_cuts_at_which_the_class_changes():
    values = np.arange(100.0)
    cuts = chimerge_cuts(Values.of(values), (values >= 23) & (values < 71), 3)
    assert cuts == [Cut(22, 23), Cut(70, 71)]
