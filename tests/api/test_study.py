import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import ontokit
from ontokit import InputError
from ontokit.cli import COMMANDS
from tests.stays import DESIGN, FLAGS, TRUTH, stays


@pytest.fixture
def data(cli):
    stays().to_csv("stays.csv", index=False)
    return "stays.csv"


def texts(folder):
    return {rule["text"] for rule in json.loads(Path(folder, "model.json").read_text())["rules"]}


def test_learn_prints_rules_in_disease_groups_with_held_out_counts(cli, data):
    printed = cli("learn", data, *FLAGS, "--holdout", 0.2, "-o", "run").stdout
    assert texts("run") == TRUTH
    assert all(rule in printed for rule in TRUTH)
    assert printed.count("held-out: ") == 2
    assert "The model beats chance" in printed
    assert Path("run/rules.txt").read_text() == printed
    assert json.loads(Path("run/metrics.json").read_text())["beats_chance"] is True


def test_the_steps_one_by_one_give_the_same_model_byte_for_byte(cli, data):
    cli("learn", data, *FLAGS, "-o", "whole")
    cli("map", data, "--codes", "dx*")
    cli("extract", "--cuis", "mapping.csv")
    given = ["--mapping", "mapping.csv", "--hierarchy", "hierarchy.tsv", "--jobs", 2]
    cli("learn", data, *FLAGS, *given, "-o", "steps")
    assert Path("steps/model.json").read_bytes() == Path("whole/model.json").read_bytes()


def test_the_learner_follows_an_edited_hierarchy_file(cli, data):
    cli("learn", data, *FLAGS, "-o", "run")
    pairs = pd.read_csv("run/hierarchy.tsv", sep="\t", dtype=str)
    pairs[pairs.child != "icd9cm:486"].to_csv("edited.tsv", sep="\t", index=False)
    assert (
        "lacks 1 of" in cli("learn", data, *FLAGS, "--hierarchy", "edited.tsv", "-o", "run").stderr
    )
    assert "[died = yes] <= [dx has Pneumonia, organism unspecified (486)]" in texts("run")
    concepts = json.loads(Path("run/model.json").read_text())["concepts"].values()
    (group,) = [
        concept
        for concept in concepts
        if concept["name"].endswith("(480-488)") and concept["members"]
    ]
    assert "icd9cm:486" not in group["members"]


def test_without_the_ontology_rules_name_single_codes(cli, data):
    cli("learn", data, *FLAGS, "-o", "run")
    cli("learn", data, *FLAGS, "--no-ontology", "-o", "run")
    assert "[died = yes] <= [dx has Pneumonia, organism unspecified (486)]" in texts("run")
    assert not Path("run/hierarchy.tsv").exists()


def test_predict_needs_no_database_and_places_codes_it_never_saw(cli, data, monkeypatch):
    cli("learn", data, *FLAGS, "-o", "run")
    Path("new.csv").write_text(
        "patient,age,dx1,dx9\n007,80,4148,\nb,50,4148,\nc,?,4019,4800\nd,80,XYZ,\n"
    )
    monkeypatch.setenv("ONTOKIT_DB", "postgresql://127.0.0.1:1/none")
    warnings = cli("predict", "run", "new.csv").stderr
    predictions = pd.read_csv("predictions.csv", dtype=str, keep_default_na=False)
    assert list(predictions) == ["patient", "prediction", "probability", "rules"]
    assert predictions.patient.tolist() == ["007", "b", "c", "d"]
    assert predictions.prediction.tolist() == ["yes", "no", "yes", "no"]
    assert (predictions.rules != "").tolist() == [True, False, True, False]
    assert "Could not place 1 of the values in dx (1 cells)" in warnings
    assert "Reading dx1, dx9" in warnings


def test_a_stream_is_read_as_the_whole_table_is(tmp_path, monkeypatch):
    ontokit.learn(stays(), "died=yes", output=tmp_path, **DESIGN)
    whole = ontokit.predict(tmp_path, stays(seed=1))
    monkeypatch.setattr("ontokit.api.predict.CHUNK_ROWS", 97)
    assert ontokit.predict(tmp_path, stays(seed=1)).astype(str).equals(whole.astype(str))
    assert whole.prediction.tolist() == stays(seed=1).died.tolist()


def test_test_scores_a_saved_model(cli, data):
    cli("learn", data, *FLAGS, "--holdout", 0, "-o", "run")
    assert json.loads(Path("run/metrics.json").read_text())["beats_chance"] is None
    stays(200, seed=1).to_csv("later.csv", index=False)
    assert re.search(r"F1 +1.000", cli("test", "run", "later.csv").stdout)
    flexible = json.loads(cli("test", "run", "later.csv", "--flexible", "--json").stdout)
    assert flexible["rows"] == 200


