import json
from pathlib import Path

import pandas as pd
import pytest

import ontokit
from ontokit.aq21.run import read_project
from tests.stays import FLAGS, TRUTH, stays

PROJECT = """\
Problem_description { A made-up problem; it's "free" # text. }
DOMAINS
{
  yesno nominal {yes, no}
  organ structured {larynx, bronchus, colon, "small bowel"}
    {larynx --> airway, bronchus-->airway, colon --> gut, "small bowel" --> gut}
}
Attributes
{
  smoker yesno epsilon = 0.5 cost = 2  # a comment
  site organ
  size continuous ChiMerge 3
  outcome nominal {good, poor}
}
Runs
{
  poor_outcome
  {
    Consequent = [outcome=poor]
    mode = tf
    Ambiguity = IgnoreForLearning
    LEF { MaxNewPositives, 0.1  MinCost }
  }
}
Events
{
  yes, larynx, ?, poor
  no, bronchus, 2, poor
  *, bronchus, 1, poor
  yes, colon, 2, good
  no, "small bowel", N/A, good
}
Testing_events { no, larynx, 1, poor }
"""


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_project_file_runs_with_its_own_hierarchy(cli, end):
    Path("problem.aq21").write_bytes(PROJECT.replace("\n", end).encode("utf-8-sig"))
    printed = cli("learn", "problem.aq21", "-o", "run").stdout
    assert "[outcome = poor] <= [site in airway]\n    held-out: 1 of 1" in printed
    new = pd.DataFrame({"site": ["Larynx", "small bowel"]})
    assert ontokit.predict("run", new).prediction.tolist() == ["poor", "good"]


def test_several_runs_each_get_a_folder(cli):
    Path("two.aq21").write_text(
        PROJECT.replace("Runs\n{", "Runs { ../all { Consequent = [outcome=*] }")
    )
    runs = ontokit.learn_project("two.aq21", output="out", max_rules=1)
    assert [len(run.rules) for run in runs.values()] == [2, 1]
    assert sorted(path.name for path in Path("out").iterdir()) == ["poor_outcome", "run 1"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mode = tf", "Compute_alternative_covers = true", "line 20: the option Compute_alt"),
        ("mode = tf", "mode = fast", "line 20: mode = fast is not supported"),
        ("cost = 2", "weight = 2", "line 10: the attribute option weight"),
        ("Testing_events", "Input_hypotheses", "the section Input_hypotheses is not supported"),
        ("size continuous", "size compound", "the type compound is not supported"),
        ("yes, colon, 2,", "yes, colon,", "line 30: an event needs 4 values"),
        ("yes, colon, 2,", "yes, colon, 2, 2,", "line 30: an event needs 4 values"),
        ("yes, colon", "perhaps, colon", "line 30: 'perhaps' is not in the domain of smoker"),
        ("colon --> gut", "colon --> gut, gut --> colon", "is its own ancestor"),
        ("{yes, no}", "{yes, no, No}", "line 4: no and No would be read as one value"),
        ("1, poor }", "1, poor", "the file ends too soon"),
    ],
)
def test_what_is_wrong_or_unsupported_is_named(cli, old, new, message):
    Path("problem.aq21").write_text(PROJECT.replace(old, new))
    assert message in cli("learn", "problem.aq21", status=1).stderr


def test_a_typed_flag_overrides_the_file_even_at_its_default(cli):
    Path("problem.aq21").write_text(PROJECT)
    for flags, mode in ([], "tf"), (["--mode", "pd"], "pd"):
        cli("learn", "problem.aq21", *flags, "-o", "run")
        assert json.loads(Path("run/model.json").read_text())["settings"]["mode"] == mode
    assert "has Testing_events" in cli("learn", "problem.aq21", "--holdout", 0.2, status=1).stderr


def test_an_exported_project_gives_the_same_rules(cli):
    stays().to_csv("stays.csv", index=False)
    cli("learn", "stays.csv", *FLAGS, "--holdout", 0, "--lef", "MaxGain:0.01", "-o", "run")
    cli("export", "run", "--format", "aq21", "-o", "again.aq21")
    assert "P0-" not in Path("again.aq21").read_text()
    (run,) = ontokit.learn_project("again.aq21").values()
    assert {*run.rules} == TRUTH
    stays(seed=1).to_csv("stays.csv", index=False)
    assert "--data" in cli("export", "run", "--format", "aq21", status=1).stderr


SMALL = """
Attributes { c nominal {1, 2}  x discretized continuous ranges [1, 3, 9] }
Runs { Mode = TF  Consequent = [c=1]  own { Mode = ATF Consequent = [c=2] }  shared { } }
Events { 1, 1
         1, 2.5
         2, 8 }
"""


def test_options_beside_the_runs_hold_for_all_and_ranges_fix_the_cuts(cli):
    Path("small.aq21").write_text(SMALL)
    runs = ontokit.learn_project("small.aq21", output="out")
    assert [run.predictor.settings.mode for run in runs.values()] == ["atf", "tf"]
    assert [run.rules for run in runs.values()] == [["[c = 2] <= [x >= 3]"], ["[c = 1] <= [x < 3]"]]
    assert "ranges [2, 3, 4]" in cli("export", "out/own", "--format", "aq21").stdout
    Path("small.aq21").write_text(SMALL.replace("[1, 3, 9]", "[3, 1, 9]"))
    assert "line 2: ranges takes" in cli("learn", "small.aq21", status=1).stderr


def test_a_threshold_as_the_target_survives_the_export(cli):
    pd.DataFrame({"x": range(60), "care days": range(0, 120, 2)}).to_csv("d.csv", index=False)
    cli("learn", "d.csv", "--target", "care days>=80", "--holdout", 0, "-o", "run")
    cli("export", "run", "--format", "aq21", "-o", "again.aq21")
    (run,) = ontokit.learn_project("again.aq21").values()
    assert run.rules == ["[care days >= 80] <= [x >= 40]"]


def test_an_export_keeps_the_rows_and_columns_of_the_run(cli):
    rows = {"x": [-9, *range(1, 60)], "year": [2018, 2019] * 30, "wt": 2, "y": [0] * 30 + [1] * 30}
    pd.DataFrame(rows).to_csv("d.csv", index=False)
    flags = ["--where", "x != 50..59", "--split", "year=2019", "--weights", "wt", "--missing=-9"]
    cli("learn", "d.csv", "--target", "y=1", *flags, "-o", "run")
    cli("export", "run", "--format", "aq21", "-o", "again.aq21")
    project = read_project(Path("again.aq21"))
    assert [attribute.name for attribute in project.attributes] == ["x", "y"]
    assert (len(project.events), len(project.testing_events)) == (24, 25)
