import io
from importlib.metadata import version

import pandas as pd
import pytest

import ontokit
from ontokit import export
from ontokit.predictor.model_file import read_predictor
from tests.studies import KINDS


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("study")
    codes = ["428.0", "4281", "428.1", "486", "250.00", "401.9"] * 50
    table = pd.DataFrame({"dx": codes, "ill": [code.startswith("428") for code in codes]})
    table.to_csv(home / "data.csv", index=False)
    ontokit.learn(home / "data.csv", "ill=True", codes="dx", output=home / "run")
    return home / "run"


def test_the_code_list_has_unseen_codes_their_titles_and_the_release(cli, folder):
    listed = io.StringIO(cli("export", folder, "--format", "codes").stdout)
    table = pd.read_csv(listed, dtype={"code": str}).set_index("code")
    assert table.loc[["428.0", "428.1", "428.23"], "cells"].tolist() == [50, 100, 0]
    assert table.loc["428.1", "title"] == "Left heart failure"
    assert "486" not in table.index
    assert table["condition"].str.match("dx has .*heart", case=False).all()
    assert table["sources"].str.startswith("ICD9CM (").all()
    assert set(table["ontokit"]) == {version("ontokit")}


@pytest.mark.parametrize("format", ["sql", "codes", "sssom", "aq21"])
def test_a_file_and_standard_output_are_alike_and_name_the_source(cli, folder, tmp_path, format):
    printed = cli("export", folder, "--format", format).stdout
    assert not cli("export", folder, "--format", format, "-o", "out.txt").stdout
    assert (tmp_path / "out.txt").read_bytes().decode().replace("\r\n", "\n") == printed
    assert "ICD9CM" in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--format", "sql", "--table", "study."], "no table's name"),
        (["--format", "sql", "--data", "rows.csv"], "for --format aq21"),
    ],
)
def test_a_mistaken_option_is_named(cli, folder, words, message):
    assert message in cli("export", folder, *words, status=1).stderr


def test_an_export_never_overwrites_the_run(folder):
    before = (folder / "mapping.csv").read_bytes()
    with pytest.raises(ontokit.InputError, match="belongs to the run"):
        export(folder, "codes", folder / "mapping.csv")
    assert (folder / "mapping.csv").read_bytes() == before


def test_an_export_never_overwrites_the_data_or_another_model(folder, tmp_path):
    (tmp_path / "other.json").write_bytes((folder / "model.json").read_bytes())
    for path, message in (
        (folder.parent / "data.csv", "an input"),
        (tmp_path / "other.json", "model"),
    ):
        before = path.read_bytes()
        with pytest.raises(ontokit.InputError, match=message):
            export(folder, "rules", path)
        assert path.read_bytes() == before


def test_a_model_alone_has_codes_but_no_mapping(cli, folder, tmp_path):
    (tmp_path / "model.json").write_bytes((folder / "model.json").read_bytes())
    assert "428.23" in cli("export", "model.json", "--format", "codes").stdout
    assert "no mapping.csv" in cli("export", "model.json", "--format", "sssom", status=1).stderr
    (tmp_path / "metrics.json").write_text("[")
    assert "damaged" in cli("export", "model.json", "--format", "codes", status=1).stderr


@pytest.mark.parametrize("format", ["sql", "codes", "sssom", "aq21"])
def test_a_run_exports_as_its_folder_does(folder, capsys, format):
    export(ontokit.learn(folder.parent / "data.csv", "ill=True", codes="dx"), format)
    from_run = capsys.readouterr().out
    export(folder, format)
    assert sorted(from_run.splitlines()) == sorted(capsys.readouterr().out.splitlines())


def test_the_code_list_has_every_concept_of_every_kind_of_term(study_of, tmp_path):
    folder = study_of(*KINDS[2]).folder
    export(folder, "codes", tmp_path / "codes.csv")
    listed = set(pd.read_csv(tmp_path / "codes.csv", dtype=str)["concept"])
    assert listed == read_predictor(folder).model.concepts()
