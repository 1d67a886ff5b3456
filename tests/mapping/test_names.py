import pytest

from learner.errors import InputError
from ontokit.mapping.codes import Value
from ontokit.mapping.names import map_names, name_index, ranked_concepts
from ontokit.mapping.names.everyday import common_conditions, condition_named
from ontokit.mapping.names.wording import parts_of
from ontokit.mirror import load, open_mirror, search_names
from tests.mapping.columns import codes, mapped, rows_of
from tests.mirror.releases import atom, write_release

# The conditions of Min et al. (2017), with model-labelled codes that would be sensible for each.
CONDITIONS = {
    "Angina or coronary artery disease": ("I20", "I25.1"),
    "Arthritis of hand or wrist": ("M13", "M19"),
    "Arthritis of hip or knee": ("M13", "M16", "M17", "M19"),
    "Back pain": ("M54.5", "M54.9"),
    "Congestive heart failure": ("I50",),
    "Emphysema/Asthma/COPD": ("J43", "J44", "J45"),
    "Diabetes": ("E08-E13", "E11"),
    "Crohn's disease, ulcerative colitis or inflammatory bowel disease": ("K50", "K51"),
    "Hypertension": ("I10",),
    "Myocardial infarction": ("I21",),
    "Other heart conditions": ("I30-I5A", "I51"),
    "Sciatica": ("M54.3",),
    "Stroke": ("I63",),
}


NOT_HAD = [
    *("Family history of diabetes", "No history of stroke", "never had asthma", "denies HTN"),
    *("HIV-", "?MI", "possible stroke", "mother had cancer", "Other cancer", "non-diabetic"),
    *("diabetes medication", "age at diagnosis of diabetes", "E10 diabetes", "cancer-free"),
]


def named(mirror, names, vocabulary=None, earlier=()):
    values = [Value(name, name, 1) for name in names]
    return {e.value: e for e in map_names(mirror, "names", values, vocabulary, earlier)}


def offered(entry):
    return codes(entry.targets or entry.candidates)


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_condition_maps_rightly_or_has_a_sensible_candidate(sample, name):
    entry = named(sample, [name], "icd10cm")[name]
    assert all(code.startswith(CONDITIONS[name]) for code in codes(entry.targets))
    assert offered(entry)[0].startswith(CONDITIONS[name])


def test_everyday_names_get_the_right_first_candidate_in_one_vocabulary(sample, shared):
    cases = {row["name"]: row["right"].split() for row in rows_of(shared / "cases/names.csv")}
    entries = mapped(sample, list(cases), "text")
    assert sum(offered(entries[name])[0] in right for name, right in cases.items()) >= 19
    assert len({t.system for e in entries.values() for t in e.targets + e.candidates}) == 1


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("colon cancer", "C18"),  # not a part of the colon
        ("glaucoma", "H40"),  # not the block of the same title
        ("hypertension", "I10"),  # not "Other hypertension"
        ("shingles", "B02"),  # an inclusion term
        ("OCD", "F42"),  # initials
        ("stomach ulcer", "K25"),
        ("overactive thyroid", "E05.9"),
        ("heart burn", "R12"),
        ("migrane", "G43"),
        ("osteoperosis", "M81"),  # the common disease, though osteopetrosis is as near
        ("emphazema", "J43"),
        ("MS", "G35"),
        ("larynx ca", "C32"),
        ("laryngostenosis", "J38.6"),
        ("splenic tuberculosis", "A18.85"),
        ("south african tick-bite fever", "A77.1"),  # words from several names of the code
    ],
)
def test_the_first_candidate_is_as_wide_as_the_name(sample, name, code):
    assert offered(named(sample, [name], "icd10cm")[name])[0] == code


@pytest.mark.parametrize("name", ["CHF with COPD", "COPD and CHF", "CHF COPD", "chf/copd"])
def test_two_conditions_in_one_name_bring_candidates_for_each(sample, name):
    assert {code[:3] for code in offered(named(sample, [name])[name])[:2]} == {"I50", "J44"}


@pytest.mark.parametrize(
    ("name", "icd10", "icd9"),
    [
        ("Hypertension", "I10", "401"),
        ("Heart attack", "I21", "410"),
        ("MCQ160e - Ever told you had heart attack", "I21", "410"),
        (
            "Has a doctor or other health professional ever told you that you have gout?",
            "M10",
            "274",
        ),
        ("hx_sciatica", "M54.3", "724.3"),  # which is not listed as common
        ("asthma (yes/no)", "J45", "493"),
        ("Stroke (CVA)", "I63", "434.91"),
        ("Cancer, other than skin", "C80.1", "199.1"),
        ("NSTEMI", "I21.4", "410.7"),
        ("breast ca", "C50", "174"),
        ("ca prostate", "C61", "185"),
        ("HIV", "B20", "042"),
    ],
)
def test_survey_wording_and_shorthand_get_a_proposal_to_check(sample, name, icd10, icd9):
    for system, code in [("icd10cm", icd10), ("icd9cm", icd9)]:
        entry = named(sample, [name], system)[name]
        assert (entry.status, codes(entry.targets)) == ("flagged", [code])
        assert entry.candidates[0] == entry.targets[0]


