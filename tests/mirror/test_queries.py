from sqlalchemy import select

from ontokit.mirror import among, load, open_mirror, preferred_names
from ontokit.mirror.opening import open_unfilled
from ontokit.mirror.schema import atoms
from tests.mirror.releases import atom, write_release


def test_among_takes_any_number_of_any_texts(meta, db):
    mirror = open_unfilled(db)
    load(meta, db=mirror)
    many = ["Sjögren", "') OR 1=1 --", "a\0b", *map(str, range(100_000))]
    with mirror.engine.connect() as connection:
        for values, expected in [(many, ["CL3"]), ([], []), (["Cow"], ["CL4"])]:
            query = select(atoms.c.cui).where(among(atoms.c.str, values))
            assert connection.scalars(query).all() == expected


def test_a_name_is_the_preferred_atom_then_the_highest_rank_then_the_lowest_aui(tmp_path, db):
    rows = [
        atom("CL1", "ranked", "ZOO", aui="A1", ts="S"),
        atom("CL1", "preferred", "FARM", aui="A2"),
        atom("CL2", "lower", "FARM", aui="A3", ts="S"),
        atom("CL2", "ranked", "ZOO", aui="A4", ts="S"),
        atom("CL3", "later", aui="A10", ts="S"),
        atom("CL3", "earlier", aui="A9", ts="S"),
    ]
    load(write_release(tmp_path / "META", MRCONSO=rows), db=db)
    names = preferred_names(open_mirror(db), ["CL1", "CL2", "CL3", "CL4"])
    assert names == {"CL1": "preferred", "CL2": "ranked", "CL3": "earlier"}
