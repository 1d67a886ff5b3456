import pytest

from ontokit.mirror import code_node, split_node, system_named, system_of


@pytest.mark.parametrize(
    ("system", "codes"),
    [("icd9cm", "401.9 042 V45.81 E030 001-139.99"), ("icd9proc", "40.19 40 35-39.99")],
)
def test_the_dot_tells_a_procedure_from_a_diagnosis(system, codes):
    assert {system_of("ICD9CM", code) for code in codes.split()} == {system}


def test_a_system_is_named_in_any_case():
    assert system_named("ICD-10-CM").name == "icd10cm"
    assert system_named("Msh").source == "MSH"


def test_a_code_node_is_told_from_an_obo_concept():
    assert split_node(code_node("doid", "DOID:4")) == ("doid", "DOID:4")
    assert split_node("DOID:4") is None
    assert split_node("FBbt:4") is None
