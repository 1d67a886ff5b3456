import pytest

from ontokit.mirror.groupers import grouper
from ontokit.mirror.systems import grouper_of


@pytest.mark.parametrize(
    ("sab", "node", "groups"),
    [
        ("CCS", "icd9cm:428.0", "SD108"),
        ("CCS", "icd10cm:I50.9", "SD108"),
        ("CCS", "icd10cm:I50", "SD108"),
        ("CCS", "icd10cm:S72.0", "SD226"),
        ("CCS", "icd10cm:N18.31", "SD158"),
        ("CCS", "icd9cm:E849-E849.9", "SD2621"),
        ("CCS", "icd9proc:81.54", "SP152"),
        ("CCS", "icd10pcs:0SRC0J9", "SP152"),
        ("CCS", "icd9cm:420-429.99", ""),
        ("CCS", "icd9cm:4280?", ""),
        ("CHARLSON", "icd9cm:404.03", "chf rend"),
        ("CHARLSON", "icd9proc:42.82", ""),
        ("CHARLSON", "icd10cm:E11", ""),
        ("ELIXHAUSER", "icd10cm:I42.6", "chf alcohol"),
    ],
)
def test_a_code_is_placed_by_its_system_and_prefix(sab, node, groups):
    assert grouper(sab).membership(node).groups == tuple(f"{sab}_{g}" for g in groups.split())


def test_only_a_code_that_its_publisher_leaves_open_is_placed_by_majority():
    majority = {
        code: grouper("CCS").membership(f"icd10cm:{code}").majority
        for code in ("I50", "E11.9", "E11", "U07.1")
    }
    assert majority == {
        "I50": "",
        "E11.9": "",
        "E11": "93 of the 94 billable codes of E11",
        "U07.1": "formerly coded as B9729",
    }


@pytest.mark.parametrize("sab", ["CCS", "CHARLSON", "ELIXHAUSER"])
def test_every_group_with_members_is_in_the_tree(sab):
    own = grouper(sab)
    used = {g for rows in own.prefixes.values() for found in rows.values() for g in found.groups}
    assert used <= own.tree.below(f"SRC_V-{sab}")
    assert {grouper_of(group) for group in own.tree.above(*used)} == {sab}
