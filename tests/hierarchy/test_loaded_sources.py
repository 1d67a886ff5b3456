"""RxNorm and CCS, as a made-up UMLS release has them."""

import pandas as pd
import pytest

import ontokit
from ontokit.hierarchy import ancestry
from ontokit.mirror import load, open_mirror
from tests.mapping.columns import mapped, reader_of
from tests.mirror.releases import atom, link, write_release

DRUGS = {
    "CL10": ("IN", "zorafil"),
    "CL11": ("IN", "mextol"),
    "CL12": ("PIN", "zorafil sodium"),
    "CL13": ("SCDC", "zorafil 5 MG"),
    "CL14": ("SCDC", "mextol 1 MG"),
    "CL15": ("SCD", "mextol 1 MG / zorafil 5 MG Oral Tablet"),
    "CL16": ("SBD", "mextol 1 MG / zorafil 5 MG Oral Tablet [Zomex]"),
    "CL17": ("BN", "Zomex"),
    "CL18": ("DF", "Oral Tablet"),
    "CL19": ("BPCK", "Zomex Pack"),
    "CL20": ("PIN", "mextol acetate"),
}
RELATIONS = [
    ("CL13", "has_ingredient", "ingredient_of", "CL10"),
    ("CL13", "has_precise_ingredient", "precise_ingredient_of", "CL12"),
    ("CL14", "has_ingredient", "ingredient_of", "CL11"),
    ("CL15", "consists_of", "constitutes", "CL13"),
    ("CL15", "consists_of", "constitutes", "CL14"),
    ("CL15", "has_dose_form", "dose_form_of", "CL18"),
    ("CL16", "tradename_of", "has_tradename", "CL15"),
    ("CL16", "has_ingredient", "ingredient_of", "CL17"),
    ("CL17", "has_precise_ingredient", "precise_ingredient_of", "CL20"),
    ("CL19", "contains", "contained_in", "CL16"),
]
ATOMS = [
    *(atom(cui, name, "RXNORM", cui[2:], tty=tty) for cui, (tty, name) in DRUGS.items()),
    atom("CL30", "Heart failure", "ICD9CM", "428.0"),
    atom("CL31", "The release's group", "CCS", "108", tty="SD"),
    atom("CL40", "A package", "NDC", "00002143380"),
    atom("CL41", "Another", "NDC", "50090034701"),
]
LINKS = [
    *(link(parent, "RO", child, "RXNORM", rela) for child, rela, _, parent in RELATIONS),
    *(link(child, "RO", parent, "RXNORM", rela) for child, _, rela, parent in RELATIONS),
    link("CL30", "RQ", "CL31", "CCS", "classifies"),
]


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    folder = tmp_path_factory.mktemp("umls")
    load(write_release(folder, MRCONSO=ATOMS, MRREL=LINKS), db=folder / "mirror.sqlite")
    return open_mirror(folder / "mirror.sqlite")


def test_a_pack_reaches_its_ingredients_and_no_dose_form_or_salt_of_its_brand(mirror):
    above = ancestry(mirror, ["rxnorm:19"]).above("rxnorm:19")
    assert above == {"rxnorm:19", *DRUGS} - {"CL18", "CL20"}


def test_a_rule_can_name_an_ingredient(mirror):
    table = pd.DataFrame({"rx": ["16", "14", "18"] * 20, "y": ["yes", "no"] * 30})
    options = {"codes": "rx:rxnorm", "holdout": 0, "method": "ensemble", "db": mirror}
    run = ontokit.learn(table, "y=yes", rules=["[rx has zorafil]"], **options)
    later = pd.DataFrame({"rx": ["19", "14", "15"]})
    assert list(ontokit.predict(run, later)["rules"]) == ["1", "", "1"]


def test_rxnorm_without_its_links_is_refused(tmp_path):
    load(write_release(tmp_path, MRCONSO=ATOMS, MRREL=LINKS[-1:]), db=tmp_path / "old.sqlite")
    with pytest.raises(ontokit.InputError, match="RxNorm without its links"):
        ontokit.extract("rxnorm:15", db=tmp_path / "old.sqlite")


def test_a_loaded_ccs_wins_and_the_bundled_one_has_another_name(mirror):
    def groups(source):
        tree = ontokit.extract("icd9cm:428.0", sources=source, db=mirror).hierarchy
        return tree.above("icd9cm:428.0") & {"CL31", "CCS_SD108"}

    assert (groups("CCS"), groups("CCS_BUNDLED")) == ({"CL31"}, {"CCS_SD108"})
    with pytest.raises(ontokit.InputError, match=r"no ICD-10 codes.* CCS_BUNDLED"):
        ontokit.extract("icd10cm:I50.9", sources="CCS", db=mirror)
    assert "icd9cm:428.0" in ontokit.extract("CL31", db=mirror).hierarchy.below("CL31")
    assert "The release's group" in ontokit.show("ccs:108", db=mirror)
    assert {"CCS", "CCS_BUNDLED"} < ontokit.info(mirror).sources.keys()


def test_the_bundled_ccs_still_gives_a_model_of_both_eras(mirror, tmp_path):
    table = pd.DataFrame({"dx": ["428.0", "428.0", ""] * 20, "y": ["yes", "no"] * 30})
    options = {"codes": "dx", "holdout": 0, "method": "ensemble", "db": mirror}
    run = ontokit.learn(table, "y=yes", rules=["[dx has ccs:108]"], only="CCS_BUNDLED", **options)
    later = pd.DataFrame({"dx": ["I509", "J189"]})
    assert list(ontokit.predict(run, later, system="icd10cm")["rules"]) == ["1", ""]
    ontokit.export(run, "rules", tmp_path / "rules.txt")
    assert ontokit.learn(table, "y=yes", rules=tmp_path / "rules.txt", **options).rules == run.rules


def test_an_ndc_is_read_in_each_of_its_layouts(mirror):
    layouts = ["0002-1433-80", "00002-1433-80", "50090-347-01", "50090-0347-1"]
    found = mapped(mirror, [*layouts, "00002143380", "5009034701"], "ndc")
    assert [found[value].status for value in layouts] == ["mapped"] * 4
    assert [found[v].targets[0].code for v in layouts] == ["00002143380"] * 2 + ["50090034701"] * 2
    assert found["5009034701"].flags == ("zero missing",)
    reader = reader_of(mirror, ["00002143380"], "ndc")
    assert reader.nodes("ndc", "50090-347-01") == ("ndc:50090034701",)
    assert set(layouts[2:]) < reader.codebooks["ndc"].system.spellings("50090034701")
    assert "A package" in ontokit.show("0002-1433-80", db=mirror)
