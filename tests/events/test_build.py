import json
import re
import shlex
import subprocess
import sys
import tomllib
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from learner.errors import InputError
from ontokit.events.build import cohort
from ontokit.events.record import Step, read_record
from tests.events.conftest import PEOPLE, STAYS

COLUMNS = {"observed": ["from", "to"], "birth": None, "keep": []}
OPEN_ENDED = "id,from,to\na,2009-01-01,\n"
NOBODY_DIED = "id,born,sex,died\n" + "".join(f"{n},1940-05-05,F,1900-01-01\n" for n in "abcdefghij")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"index": {"observed_befor": 1}}, r"'observed_befor' in \[index\].*'observed_before'"),
        ({"outcomes": {}}, "'outcomes' in the design. Did you mean 'outcome'"),
        ({"source": {"date": None}}, r"'date' is missing from \[events.stays\]"),
        ({"outcome": {"events": "stays"}}, r"as in \[outcome.NAME\]"),
        ({"index": {"has": 428.0}}, "in quotes"),
        ({"index": {"events": "stay"}}, "It has: stays, death"),
        ({"index": {"events": "death"}}, r"needs death in \[patients\]"),
        ({"history": {"dx": {"days": [0, -1]}}}, r"days in \[history.dx\].*lower end first"),
        ({"outcome": {"back": {"days": [1, float("inf")]}}}, "two ends"),
        ({"count": {"Age": {"events": "stays", "days": [-1, 0]}}}, "two columns named 'age'"),
        ({"patients": {"observed": None}}, "when patients are observed"),
        ({"source": {"table": "stays_*.csv"}}, "There is no file stays_"),
        ({"people": PEOPLE + "a,1940-05-05,M\n"}, "a stands twice.* of sex: F and M"),
        ({"people": OPEN_ENDED, "patients": COLUMNS}, "no end, .*: 1.*until"),
        ({"people": "id,from,to\na,2009-01-01,9999-12-31\n", "patients": COLUMNS}, "9999.*until"),
        ({"people": NOBODY_DIED, "patients": {"death": "died"}}, "died on 1900-01-01"),
        ({"outcome": {"back": {"days": [-1, 9]}}}, "start at 0 or later"),
        ({"outcome": {"back": {"events": ["stays", "dead"]}}}, "the events 'dead'"),
        ({"count": {"back_days": {"events": "stays", "days": [-1, 0]}}}, "named 'back_days'"),
        ({"index": {"washout": 9}}, 'needs pick = "all"'),
        ({"index": {"at": "end"}}, "stays have none"),
        ({"index": {"accept": ["look_ahead"]}}, "to the top of the design"),
        ({"accept": ["all"]}, "accept in the design.*'data_range'"),
        ({"source": {"dated_by": "stays"}}, r"write dated_by = \{events"),
        ({"source": {"date": None, "dated_by": {"events": "stays", "key": "id"}}}, "of their own"),
        (
            {"people": PEOPLE + "007,1940-05-05,F\n", "stays": STAYS + "7,2009-03-01,4280\n"},
            "The id 7 of the events stays is no patient's, but 007 is",
        ),
        (
            {"people": PEOPLE + "1001,1940-05-05,F\n", "stays": STAYS + "1 001,2009-03-01,4280\n"},
            "The id 1 001 of the events stays is no patient's, but 1001 is",
        ),
        ({"stays": "id,day,dx\na,01/02/2009,4280\n"}, r"day of \[events.stays\] is ambiguous"),
        ({"stays": "id,day,dx\nc,2009-02-01,4280\n"}, "they have c, and the patients a"),
        ({"stays": "id,day,dx\n"}, 'no patient passed the step "With an event'),
        ({"index": {"observed_before": 100}}, 'empty: .*"Observed for 100 days'),
        ({"output": "stays.csv"}, "is an input"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(build, changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        build(**{"output": "cohort.csv"} | changes)
    assert {path.name for path in tmp_path.iterdir()} == {"design.toml", "people.csv", "stays.csv"}


def test_a_fault_in_the_design_does_not_show_its_password():
    with pytest.raises(InputError) as caught:
        cohort({"omop": "postgresql://me:secret@127.0.0.1/cdm"})
    assert "secret" not in str(caught.value)
    assert caught.value.__suppress_context__


def window(*days):
    return {"events": "stays", "days": days}


@pytest.mark.parametrize(
    ("changes", "message", "answers"),
    [
        ({"history": {"dx": window(-9, 1)}}, r"history.dx\] overlaps", ["yes", "no"]),
        ({"history": {"dx": window(40, 400)}}, "lies after", ["yes", "no"]),
        ({"outcome": {"back": window(0, 9)}}, "End it before day 0", ["no", "no"]),
        ({"exclude": {"x": window(1, 20)}}, "by their future", ["no"]),
        ({"require": {"x": window(1, 20)}}, "by their future", ["yes"]),
        ({"index": {"pick": "last"}}, "biases", ["no", ""]),
        ({"people": NOBODY_DIED, "patients": {"death": "died"}}, "no death", ["yes", "no"]),
        ({"stays": STAYS + "a,,4280\n" * 10}, "have no date", ["yes", "no"]),
        ({"stays": STAYS + "a,2009-03-02,I509\n"}, "icd10cm codes, such as I509", ["yes", "no"]),
        ({"people": PEOPLE.replace("1940", "1840"), "index": {"age": [18, 999]}}, "120", ["no"]),
    ],
)
def test_a_wrong_result_is_stopped_and_the_key_in_the_message_goes_on(
    build, changes, message, answers
):
    with pytest.raises(InputError, match=message) as caught:
        build(**changes)
    advice = tomllib.loads(re.search(r"accept = \[.*?\]", str(caught.value))[0])
    assert list(build(**changes, **advice).table.back) == answers


def test_predictors_and_exclusions_may_use_the_days_before_a_later_window(build):
    parts = {"history": {"dx": window(0, 9)}, "exclude": {"x": window(1, 9)}}
    assert list(build(**parts, outcome={"back": window(10, 30)}).table.back_days) == [19, 30]


def test_events_that_cannot_be_used_are_counted(build, caplog):
    build(stays=STAYS + "c,2009-01-01,\n,2009-01-01,\na,,4280\n" + "b,2010-01-01,\n" * 3)
    assert (
        "Of 10 rows in stays: 2 with no patient in the table of patients (left out); "
        "1 with no date (left out); 3 dated when nobody is observed"
    ) in caplog.text


def test_an_impossible_age_is_unknown(build):
    assert list(build(PEOPLE.replace("1940", "1840")).table.age.fillna(-1)) == [-1, 59]


@pytest.mark.parametrize(("form", "last", "days"), [("%b %Y", "Feb 2009", 14), ("%Y", "2009", 30)])
def test_a_period_of_months_or_years_runs_to_its_last_day(build, form, last, days):
    changes = COLUMNS | {"date_format": form}
    assert list(build(f"id,from,to\nb,{last},{last}\n", patients=changes).table.back_days) == [days]


def test_periods_that_all_end_on_a_first_need_a_decision(build):
    people = "id,month\n" + "".join(f"b,2008-{month}-01\n" for month in (10, 11, 12))
    changes = {"people": people + "b,2009-02-01\n"}
    changes["patients"] = COLUMNS | {"observed": ["month", "month"]}
    with pytest.raises(InputError, match="whole_months = true"):
        build(**changes)
    assert list(build(**changes, observation={"whole_months": True}).table.back_days) == [14]


def test_min_cell_hides_a_few_patients_and_rounds_the_rest(build, cli):
    people = "id,born,sex\n" + "".join(f"p{n},1940-05-05,F\n" for n in range(103))
    stays = [f"p{n},2009-03-01,4280\n" for n in range(101)] + ["x,2009-03-01,\n"] * 3
    stays += [f"p{n},2009-04-{day:02},4280\n" for n in range(4) for day in range(1, 8)]
    stays += [f"p{n},2009-12-01,4280\n" for n in range(22)]
    build(people, "id,day,dx\n" + "".join(stays))
    design = Path("design.toml").read_text().replace("[index]", '[index]\npick = "all"')
    Path("design.toml").write_text(
        design + '[outcome.later]\nevents = "stays"\ndays = [100, 280]\n'
    )
    result = cli("cohort", "design.toml", "--min-cell", "11")
    assert re.search(r"Patients +105\nWith an event in stays +100 +<11 +150\n", result.stdout)
    assert "back: <11 patients yes, 125 no, 0 censored. The risk is masked." in result.stdout
    assert "later: 50 yes, 80 no, 20 censored. Risk by day 280: 40.0%" in result.stdout
    assert "<11 with no patient" in result.stderr
    run = cli("learn", "cohort.csv", "--target", "later=yes", "--holdout", "0", "-o", "run")
    assert Path("run/private/model.json").exists(), run.output


def test_a_sound_design_brings_no_warning(build, caplog):
    build()
    assert not caplog.text


def test_the_summary_gives_the_attrition_and_the_risk(build):
    dates = [date(2009, 3, 1), date(2009, 12, 31)]
    result = build(index={"pick": "all", "dates": dates})
    assert [step.rows for step in result.record.attrition] == [2, 4, 3, 3]
    assert "1 yes, 1 no, 1 censored. Risk by day 30: 50.0% (Aalen-Johansen)." in repr(result)


def test_periods_may_come_from_a_table_of_their_own_and_be_open_ended(build, tmp_path):
    (tmp_path / "periods.csv").write_text(OPEN_ENDED + "b,2009-01-01,2009-02-20\nb,2009-02-22,\n")
    changes = {
        "patients": {"observed": None},
        "periods": {"table": "periods.csv", "id": "id", "observed": ["from", "to"]},
    }
    until = {"until": date(2009, 3, 19)}
    assert list(build(**changes, observation=until).table["back"]) == ["", ""]
    assert list(build(**changes, observation=until | {"gap": 1}).table["back"]) == ["", "no"]


def test_the_record_beside_the_file_is_the_cohorts_own(build):
    result = build(output="cohort.csv")
    record = read_record("cohort.csv")
    assert record == result.record == read_record(result)
    assert record.roles == {
        "id": "patient",
        "codes": ["dx:icd9cm"],
        "ignore": ["index_date", "back", "back_days", "back_status"],
    }
    assert record.attrition[-1] == Step("Observed on the index date", 2, 2)
    assert read_record("stays.csv") is None


def test_an_edited_cohort_keeps_its_roles_and_loses_its_attrition(build, caplog):
    result = build(output="cohort.csv")
    Path("cohort.csv").write_text(Path("cohort.csv").read_text().replace("yes", "no"))
    record = read_record("cohort.csv")
    assert (record.roles, record.attrition, record.methods) == (result.record.roles, (), ())
    assert "has changed" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 3}, "newer"), ({"roles": 1}, "damaged")]
)
def test_a_record_that_cannot_be_read_is_refused(build, change, message):
    build(output="cohort.csv")
    path = Path("cohort.csv.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        read_record("cohort.csv")


def test_reading_a_record_does_not_import_duckdb():
    script = "import sys, ontokit.events.record; assert 'duckdb' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_manuals_example_runs_and_prints_what_the_manual_shows(cli, sample):
    page = (Path(__file__).parents[2] / "docs" / "cohort.md").read_text("utf-8")
    example = page.partition("## A worked example")[2].partition("\n## ")[0]
    commands = [shlex.split(line) for line in re.findall(r"(?m)^    ontokit (.+)", example)]
    _, built, learned = (cli(*words).stdout for words in commands)
    assert built in example
    assert Path("claims/design.toml").read_text().partition("\n\n")[2] in example
    assert re.search(r"(?i)kidney|renal", learned)
    assert not re.search(r"\[(died|index_date|patient)", learned)


@pytest.mark.parametrize("ids", [(5, 9, 7), (5, 9, 3), (0, 9, 10), (-4, 9, 7), (5, 2**40, 7)])
@pytest.mark.parametrize("kind", [int, str])
def test_events_of_no_patient_are_counted_whatever_the_ids(build, caplog, ids, kind):
    one, other, stray = map(kind, ids)
    pd.DataFrame({"id": [one, other], "born": "1940-05-05", "sex": "F"}).to_parquet("p.parquet")
    stays = {"id": [one, other, stray, stray], "day": "2009-03-01", "dx": "4280"}
    pd.DataFrame(stays).to_parquet("s.parquet")
    table = build(patients={"table": "p.parquet"}, source={"table": "s.parquet"}).table
    assert len(table) == 2
    assert "Of 4 rows in stays: 2 with no patient" in caplog.text


def test_a_history_is_the_same_in_small_batches(build, monkeypatch):
    stays = STAYS + "a,2009-02-01,4280\nb,2009-01-14,41401\na,2009-02-01,486\n" * 3
    whole = build(stays=stays, index={"pick": "all"}).table
    monkeypatch.setattr("ontokit.events.reading.engines._BATCH_ROWS", 2)
    monkeypatch.setattr("ontokit.events.columns._KEYS_HELD", 1)
    pd.testing.assert_frame_equal(build(stays=stays, index={"pick": "all"}).table, whole)
