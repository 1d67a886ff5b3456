import numpy as np
import pandas as pd
import pytest

from learner.data.examples import IRRELEVANT, KNOWN, NOT_APPLICABLE, UNKNOWN
from ontokit import InputError
from ontokit.dataset.build import build_dataset
from ontokit.dataset.spec import DataSpec
from ontokit.tables import read_table

NUMBERS = [str(number) for number in range(20)]


def read(cells, name="x", **spec):
    table = read_table(pd.DataFrame({name: cells, "other": 1}))
    examples = build_dataset(table, (), DataSpec(**spec)).examples
    return examples.schema.attributes[0], examples.columns.get(name)


def test_meta_values_keep_their_meanings():
    attribute, column = read(["1,5", "?", "", "NA", "N/A", "None", "*"])
    assert (attribute.kind, column.values[0]) == ("numeric", 1.5)
    assert column.state.tolist() == [KNOWN, *[UNKNOWN] * 3, *[NOT_APPLICABLE] * 2, IRRELEVANT]


def test_none_among_categories_is_a_value():
    assert read(["None", ">7", "Norm", "?"])[0].domain == (">7", "None", "Norm")


def test_spellings_of_one_category_are_merged_aloud(caplog):
    attribute, column = read(["Yes", "yes ", "Yes", "No"])
    assert (attribute.domain, column.values.tolist()) == (("No", "Yes"), [1, 1, 1, 0])
    assert "'Yes' and 'yes' are one value" in caplog.text


def test_a_stray_word_among_numbers_is_named():
    with pytest.raises(InputError, match="x is a column of numbers, but it holds '<5'"):
        read([*NUMBERS, "<5"])
    assert read([*NUMBERS, "<5"], nominal="x")[0].domain[:3] == ("0", "1", "2")
    assert read(["2", "4", "more"])[0].kind == "nominal"


def test_a_float32_keeps_its_decimal_value():
    assert read(np.array([1.1, 2.2], np.float32))[1].values.tolist() == [1.1, 2.2]


def test_an_ordered_categorical_is_ordinal():
    attribute, _ = read(pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True))
    assert (attribute.kind, attribute.domain) == ("ordinal", ("low", "mid", "high"))
    assert read(pd.Categorical(["low", "high"], ordered=True), nominal="x")[0].kind == "nominal"


def test_durations_are_days():
    attribute, column = read(pd.to_timedelta([36, 48], unit="h"))
    assert (attribute.kind, column.values.tolist()) == ("numeric", [1.5, 2])


@pytest.mark.parametrize(
    ("name", "cells"), [("hadm_id", range(100)), ("name", [f"n{i}" for i in range(100)])]
)
def test_identifiers_never_become_attributes(name, cells, caplog):
    assert read(list(cells), name)[1] is None
    assert "is left out" in caplog.text


def test_a_structured_column_holds_one_code_or_a_meta_value():
    _, column = read(["174.9", "?", "N/A", "162.3"], structured="x")
    assert [column.of_row(row) for row in (0, 1)] == [["icd9cm:174.9"], []]
    assert column.state.tolist() == [KNOWN, UNKNOWN, NOT_APPLICABLE, KNOWN]


@pytest.mark.parametrize(
    ("cells", "warned"),
    [(["Asthma; Stroke", "Asthma", "Stroke"], True), (["Married; apart", "Single"], False)],
)
def test_lists_read_as_categories_are_pointed_out(caplog, cells, warned):
    assert read(cells)[0].kind == "nominal"
    assert ("holds lists" in caplog.text) == warned


@pytest.mark.parametrize(
    ("cells", "spec", "asked"),
    [([*NUMBERS, "0"], {}, True), (NUMBERS, {}, False), ([*NUMBERS, "0"], {"id": "extra"}, False)],
)
def test_only_an_identifier_that_repeats_is_proposed_as_the_id(caplog, cells, spec, asked):
    build_dataset(pd.DataFrame({"subject_id": cells, "other": 1, "extra": 1}), (), DataSpec(**spec))
    assert "subject_id looks like an identifier" in caplog.text
    assert ("--id" in caplog.text) == asked
