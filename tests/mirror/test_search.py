import pytest

from learner.errors import InputError
from ontokit.mirror import load, open_mirror, search_names
from ontokit.mirror.opening import open_unfilled
from ontokit.mirror.words import normal_words
from tests.mirror.releases import atom, write_release

CASES = [
    ("  HEART failure", "428", "exact"),
    ("failure, congestive heart", "428.0", "normalised"),
    ("iron deficiency anaemia", "280", "normalised"),
    ("esential hypertention", "401", "near"),
    ("acute myocard inf", "410", "near"),
    ("really bad sciatica", "724.3", "near"),
]


@pytest.mark.parametrize(("text", "code", "match"), CASES)
def test_a_name_finds_its_concept(sample, text, code, match):
    found = search_names(sample, text, 2, sources=["icd9cm"])
    assert (code, match) in [(atom.code, atom.match) for atom in found]


def test_each_concept_comes_once_and_the_best_first(sample):
    found = search_names(sample, "heart failure", 30)
    assert len({atom.cui for atom in found}) == 30
    assert [atom.score for atom in found] == sorted((atom.score for atom in found), reverse=True)


def test_both_databases_give_the_same_results(postgres_url, tmp_path):
    mirrors = [open_unfilled(db) for db in (postgres_url, tmp_path / "m.sqlite")]
    for mirror in mirrors:
        load("sample", sources="ICD9CM", db=mirror)
    for text in [*(case[0] for case in CASES), "other", "Ménière's", "type 2 diabetes", "and"]:
        first, second = (search_names(mirror, text, 50) for mirror in mirrors)
        assert first == second != []


def test_search_syntax_is_plain_text(meta, db):
    load(meta, db=db)
    mirror = open_mirror(db)
    for text in ['cow" OR *', "cow' & !:* \\", "NEAR(cow\0)", "cow " + "é" * 2000]:
        assert [atom.cui for atom in search_names(mirror, text)] == ["CL4"]
    assert search_names(mirror, "*?") == []
    with pytest.raises(InputError, match="3,000"):
        search_names(mirror, "cow " * 1000)


def test_the_index_follows_a_load(meta, db, tmp_path):
    mirror = open_unfilled(db)
    assert search_names(mirror, "cow") == []
    load(meta, db=mirror)
    assert search_names(mirror, "sjogren")[0].str == "Sjögren"
    load(write_release(tmp_path / "new", MRCONSO=[atom("CL7", "Hen", "FARM")]), db=mirror)
    assert search_names(mirror, "sjogren") == []
    assert search_names(mirror, "hens")[0].cui == "CL7"


@pytest.mark.parametrize(
    ("one", "other"),
    [("Crohn's disease", "DISEASE, CROHN, NOS"), ("arteries", "artery"), ("oedema", "edema")],
)
def test_spellings_of_one_name_normalise_alike(one, other):
    assert normal_words(one) == normal_words(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("hepatitis A", "hepatitis"), ("AIDS", "aid"), ("with coma", "without coma"), ("MS", "M")],
)
def test_different_names_stay_different(one, other):
    assert normal_words(one) != normal_words(other)
