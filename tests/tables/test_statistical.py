import gzip
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import ontokit
from learner.errors import InputError
from ontokit.tables import read_chunks, read_table

STAYS = pd.DataFrame({"unit": ["Réanimation", ""], "age": [70.5, np.nan]})
WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}


def labelled(tmp_path, values, labels, ending="dta", **options):
    path = tmp_path / f"t.{ending}"
    WRITERS[ending](pd.DataFrame({"x": values}), path, variable_value_labels={"x": labels})
    return read_table(path, **options)["x"].tolist()


@pytest.mark.parametrize("ending", WRITERS)
def test_each_format_is_read_plain_or_packed(tmp_path, ending):
    path = tmp_path / f"t.{ending}"
    WRITERS[ending](STAYS, path)
    (tmp_path / f"t.{ending}.gz").write_bytes(gzip.compress(path.read_bytes()))
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.write(path, path.name)
    for name in (path.name, f"t.{ending}.gz", "t.zip"):
        (table,) = read_chunks(tmp_path / name)
        assert table["unit"].tolist() == ["Réanimation", ""]
        np.testing.assert_array_equal(table["age"], STAYS["age"])


@pytest.mark.parametrize(("saved", "named"), [("cp1252", None), ("cp850", "cp850")])
def test_a_transport_file_may_have_an_older_encoding(tmp_path, saved, named):
    path = tmp_path / "t.xpt"
    pyreadstat.write_xport(pd.DataFrame({"unit": ["R#animation"]}), path, file_format_version=5)
    path.write_bytes(path.read_bytes().replace(b"R#", "Ré".encode(saved)))
    assert read_table(path, encoding=named)["unit"].tolist() == ["Réanimation"]


@pytest.mark.parametrize("version", [5, 8])
def test_two_data_sets_in_one_file_are_named(tmp_path, version):
    path, parts = tmp_path / "t.xpt", []
    for name in ("STAYS", "OTHER"):
        pyreadstat.write_xport(STAYS, path, table_name=name, file_format_version=version)
        parts.append(path.read_bytes())
    path.write_bytes(parts[0] + parts[1][240:])  # without the library's own header
    with pytest.raises(InputError, match="2 data sets: STAYS, OTHER"):
        read_table(path)


@pytest.mark.parametrize("ending", ["dta", "sav"])
def test_labels_may_repeat_and_may_be_few(tmp_path, ending, caplog):
    payers = {1: "Public", 8: "Other", 9: "Other"}
    assert labelled(tmp_path, [1, 8, 9, 4], payers, ending) == ["Public", "Other", "Other", "4"]
    assert labelled(tmp_path, [41, 70, 90], {90: "90 and over"}, ending) == [41, 70, 90]
    assert "90 (90 and over)" in caplog.text


def test_a_column_of_codes_gives_what_is_stored_unless_stata_encoded_it(tmp_path):
    names = {4280: "CHF", 486: "Pneumonia"}
    assert labelled(tmp_path, [4280, 486], names, codes=["x*:icd9cm"]) == [4280, 486]
    assert labelled(tmp_path, [4280, 486], names, codes=["x:text"]) == ["CHF", "Pneumonia"]
    assert labelled(tmp_path, [2, 1], {1: "0389", 2: "486"}, codes="x") == ["486", "0389"]


def test_a_missing_value_is_named_by_its_number_or_its_label(tmp_path):
    labels = {-9: "Blank", 1: "Yes", 8: "Refused"}
    assert labelled(tmp_path, [-9, 1, 8], labels, missing="-9,refused") == ["", "Yes", ""]


def test_a_labelled_refusal_is_never_read_as_a_number(tmp_path):
    frame = pd.DataFrame({"age": range(60, 100), "y": ["no"] * 20 + ["yes"] * 19 + ["no"]})
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels={"age": {99: "Refused"}})
    with pytest.raises(InputError, match=r"holds 'Refused'.*--missing"):
        ontokit.learn(path, target="y=yes", holdout=0)
    run = ontokit.learn(path, target="y=yes", holdout=0, missing="refused")
    assert list(ontokit.predict(run, path)["prediction"]) == list(frame["y"])


def test_stata_floats_and_dates_keep_their_values(tmp_path):
    frame = pd.DataFrame({"dx": np.float32([428.1]), "day": pd.to_datetime(["2020-04-03"])})
    frame.to_stata(tmp_path / "t.dta", write_index=False, convert_dates={"day": "td"})
    table = read_table(tmp_path / "t.dta")
    assert (table["dx"].dtype, table["day"][0]) == (np.float32, str(date(2020, 4, 3)))


def test_deleted_rows_of_a_sas_file_are_left_out(shared):
    table = read_table(shared / "cases/files/sas7bdat-deleted-rows.sas7bdat")
    assert (len(table), 5849 in table["x2"].to_numpy()) == (32, False)
