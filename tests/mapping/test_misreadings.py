"""Codes that would be read as others are flagged, or stop the run."""

import numpy as np
import pandas as pd
import pytest

import ontokit
from learner.data.hierarchy import Hierarchy
from ontokit.dataset.build import build_dataset
from ontokit.dataset.spec import DataSpec
from tests.exports.test_sql import db, run_sql  # noqa: F401
from tests.mapping.columns import grouped, mapped, reader_of

WHO = ["I10X", "R55X", "S7200", "M5456", "E119", "J181", "K219", "I251"]
READ = ["bd3j.", "BD3j.", "H33.."]


def test_a_filler_x_shows_that_a_fifth_character_is_not_that_of_icd10cm(sample):
    found = mapped(sample, WHO, "icd10cm")
    assert [(found[v].flags, found[v].targets[0].code) for v in ("S7200", "M5456")] == [
        (("fifth character",), "S72.0"),
        (("fifth character",), "M54.5"),
    ]
    assert found["I10X"].status == found["E119"].status == "mapped"
    assert reader_of(sample, WHO, "icd10cm").nodes("icd10cm", "S7210") == ("icd10cm:S72.1+S7210",)


@pytest.mark.parametrize("others", [["W19X", "E119"], ["I10X", "S72001A", "E11649"]])
def test_an_x_in_a_column_of_icd10cm_shows_nothing(sample, others):
    assert mapped(sample, ["I5023", *others], "icd10cm")["I5023"].status == "mapped"


def faults(reader, values, system, concepts=None):
    return reader.faults(grouped(values, system)[1], concepts or Hierarchy())


def test_a_model_of_icd10cm_finds_whos_codes_in_a_later_file(sample):
    reader = reader_of(sample, ["I5023", "E119"], "icd10cm")
    assert "filler X" in faults(reader, WHO, "icd10cm")["code-format"]
    assert not faults(reader, [code[:4] for code in WHO], "icd10cm")


def learn(table, rule, **options):
    table = table.assign(y=np.resize(["yes", "no"], len(table)), id=range(len(table)))
    return ontokit.learn(table, "y=yes", id="id", rules=[rule], holdout=0, **options)


@pytest.mark.parametrize(("rule", "stops"), [("dx has 428", True), ("dx has ccs:108", False)])
def test_codes_of_an_era_that_no_concept_has_are_found(sample, rule, stops):
    table = pd.DataFrame({"dx": ["4280", "0389", "486"] * 20, "era": "9"})
    predictor = learn(table, rule, codes="dx", system_column="era").predictor
    reader, concepts = predictor.encoder.codes["dx"].reader, predictor.model.schema.hierarchy
    assert ("unreached-concepts" in faults(reader, ["I509"], "icd10cm", concepts)) == stops
    assert not faults(reader, ["4280"], "icd9cm", concepts)


def test_a_file_of_which_no_value_can_be_placed_is_found(sample):
    reader = reader_of(sample, ["4280", "0389"])
    assert "unreached-concepts" in faults(reader, ["x-1", "x-2", "x-3"], "icd9cm")
    assert not faults(reader, ["x-1"], "icd9cm")


def test_codes_that_differ_only_in_case_stop_a_run(sample):
    def build(codes, **options):
        spec = DataSpec(codes="dx:plain", **options)
        return build_dataset(pd.DataFrame({"dx": codes}), (), spec, whole=False).examples.sets("dx")

    with pytest.raises(ontokit.InputError, match=r"BD3j\. and bd3j\. .*:exact"):
        build(READ)
    assert len(build(READ, accept="letter-case").nodes) == 2
    assert len(build(["e11", "E11", "Aspirin", "aspirin"]).nodes) == 2


def test_the_system_exact_keeps_them_apart(db, sample, tmp_path):  # noqa: F811
    run = learn(pd.DataFrame({"dx": READ * 20}), "dx has bd3j.", codes="dx:exact")
    later = pd.DataFrame({"dx": READ, "id": range(3)})
    expected = ontokit.predict(run, later)
    assert list(expected["rules"]) == ["1", "", ""]
    ontokit.export(run, "sql", tmp_path / "model.sql")
    found = run_sql(db, (tmp_path / "model.sql").read_bytes().decode(), data=later)
    np.testing.assert_allclose(found.sort_values("id")["probability"], expected["probability"])
