import pytest

from learner.errors import InputError
from ontokit.hierarchy import show


@pytest.fixture(scope="module")
def mirror(release, injuries):
    return release(injuries, retired=[("OLD", "SY", "HIP")])


@pytest.mark.parametrize("query", ["FALLS", "falls", "E880-E888", "icd9cm:E880-E888.9"])
def test_a_concept_is_shown_with_parents_children_and_codes(mirror, query):
    assert show(query, db=mirror).splitlines() == [
        "FALLS  Title of E880-E888.9 (E880-E888)",
        "  Codes",
        "    icd9cm:E880-E888.9  Title of E880-E888.9",
        "  Parents",
        "    ALL  Title of 001-999.99 (001-999)",
        "  Children",
        "    STAIRS  Title of E880 (E880)",
        "    icd9cm:E887  Title of E887",
    ]


def test_a_merged_cui_shows_its_successor(mirror):
    assert show("OLD", db=mirror).startswith("OLD was merged into HIP.\n\nHIP  ")


def test_a_dotless_code_lists_its_other_readings(sample):
    text = show("4019", db=sample)
    assert text.splitlines()[0].endswith("(401.9)")
    assert "Other matches\n  icd9proc:40.19" in text


def test_a_name_may_be_several_words(cli, mirror):
    assert cli("show", "title", "of", "820", "--db", mirror.location).stdout.startswith("HIP  ")


def test_an_unknown_code_gets_no_near_match(mirror):
    with pytest.raises(InputError, match="No code, CUI or name matches"):
        show("820.7", db=mirror)
