import re
from types import SimpleNamespace

import pandas as pd
import pytest

from ontokit.mirror import carries_code, code_node, system_of
from ontokit.mirror.groupers import grouper
from tests.mirror.releases import contents


@pytest.fixture(scope="module")
def held(sample):
    rows = contents(sample)
    rows["mrconso"] = [atom for atom in rows["mrconso"] if atom.sab != "ICD10PCS"]  # if it was used
    return SimpleNamespace(
        atoms=rows["mrconso"],
        links=rows["mrrel"],
        codes={(a.sab, a.code): a for a in rows["mrconso"] if carries_code(a.sab, a.tty)},
        parent={link.cui1: link.cui2 for link in rows["mrrel"] if link.rel == "PAR"},
    )


def ancestors(held, cui):
    return [held.parent[cui], *ancestors(held, held.parent[cui])] if cui in held.parent else []


def dotless_codes(held, system):
    return {
        code.replace(".", ""): atom
        for (sab, code), atom in held.codes.items()
        if system_of(sab, code) == system
    }


def test_identifiers_are_stand_ins(held):
    assert all(re.match("(ICD9CM|ICD10CM|CCS|SRC)_", atom.cui) for atom in held.atoms)
    assert len({atom.aui for atom in held.atoms}) == len(held.atoms)
    assert held.codes["ICD9CM", "428.0"].cui == "ICD9CM_428.0"


def test_every_concept_leads_up_to_its_sources_root(held):
    for atom in held.atoms:
        assert atom.sab == "SRC" or ancestors(held, atom.cui)[-1] == f"SRC_V-{atom.sab}"


def test_seventh_characters_have_whole_titles(held):
    assert held.codes["ICD10CM", "W19.XXXA"].str == "Unspecified fall, initial encounter"
    assert held.parent["ICD10CM_S72.001A"] == "ICD10CM_S72.001"
    assert held.codes["ICD10CM", "S06.1X7D"].suppress == "O"  # follow-up after death: deleted
    assert not {atom.str.lower() for atom in held.atoms} & {"other", "unspecified"}


def test_the_samples_ccs_concepts_are_the_bundled_groups(held):
    tree = grouper("CCS").tree
    for atom in held.atoms:
        if atom.sab == "CCS":
            assert (tree.names[atom.cui], *tree.parents[atom.cui]) == (
                atom.str,
                held.parent[atom.cui],
            )


def test_every_icd_code_and_heading_has_a_ccs_group(held):
    nodes = [
        code_node(system_of(*key), key[1]) for key in held.codes if key[0] in ("ICD9CM", "ICD10CM")
    ]
    nodes = [node for node in nodes if "-" not in node]
    assert [node for node in nodes if not grouper("CCS").membership(node).groups] == []


def test_the_icd9_tree_agrees_with_an_independent_one(held, shared):
    key = pd.read_csv(shared / "data/icd9cm_dx_tree.csv", dtype=str, keep_default_na=False)
    ours = dotless_codes(held, "icd9cm")
    ours["E849"] = ours["E849-E8499"]
    # The key runs a few sections together, such as 200-208 and 209.
    merged = {"200-209", "320-327", "630-639", "V01-V09", "E846-E849", "E970-E979"}
    for code, parent in zip(key.code, key.parent, strict=True):
        if "-" not in code and parent not in merged:
            above = held.parent[ours[code].cui].removeprefix("ICD9CM_")
            assert parent in (above.replace(".", ""), above.partition(".")[0], above[:4]), code


@pytest.mark.parametrize(("prefix", "system"), [("dx", "icd9cm"), ("pc", "icd9proc")])
def test_every_code_of_the_2010_discharges_is_there(held, shared, prefix, system):
    table = pd.read_csv(
        shared / "data/nhds2010.csv.gz", dtype=str, usecols=lambda c: c[:2] == prefix
    )
    used = {code.rstrip("-") for column in table for code in table[column].dropna().unique()}
    assert used - set(dotless_codes(held, system)) == set()
