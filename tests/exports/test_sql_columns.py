"""Python, SQL and the patient form read each text as the same number."""

import random
from dataclasses import asdict
from importlib.resources import files

import duckdb
import numpy as np
import pandas as pd
import pytest

from learner.data.schema import Attribute
from ontokit import InputError
from ontokit.dataset.drift import InputWarnings, Profile
from ontokit.dataset.parse_columns import script_tables
from ontokit.dataset.table_encoder import TableEncoder
from ontokit.exports.sql import columns
from ontokit.exports.sql.syntax import PLACEHOLDER_STEP
from tests.exports.test_sql import run_sql

MISSING = ("-9", "Z_z*", "9?9")
UNKNOWN, REFUSED = "unknown", "refused"
DAY = 18355  # 2020-04-03
CASES = {
    "point": (
        ".",
        Profile(),
        {
            "1,250": 1250,
            "1.250": 1.25,
            "1,250.5": 1250.5,
            "1 250": 1250,
            "1'300": 1300,
            "\u22123": -3,
            "$5": 5,
            "61 %": 61,
            ".5": 0.5,
            "5.": 5,
            "1E3": 1000,
            "007": 7,
            "> 89": 90,
            "90+": 90,
            ">=90": 90,
            "≥ 90": 90,
            "-90": -90,
            "-9.5": -9.5,
            **dict.fromkeys(["", "NA", "None", "--", "-9", "-9.00", "z_Z1", "919"], UNKNOWN),
            **dict.fromkeys(["75-79", "<5", "1.2.3", "1e", "e5", "+", ">", "5 5", "zzz"], REFUSED),
            **dict.fromkeys(["> 7.5", "90++", "1234,567.5", "0,125.5", "2020-04-03"], REFUSED),
        },
    ),
    "comma in a model of points": (".", Profile(), {"2,5": 2.5, "0,125": 0.125, "1.250,5": 1250.5}),
    "comma": (",", Profile(), {"1,250": 1.25, "15.579": 15579, "1.250,5": 1250.5, "3": 3}),
    "whole": (".", Profile(whole=True), {"15,579": 15579, "15.579": REFUSED, "15.5": 15.5}),
    "fraction": (".", Profile(fraction=True), {"61.3%": 0.613, "0.61": 0.61, ">89%": 0.9}),
    "year first": (
        "ymd",
        Profile(),
        {
            **dict.fromkeys(["2020-04-03", "2020/4/3", "20200403", "2020-04-03T23:59:00Z"], DAY),
            **dict.fromkeys(["03APR2020:10:30:00", "3 April 2020", "Apr 3, 2020"], DAY),
            "1969-12-31": -1,
            "2000-02-29": 11016,
            "1900-03-01": -25508,
            "?": UNKNOWN,
            **dict.fromkeys(["03/04/2020", "1900-02-29", "2020-13-01", "2020-04", "soon"], REFUSED),
        },
    ),
    "day first": (
        "dmy",
        Profile(),
        {"3/4/2020": DAY, "03.04.2020 8:15": DAY, "4/13/2020": REFUSED},
    ),
    "months": (
        "ym",
        Profile(),
        {"2020-04": DAY - 2, "2020/04": DAY - 2}
        | dict.fromkeys(["2020-13", "2020-4", "2020-04-03", "3/4/2020", "202004"], REFUSED),
    ),
    "month first": ("mdy", Profile(), {"4/3/2020": DAY, "2020-04-03": DAY, "4/3/20": REFUSED}),
}


def encoder_of(mark, profile):
    return TableEncoder({}, {"x": mark}, None, ("x",), MISSING, {"x": profile})


def by_python(encoder, texts):
    try:
        table = pd.DataFrame({"x": texts})
        numbers = encoder.plain(Attribute("x", "numeric"), table, InputWarnings()).values
    except InputError:
        return [REFUSED] * len(texts)
    return [UNKNOWN if np.isnan(number) else number for number in numbers]


def by_duckdb(query, data):
    with duckdb.connect() as connection:
        connection.register("data", data)
        return connection.sql(query).df()


def by_sql(run, encoder, cells):
    steps = [PLACEHOLDER_STEP, *columns.row_steps("data", {"x": "x"}, encoder, ["t.id"], [])]
    refused = f"CASE WHEN {columns.is_unreadable('x')} THEN 1 ELSE 0 END"
    query = f"WITH {', '.join(steps)} SELECT x_number, {refused} AS no FROM _rows ORDER BY id"
    found = run(query, data=pd.DataFrame({"id": range(len(cells)), "x": cells}))
    return [REFUSED if no else UNKNOWN if pd.isna(x) else x for x, no in found.to_numpy()]


@pytest.fixture
def engines(db):
    return [lambda query, data: run_sql(db, query, data=data), by_duckdb]


def jumbles():
    pieces = ["1", "25", "250", "0", "9", ".", ",", " ", "-", "+", ">", "e", "%", "'"]
    draw = random.Random(0)
    texts = {"".join(draw.choices(pieces, k=draw.randint(1, 5))).strip() for _ in range(500)}
    return sorted(text for text in texts if len(text.partition("e")[2]) < 3)


@pytest.mark.parametrize("case", CASES)
def test_python_and_sql_read_each_text_alike(engines, case):
    *written, expected = CASES[case]
    encoder = encoder_of(*written)
    assert {text: by_python(encoder, [text])[0] for text in expected} == expected
    for run in engines:
        assert dict(zip(expected, by_sql(run, encoder, [*expected]), strict=True)) == expected


@pytest.mark.parametrize("mark", ".,")
def test_they_agree_on_jumbled_digits_and_signs(engines, mark):
    encoder, texts = encoder_of(mark, Profile(guessed=True)), jumbles()
    readable = [text for text in texts if by_python(encoder, [text]) != [REFUSED]]
    expected = dict.fromkeys(texts, REFUSED) | dict(
        zip(readable, by_python(encoder, readable), strict=True)
    )
    for run in engines:
        assert by_sql(run, encoder, [*expected]) == pytest.approx([*expected.values()])


@pytest.mark.parametrize(("legacy", "number"), [(False, REFUSED), (True, 1.25)])
def test_a_neighbour_with_the_other_mark_changes_no_number_of_a_new_model(engines, legacy, number):
    encoder = encoder_of(".", Profile(guessed=legacy))
    assert by_python(encoder, ["1,250", "2,5"])[0] == number
    assert [by_sql(run, encoder, ["1,250", "2,5"]) for run in engines] == [[number, 2.5]] * 2


def test_a_stored_number_is_never_taken_for_thousands(engines):
    encoder, numbers = encoder_of(",", Profile(whole=True)), [1.234, -15.579, 2.5]
    assert by_python(encoder, numbers) == numbers
    assert [by_sql(run, encoder, numbers) for run in engines] == [numbers] * 2


def test_the_patient_form_reads_each_text_alike(browser):
    page = browser.new_page()
    page.add_script_tag(content=(files("ontokit.report") / "static/numbers.js").read_text())
    alone = {text: by_python(encoder_of(",", Profile()), [text])[0] for text in jumbles()}
    for *written, expected in [*CASES.values(), (",", Profile(), alone)]:
        found = page.evaluate(
            "([all, format, numbers]) => all.map((t) => readNumber(t, { format }, { numbers }))",
            [[*expected], asdict(encoder_of(*written).format("x")), script_tables(MISSING)],
        )
        read = [UNKNOWN if x is None else REFUSED if np.isnan(x) else x for x in found]
        assert dict(zip(expected, read, strict=True)) == expected
    page.close()