def test_a_test_file_is_held_out_without_the_patients_trained_on():
    run = ontokit.learn(stays(), "died=yes", test=stays(100, seed=1), **DESIGN)
    assert run.held_out.rows == 100
    assert (
        run.predictor.model
        == ontokit.learn(stays(), "died=yes", holdout=0, **DESIGN).predictor.model
    )
    mixed = pd.concat([stays(40), stays(100, seed=1)])
    assert ontokit.learn(stays(), "died=yes", test=mixed, **DESIGN).held_out.rows == 100
    with pytest.raises(InputError, match="Every patient of the --test file is trained on"):
        ontokit.learn(stays(), "died=yes", test=stays(100), **DESIGN)
    with pytest.raises(InputError, match="holds the training rows"):
        ontokit.learn(stays(), "died=yes", test=stays(), codes="dx*", ignore="patient")


def test_patients_trained_on_are_known_however_the_test_file_writes_their_ids(caplog):
    trained, tested = stays().assign(patient=range(900)), stays(100, seed=1)
    tested["Patient"] = [f"{number}.0" for number in range(860, 960)]
    del tested["patient"]
    assert ontokit.learn(trained, "died=yes", test=tested, **DESIGN).held_out.rows == 60
    ontokit.learn(trained, "died=yes", test=tested.drop(columns="Patient"), **DESIGN)
    assert "have no patient, so each counts as a new patient" in caplog.text


def test_the_training_file_is_never_called_held_out(cli, data):
    cli("learn", data, *FLAGS, "-o", "run")
    printed = cli("test", "run", data).stdout
    assert "learned from these very patients" in printed
    assert not any(word in printed for word in ("held", "beats chance"))


def test_the_held_out_patients_do_not_depend_on_the_order_of_the_rows():
    runs = [ontokit.learn(table, "died=yes", **DESIGN) for table in (stays(), stays()[::-1])]
    assert runs[0].held_out.rules == runs[1].held_out.rules


def test_an_outcome_in_each_patients_last_row_is_tested_against_chance():
    table = stays(2000)
    earlier = table[::2].assign(died="no", dx1="4019", dx2="", dx3="")
    held = ontokit.learn(pd.concat([earlier, table[1::2]]), "died=yes", **DESIGN).held_out
    assert (held.beats_chance, held.enough_events) == (True, True)


def test_a_category_that_only_held_out_rows_have_is_not_in_the_model():
    table = stays()
    table["ward"] = [f"only {row}" if row < 40 else "ab"[row % 2] for row in range(900)]
    table.loc[table.ward == "b", "died"] = "yes"
    run = ontokit.learn(table, "died=yes", holdout=0.5, codes="dx*", ignore="patient")
    assert 2 < len(run.predictor.model.schema["ward"].domain) < 42
    assert run.held_out.accuracy == 1


@pytest.mark.parametrize("key", ["STAY", "stay"])
def test_the_key_of_a_long_table_is_no_predictor(key):
    table = stays().assign(stay=lambda t: (t.died == "yes") * 1000 + t.index)
    long = table.melt("stay", ["dx1", "dx2", "dx3"], value_name="dx").rename(columns={"stay": key})
    table = table[["stay", "age", "died"]]
    for spec in ({}, {"id": "stay"}):
        run = ontokit.learn(table, "died=yes", codes="dx", long=long, key=key, **spec)
        assert {*run.rules} == TRUTH
    assert "stay" not in str(ontokit.learn(table, "died=yes", key=key).rules)


def test_further_numbered_columns_are_read_wherever_the_number_stands(tmp_path):
    table = stays().rename(columns={f"dx{n}": f"icd9_{n}_code" for n in (1, 2, 3)})
    ontokit.learn(table, "died=yes", codes="icd9*", id="patient", output=tmp_path)
    new = pd.DataFrame({"age": 50, "icd9_1_code": "4019", "icd9_4_code": ["486", "", ""]})
    new["icd10_1_code"] = ["", "486", ""]
    assert ontokit.predict(tmp_path, new).prediction.tolist() == ["yes", "no", "no"]


def test_an_excluded_subtree_counts_under_no_group(tmp_path):
    run = ontokit.learn(stays(), "died=yes", exclude="410,486,V60-V69", output=tmp_path, **DESIGN)
    assert not any("(410)" in rule or "(486)" in rule for rule in run.rules)
    new = pd.DataFrame({"age": [80] * 4, "dx1": ["41001", "41091", "486", "412"]})
    assert ontokit.predict(tmp_path, new).prediction.tolist() == ["no", "no", "no", "yes"]
    with pytest.raises(InputError, match=r"--exclude V66\.77 names no code"):
        ontokit.learn(stays(), "died=yes", exclude="V66.77", **DESIGN)


def test_listed_exceptions_are_rows_of_the_input():
    table = stays()
    survivors = table.index[table.died == "yes"][::25]
    table.loc[survivors, "died"] = "no"
    run = ontokit.learn(table, "died=yes", list_exceptions=True, **DESIGN)
    listed = {row for rule in run.predictor.model.rules for row in rule.exception_rows}
    assert listed
    assert listed <= {*(survivors + 1)}


def test_no_rule_is_a_result_and_not_an_error(cli):
    table = stays()
    table["died"] = table.died.sample(frac=1, random_state=0).to_numpy()
    table.to_csv("noise.csv", index=False)
    printed = cli("learn", "noise.csv", *FLAGS, "-o", "run").stdout
    assert "No rule was good enough to keep" in printed
    assert "is no better than chance" in printed
    assert ontokit.predict("run", table).probability.round(1).unique().tolist() == [0.3]


