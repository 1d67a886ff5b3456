"""A model reads a later table as it read the first, and says where the two differ."""

import logging
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ontokit
from ontokit import InputError
from ontokit.events.record import Cohort

ROWS = 200


@pytest.fixture(scope="module")
def stays():
    rng = np.random.default_rng(0)
    age, dx = rng.integers(20, 95, ROWS), rng.choice(["4280", "486", "4019", "25000"], ROWS)
    died = np.where((age >= 70) | (dx == "4280"), "yes", "no")
    return pd.DataFrame({"id": range(ROWS), "age": age, "dx": dx, "died": died})


@pytest.fixture(scope="module")
def run(stays):
    return ontokit.learn(stays, target="died=yes", id="id", codes="dx", holdout=0)


@pytest.fixture
def warnings_of(caplog):
    def predict(*arguments, **options):
        caplog.clear()
        ontokit.predict(*arguments, **options)
        return [record.message for record in caplog.records if record.levelno >= logging.WARNING]

    return predict


def test_data_that_fits_raises_no_warning(run, stays, warnings_of):
    for rows in (stays, stays[:1], stays[:12], stays.assign(age=stays["age"] + 15)):
        assert warnings_of(run, rows) == []


@pytest.mark.parametrize(
    ("change", "message", "check"),
    [
        ({"age": ""}, "age is empty in 200 of 200 rows", "empty-column"),
        ({"dx": ""}, "dx is empty in 200 of 200 rows", "empty-column"),
        ({"age": lambda t: t["age"] * 365}, "200 of 200 values of age lie far", "out-of-range"),
        ({"age": lambda t: t["age"].mask(t["id"] < 1, -9)}, "age holds -9", "missing-codes"),
        ({"age": lambda t: t["age"].mask(t["id"] < 1, 999)}, "age holds 999", "missing-codes"),
    ],
)
def test_a_column_that_would_be_misread_stops_unless_accepted(
    run, stays, warnings_of, monkeypatch, change, message, check
):
    monkeypatch.setattr("ontokit.api.predict.CHUNK_ROWS", 150)
    with pytest.raises(InputError, match=f"{message}.* --accept {check}"):
        ontokit.predict(run, stays.assign(**change))
    assert warnings_of(run, stays.assign(**change), accept=check) == []


@pytest.mark.parametrize(
    ("change", "rows", "warning"),
    [
        ({"age": ""}, 1, "age is empty in 1 of 1 rows"),
        ({"age": 1}, 1, "1 of 1 values of age lie far outside"),
        ({"age": lambda t: t["age"].mask(t["id"] < 1, 4321)}, ROWS, "such as 4321"),
        ({"age": 3}, ROWS, "far below the training median"),
    ],
)
def test_a_difference_that_may_be_real_is_named_once_over_all_chunks(
    run, stays, warnings_of, monkeypatch, change, rows, warning
):
    monkeypatch.setattr("ontokit.api.predict.CHUNK_ROWS", 150)
    (found,) = warnings_of(run, stays.assign(**change)[:rows])
    assert warning in found


def test_respelt_categories_and_fractions_for_percentages_stop(cli, warnings_of, tmp_path):
    table = pd.DataFrame({"sex": ["F", "M"] * 100, "ef": np.repeat(range(100), 2)})
    table["y"] = (table["sex"] == "M") & (table["ef"] < 40)
    run = ontokit.learn(table, target="y=True", holdout=0, output="run")
    with pytest.raises(InputError, match="--accept out-of-range"):
        ontokit.predict(run, table.assign(ef=table["ef"] / 100))
    assert "never had" in warnings_of(run, table.assign(sex="X")[100:101])[0]
    table.replace("M", "Male").to_csv("new.csv", index=False)
    cli("predict", "run", "new.csv", status=1)
    assert not (tmp_path / "predictions.csv").exists()
    cli("predict", "run", "new.csv", "--accept", "new-categories")


def test_codes_of_another_system_stop_but_one_odd_code_is_scored(run, stays):
    modern = stays["dx"].map({"4280": "I50.9", "486": "J18.9", "4019": "I10", "25000": "E11.9"})
    with pytest.raises(InputError, match="ICD-10"):
        ontokit.predict(run, stays.assign(dx=modern))
    assert len(ontokit.predict(run, stays.assign(dx=modern)[:1])) == 1


def test_a_long_table_that_joins_in_part_stops(stays, warnings_of):
    wide, long = stays.drop(columns="dx"), stays[["id", "dx"]]
    run = ontokit.learn(wide, target="died=yes", codes="dx", long=long, key="id", holdout=0)
    assert warnings_of(run, wide[:50], long=long) == []
    with pytest.raises(InputError, match=r"gives no dx for 30 of 200 rows.* --accept partial-join"):
        ontokit.predict(run, wide, long=long[:170])


def test_a_cohort_is_scored_as_its_table_is(run, stays, tmp_path):
    cohort = Cohort(stays, record=None)
    pd.testing.assert_frame_equal(ontokit.predict(run, cohort), ontokit.predict(run, stays))
    assert ontokit.write_predictions(run, cohort, tmp_path / "scored.csv") == ROWS


