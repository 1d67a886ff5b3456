from datetime import date

import pandas as pd
import pytest

from learner.errors import InputError
from ontokit.events.build import cohort

# a is transferred, and back 29 days after that discharge. b has two claims for one stay.
STAYS = """id,stay,day,out,home,dx
a,1,2009-03-01,2009-03-05,no,4280
a,2,2009-03-05,2009-03-20,yes,0389
a,3,2009-04-18,2009-04-19,yes,486
b,4,2009-06-01,2009-06-10,yes,4280
b,5,2009-06-04,2009-06-08,no,4019
"""
ENDS = {"end": "out"}


def cells(result, *columns):
    return result.table[list(columns)].astype(str).to_numpy().tolist()


def by_stay(stays, key="stay"):
    codes = pd.DataFrame(
        {"id": [*"aaabb"], "stay": [1, 2, 3, 4, 5], "dx": ["401", "428", "486", "428", "250"]}
    )
    section = {"table": codes, "id": "id", "codes": "dx", "dated_by": {"events": "stays"}}
    section["dated_by"]["key"] = key
    return {
        "events": {"stays": stays, "codes": section},
        "index": {"events": "codes", "has": "428", "keep": "home"},
        "history": {"dx": {"events": "codes"}},
    }


def test_day_0_is_the_last_discharge_and_the_episode_has_all_its_codes(build):
    result = build(stays=STAYS, source=ENDS, index={"has": "428", "keep": "home"})
    assert cells(result, "index_date", "home", "dx", "back", "back_days") == [
        ["2009-03-20", "yes", "0389;4280", "yes", "29"],
        ["2009-06-10", "yes", "4019;4280", "no", "30"],
    ]


def test_a_transfer_is_no_readmission_from_the_start_either(build):
    outcome = {"back": {"days": [0, 30]}}
    result = build(stays=STAYS, source=ENDS, index={"at": "start"}, outcome=outcome)
    assert cells(result, "index_date", "back") == [["2009-03-01", "no"], ["2009-06-01", "no"]]


def test_the_index_episode_can_count_on_day_0(build, caplog):
    earlier = {"earlier": {"events": "stays", "days": [-365, -1]}}
    assert list(build(stays=STAYS, source=ENDS, count=earlier).table.earlier) == [1, 1]
    assert "add as_day_0 = true" in caplog.text
    result = build(stays=STAYS, source=ENDS, count=earlier, index={"as_day_0": True})
    assert list(result.table.earlier) == [0, 0]


@pytest.mark.parametrize("end", ["", "9999-12-31", "2009-01-01"])
def test_a_stay_with_no_known_end_is_an_outcome_but_no_index(build, end):
    result = build(stays=STAYS.replace("2009-04-19", end), source=ENDS, index={"pick": "all"})
    assert cells(result, "patient", "back") == [["a", "yes"], ["b", "no"]]
    assert result.record.attrition[2].label == "With a known end"


def test_swapped_dates_are_refused(build):
    with pytest.raises(InputError, match="swapped"):
        build(stays=STAYS, source={"date": "out", "end": "day"})


def test_the_discharge_decides_the_era(build):
    stays = "id,day,out,dx\na,2009-09-28,2009-10-02,I509\n"
    result = build(stays=stays, source=ENDS | {"icd10_from": date(2009, 10, 1)})
    assert cells(result, "dx") == [["icd10cm:I509"]]


def test_rows_with_no_date_take_the_dates_of_their_stay(build):
    assert cells(build(stays=STAYS, **by_stay(ENDS)), "index_date", "home", "dx", "back") == [
        ["2009-03-20", "yes", "401;428", "yes"],
        ["2009-06-10", "yes", "250;428", "no"],
    ]


def test_kept_columns_come_from_the_stay_that_has_the_code(build):
    stays = STAYS.replace("a,2,2009-03-05", "a,2,2009-03-01")
    assert cells(build(stays=stays, **by_stay({})), "home") == [["yes"], ["yes"]]


def test_a_key_that_names_two_stays_is_refused(build):
    with pytest.raises(InputError, match="names one event, but a has two"):
        build(stays=STAYS, **by_stay(ENDS, key="id"))


def test_readmission_in_the_mimic_demo_needs_only_a_design(shared, sample):
    path = shared / "data" / "mimic4_demo_admissions.csv"
    stays = {"table": path, "id": "subject_id"}
    result = cohort(
        {
            "patients": stays | {"death": "deathtime", "observed": ["2100-01-01", "2220-01-01"]},
            "events": {
                "stays": stays | {"date": "admittime", "end": "dischtime"},
                "codes": {"table": path.with_name("mimic4_demo_diagnoses_icd.csv")}
                | {"id": "subject_id", "codes": "icd_code", "system_column": "icd_version"}
                | {"dated_by": {"events": "stays", "key": "hadm_id"}},
            },
            "index": {"events": "stays", "pick": "all", "as_day_0": True, "keep": "insurance"},
            "history": {"dx": {"events": "codes", "days": [0, 0]}},
            "outcome": {"back": {"events": "stays", "days": [1, 30]}},
        }
    )
    table = pd.read_csv(path, parse_dates=["admittime", "dischtime"]).sort_values("admittime")
    following = table.groupby("subject_id").admittime.shift(-1)
    gaps = (following.dt.normalize() - table.dischtime.dt.normalize()).dt.days
    assert len(result.table) == (~gaps.le(0)).sum()
    assert result.record.outcomes["back"].yes == gaps.between(1, 30).sum()
    assert result.table.dx.ne("").all()
