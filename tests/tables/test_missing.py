import pandas as pd
import pytest

from ontokit.tables import read_table, text_values
from ontokit.tables.missing import missing_values


@pytest.mark.parametrize(
    ("given", "values"),
    [
        ("-9, ZZZ*", ("-9", "ZZZ*")),
        ([-9.0, "a,b"], ("-9", "a", "b")),
        ("-[7-9]", ("-7", "-8", "-9")),
        ("[Not Available]", ("[Not Available]",)),
        (0, ("0",)),
        (None, ()),
    ],
)
def test_values_are_given_as_text_or_a_list(given, values):
    assert missing_values(given) == values


@pytest.mark.parametrize(
    ("cells", "left"),
    [
        (pd.Series(["-9", "-9.0", "-90", "zzz1", "Unknown/Invalid", "a"]), ["-90", "a"]),
        (pd.Series([-9, 2**60 + 1]), [str(2**60 + 1)]),
        (pd.Series([-9, 1.5], dtype="float32"), ["1.5"]),
        (pd.Series(pd.Categorical(["-9", "low"], ["-9", "low"], ordered=True)), ["low"]),
        (pd.Series(["ZZZ1;4280", "ZZZ1 I10"]), ["ZZZ1 I10", "ZZZ1;4280"]),
    ],
)
def test_cells_of_any_type_are_emptied_but_lists_of_codes_stay(cells, left):
    table = read_table(cells.to_frame("x"), missing="-9,ZZZ*,unknown*,?")
    assert text_values(table["x"])[1] == left


def test_a_patient_whose_id_is_a_missing_value_keeps_it():
    table = read_table(pd.DataFrame({"ID": [99], "age": [99]}), missing=[99], keys=["id", None])
    assert (table["ID"][0], table["age"].count()) == (99, 0)
