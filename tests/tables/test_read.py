import bz2
import gzip
import lzma
import zipfile
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learner.errors import InputError
from ontokit.tables import delimited, read_chunks, read_table

CLEAN = "id,age,dx,note\n1,70,0389,café\n2,41,428.0,None\n3,58,,NA\n"
TABLE = {
    "id": ["1", "2", "3"],
    "age": ["70", "41", "58"],
    "dx": ["0389", "428.0", ""],
    "note": ["café", "None", "NA"],
}
HEADER, _, ROWS = CLEAN.partition("\n")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def columns(source):
    return read_table(source).to_dict("list")


SAVED_OTHERWISE = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", "\xa0\n"),
    "title": "Discharges, 2010\n\n" + CLEAN,
    "padded title": "Discharges,,,\nExported:,Monday,,\n,,,\n" + CLEAN,
    "comment": "# from the ward, by hand, in May, again\n" + CLEAN,
    "empty rows": CLEAN.replace("\n2", "\n\n,,,\n   \n2") + "\n\n",
    "ruled line": f"{HEADER}\n---,---,---,---\n{ROWS}",
    "units": f"{HEADER}\n,(years),,\n{ROWS}",
    "joined files": CLEAN.replace("\n3", f"\n{HEADER}\n3"),
    "total": CLEAN + "Total,169,,\n",
    "row count": CLEAN + "(3 rows)\n",
    "source note": CLEAN + "\nSource: the ward's records,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_a_file_saved_another_way_reads_like_the_clean_one(saved, way):
    assert columns(saved(SAVED_OTHERWISE[way])) == TABLE


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_text_is_read(saved, ending, module):
    assert columns(saved(module.compress(CLEAN.encode()), f"table.csv.{ending}")) == TABLE


def test_a_zip_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
    assert columns(tmp_path / "t.zip") == TABLE
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("u.csv", CLEAN)
    with pytest.raises(InputError, match="holds 2 files"):
        read_table(tmp_path / "t.zip")


@pytest.mark.parametrize(
    "cells",
    [
        ["428,0", "250,01", "038,9"],
        ["4280;25000", "4019;486"],
        ["Failure, heart", "Diabetes, type 2"],
        ["Asthma|COPD", "Stroke", "Gout"],
    ],
)
def test_the_cells_of_a_single_column_may_hold_separators(saved, cells):
    assert columns(saved("\n".join(["dx", *cells]))) == {"dx": cells}


def test_a_title_above_a_single_column_is_skipped(saved):
    assert columns(saved("Ward codes\n\ncode\n4280\n486\n")) == {"code": ["4280", "486"]}


def test_lists_in_cells_do_not_decide_the_separator(saved):
    assert columns(saved("id,dx\n1,a;b;c\n2,d;e;f\n"))["dx"] == ["a;b;c", "d;e;f"]
    assert columns(saved("id;dx\n1;428,0\n2;250,01\n"))["dx"] == ["428,0", "250,01"]


def test_short_rows_are_padded_with_a_warning(saved, caplog):
    assert columns(saved("id,a,b\n1,x,y\n2,x\n3\n"))["b"] == ["y", "", ""]
    assert "line 3" in caplog.text
    table = columns(saved('id,a,b\n\n1,"x\ny",z\n \n2,x\n\n3,x,y\n4,x,y,,\n5, "x,y",z\n'))
    assert (table["id"], table["b"]) == (list("12345"), ["z", "", "y", "y", "z"])


def test_a_last_row_that_is_data_is_no_footer(saved):
    assert len(read_table(saved("name,dx\nAnn Lee,486\nBo Ek,\n"))) == 2
    assert len(read_table(saved("dx1,dx2\ngout,asthma\ncongestive heart failure,\n"))) == 2
    assert len(read_table(saved("dx1,dx2\n486,042\n4280 25000 4019,\n"))) == 2
    assert len(read_table(saved("kind,side\nPartial,left\nTotal,right\n"))) == 2


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "is empty"),
        ("\n \n", "t.csv", "is empty"),
        ("id,dx,dx\n1,2,3\n", "t.csv", "2 columns named 'dx'"),
        ("id,age,dx\n1,70,486\n2,41,428,0\n", "t.csv", "Line 3 .* 4 cells"),
        ('id,note\n1,ok\n2,"tall\n3,ok\n', "t.csv", "line 3 .* does not end"),
        ('id,note\n1,"tall\n2,ok\n3,"thin\n', "t.csv", "line 2 .* does not end"),
        (bytes(range(256)) * 4, "t.csv", "binary data"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "t.csv.gz", "damaged"),
        (CLEAN, "t.xlsx", "damaged"),
        (CLEAN, "t.parquet", "damaged"),
        (CLEAN, "t.dta", "damaged"),
        (CLEAN, "t.sas7bdat", "damaged"),
        (CLEAN, "t.sav", "damaged"),
        ("x" * 1_000_001, "t.csv", "the limit"),
        (",".join(f"c{n}" for n in range(20_001)), "t.csv", "limit is 20,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_are_refused_with_the_cause(saved, content, name, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content, name))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no file .*absent\.csv"):
        read_table(tmp_path / "absent.csv")


