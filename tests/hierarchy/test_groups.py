import pytest

from learner.errors import InputError
from ontokit.hierarchy import ancestry, descendants, extract, named_node, read_hierarchy, show
from ontokit.mirror import load
from ontokit.mirror.codes import atoms_of_codes, valid_codes


@pytest.fixture(scope="module")
def umls(release):
    """Made-up CUIs. A fall shares one with heart failure, and CCS is old and wrong."""
    return release(
        [
            ("ICD9CM 428.0 FAILURE", "ICD9CM 428 HEART"),
            ("ICD9CM 428.1 LEFT", "ICD9CM 428 HEART"),
            ("ICD9CM E887 FAILURE", "ICD9CM E880-E888.9 FALLS"),
        ]
    )


def groups(hierarchy, node):
    return {each for each in hierarchy.above(node) if each.startswith(("CCS_SD", "CHARL"))}


def test_groups_attach_by_code_whatever_umls_says(umls):
    codes = ["icd9cm:428.0", "icd9cm:428.1", "icd9cm:E887"]
    sources = ["CCS", "CHARLSON"]
    for tree in (
        ancestry(umls, codes, sources),
        extract(codes, sources=sources, db=umls).hierarchy,
    ):
        assert groups(tree, codes[0]) == groups(tree, codes[1]) == {"CCS_SD108", "CHARLSON_chf"}
        assert groups(tree, "icd9cm:E887") == {"CCS_SD2620"}


def test_a_group_holds_an_era_that_the_mirror_lacks(umls):
    tree = descendants(umls, ["CCS_MD7.2"], ["ICD9CM"])
    assert {"icd9cm:428.1", "icd10cm:I50", "icd10cm:I21.4"} < tree.below("CCS_MD7.2")
    assert tree.name("icd10cm:I50") == "Heart failure"


def test_a_heading_does_not_pass_its_majority_down(sample):
    tree = extract("icd10cm:E11", sources="CCS", db=sample).hierarchy
    assert [groups(tree, f"icd10cm:{code}") for code in ("E11", "E11.9")] == [
        {"CCS_SD50"},
        {"CCS_SD49"},
    ]


def test_a_group_is_extracted_with_its_codes_and_read_back(sample, tmp_path):
    made = extract("charlson:ami,icd10cm:R09.0", sources="CCS,ICD9CM", output=tmp_path / "h.tsv")
    assert {"icd9cm:410.01", "icd10cm:I25.2"} < made.hierarchy.below("CHARLSON_ami")
    read = read_hierarchy(tmp_path / "h.tsv")
    assert read.changes == made.changes
    assert read.hierarchy.below("CHARLSON_ami") == made.hierarchy.below("CHARLSON_ami")
    assert '"format": 2' in (tmp_path / "h.sources.json").read_text()


@pytest.mark.parametrize("text", ["ccs:108", "CCS 108", "ccs:7.2.11", "CCS_SD108"])
def test_a_group_is_found_by_any_of_its_names(umls, text):
    assert named_node(umls, text, ("ICD9CM",)) == "CCS_SD108"
    assert show(text, db=umls).startswith("CCS_SD108  Congestive heart failure")


def test_a_level_below_the_categories_is_not_taken_for_its_category(umls):
    with pytest.raises(InputError, match=r"nearest above it is .*CCS 108"):
        show("ccs:7.2.11.1", db=umls)


def test_a_code_is_shown_with_its_groups(umls):
    assert "  Groups\n    CCS_SD108  " in show("428.1", db=umls)


def test_a_users_own_source_keeps_a_groupers_name(release, injuries, tmp_path):
    mirror = release(injuries)
    (tmp_path / "charlson.csv").write_text("parent,child\nmine,icd9cm:820\n")
    load(tmp_path / "charlson.csv", db=mirror)
    assert "mine" in ancestry(mirror, ["icd9cm:820.8"], ["CHARLSON"]).above("icd9cm:820.8")


def test_extract_overwrites_neither_its_input_nor_its_mirror(umls, tmp_path):
    (tmp_path / "cuis.tsv").write_text("cui\nHEART\n")
    for output in (tmp_path / "cuis.tsv", umls.location):
        with pytest.raises(InputError, match="is an input"):
            extract(tmp_path / "cuis.tsv", db=umls, output=output)
    assert (tmp_path / "cuis.tsv").read_text() == "cui\nHEART\n"


@pytest.mark.parametrize(
    ("system", "value", "group"),
    [("ccs", "7.2.11", "CCS_SD108"), ("charlson", "chf", "CHARLSON_chf")],
)
def test_a_group_is_a_code_of_its_system_in_any_mirror(umls, system, value, group):
    assert value in valid_codes(umls, system)
    assert [atom.cui for atom in atoms_of_codes(umls, system, [value, "nothing"])] == [group]
    assert ancestry(umls, [f"{system}:{value}"]).parents[f"{system}:{value}"] == (group,)
