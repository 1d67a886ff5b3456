import numpy as np
import pandas as pd
import pytest

from ontokit import InputError
from ontokit.dataset.parse_columns import read_quantities


@pytest.mark.parametrize(
    "cells",
    [["$1,200", "$30.50", ""], ["1.200", "30,5", "NA"], np.float32([1200, 30.5, np.nan])],
)
def test_quantities_are_read_as_people_write_them(cells):
    np.testing.assert_array_equal(read_quantities(pd.Series(cells)), [1200, 30.5, np.nan])


@pytest.mark.parametrize("cell", ["pending", "30+", "2020-04-03", "€900"])
def test_a_cell_that_is_no_exact_quantity_is_named(cell):
    with pytest.raises(InputError) as error:
        read_quantities(pd.Series(["$1,200", cell, "$30.50"], name="cost"))
    assert str(error.value).startswith(f"cost holds {cell!r} in record 2,")
