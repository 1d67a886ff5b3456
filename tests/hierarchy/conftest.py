import pytest

from ontokit.mirror import load, open_mirror


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """Load made-up RRF files. A term is "SAB code CUI", and a link (child, parent[, fields])."""

    def build(pairs, *, db=None, terms=(), retired=(), only=None):
        folder = tmp_path_factory.mktemp("release")
        atoms, links = [], []
        for term in dict.fromkeys([*terms, *(term for pair in pairs for term in pair[:2])]):
            sab, code, cui = term.split()
            tty = {"CCS": "SD", "SRC": "RHT"}.get(sab, "PT")
            atoms.append(f"{cui}|ENG|P||PF||Y|{term}||||{sab}|{tty}|{code}|Title of {code}|0|N||\n")
        for child, parent, *odd in pairs:
            fields = {"rela": "", "suppress": "N", "auis": True, **dict(*odd)}
            sab = parent.split()[0]
            forms = [("PAR", fields["rela"]), ("CHD", fields["rela"])]
            if sab in ("CCS", "GRP"):
                forms = [("RQ", "classifies"), ("RQ", "classified_as")]
            for (one, two), (rel, rela) in zip(
                [(child, parent), (parent, child)], forms, strict=True
            ):
                aui1, aui2 = (one, two) if fields["auis"] else ("", "")
                if only in (None, rel):
                    links.append(
                        f"{one.split()[2]}|{aui1}|AUI|{rel}|{two.split()[2]}|{aui2}|AUI|{rela}|||"
                        f"{sab}|{sab}|||{fields['suppress']}||\n"
                    )
        (folder / "MRCONSO.RRF").write_text("".join(atoms))
        (folder / "MRREL.RRF").write_text("".join(links))
        if retired:
            rows = [f"{old}|2020AA|{rel}|||{new}||\n" for old, rel, new in retired]
            (folder / "MRCUI.RRF").write_text("".join(rows))
        load(folder, db=db or folder / "mirror.sqlite")
        return open_mirror(db or folder / "mirror.sqlite")

    return build


@pytest.fixture(scope="session")
def injuries():
    """A corner of ICD-9-CM, on made-up CUIs that its codes share."""
    tree = {
        "001-999.99 ALL": ["800-829.99 FRACTURE", "E880-E888.9 FALLS", "314 HYPERKINETIC"],
        "800-829.99 FRACTURE": ["820 HIP", "829 FRACTURE"],
        "820 HIP": ["820.8 NECK"],
        "E880-E888.9 FALLS": ["E887 FRACTURE", "E880 STAIRS"],
        "314 HYPERKINETIC": ["314.0 ATTENTION"],
        "314.0 ATTENTION": ["314.01 HYPERKINETIC", "314.00 INATTENTIVE"],
    }
    pairs = [(f"ICD9CM {child}", f"ICD9CM {parent}") for parent in tree for child in tree[parent]]
    return [
        *pairs,
        ("ICD9CM E887 FRACTURE", "GRP 2603 GRPFALL"),
        ("ICD9CM 820.8 NECK", "GRP 226 GRPHIP"),
    ]
