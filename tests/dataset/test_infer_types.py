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
    caplog.set_level("DEBUG", "ontokit")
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
    assert ("--id" in caplog.text) == asked


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.5", "-2", "1e3", ".5"], [1.5, -2, 1000, 0.5]),
        (["1,5", "1,250"], [1.5, 1.25]),
        (["1.250,5", "1.250"], [1250.5, 1250]),
        (["1,250", "950"], [1250, 950]),
        (["1.020", "1.005", "1"], [1.02, 1.005, 1]),
        (["$5", "$1,250.50"], [5, 1250.5]),
        (["61%", "5.5%", "0"], [61, 5.5, 0]),
    ],
)
def test_a_column_shows_how_its_numbers_are_written(cells, numbers):
    assert read(cells)[1].values.tolist() == numbers


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "2,345"], "three decimals"),
        (["1.250", "950"], "three decimals"),
        (["1.5", "2,5"], "decimal comma"),
        (["61%", "0.35"], "a fraction or a percentage"),
        (["03/04/2020", "05/04/2020"], "the day or the month first"),
        (["13/04/2020", "14/04/2020", "04/15/2020"], "month first in '04/15/2020'"),
        (["4/13/20", "4/14/45"], "century"),
        (["2020-04-03", "2020-04-04", "pending"], "column of dates, but it holds 'pending'"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(cells, message):
    with pytest.raises(InputError, match=message):
        read(cells)


def test_decimal_commas_in_one_column_make_thousands_of_the_points_in_another(caplog):
    table = pd.DataFrame({"bmi": ["28,3", "24,4"], "cost": ["0", "15.579"]})
    assert build_dataset(table, (), DataSpec()).examples.values("cost").values[1] == 15579
    assert not caplog.text
    assert read(table["cost"])[1].values[1] == 15.579
    assert "15.579 is read as 15.579" in caplog.text


@pytest.mark.parametrize("top", ["> 89", "90+", "≥90"])
def test_a_top_coded_age_is_read_with_a_note(top, caplog):
    assert read(["41", "70", top])[1].values.tolist() == [41, 70, 90]
    assert f"{top!r} is read as 90" in caplog.text


@pytest.mark.parametrize(
    "bands",
    [
        ["[0-10)", "[70-80)", "[90-100)"],
        ["(5,18]", "(18,65]", "(65,100]"],
        ["<5", "5-17", "18 to 64", "≥65"],
        ["Under 15 years", "15-24 years", "75 years and over"],
        ["0", "1", "2-5", "6+"],
        ["<$25,000", "$25,000-$49,999", "$50,000+"],
    ],
)
def test_bands_are_ordered(bands):
    attribute, _ = read(bands[::-1])
    assert (attribute.kind, list(attribute.domain)) == ("ordinal", bands)


def test_financial_years_are_no_months():
    assert read(["2008-09", "2009-10", "2010-11"])[0].kind == "nominal"


@pytest.mark.parametrize(
    "cells", [["0-11 months", "1-4 years", "5-9 years"], ["1-5", "3-8", "9-12"], [">200", ">300"]]
)
def test_bands_of_two_units_or_that_overlap_are_not(cells):
    assert read(cells)[0].kind == "nominal"


@pytest.mark.parametrize(
    "cells",
    [
        ["2020-04-03", "2020-04-13", ""],
        ["03/04/2020", "13/04/2020", "NA"],
        ["4/3/2020 8:15", "4/13/2020 23:59", "?"],
        ["03APR2020", "13APR2020", "."],
        [20200403, 20200413, None],
        pd.to_datetime(["2020-04-03 08:00", "2020-04-13 23:00", None]),
        pd.to_datetime(["2020-04-03 08:00", "2020-04-13 23:00", None]).tz_localize("US/Pacific"),
    ],
)
def test_dates_are_days(cells):
    attribute, column = read(cells)
    assert attribute.is_date
    np.testing.assert_array_equal(column.values, [18355, 18365, np.nan])
