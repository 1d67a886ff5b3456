import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from fixtures.build_cohort import CONDITIONS, write_cohort
from ontokit.api.demo import TARGETS
from ontokit.cli import main
from ontokit.mirror import info, load

COHORT = Path(__file__).parents[2] / "fixtures/examples/cohort.csv"


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "my study"
    result = CliRunner().invoke(main, ["demo", "-o", str(folder)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return folder, result


def commands(text):
    """Return the words of each command that the demo printed, by the command's name."""
    found = re.findall(r"^    ontokit (.*)", text.replace("\\\n", ""), re.MULTILINE)
    return {words[0]: words for words in map(shlex.split, reversed(found))}


def test_the_cohort_is_what_its_script_writes(tmp_path):
    write_cohort(tmp_path / "cohort.csv")
    assert (tmp_path / "cohort.csv").read_bytes() == COHORT.read_bytes()


def test_the_cohort_has_the_shape_of_the_paper():
    table = pd.read_csv(COHORT)
    assert table.patient.nunique() == len(table) == 723
    assert [f"{name}=yes" for name in table.filter(like="_after")] == list(TARGETS)
    assert set(table.conditions.dropna().str.split("; ").explode()) == set(CONDITIONS)
    assert len(CONDITIONS) == 13


def test_the_demo_says_that_it_is_synthetic_and_warns_of_nothing(shown):
    _, result = shown
    assert "723 synthetic" in result.stdout
    assert "made up" in result.stdout
    assert "Warning" not in result.output


def test_the_demo_has_no_diagnoses_and_so_no_comorbidity_baseline(shown):
    assert [*json.loads((shown[0] / "metrics.json").read_text())["held_out"]["baselines"]] == [
        "plain"
    ]


def test_the_demo_leaves_no_decision_in_the_users_mirror(shown):
    assert info().decisions == 0


def test_the_printed_commands_write_the_same_files(shown, cli, tmp_path):
    folder, result = shown
    copy = Path(shutil.copytree(folder, tmp_path / "copy"))
    names = ["hierarchy.tsv", "model.json", "predictions.csv"]
    for name in names:
        (copy / name).unlink()
    for step in ("map", "extract", "learn", "predict"):
        cli(*(word.replace(str(folder), str(copy)) for word in commands(result.stdout)[step]))
    for name in names:
        assert (copy / name).read_bytes() == (folder / name).read_bytes()


@pytest.mark.parametrize(("flag", "start"), [("--no-ontology", 1), ("--ontology", 6)])
def test_the_table_is_what_learn_gives(shown, cli, flag, start):
    _, result = shown
    words = [
        word.replace("walking_after", "chair_after") for word in commands(result.stdout)["learn"]
    ]
    cli(*words[:-1], "run", flag, "--holdout", 0)
    best = max(json.loads(Path("run/model.json").read_text())["rules"], key=lambda r: r["q"])
    row = re.search(r"^chair .*", result.stdout, re.MULTILINE)[0].split()
    assert row[start : start + 4] == [
        str(best["p"]),
        "of",
        str(best["p"] + best["n"]),
        f"{best['q']:.3f}",
    ]


def test_the_demo_runs_again_in_its_own_folder(shown, cli):
    shutil.copytree(shown[0], "again")
    cli("demo", "-o", "again")
    assert Path("again/model.json").read_bytes() == (shown[0] / "model.json").read_bytes()


def test_the_demo_overwrites_no_study(cli):
    Path("mapping.csv").write_text("value,code\n")
    assert "would overwrite" in cli("demo", "-o", ".", status=1).stderr
    assert [path.name for path in Path().iterdir()] == ["mapping.csv"]


def test_the_demo_brings_its_own_mirror_if_the_users_is_not_the_sample(shown, cli, monkeypatch):
    Path("tree.csv").write_text("parent,child\nanimal,cat\n")
    load("tree.csv", name="PETS", db="home/mirror.sqlite")
    monkeypatch.setenv("ONTOKIT_HOME", "home")
    before = info()
    result = cli("demo")
    assert "--db" in commands(result.stdout)["learn"]
    assert Path("ontokit-demo/rules.txt").read_text() == (shown[0] / "rules.txt").read_text()
    assert info() == before
