import pandas as pd
import pytest
from openpyxl import load_workbook

from ontokit.tables import read_table, table_writer, unescape, write_table

CELLS = ["=1+1", "+x", "-x", "@x", "'=1", "'tis", "-5", "0389", 'a "b", c', "two\nlines"]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.tsv.gz", "t.xlsx"])
def test_no_cell_starts_a_formula_and_each_comes_back(tmp_path, name):
    write_table(pd.DataFrame({"id": range(len(CELLS)), "=name": CELLS}), tmp_path / name)
    written = list(read_table(tmp_path / name)["'=name"])
    assert [cell for cell in written if cell[0] in "=+-@"] == ["-5"]
    assert [unescape(cell) for cell in written] == CELLS


def test_a_negative_figure_is_no_formula(tmp_path):
    figures = ["-0.35", "-1,250", "-3.5%", "-1e-05", "-0.35 (-0.5 to -0.2)", "-2 (-3, 1)"]
    figures += ["-4 or less", "-0.12 (no interval: no spread)"]
    formulas = ["-1+2", "-1 (A1 to 2)", "-1 (2 to 3)&A1", "-e5", "-1\n=2"]
    write_table(pd.DataFrame({"x": figures + formulas, "y": -0.5}), tmp_path / "t.csv")
    table = read_table(tmp_path / "t.csv")
    assert list(table["x"]) == figures + [f"'{text}" for text in formulas]
    assert set(table["y"]) == {"-0.5"}


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_chunks_are_appended_under_one_header(tmp_path, name):
    with table_writer(tmp_path / name) as write:
        for label in ("yes", "no"):
            write(pd.DataFrame({"prediction": pd.Categorical([label]), "rules": ["1"]}))
    assert list(read_table(tmp_path / name)["prediction"]) == ["yes", "no"]


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    def fail():
        with table_writer(tmp_path / "t.csv") as write:
            write(pd.DataFrame({"a": [1]}))
            raise KeyboardInterrupt

    (tmp_path / "t.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("columns", [slice(None), slice(1)])
def test_csv_is_written_as_pandas_writes_it(tmp_path, columns):
    frame = pd.DataFrame(
        {
            'a "b", c': ["x,y", 'say "no"', None, "two\nlines"],
            "float": [0.1 + 0.2, 1e-7, float("nan"), 1e20],
            "float32": pd.array([1.1, 2, None, 3], "float32"),
            "whole": pd.array([1, None, -3, 2**60], "Int64"),
            "flag": [True, False, True, True],
            "day": pd.to_datetime(["2020-04-03", None, "1900-01-01", "2020-04-03"]),
            "class": pd.Categorical(["b", "", None, "b"]),
        }
    ).iloc[:, columns]
    write_table(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == frame.to_csv(index=False, lineterminator="\n")


@pytest.mark.parametrize(
    ("cells", "expected"), [(["a\x01b", "c"], ["a b", "c"]), ([1, 2], ["1", "2"])]
)
def test_categories_go_into_a_workbook_as_text(tmp_path, cells, expected):
    write_table(pd.DataFrame({"x": pd.Categorical(cells)}), tmp_path / "t.xlsx")
    assert [cell.value for cell in load_workbook(tmp_path / "t.xlsx").active["A"]] == [
        "x",
        *expected,
    ]