def test_a_workbook_gives_the_text_of_its_largest_sheet(tmp_path, caplog):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["a study"]}).to_excel(book, sheet_name="notes", index=False)
        typed = pd.DataFrame(TABLE).astype({"id": int, "age": float})
        typed.to_excel(book, sheet_name="data", index=False, startrow=2)
        book.sheets["data"]["A1"] = "Discharges"
    assert columns(tmp_path / "t.xlsx") == TABLE
    assert "'data'" in caplog.text


def test_rows_spread_over_sheets_are_not_dropped(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for year in ("2019", "2020"):
            pd.DataFrame(TABLE).to_excel(book, sheet_name=year, index=False)
    with pytest.raises(InputError, match=r"'2019' and '2020' .* have the same columns"):
        read_table(tmp_path / "t.xlsx")


def test_a_copy_in_a_parquet_folder_stops(tmp_path):
    for name in ("year=1/a", "year=2/a"):
        (tmp_path / name).parent.mkdir()
        pd.DataFrame(TABLE).to_parquet(tmp_path / f"{name}.parquet")
    assert len(read_table(tmp_path)) == 6
    pd.DataFrame(TABLE).to_parquet(tmp_path / "year=2/a copy.parquet")
    with pytest.raises(InputError, match="hold the same rows"):
        read_table(tmp_path)


def test_a_column_with_no_name_can_be_kept(saved):
    table = read_table(saved("a,b,c,,\n1,2,3,,a note\n4,5,6,,\n"), keep_unnamed=True)
    assert list(table) == ["a", "b", "c", "Column 5"]


def test_a_compact_table_holds_the_same_texts(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 30_000)
    path = saved(
        "id,dx\n" + "".join(f"{row},{['', ' 0389', row // 999][row % 3]}\n" for row in range(9_000))
    )
    table = read_table(path, compact=True)
    assert table["dx"].dtype == "category"
    assert table.to_dict("list") == columns(path)


@pytest.mark.parametrize("ending", ["parquet", "dta"])
def test_typed_formats_keep_numbers_and_strip_text(tmp_path, ending):
    frame = pd.DataFrame({"age": [70, 41], "dx": [" 0389 ", None]}, index=[7, 3])
    path = tmp_path / f"t.{ending}"
    frame.to_parquet(path) if ending == "parquet" else frame.to_stata(path, write_index=False)
    assert columns(path) == columns(frame) == {"age": [70, 41], "dx": ["0389", ""]}


def test_a_sas_transport_file_keeps_its_zeros_and_its_last_rows():
    assert columns(Path(__file__).with_name("synthetic.xpt")) == {
        "days": [0, 1.5, 2],
        "dx1": ["0389", "486", "042"],
        "dx2": ["V4581", "", ""],
    }


def test_a_folder_without_parquet_is_refused(saved):
    with pytest.raises(InputError, match="folder with no Parquet"):
        read_table(saved(CLEAN).parent)


def test_parquet_decimals_and_long_keys_stay_exact(tmp_path):
    table = pa.table({"dx": [Decimal("250.10"), None], "key": [2**60 + 1, None]})
    pq.write_table(table, tmp_path / "t.parquet")
    read = read_table(tmp_path / "t.parquet")
    assert (read["dx"][0], read["key"][0]) == ("250.10", 2**60 + 1)


def test_a_parquet_folder_is_one_table_with_every_column(tmp_path):
    for year, cells in {2010: {"dx1": ["486"]}, 2011: {"dx1": ["042"], "dx2": ["4280"]}}.items():
        (tmp_path / f"year={year}").mkdir()
        pq.write_table(pa.table(cells), tmp_path / f"year={year}" / "part.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert columns(tmp_path) == {"dx1": ["486", "042"], "dx2": ["", "4280"], "year": [2010, 2011]}


def test_an_ordered_category_keeps_its_order():
    stage = pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True)
    read = read_table(pd.DataFrame({"stage": stage}))["stage"]
    assert list(read.cat.categories) == ["", "low", "mid", "high"]


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "dta"])
@pytest.mark.parametrize("count", [0, 6, 7])
def test_chunks_of_chosen_columns_add_up_to_the_table(tmp_path, ending, count):
    frame = pd.DataFrame({"id": range(count), "dx": [f"0{n}" for n in range(count)], "age": 1})
    path = tmp_path / f"t.{ending}"
    {
        "csv": lambda: frame.to_csv(path, index=False),
        "parquet": lambda: frame.to_parquet(path, row_group_size=2),
        "xlsx": lambda: frame.to_excel(path, index=False),
        "dta": lambda: frame.to_stata(path, write_index=False),
    }[ending]()
    chunks = list(read_chunks(path, 3, columns="dx,ID"))
    assert [len(chunk) for chunk in chunks] == {0: [0], 6: [3, 3], 7: [3, 3, 1]}[count]
    assert pd.concat(chunks).to_dict("list") == read_table(path)[["dx", "id"]].to_dict("list")