def test_each_common_condition_has_its_codes_and_no_name_of_another(sample):
    conditions = common_conditions()
    for system, without in [("icd10cm", []), ("icd9cm", ["COVID-19"])]:
        index = name_index(sample, system)
        held = {concept.code for concept in index.concepts}
        assert [c.title for c in conditions if c.codes[system] not in held] == without
    assert all(condition_named(name)[0] == c for c in conditions for name in c.names)


def test_an_everyday_name_reaches_another_vocabulary_by_its_clinical_name(tmp_path):
    atoms = [atom("CL1", "Myocardial infarction", "OWN", "X1")]
    load(write_release(tmp_path, MRCONSO=atoms), db=tmp_path / "own.sqlite")
    entries = named(open_mirror(tmp_path / "own.sqlite"), ["heart attack", "MI"], "own")
    assert [codes(entry.targets) for entry in entries.values()] == [["X1"], ["X1"]]


def test_an_abbreviation_is_a_whole_word(sample):
    assert not any("utili" in t.name.lower() for t in named(sample, ["UTI"])["UTI"].candidates)
    assert not any("utili" in match.str.lower() for match in search_names(sample, "UTI"))


def test_an_inclusion_term_is_only_proposed(sample):
    entry = named(sample, ["High blood pressure"])["High blood pressure"]
    assert (entry.status, entry.flags, offered(entry)) == ("flagged", ("inclusion term",), ["I10"])


def test_the_vocabulary_is_the_one_chosen_or_else_the_one_used_before(sample):
    name = "high blood pressure"
    chosen = named(sample, [name], "icd9cm")[name]
    assert offered(chosen)[0] == "401"
    assert named(sample, [name], None, [chosen])[name] == chosen
    with pytest.raises(InputError, match="no vocabulary 'mesh'"):
        named(sample, [name], "mesh")


def test_a_search_has_the_order_of_mapping(sample):
    candidates = named(sample, ["lung cancer"])["lung cancer"].candidates
    assert ranked_concepts(name_index(sample, "icd10cm"), "lung cancer", 50)[:10] == candidates


def test_other_sources_lend_their_synonyms(db, tmp_path):
    atoms = [
        atom("CL1", "Lumbago", "ICD9CM", "724.2"),
        atom("CL1", "Bad back", "LAY", aui="A2"),
        atom("CL3", "Backache", "ICD9CM", "724.5"),
    ]
    load(write_release(tmp_path, MRCONSO=atoms), db=db)
    entry = named(open_mirror(db), ["bad back"], "icd9cm")["bad back"]
    assert (entry.status, entry.targets) == ("mapped", (("icd9cm", "724.2", "CL1", "Lumbago"),))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SCIATICA", ["724.3"]),
        ("heart_failure", ["428"]),
        ("EssentialHypertension", ["401"]),
        ("Emphysema/Asthma", ["492", "493"]),
    ],
)
def test_exact_normalised_and_compound_names_are_sure(sample, name, expected):
    entry = named(sample, [name], "icd9cm")[name]
    assert (entry.status, codes(entry.targets)) == ("mapped", expected)


@pytest.mark.parametrize(
    "name", ["diabetis melitus", "No asthma", "Asthma-", *NOT_HAD, "MS", "osteoperosis"]
)
def test_a_near_match_is_never_proposed(sample, name):
    entry = mapped(sample, [name], "text")[name]
    assert (entry.status, entry.flags, entry.targets) == ("flagged", ("near match only",), ())


def test_a_name_of_two_concepts_is_flagged(made_up):
    entries = named(made_up, ["cold", "qzqzqz"], "zoo")
    assert (entries["cold"].flags, entries["cold"].targets) == (("several readings",), ())
    assert entries["qzqzqz"].status == "unmapped"


def test_the_parts_of_a_compound_share_its_subject():
    assert parts_of("Ulcer of heel or ankle") == ["Ulcer of heel", "Ulcer of ankle"]
    assert parts_of("ulcer w/o bleeding") == []


def test_a_denied_list_gives_no_concept(sample):
    name = "No asthma or emphysema"
    assert named(sample, [name])[name].targets == ()
