"""The whole of ICD-9-CM on its real CUIs, held against the source's own tree."""

import csv
import subprocess
import sys

import networkx as nx
import pytest

from ontokit.hierarchy import ancestry, concept_of, descendants, extract, own_codes
from ontokit.mirror import code_node, load, open_mirror, split_node, system_of


@pytest.fixture(scope="module")
def folder(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("icd9")
    subprocess.run([sys.executable, shared / "tools/make_icd9_rrf.py", folder], check=True)
    load(folder, db=folder / "mirror.sqlite")
    return folder


@pytest.fixture(scope="module")
def key(folder):
    with (folder / "key.csv").open() as file:
        return {row["code"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def whole(folder, key):
    roots = [row["cui"] for row in key.values() if not row["parent"]]
    return extract(roots, db=folder / "mirror.sqlite").hierarchy


def node(code):
    return code_node(system_of("ICD9CM", code), code)


def test_the_hierarchy_is_acyclic_and_keeps_every_concept_and_code(whole, key):
    assert nx.is_directed_acyclic_graph(nx.DiGraph(dict(whole.parents)))
    assert all(concept_of(whole, node(code)) == row["cui"] for code, row in key.items())


def test_no_code_loses_an_ancestor_and_few_gain_one(whole, key):
    def given(code):
        return {key[code]["cui"], *given(key[code]["parent"])} if code else set()

    found = {code: {up for up in whole.above(node(code)) if not split_node(up)} for code in key}
    assert [code for code in key if given(code) - found[code]] == []
    assert sum(found[code] != given(code) for code in key) <= 60


def test_a_hip_fracture_is_no_fall_and_a_narrow_code_keeps_its_heading(whole, key):
    assert key["E880-E888.9"]["cui"] not in whole.above("icd9cm:820.8")
    assert key["314.0"]["cui"] in whole.above("icd9cm:314.01")


@pytest.mark.parametrize(
    ("code", "label"),
    [("800-829.99", "800-829"), ("V12.60", "460-519"), ("314.01", "314"), ("428.9", "428")],
)
def test_a_shared_concept_is_labelled_by_its_widest_code(whole, key, code, label):
    assert own_codes(whole, key[code]["cui"]) == label


def test_parts_agree_with_the_whole_on_each_database(folder, key, whole, db):
    load(folder, db=db)
    mirror = open_mirror(db)
    falls = key["E880-E888.9"]["cui"]
    down = descendants(mirror, [falls], None)
    assert down.below(falls) == whole.below(falls)
    for part in (down, ancestry(mirror, map(node, list(key)[::50]))):
        assert part.parents.items() <= whole.parents.items()
        assert part.names.items() <= whole.names.items()
