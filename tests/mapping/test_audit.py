from learner.data.hierarchy import Hierarchy
from ontokit.hierarchy import Change, Extraction, Reason
from ontokit.report.audit import changed_links
from ontokit.statistics.small_cells import SmallCells


def test_the_audit_lists_codes_placed_by_majority_unless_small_cells_are_masked():
    change = Change("G", "icd10cm:E11", "CCS", Reason.MAJORITY, "9 of the 10 billable codes of E11")
    names = {"G": "Diabetes", "icd10cm:E11": "Type 2"}
    extraction = Extraction(Hierarchy({"icd10cm:E11": ["G"]}, names), (change,))
    shown, masked = (changed_links(extraction, SmallCells(least)) for least in (1, 11))
    assert [link[:2] for link in shown.placed] == [("Diabetes", "E11 Type 2")]
    assert (masked.by_majority, masked.placed, masked.links) == (None, [], [])