def test_doubtful_codes_are_counted_or_stop_a_strict_run(cli):
    table = stays()
    table.loc[[3, 4], "dx1"] = "4287"
    table.to_csv("doubt.csv", index=False)
    assert "in dx: 1, in 2 of 900 rows" in cli("learn", "doubt.csv", *FLAGS).stderr
    assert "review" in cli("learn", "doubt.csv", *FLAGS, "--strict", "-o", "x", status=1).stderr
    assert not Path("x").exists()


def test_learning_again_keeps_the_decisions_in_the_folder(cli, data):
    cli("learn", data, *FLAGS, "-o", "run")
    mapping = pd.read_csv("run/mapping.csv", dtype=str)
    mapping.loc[mapping.value == "486", "status"] = "rejected"
    mapping.to_csv("run/mapping.csv", index=False)
    cli("learn", data, *FLAGS, "-o", "run")
    assert pd.read_csv("run/mapping.csv", dtype=str).set_index("value").status["486"] == "rejected"


def test_a_failure_leaves_the_earlier_run_whole(cli, data, monkeypatch):
    cli("learn", data, *FLAGS, "-o", "run")
    before = {path: path.read_bytes() for path in Path("run").iterdir()}

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("ontokit.storage.run_folder.write_mapping", interrupted)
    assert "Aborted" in cli("learn", data, *FLAGS, "--no-ontology", "-o", "run", status=1).stderr
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("learn absent.csv --target died", "There is no file absent.csv"),
        ("learn stays.csv", "with --target"),
        ("learn stays.csv --target dead", "Did you mean 'died'?"),
        ("learn stays.csv --target d*", "could be 'dx1' or 'dx2'. Name one column"),
        ("learn stays.csv --target died --id dx?", "could be 'dx1' or 'dx2'"),
        ("learn stays.csv --target died=maybe", "Use one of: no, yes"),
        ("learn stays.csv --target patient", "the limit is 50 classes"),
        ("learn stays.csv --target died --codes pr*", "No column matches 'pr*'"),
        ("learn stays.csv --target died --holdout 20", "such as 0.2"),
        ("learn stays.csv --target died -w 3", "-w must be from 0 to 1"),
        ("learn stays.csv --target died --ignore *", "No column is left"),
        ("learn stays.csv --target died --ordinal sex=F,X", "sex holds 'M'"),
        ("learn stays.csv --target died -o stays.csv", "is a file"),
        ("learn one.csv --target died", "only one class, 'no'"),
        ("learn empty.csv --target died", "no rows"),
        ("predict nowhere stays.csv", "There is no model at nowhere"),
        ("predict stays.csv stays.csv", "damaged, or is no ontokit model"),
    ],
)
def test_bad_input_gets_one_line(cli, data, words, message):
    Path("one.csv").write_text("age,died\n1,no\n2,no\n")
    Path("empty.csv").write_text("age,died\n")
    last = cli(*words.split(), status=1).stderr.splitlines()[-1]
    assert last.startswith("Error: ")
    assert message in last


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from ontokit.cli import main\n"
        f"for words in [[], *map(str.split, {COMMANDS.split()})]:\n"
        "    main([*words, '--help'], standalone_mode=False)\n"
        "print({'numpy', 'pandas', 'sqlalchemy', 'numba', 'networkx'} & sys.modules.keys())"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stdout.splitlines()[-1] == "set()"


def test_every_public_name_can_be_imported():
    assert all(getattr(ontokit, name).__doc__ for name in ontokit.__all__)


def test_slips_on_the_command_line_are_named(cli, data):
    cli("learn", data, *FLAGS, "-o", "run")
    assert "folder before the data" in cli("predict", data, "run", status=1).output
    assert "with commas" in cli("learn", data, "--codes", "dx1", "dx2", status=2).output


def test_the_rule_table_gives_no_counts_for_steps():
    rules = ["each 10 of age from 40 to 90", "age >= 80"]
    run = ontokit.learn(stays()[["age", "died"]], "died=yes", method="score", rules=rules)
    counts = run.rule_table[["p", "n", "q", "held_out_p", "held_out_n"]]
    assert counts.isna().sum(axis=1).tolist() == [5, 0]


def test_months_get_one_threshold_that_holds_for_later_ones():
    months = pd.Series(pd.period_range("2015-01", periods=24, freq="M").repeat(10))
    table = pd.DataFrame({"month": months, "late": months >= "2016-03"})
    run = ontokit.learn(table, "late=True", holdout=0)
    assert run.rules == ["[late = True] <= [month >= 2016-03]"]
    assert ontokit.learn(table, "late=True", holdout=0, rules=run.rules).rules == run.rules
    new = pd.DataFrame({"month": ["2010-01", "2016-02", "2016-03", "2030-01"]})
    assert ontokit.predict(run, new)["rules"].tolist() == ["", "", "1", "1"]
