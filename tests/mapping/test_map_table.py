import pandas as pd
import pytest

from ontokit.mapping import map_codes
from ontokit.resources import EXAMPLES
from tests.mapping.columns import rows_of


def test_map_prints_an_audit_and_drops_nothing(cli, tmp_path):
    example = EXAMPLES / "icd9.csv"
    result = cli("map", example)
    assert len(rows_of(tmp_path / "mapping.csv")) == len(example.read_text().splitlines()) - 1
    assert ["mapped", "zeros", "restored", "1", "1"] in map(str.split, result.stdout.splitlines())
    assert "ontokit review mapping.csv" in result.stderr


@pytest.mark.parametrize("header", ["id,age,ICD9 Code", "patient_id,age,problem"])
def test_an_obvious_column_needs_no_flag(cli, tmp_path, header):
    (tmp_path / "stays.csv").write_text(f"{header}\n1001,64,4280\n1002,71,0389\n1003,104,V4581\n")
    cli("map", "stays.csv")
    assert [row["code"] for row in rows_of(tmp_path / "mapping.csv")] == [
        "038.9",
        "428.0",
        "V45.81",
    ]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("dx1,dx2\n4280,4019\n", [], "with --codes"),
        ("dx\n?\n", [], "holds no codes"),
        ("dx\n4280\n", ["-o", "stays.csv"], "is an input"),
        ("dx\n4280\n", ["--db", "new.sqlite"], "no mirror"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, text, flags, message):
    (tmp_path / "stays.csv").write_text(text)
    assert message in cli("map", "stays.csv", *flags, status=1).stderr
    assert (tmp_path / "stays.csv").read_text() == text
    assert not (tmp_path / "mapping.csv").exists()


def test_an_empty_mirror_is_named(cli, tmp_path):
    (tmp_path / "stays.csv").write_text("dx\n4280\n")
    (tmp_path / "empty.sqlite").touch()
    assert "is empty" in cli("map", "stays.csv", "--db", "empty.sqlite", status=1).stderr


def test_missing_values_are_left_out_of_cells_and_of_lists(cli, tmp_path):
    (tmp_path / "stays.csv").write_bytes(
        "dx\n4280;ZZZ1\nZZZ0;4019\n9999\n\u0416\n".encode("cp1251")
    )
    cli("map", "stays.csv", "--missing=ZZZ*,9999", "--encoding", "cp1251")
    assert [row["value"] for row in rows_of(tmp_path / "mapping.csv")] == ["4019", "4280", "\u0416"]


def test_a_mapping_shows_its_counts_with_the_users_text_escaped(sample):
    mapping = map_codes(pd.DataFrame({"<b>": ["0389", "4280", "4280", "42879"]}), db=sample)
    assert repr(mapping).splitlines()[-1].split() == ["total", "3", "4"]
    assert "&lt;b&gt;" in mapping._repr_html_()
    assert "<b>" not in mapping._repr_html_()
    assert mapping.to_frame()["code"].tolist() == ["038.9", "428.0", "428"]
