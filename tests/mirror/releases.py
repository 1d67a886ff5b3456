"""Small made-up releases. Their identifiers mean nothing in UMLS."""

from sqlalchemy import select

from ontokit.mirror import open_mirror
from ontokit.mirror.schema import metadata


def atom(cui, name, sab="ZOO", code=None, aui=None, tty="PT", lat="ENG", ts="P"):
    return (
        f"{cui}|{lat}|{ts}|L1|PF|S1|Y|{aui or 'A' + cui}||||{sab}|{tty}|{code or cui}|{name}|0|N||"
    )


def link(one, rel, two, sab="ZOO", rela=""):
    return f"{one}|A{one}|AUI|{rel}|{two}|A{two}|AUI|{rela}|R1||{sab}|{sab}|||N||"


FILES = {
    "MRCONSO": [
        atom("CL0", "Zoo", "SRC", "V-ZOO", tty="RHT"),
        atom("CL1", "Animal"),
        atom("CL2", '"Dog", it\'s \\N 100%'),
        atom("CL3", "NA"),
        atom("CL3", "Sjögren", "FARM", aui="A9"),
        atom("CL4", "Cow", "FARM"),
        atom("CL5", "Perro", "ZOOSPA", lat="SPA"),
    ],
    "MRREL": [
        link("CL1", "PAR", "CL0"),
        link("CL2", "PAR", "CL1"),
        link("CL1", "CHD", "CL2"),
        link("CL2", "RO", "CL3"),
        link("CL3", "RB", "CL1"),
        link("CL2", "RQ", "CL3", rela="mapped_to"),
        link("CL4", "RQ", "CL3", "FARM", "classifies"),
        link("CL5", "PAR", "CL1", "ZOOSPA"),
    ],
    "MRSTY": ["CL1|T900|A1|Beast|AT1||"],
    "MRRANK": ["0020|ZOO|PT|N|", "0010|FARM|PT|N|"],
    "MRCUI": ["CL8|2020AA|SY|||CL2|Y|", "CL9|2020AA|DEL|||||"],
    "MRDOC": ["RELEASE|umls.release.name|release_info|2031AB|"],
}


def write_release(folder, **changed):
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in (FILES | changed).items():
        if rows is not None:
            (folder / f"{name}.RRF").write_bytes("".join(f"{row}\n" for row in rows).encode())
    return folder


def contents(db):
    """Return the rows of each UMLS table, in order."""
    mirror = open_mirror(db)
    with mirror.engine.connect() as connection:
        return {
            name: sorted(connection.execute(select(table)))
            for name, table in metadata.tables.items()
            if name.startswith("mr")
        }
