import json

import networkx as nx
import pandas as pd
import pytest

from learner.errors import InputError
from ontokit.hierarchy import extract, read_hierarchy
from ontokit.mapping import map_codes, read_mapping


@pytest.fixture(scope="module")
def mirror(release, injuries):
    return release(injuries, terms=["OTHER =1+1 ALONE"])


@pytest.mark.parametrize("name", ["h.tsv", "h.csv", "h.tsv.gz", "h.parquet"])
def test_a_file_reads_back_exactly(mirror, tmp_path, name):
    written = extract(["HIP", "ALONE", "TYPO"], db=mirror, output=tmp_path / name)
    assert read_hierarchy(tmp_path / name) == written


def test_the_order_of_rows_does_not_matter(mirror, tmp_path):
    written = extract(["ALL"], db=mirror, output=tmp_path / "h.tsv")
    header, *rows = (tmp_path / "h.tsv").read_text().splitlines()
    (tmp_path / "h.tsv").write_text("\n".join([header, *reversed(rows)]))
    assert read_hierarchy(tmp_path / "h.tsv") == written


def test_a_users_pairs_need_only_two_columns(tmp_path):
    (tmp_path / "h.csv").write_text("Child;Parent\nicd9cm:486;lung\nlung;all\n")
    assert read_hierarchy(tmp_path / "h.csv").hierarchy.below("all") == {
        "all",
        "lung",
        "icd9cm:486",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("parent,child\na,b\nb,c\nc,b\n", "cycle: b under c under b"),
        ("parent,child\na,a\n", "cycle: a under a"),
        ("parent,child\n", "no rows"),
        ("from,to\na,b\n", "needs the columns parent and child"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (tmp_path / "h.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_hierarchy(tmp_path / "h.csv")


def test_a_newer_format_is_refused(mirror, tmp_path):
    extract(["HIP"], db=mirror, output=tmp_path / "h.tsv")
    (tmp_path / "h.sources.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="newer"):
        read_hierarchy(tmp_path / "h.tsv")


def test_nothing_is_written_if_one_file_cannot_be(mirror, tmp_path):
    (tmp_path / "h.sources.json").mkdir()
    with pytest.raises(InputError, match="folder"):
        extract(["HIP"], db=mirror, output=tmp_path / "h.tsv")
    assert [path.name for path in tmp_path.iterdir()] == ["h.sources.json"]


def test_graphml_holds_the_links_labels_and_sources(mirror, tmp_path):
    written = extract(["HIP"], db=mirror, output=tmp_path / "h.graphml")
    graph = nx.read_graphml(tmp_path / "h.graphml")
    assert set(graph.edges) == {(p, c) for c, own in written.hierarchy.parents.items() for p in own}
    assert graph.nodes["HIP"] == {"label": "Title of 820", "kind": "concept", "codes": "820"}
    assert json.loads(graph.graph["sources"]) == written.sources


@pytest.mark.parametrize(
    "text", ["K1\nK2\n", "cui\nK1\nK2\n", "note,CUI\nx,K1\ny, K2 \nz,\n", "\ufeffK1\r\n\r\nK2"]
)
def test_cuis_come_from_a_list_or_a_table(release, tmp_path, text):
    mirror = release([("ONE 1 K1", "ONE a A"), ("ONE 2 K2", "ONE b B"), ("ONE 3 K3", "ONE c C")])
    (tmp_path / "cuis.txt").write_text(text)
    assert extract(tmp_path / "cuis.txt", db=mirror) == extract("K1, K2", db=mirror)


def test_extract_follows_a_mapping_but_not_its_rejected_rows(cli, mirror, tmp_path):
    (tmp_path / "mapping.csv").write_text(
        "value,system,code,cui,status\n8208,icd9cm,820.8,NECK,mapped\n"
        "E880,icd9cm,E880,STAIRS,rejected\nx,icd9cm,,,unmapped\n"
    )
    result = cli("extract", "--cuis", "mapping.csv", "--db", mirror.location)
    written = read_hierarchy("hierarchy.tsv")
    assert list(written.sources) == ["ICD9CM"]
    assert "STAIRS" not in written.hierarchy
    assert "removed: false ancestor" in result.stdout
    assert "holds for E887" in (tmp_path / "hierarchy.changes.tsv").read_text()


def test_a_mappings_proposals_and_typed_codes_count(mirror, tmp_path):
    (tmp_path / "mapping.csv").write_text(
        "value,system,code,cui,proposal\nfall,text,,,icd9cm:E880\nx,icd9cm,820.8|314.00,,\n"
    )
    tree = extract(tmp_path / "mapping.csv", db=mirror).hierarchy
    assert {"STAIRS", "NECK", "INATTENTIVE"} < tree.parents.keys()


def test_a_mapping_that_a_spreadsheet_saved_gives_the_same_hierarchy(sample, tmp_path):
    path = tmp_path / "mapping.csv"
    codes = pd.DataFrame({"dx": ["428.0", "250.00", "038.9"]})
    mapping = map_codes(codes, codes="dx:icd9cm", db=sample, output=path)
    pd.read_csv(path).to_csv(path, index=False, float_format="%g")
    assert "\n38.9," in path.read_text()
    assert extract(path, db=sample) == extract(mapping, db=sample)


@pytest.mark.parametrize("typed", ["V45.81", "v4581", "icd9cm:V45.81"])
def test_a_retyped_code_replaces_the_old_one_and_its_concept(sample, tmp_path, typed):
    path = tmp_path / "mapping.csv"
    map_codes(pd.DataFrame({"dx": ["428.0"]}), codes="dx:icd9cm", db=sample, output=path)
    pd.read_csv(path, dtype=str).assign(code=typed).to_csv(path, index=False)
    meant = extract("icd9cm:V45.81", db=sample)
    assert extract(path, db=sample) == extract(read_mapping(path), db=sample) == meant


def test_extract_names_a_missing_file_and_unknown_cuis(cli, mirror):
    assert (
        "no file"
        in cli("extract", "--cuis", "absent.csv", "--db", mirror.location, status=1).stderr
    )
    assert "none of K9" in cli("extract", "--cuis", "K9", "--db", mirror.location, status=1).stderr
