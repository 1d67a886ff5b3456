import pytest

from ontokit.mapping.abbreviations import parts_of
from tests.mapping.columns import codes, mapped

# The conditions of Min et al. (2017), with model-labelled codes that would be sensible for each.
CONDITIONS = {
    "Angina or coronary artery disease": ("413", "414", "I20", "I25.1"),
    "Arthritis of hand or wrist": ("715.94", "716.94", "M19.03", "M19.04"),
    "Arthritis of hip or knee": ("715.95", "715.96", "M16", "M17"),
    "Back pain": ("724.2", "724.5", "M54.5", "M54.9"),
    "Congestive heart failure": ("428.0",),
    "Emphysema/Asthma/COPD": ("492", "493", "496", "J44"),
    "Diabetes": ("250",),
    "Crohn's disease, ulcerative colitis or inflammatory bowel disease": ("555", "556", "K50"),
    "Hypertension": ("401", "I10"),
    "Myocardial infarction": ("410", "I21"),
    "Other heart conditions": ("420-429",),
    "Sciatica": ("724.3",),
    "Stroke": ("434", "436", "I63"),
}


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_condition_maps_rightly_or_has_a_sensible_candidate(sample, name):
    entry = mapped(sample, [name], "text")[name]
    assert all(code.startswith(CONDITIONS[name]) for code in codes(entry.targets))
    offered = entry.targets or entry.candidates[:5]
    assert any(code.startswith(CONDITIONS[name]) for code in codes(offered))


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
    entry = mapped(sample, [name], "text")[name]
    assert (entry.status, codes(entry.targets)) == ("mapped", expected)


@pytest.mark.parametrize("name", ["diabetis melitus", "No asthma or emphysema", "CHF", "Asthma-"])
def test_a_near_match_is_never_proposed(sample, name):
    entry = mapped(sample, [name], "text")[name]
    assert (entry.status, entry.flags, entry.targets) == ("flagged", ("near match only",), ())


def test_a_name_of_two_concepts_is_flagged(made_up):
    entries = mapped(made_up, ["cold", "qzqzqz"], "text")
    assert (entries["cold"].flags, entries["cold"].targets) == (("several readings",), ())
    assert entries["qzqzqz"].status == "unmapped"


def test_the_parts_of_a_compound_share_its_subject():
    assert parts_of("Ulcer of heel or ankle") == ["Ulcer of heel", "Ulcer of ankle"]
    assert parts_of("ulcer w/o bleeding") == []
