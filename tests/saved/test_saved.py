"""What any release stored still opens whole. Each numbered folder is the same synthetic study."""

import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import ontokit
from ontokit.hierarchy import read_hierarchy
from ontokit.mapping import read_mapping
from ontokit.mirror import open_mirror
from ontokit.mirror.history import standing_decisions
from tests.mirror.releases import contents

METHODS = ["aq", "ensemble", "score"]


@pytest.fixture(
    autouse=True, params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda p: p.name
)
def _saved_study(request, tmp_path, monkeypatch):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("mirror.db").write_bytes(gzip.decompress(Path("mirror.db.gz").read_bytes()))


def _skip_without(name):
    if not Path(name).exists():
        pytest.skip("that release had none")


def decisions_in(mapping):
    return {
        entry.value: (entry.status, [t.code for t in entry.targets], entry.curator, entry.comment)
        for entry in mapping.entries
        if entry.is_curated
    }


@pytest.mark.parametrize("method", [*METHODS, "time", "number"])
def test_a_model_predicts_what_it_did(method):
    _skip_without(method)
    ontokit.write_predictions(method, "stays.csv", "predictions.csv")
    found, expected = map(pd.read_csv, ["predictions.csv", f"{method}/predictions.csv"])
    pd.testing.assert_frame_equal(found[expected.columns], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_a_run_is_tested_and_exported(method):
    _skip_without(method)
    evaluation = ontokit.evaluate(method, "stays.csv")
    assert evaluation.trained_on
    assert len(evaluation.rules) == len(json.loads(Path(method, "model.json").read_text())["rules"])
    ontokit.export(method, "codes", "codes.csv")
    assert "487.0" in set(pd.read_csv("codes.csv", dtype=str).code)


def test_a_mapping_keeps_its_decisions_also_when_mapped_again():
    saved = read_mapping("mapping.csv")
    again = ontokit.map_codes("stays.csv", codes="dx*", db="mirror.db", output="mapping.csv")
    assert saved.tally("mapped").values == again.tally("mapped").values == 22
    assert decisions_in(saved) == decisions_in(again)
    assert decisions_in(saved) == {
        "48699": ("approved", ["486"], "synthetic", "Padded with nines"),
        "junk": ("rejected", [], "synthetic", "=not a code"),
    }


def test_a_hierarchy_is_the_one_that_its_database_gives():
    saved, fresh = read_hierarchy("hierarchy.tsv"), ontokit.extract("mapping.csv", db="mirror.db")
    assert saved.hierarchy.parents == fresh.hierarchy.parents
    assert saved.hierarchy.name("ICD9CM_428") == "Heart failure"
    assert saved.sources == {"ICD9CM": "synthetic"}
    assert [(c.parent, c.child) for c in saved.changes] == [("ICD9CM_460-519.99", "ICD9CM_486")]


def test_a_database_keeps_its_tables_and_history():
    sizes = {"mrconso": 69, "mrrel": 137, "mrsty": 1, "mrrank": 1, "mrcui": 1}
    assert {name: len(contents("mirror.db")[name]) for name in sizes} == sizes
    (decision,) = standing_decisions(open_mirror("mirror.db"), "icd9cm", ["48699"])
    assert (decision.code, decision.comment) == ("icd9cm:486", "Padded with nines")
    assert "428.0" in ontokit.show("congestive heart failure", db="mirror.db")


def test_the_files_together_serve_a_new_study():
    files = {"mapping": "mapping.csv", "hierarchy": "hierarchy.tsv", "db": "mirror.db"}
    options = {"codes": "dx*", "id": "patient", "strict": True, "holdout": 0.2}
    run = ontokit.learn("stays.csv", "died=yes", **options, **files)
    assert "[died = yes] <= [dx has Pneumonia and influenza (480-488)]" in run.rules


def test_a_cohorts_record_still_tells_learn_its_columns():
    _skip_without("cohort.csv")
    run = ontokit.learn("cohort.csv", db="mirror.db")
    assert run.provenance.columns["codes"] == ["dx:icd9cm"]
    assert (run.flow.steps[0].label, run.flow.steps[0].patients) == ("Patients", 300)


def test_a_cohort_that_does_not_say_when_patients_left_stops():
    _skip_without("cohort.csv")
    table, record = pd.read_csv("cohort.csv", dtype=str), Path("cohort.csv.json")
    table.loc[:19, "back"] = None
    table.filter(regex="^(?!back_)").to_csv("cohort.csv", index=False)
    record.write_text(record.read_text().replace('"empty": 0', '"empty": 20'))
    with pytest.raises(ontokit.InputError, match=r"ontokit cohort again.*--accept no-follow-up"):
        ontokit.learn("cohort.csv", "back=yes", db="mirror.db")
    run = ontokit.learn("cohort.csv", "back=yes", db="mirror.db", holdout=0, accept="no-follow-up")
    assert run.training.rows == 280
