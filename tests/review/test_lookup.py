from ontokit.mapping import MappedConcept
from ontokit.mirror import load, open_mirror
from ontokit.review.lookup import card, search
from tests.mirror.releases import write_release


def test_a_card_has_the_relatives_of_a_code_or_a_concept_on_any_database(db, tmp_path):
    load(write_release(tmp_path / "META"), db=db)
    mirror = open_mirror(db)
    for found in [
        search(mirror, "zoo", "animal")["cards"][0],
        card(mirror, MappedConcept("", "", "CL1", "")),
    ]:
        assert [parent[2] for parent in found["parents"]] == ["CL0"]
        assert [child[2] for child in found["children"]] == ["CL2"]
