import io

import numpy as np
import pandas as pd
import pytest

from learner.errors import InputError
from tests.events.conftest import STAYS


def typed():
    return pd.read_csv(io.StringIO(STAYS), dtype={"dx": object}, parse_dates=["day"])


def parts(folder):
    typed()[:2].to_csv(folder / "part1.csv", index=False)
    typed()[2:].set_axis(["ID", "Day", "dx2"], axis=1).to_parquet(folder / "part2.parquet")
    return "part*"


def two_types(folder):
    typed()[:2].assign(dx=[4280.0, 389.0]).to_parquet(folder / "part1.parquet")
    typed()[2:].to_csv(folder / "part2.csv", index=False)
    return "part*"


def late_in(zone):
    """At this hour it is the next day in UTC."""
    return typed().assign(day=(typed().day + pd.Timedelta(hours=23)).dt.tz_localize(zone))


def saved(name, write):
    def save(folder):
        write(folder / name)
        return name

    return save


FORMS = {
    "frame": lambda folder: typed(),
    "parts": parts,
    "stata": saved("s.dta", lambda path: typed().to_stata(path, convert_dates={"day": "td"})),
    "hive": saved("s", lambda path: typed().to_parquet(path, partition_cols=["id"])),
    "odd name": saved("it's [1].parquet", lambda path: typed().to_parquet(path)),
    "numbers": saved(
        "s.parquet",
        lambda path: typed().assign(day=[20090301, 20090320, 20091215, 20090214]).to_parquet(path),
    ),
    "two types": two_types,
    "zone": saved("s.parquet", lambda path: late_in("America/New_York").to_parquet(path)),
    "offset": saved("s.parquet", lambda path: late_in("-05:00").to_parquet(path)),
    "zone in a frame": lambda folder: late_in("America/New_York"),
    "sas times": saved(
        "s.csv", lambda path: typed().to_csv(path, index=False, date_format="%d%b%Y:23:59:00")
    ),
    "times": saved(
        "s.csv", lambda path: typed().to_csv(path, index=False, date_format="%m/%d/%Y 23:59")
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_cohort(build, form, tmp_path):
    table = build(source={"table": FORMS[form](tmp_path)}).table
    assert table.iloc[:, :6].astype(str).to_numpy().tolist() == [
        ["a", "2009-03-01", "68", "F", "4280", "yes"],
        ["b", "2009-02-14", "59", "M", "41401", "no"],
    ]


@pytest.mark.parametrize("block", [20, 1 << 22])
def test_an_untidy_csv_of_any_size_gives_the_same_cohort(build, monkeypatch, block):
    expected = build(index={"pick": "all"}).table
    monkeypatch.setattr("ontokit.tables.delimited._BLOCK", block)
    monkeypatch.setattr("ontokit.tables.delimited.HEAD_ROWS", 5)
    untidy = "Stays of 2009\n\n" + STAYS.replace("\nb,", "\nid,day,dx\n\tb\xa0,")
    pd.testing.assert_frame_equal(build(stays=untidy, index={"pick": "all"}).table, expected)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_copy_of_a_file_of_events_stops(build, ending):
    write = getattr(pd.DataFrame, f"to_{ending}")
    for name, rows in {
        "a": typed()[:2],
        "b": typed()[2:],
        "c": typed()[:0],
        "d": typed()[:0],
    }.items():
        write(rows, f"part_{name}.{ending}", index=False)
    assert len(build(source={"table": "part*"}).table) == 2
    write(typed()[:2][:: -1 if ending == "csv" else 1], f"part_a (1).{ending}", index=False)
    with pytest.raises(InputError, match=r"part_a \(1\).* hold the same rows"):
        build(source={"table": "part*"})


def test_an_id_is_the_same_in_r_and_as_a_float(build):
    stays = (
        STAYS.replace("\na,", "\n1e+05,").replace("\nb,", "\n7.00,", 1).replace("\nb,", "\n\uff17,")
    )
    assert list(build("id,born,sex\n100000,1940,F\n7,1950,M\n", stays).table.patient) == [
        "7",
        "100000",
    ]


@pytest.mark.parametrize("ids", [["4.00123E+11"] * 4, np.float32([3e7] * 4), [2.0**53 + 2] * 4])
def test_rounded_ids_stop(build, ids):
    typed().assign(id=ids).to_parquet("s.parquet")
    with pytest.raises(InputError, match=r"id of \[events.stays\] holds .* a rounded number"):
        build(source={"table": "s.parquet"})


def test_rounded_codes_and_group_numbers_stop(build):
    with pytest.raises(InputError, match="a rounded number"):
        build(stays=STAYS + "a,2009-03-01,3.9E+16\n")
    with pytest.raises(InputError, match="small numbers in dxccs"):
        build(stays="id,day,dx,dxccs\na,2009-03-01,4280,108\n")


def test_an_unknown_value_yields_to_a_known_one(build):
    assert list(build("id,born,sex\na,NA,NA\na,1940,F\nb,1950,.\n").table.sex) == ["F", ""]


def test_names_of_columns_never_become_sql(build):
    name = "x\"); DROP TABLE t; --'$p0"
    header = '"' + name.replace('"', '""') + '"'
    table = build(f"id,born,{header}\na,1940-05-05,F\n", patients={"keep": [name]}).table
    assert list(table[name]) == ["F"]


def test_missing_values_are_no_codes(build):
    assert (
        build(stays=STAYS + "a,2009-03-01,ZZZ1\n", source={"missing": "ZZZ*"}).table.dx[0] == "4280"
    )


def test_a_file_that_lacks_a_column_is_named(build, tmp_path):
    typed().drop(columns="day").to_parquet(tmp_path / "more.parquet")
    with pytest.raises(InputError, match=r"In more\.parquet: No column matches 'day'"):
        build(source={"table": ["stays.csv", "more.parquet"]})
