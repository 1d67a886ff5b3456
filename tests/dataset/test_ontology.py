import numpy as np
import pandas as pd
import pytest

import ontokit
from learner.errors import InputError
from ontokit.dataset.build import build_dataset
from ontokit.dataset.codes import map_groups
from ontokit.dataset.roles import roles_of
from ontokit.dataset.spec import DataSpec
from ontokit.hierarchy import Reason

ICD9 = ["428.0", "428.22", "398.91", "486", "493.90", "427.31"]
ICD10 = ["I50.9", "I50", "I50.22", "J18.9", "J45.909", "I48.0"]


def stays(codes, **columns):
    """The first three codes are heart failure, and those patients die."""
    return pd.DataFrame({"dx": codes, "died": ["yes"] * 3 + ["no"] * 3, **columns}).loc[
        [*range(6)] * 15
    ]


@pytest.fixture(scope="module")
def mixed():
    return pd.concat([stays(ICD9, era=9), stays(ICD10, era=10)], ignore_index=True)


def ontology(table, whole=False, codes="dx", **options):
    return build_dataset(table, ["died"], DataSpec(codes=codes, **options), whole=whole).ontology


@pytest.mark.parametrize(("only", "name"), [("CCS", "CCS 108"), ("charlson", "CHARLSON chf")])
def test_a_model_of_shared_groups_holds_the_era_that_it_never_saw(sample, only, name):
    run = ontokit.learn(stays(ICD9), "died=yes", codes="dx", only=only, holdout=0)
    assert f"({name})]" in run.rules[0]
    later = ontokit.predict(run, stays(ICD10), system="icd10cm")
    assert list(later.prediction) == list(stays(ICD10).died)


def test_no_grouper_is_followed_unasked(sample):
    assert ontology(stays(ICD9), whole=True).sources == ("ICD9CM",)


def test_a_mixed_table_says_so_and_keeps_to_shared_groups(sample, mixed, caplog):
    nameable = ontology(mixed, system_column="era").hierarchy.nameable
    assert "CCS_SD108" in nameable
    assert not [node for node in nameable if node.upper().startswith("ICD")]
    assert "mixes the ICD-9 and ICD-10 eras" in caplog.text


def test_a_concept_of_one_era_says_so_in_a_mixed_table_alone(sample, mixed):
    both = ontology(mixed, system_column="era", only="ICD9CM,ICD10CM,CCS")
    assert {"ICD9CM_428", "ICD10CM_I50", "CCS_SD108"} <= both.hierarchy.nameable
    assert both.label("ICD9CM_428").endswith("ICD-9 only)")
    assert both.label("ICD10CM_I50") == "Heart failure (I50, ICD-10 only)"
    assert both.label("CCS_SD108").endswith("(CCS 108)")
    flat = ontology(mixed, system_column="era", ontology=False)
    assert flat.label("icd9cm:428.0").endswith("(428.0, ICD-9 only)")
    assert ontology(stays(ICD9)).label("ICD9CM_428") == "Heart failure (428)"


def test_only_refuses_a_source_that_holds_none_of_the_codes(sample):
    with pytest.raises(InputError, match="--only ICD10CM leaves nothing"):
        ontology(stays(ICD9), only="ICD10CM")


def test_codes_placed_by_majority_are_listed_and_cut_ones_pointed_out(sample, caplog):
    table = stays(["E11", *ICD10[1:]])
    changes = ontology(table, True, "dx:icd10cm", sources=["CCS", "CHARLSON"]).extraction.changes
    assert [c[:2] for c in changes if c.reason == Reason.MAJORITY] == [("CCS_SD50", "icd10cm:E11")]
    assert "1 of the data's codes are too short for CHARLSON" in caplog.text


def test_names_reach_a_group_through_their_codes(sample):
    names = ["Systolic heart failure", "Asthma"] * 3
    found = ontology(stays(names), codes="dx:text", only="CHARLSON")
    assert found.hierarchy.nameable >= {"CHARLSON_chf", "CHARLSON_copd"}


def test_a_group_can_be_excluded_in_both_eras(sample):
    excluded = ontology(stays(ICD9), exclude="ccs:7.2.11").excluded
    assert {"icd9cm:398.91", "icd10cm:I50.9"} <= excluded - {"icd9cm:486"} == excluded


def test_any_codes_lie_under_their_prefixes(sample):
    table = stays(["C09AA02", "C09AA05", "C03CA01", "N02BE01", "A10BA02", "N05BA01"])
    run = ontokit.learn(table, "died=yes", codes="dx:prefix", holdout=0)
    assert "[dx has C" in run.rules[0]
    assert list(ontokit.predict(run, table).prediction) == list(table.died)
    assert {"prefix:C09AA05", "prefix:C09"} < ontology(
        table, codes="dx:prefix", exclude="C09"
    ).excluded


def test_a_catch_all_is_marked(sample):
    assert "ICD9CM_001-999.99" in ontology(stays(ICD9)).hierarchy.catch_alls


def test_the_mimic_demo_gives_no_rule_of_one_era(sample, shared):
    options = {"codes": "icd_code", "key": "hadm_id", "system_column": "icd_version", "holdout": 0}
    stays = pd.read_csv(shared / "data/mimic4_demo_admissions.csv")
    stays = stays[["hadm_id", "hospital_expire_flag"]]
    long = shared / "data/mimic4_demo_diagnoses_icd.csv"
    run = ontokit.learn(stays, "hospital_expire_flag=1", long=long, **options)
    tested = [concept for concept in run.predictor.concepts.values() if concept.members]
    assert tested
    for concept in tested:
        assert {"icd9cm", "icd10cm"} <= {member.partition(":")[0] for member in concept.members}


def test_the_patients_behind_each_value_are_counted_once(sample):
    table, spec = pd.DataFrame({"dx": ["428.0", "428.0;486", "428.0"]}), DataSpec(codes="dx")
    coded = map_groups(sample, roles_of(table, None, (), spec).groups, table, None, spec, False)
    counts = coded.patients(np.array([0, 0, 1]))
    assert counts == {("dx", "icd9cm", "428.0"): 2, ("dx", "icd9cm", "486"): 1}
