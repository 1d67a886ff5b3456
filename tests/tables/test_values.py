import numpy as np
import pandas as pd
import pytest

from learner.errors import InputError
from ontokit.tables import is_unknown, match_columns, text_values


@pytest.mark.parametrize(
    ("series", "texts"),
    [
        (pd.Series([" b", "a", "b ", "", None]), ["b", "a", "b", None, None]),
        (pd.Series([4280.0, 250.01, np.nan]), ["4280", "250.01", None]),
        (pd.Series([428.1], dtype="float32"), ["428.1"]),
        (pd.Series([4280, None], dtype="Int64"), ["4280", None]),
        (pd.Series([4280, "4280", 4280.0, "V45", pd.NA]), ["4280", "4280", "4280", "V45", None]),
        (pd.Series(pd.Categorical(["b", None], ["unused", "b"])), ["b", None]),
        (pd.Series([["486", "042"], []]), ["486;042", None]),
        (pd.Series([True, False]), ["True", "False"]),
        (pd.Series([None, None]), [None, None]),
        (pd.Series([], dtype="category"), []),
    ],
)
def test_any_dtype_gives_sorted_distinct_texts(series, texts):
    codes, values = text_values(series)
    assert [values[code] if code >= 0 else None for code in codes] == texts
    assert values == sorted(set(texts) - {None})
    assert codes.dtype == np.int32


def test_none_is_a_value_and_a_question_mark_is_not():
    assert all(map(is_unknown, ["", "?", " NA ", "nan", "NULL", ".", "#DIV/0!"]))
    assert not any(map(is_unknown, ["None", "0", "N/A", "*", "no"]))


NAMES = ["id", "DX1", "dx2", "Care Days", "a,b", "dose [mg]"]


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("dx*", ["DX1", "dx2"]),
        ("dx2, id,dx?", ["dx2", "id", "DX1"]),
        ("care_days", ["Care Days"]),
        ("a,b", ["a,b"]),
        (["Dose [mg]"], ["dose [mg]"]),
    ],
)
def test_columns_match_by_name_or_glob(wanted, found):
    assert match_columns(NAMES, wanted) == found


def test_a_near_miss_is_named():
    with pytest.raises(InputError, match="Did you mean 'Care Days'"):
        match_columns(NAMES, "care_day")