def test_an_empty_row_gets_a_prediction(run, tmp_path):
    (tmp_path / "new.csv").write_text("id,age,dx\n1,88,486\n,,\n3,30,486\n")
    assert list(ontokit.predict(run, tmp_path / "new.csv")["prediction"]) == ["yes", "no", "no"]


@pytest.mark.parametrize("units", [",years,", ",(y),code", ",-,-", "--,---,--"])
def test_units_and_a_spreadsheets_last_empty_rows_are_not_scored(run, tmp_path, units):
    (tmp_path / "new.csv").write_text(f"id,age,dx\n{units}\n1,88,486\n,,\n,,\n")
    assert list(ontokit.predict(run, tmp_path / "new.csv")["prediction"]) == ["yes"]


def test_the_model_keeps_its_missing_values_in_predict_and_in_sql(stays, tmp_path):
    ontokit.learn(
        stays,
        target="died=yes",
        id="id",
        codes="dx",
        missing="99,4281*",
        holdout=0,
        output=tmp_path,
    )
    new = pd.DataFrame(
        {"id": [99, 1, 2, 3], "age": [99, 98, 30, 30], "dx": ["", "", "4281", "4280"]}
    )
    found = ontokit.predict(tmp_path, new)
    assert (found["id"][0], list(found["prediction"])) == (99, ["no", "yes", "no", "yes"])
    ontokit.export(tmp_path, "sql", tmp_path / "model.sql")
    with closing(sqlite3.connect(":memory:")) as db:
        new.to_sql("data", db)
        scored = pd.read_sql((tmp_path / "model.sql").read_text(), db)
    np.testing.assert_allclose(scored["probability"], found["probability"])


def test_percentages_mean_the_same_in_excel_and_csv(stays, tmp_path):
    table = stays.assign(age=stays["age"] / 100).drop(columns="dx")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        table.to_excel(book, index=False)
        for cell in book.sheets["Sheet1"]["B"]:
            cell.number_format = "0%"
    table.assign(age=stays["age"].astype(str) + "%").to_csv(tmp_path / "t.csv", index=False)
    for trained in (tmp_path / "t.xlsx", table):
        run = ontokit.learn(trained, target="died=yes", id="id", holdout=0)
        expected = ontokit.predict(run, trained)["prediction"].tolist()
        assert len(set(expected)) == 2
        for name in ("t.xlsx", "t.csv"):
            assert ontokit.predict(run, tmp_path / name)["prediction"].tolist() == expected


def test_a_date_gives_one_threshold_that_prints_as_a_date():
    days = pd.date_range("2020-01-01", periods=ROWS)
    table = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "y": days >= "2020-06-01"})
    run = ontokit.learn(table, target="y=True", holdout=0)
    assert run.predictor.texts() == ["[y = True] <= [day >= 2020-06-01]"]
    new = pd.DataFrame({"day": ["01/06/2020", "06/01/2020", "2021-01-06"]})
    assert list(ontokit.predict(run, new)["prediction"]) == ["True", "False", "True"]


def test_predictions_never_replace_the_model_or_the_data(cli, stays, tmp_path):
    stays.to_csv("stays.csv", index=False)
    cli("learn", "stays.csv", "--target", "died=yes", "--id", "id", "--holdout", 0, "-o", "run")
    for output in ("run/model.json", "stays.csv", "run/rules.txt"):
        before = (tmp_path / output).read_bytes()
        cli("predict", "run", "stays.csv", "-o", output, status=1)
        assert (tmp_path / output).read_bytes() == before


def test_a_model_without_profiles_is_checked_against_its_rules(run, stays, warnings_of):
    predictor = run.predictor
    encoder = replace(predictor.encoder, profiles={}).with_guessed_profiles(predictor.model)
    old = replace(predictor, encoder=encoder)
    assert warnings_of(old, stays) == []
    assert "bounds in the model's rules" in warnings_of(old, stays.assign(age=25_000))[0]
    assert "age is empty" in warnings_of(old, stays.assign(age="")[:5])[0]


def test_an_empty_yes_no_column_is_named(stays, warnings_of):
    ticks = {code: np.where(stays["dx"] == code, "yes", "no") for code in ("4280", "486")}
    table = stays.drop(columns="dx").assign(**ticks)
    run = ontokit.learn(table, target="died=yes", id="id", codes="4280,486", holdout=0)
    assert warnings_of(run, table) == []
    assert "4280 is empty in 5" in " ".join(warnings_of(run, table.assign(**{"4280": ""})[:5]))


def test_predicting_loads_neither_the_compiler_nor_a_database(stays, tmp_path):
    ontokit.learn(stays, target="died=yes", id="id", codes="dx", holdout=0, output=tmp_path)
    stays.to_csv(tmp_path / "new.csv", index=False)
    code = "import ontokit, sys; ontokit.predict(*sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, tmp_path, tmp_path / "new.csv"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert {"numba", "sqlalchemy", "sklearn"} & {*loaded} == set()
