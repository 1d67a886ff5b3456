"""What would be misread stops a study, and following the message mends it."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

import ontokit
from ontokit import InputError
from ontokit.dataset.missing_codes import missing_codes
from ontokit.dataset.parse_columns import read_numbers
from ontokit.dataset.patients import check_patient_column, patients_of
from ontokit.dataset.roles import roles_of
from ontokit.dataset.spec import DataSpec
from ontokit.tables import find_group, gather
from ontokit.tables.checks import accepted_checks


def roles(table, long=None, **options):
    spec = DataSpec(**options)
    return roles_of(spec.read(table), long, [], spec)


def stop(function, *arguments, **options):
    with pytest.raises(InputError) as error:
        function(*arguments, **options)
    return str(error.value)


@pytest.mark.parametrize(
    ("numbers", "codes"),
    [
        ([-9, -8, 70], [-9, -8]),
        ([40, 85, 999, 999], [999]),
        ([1, 2, 12, 77, 99], [77, 99]),
        ([-9, 80.5, 999.9, 999.9], [-9, 999.9]),
        ([40, 98, 99, 99, 999, 999], [999]),
        *((numbers, []) for numbers in ([-1, 0, 1], [-9, -3, 4], [-9, -8], [0, 99, 99], [np.nan])),
        *((numbers, []) for numbers in ([40, 85, 99, 99], [40, 85, 999], [400, 999, 999])),
    ],
)
def test_codes_for_a_missing_value_stand_apart_from_the_measurements(numbers, codes):
    assert missing_codes(np.array(numbers, float)) == codes


def test_missing_codes_stop_until_they_are_named_or_accepted():
    table = pd.DataFrame({"pulse": ["-9", "70,5", "80", "66"], "age": [40, 85, 999, 999]})
    message = stop(roles, table)
    assert "pulse, age" in message
    assert len(roles(table, missing=re.search(r"--missing=(\S+),", message)[1]).plain) == 2
    assert len(roles(table, accept=re.search(r"--accept (\S+)\.", message)[1]).plain) == 2


def test_a_misspelt_check_is_refused():
    assert accepted_checks(["Out-of-range, empty-column"]) == {"out-of-range", "empty-column"}
    assert "missing-codes" in stop(accepted_checks, "missing")


def test_a_key_that_gives_a_stay_the_codes_of_another_stops():
    stays = pd.DataFrame({"patient": ["a", "a", "b"], "stay": ["1", "2", "3"]})
    long = stays.assign(dx=["486", "4280", "311"])
    assert "1 of 3 rows repeat" in stop(roles, stays, long, codes="dx", key="patient")
    assert roles(stays, long, codes="dx", key="stay").groups
    assert roles(stays, long, codes="dx", key="patient", accept="repeated-keys").groups


def test_patients_who_repeat_need_an_id():
    table = pd.DataFrame({"Subject_ID": [7, 7, 8], "hospital_id": 1})
    assert "--id Subject_ID" in stop(check_patient_column, table, DataSpec())
    for mend in ({"id": "Subject_ID"}, {"ignore": "subject*"}, {"accept": "repeated-ids"}):
        check_patient_column(table, DataSpec(**mend))
    check_patient_column(table[1:], DataSpec())
    for study in (ontokit.learn, ontokit.compare):
        assert "--id Subject_ID" in stop(study, table.assign(y=[0, 1, 0]), target="y=1")


@pytest.mark.parametrize(
    "ids",
    [
        [100000, 9, 100000, 10],
        [1e5, 9, 1e5, 10],
        ["1e+05", "9.00", " 100000", "10.0"],
        np.float32([1e5, 9, 1e5, 10]),
    ],
)
def test_an_id_is_the_same_however_it_is_stored(ids):
    assert patients_of(pd.DataFrame({"id": ids}), "id").tolist() == [1, 2, 1, 0]


@pytest.mark.parametrize(
    "cell",
    [
        "4.00123E+11",
        "4,00123E+11",
        "4E+11",
        "1.23e+08",
        "4.001234E11",
        2.0**53 + 2,
        np.float32(3e7),
    ],
)
def test_a_rounded_id_or_code_stops(cell):
    table = pd.DataFrame({"x": [cell]})
    assert "a rounded number" in stop(patients_of, table, "x")
    assert "a rounded number" in stop(lambda: gather(find_group("x:plain", table), table))


def test_ids_and_codes_that_only_look_like_exponents_are_read():
    table = pd.DataFrame({"x": ["3E04305", "12e45678", "10E0XZZ", "1.2e3.a"]})
    assert len(set(patients_of(table, "x"))) == 4
    assert len(gather(find_group("x:plain", table), table).values) == 4


@pytest.mark.parametrize(
    "other",
    [{"dxccs1": [108, 122]}, {"dx_grp1": [108, 49]}, {"dxmccs1": ["7.2.11", "8.1"]}, {"dxver": 9}],
)
def test_group_numbers_among_the_codes_are_named(other):
    table = pd.DataFrame({"dx1": ["4280", "486"], "dx2": ["42", ""], **other})
    message = stop(roles, table, codes="dx*")
    assert f"in {next(iter(other))} look like" in message
    assert roles(table, codes=re.search("as in '(.*)'", message)[1]).groups


def test_short_codes_are_no_group_numbers():
    table = pd.DataFrame({"dx1": ["4280", "38"], "dx_adm": [486, 311], "ccs": [108, 49]})
    assert roles(table, codes=["dx*", "ccs:plain"]).groups
    assert "in ccs look like" in stop(roles, table, codes="ccs")


def test_dates_that_excel_half_converted_stop():
    days = ["25/03/2018", pd.Timestamp("2018-02-04"), "14/01/2018"]
    assert "swapped" in stop(read_numbers, pd.Series(days), None)
    assert len(read_numbers(pd.Series([*days, pd.Timestamp("2018-02-24")]), None).values) == 4


def test_a_missing_date_is_missing_at_any_time_of_day():
    table = pd.DataFrame({"day": ["1900-01-01 00:00:00", "1900-01-01T12:00", "2020-04-03 08:00"]})
    assert list(DataSpec(missing="1900-01-01").read(table)["day"]) == ["", "", "2020-04-03 08:00"]


def test_every_way_to_learn_and_test_takes_the_advice():
    table = pd.DataFrame({"age": [-9, *range(41, 100)], "y": [0] * 30 + [1] * 30})
    X, y, advice = table[["age"]], table["y"], {"accept": "missing-codes"}
    run = ontokit.learn(table[1:], target="y=1", holdout=0)
    for call in (
        partial(ontokit.learn, table, target="y=1", holdout=0),
        partial(ontokit.evaluate, run, table),
        lambda **options: ontokit.AQClassifier(**options).fit(X, y),
        lambda **options: ontokit.AQClassifier(**options).fit(X[1:], y[1:]).predict(X),
    ):
        assert "--accept missing-codes" in stop(call)
        call(**advice)