CELL = st.text('ab1 ,;"\né', max_size=6)


@given(st.lists(st.tuples(CELL, CELL), max_size=40), st.integers(1, 9), st.integers(0, 1))
def test_quoted_cells_survive_any_cut_into_blocks(tmp_path_factory, rows, size, quoting):
    frame = pd.DataFrame([(str(n), *row) for n, row in enumerate(rows)], columns=["id", "x", "y"])
    path = tmp_path_factory.getbasetemp() / "quoted.csv"
    frame.to_csv(path, index=False, quoting=quoting)
    expected = frame.map(str.strip).to_dict("list")
    assert columns(path) == expected
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK", size * 3)
        assert pd.concat(read_chunks(path, size)).to_dict("list") == expected


@given(st.text(st.characters(min_codepoint=0xA1, categories=["L", "N", "S"]), min_size=1))
def test_valid_utf8_is_always_utf8(tmp_path_factory, word):
    path = tmp_path_factory.getbasetemp() / "utf8.csv"
    path.write_bytes(("id,group\n" + f"1,<65\n2,{word}65\n" * 50).encode())
    assert columns(path)["group"][1] == f"{word}65"


def test_another_encoding_is_named(saved):
    path = saved("id,city\n1,Łódź\n".encode("cp1250"))
    assert read_table(path, encoding="cp1250")["city"][0] == "Łódź"
    with pytest.raises(InputError, match=r"not utf-8\. Name its encoding"):
        read_table(path, encoding="utf-8")
    with pytest.raises(InputError, match="'base64' is no encoding"):
        read_table(path, encoding="base64")


@pytest.mark.parametrize(
    "rows",
    [
        "Partial,31\nPartial,44\nTotal,53\nSubtotal,33\nTotal,72\n",
        "R0,31\nR1,44\nTotal,53\n",
        "Total,53\n",
        "486,1\n042,0\ncongestive heart failure,\n",
        "A,1\n# 2 bed\nB,0\n",
    ],
)
def test_a_row_of_data_that_looks_like_a_footer_stays(saved, rows):
    assert len(read_table(saved("kind,age\n" + rows))) == rows.count("\n")


@pytest.mark.parametrize(
    ("content", "ages"),
    [("age,sex\n,\n70,F\n\n,\n", ["", "70", ""]), ('age\n70\n\n""\n41\n', ["70", "", "", "41"])],
)
def test_empty_rows_are_kept_on_request(saved, content, ages):
    (table,) = read_chunks(saved(content), empty_rows=True)
    assert table["age"].tolist() == ages


@pytest.mark.parametrize(
    ("content", "name", "named"),
    [
        ("% stays\n@RELATION stays\n@data\n1,2\n", "t.txt", "ARFF"),
        ('[{"id": 1, "age": 70}]', "t.csv", "JSON"),
        ('<?xml version="1.0"?>\n<rdf:RDF/>', "t.txt", "OWL"),
        (gzip.compress(b"RDX3\n", mtime=0), "t.rda", "R data"),
        (gzip.compress(b"{}", mtime=0), "t.json.gz", "JSON"),
    ],
)
def test_other_formats_are_refused_by_name(saved, content, name, named):
    with pytest.raises(InputError, match=f"is an? .*{named} file, which is not read"):
        read_table(saved(content, name))


def test_a_workbook_gives_percentages_as_it_shows_them(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"ef": [0.29, 0.613, 29, 1.234]}).to_excel(book, index=False)
        for cell, shown in {"A2": "0%", "A3": "0%", "A4": '0"%"'}.items():
            book.sheets["Sheet1"][cell].number_format = shown
    assert columns(tmp_path / "t.xlsx") == {"ef": ["29%", "61.3%", "29", "1.2340"]}
    assert read_table(tmp_path / "t.xlsx", excel_formats=False)["ef"][0] == "0.29"


def test_text_past_the_limit_is_refused_before_its_end_but_can_be_streamed(saved, monkeypatch):
    monkeypatch.setattr("ontokit.tables.read.MAX_ROWS", 1_000)
    monkeypatch.setattr(delimited, "_BLOCK", 1_000)
    content = "a,b\n" + "1,2\n" * 3_000
    assert sum(map(len, read_chunks(saved(content)))) == 3_000
    with pytest.raises(InputError, match="over 1,000 rows, which is the limit"):
        read_table(saved(content + "too,many,cells\n"))


def test_a_narrow_table_in_a_code_fence_is_read(saved):
    path = saved("```csv\nid,condition\n1,Stroke\n2,Gout\n```\n")
    assert columns(path) == {"id": ["1", "2"], "condition": ["Stroke", "Gout"]}
