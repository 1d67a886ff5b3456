"""Write a synthetic release with the size and shape of UMLS. It holds no UMLS content.

    python benchmarks/synthetic_umls.py OUT [SCALE]

Scale 1 has the row counts of 2025AA. Three atoms in five are English, and about 22% of MRREL is
PAR or CHD. SYNBIG is a deep source with several parents to a concept (490,000 concepts at scale 1).
The sample's ICD9CM is included on synthetic CUIs, so that real codes can be mapped.
"""

import gzip
import re
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ontokit.resources import UMLS_SAMPLE

CONCEPTS, LINKS, TYPES, RETIREMENTS = 3_420_000, 62_900_000, 3_800_000, 2_700_000
ATOMS_EACH = 5  # the first two are in hierarchies, the third is a synonym, the rest are foreign
CHUNK = 40_000  # concepts

SOURCES = pa.array(["SYNBIG", *(f"SYN{n:02d}" for n in range(1, 40))])
OTHER_RELS = pa.array(["RO"] * 12 + ["SY"] * 4 + ["RQ", "RB", "RN", "AQ"])
OTHER_RELAS = pa.array(["", "", "has_finding_site", "translation_of", "mapped_to", "has_method"])


def sample_lines(name):
    text = gzip.decompress(UMLS_SAMPLE.joinpath(f"{name}.RRF.gz").read_bytes())
    return [line for line in text.decode().splitlines(keepends=True) if "|ICD9CM|" in line]


def label(prefix, numbers, width):
    digits = pc.ascii_lpad(pa.array(numbers).cast(pa.string()), width, "0")
    return pc.binary_join_element_wise(prefix, digits, "")


def cui(concepts):
    return label("C", concepts, 7)


def aui(atoms):
    return label("A", atoms * 7_919 % 99_999_989, 8)  # distinct, and in no order


def write_rows(file, *fields):
    rows = pc.binary_join_element_wise(*fields, "\n", "|")
    file.write(rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()])


def source_of(atoms):
    concept, slot = np.divmod(atoms, ATOMS_EACH)
    by_slot = [concept % 7, 7 + concept % 23, concept % 7, 30 + concept % 5, 35 + concept % 5]
    return np.choose(slot, by_slot)


def parent_links(concepts, random):
    """Return children and parents, as atoms. Sources agree on which concepts are the broader."""
    ranked = random.permutation(concepts) * ATOMS_EACH
    atoms = np.concatenate([ranked, ranked + 1])
    sources = source_of(atoms)
    pairs = []
    for source in np.unique(sources):
        members = atoms[sources == source]
        child = np.arange(1, len(members))
        parent = (child - 1) // (2 if source == 0 else 8)
        pairs.append([members[child], members[parent]])
        if source == 0:
            second = parent - random.integers(1, 5, len(child))
            chosen = (second >= 0) & (random.random(len(child)) < 0.6)
            pairs.append([members[child[chosen]], members[second[chosen]]])
    return np.concatenate(pairs, axis=1)


def write_atoms(file, concepts, random):
    words = pa.array([w for line in sample_lines("MRCONSO") for w in line.split("|")[14].split()])
    for first in range(0, concepts, CHUNK):
        atoms = np.arange(first * ATOMS_EACH, min(first + CHUNK, concepts) * ATOMS_EACH)
        concept, slot = np.divmod(atoms, ATOMS_EACH)
        lat = pa.array(["ENG", "ENG", "ENG", "SPA", "FRE"]).take(slot)
        status = pa.array(["P", "S", "S", "P", "P"]).take(slot)
        tty = pa.array(["PT", "PT", "SY", "PT", "PT"]).take(slot)
        picks = random.integers(len(words), size=(6, len(atoms)))
        name = pc.binary_join_element_wise(*map(words.take, picks), " ")
        code, sab = label("1", concept, 7), SOURCES.take(source_of(atoms))
        terms = label("L", atoms, 8), "PF", label("S", atoms, 8), "Y"
        ids = aui(atoms), label("9", atoms, 8), code, ""
        flags = "0", "N", "256"
        write_rows(file, cui(concept), lat, status, *terms, *ids, sab, tty, code, name, *flags)


def write_links(file, concepts, total, random):
    child, parent = parent_links(concepts, random)
    tree = np.concatenate([[child, parent, 0 * child], [parent, child, 0 * child + 1]], axis=1)
    tree = tree[:, np.argsort(tree[0], kind="stable")]
    others_each = (total - tree.shape[1]) / concepts
    rels = pa.concat_arrays([pa.array(["PAR", "CHD"]), OTHER_RELS])
    relas = pa.concat_arrays([pa.array(["inverse_isa", "isa"]), OTHER_RELAS])
    for first in range(0, concepts, CHUNK):
        bounds = np.array([first, min(first + CHUNK, concepts)]) * ATOMS_EACH
        count = round(others_each * (bounds[1] - bounds[0]) / ATOMS_EACH)
        ends = random.integers(*bounds, count), random.integers(concepts * ATOMS_EACH, size=count)
        others = [*ends, random.integers(2, len(rels), count)]
        rows = np.concatenate([tree[:, slice(*np.searchsorted(tree[0], bounds))], others], axis=1)
        one, two, rel = rows[:, np.argsort(rows[0], kind="stable")]
        rela = relas.take(np.where(rel < 2, rel, 2 + two % len(OTHER_RELAS)))
        sab, rui = SOURCES.take(source_of(one)), label("R", one * 5 + rel, 9)
        left, right = ((cui(end // ATOMS_EACH), aui(end), "SCUI") for end in (one, two))
        write_rows(file, *left, rels.take(rel), *right, rela, rui, "", sab, sab, "0", "", "N", "")


def append_icd9(out, concepts):
    """Add ICD-9-CM on CUIs of its own, past the synthetic sources'."""
    numbers = {}

    def renamed(match):
        number = numbers.setdefault(match[2], concepts + len(numbers))
        return f"A9{number:08d}" if match[1] else f"C{number:07d}"

    for name in ("MRCONSO", "MRREL"):
        lines = [line for line in sample_lines(name) if "SRC_" not in line]
        with (out / f"{name}.RRF").open("a", encoding="utf-8") as file:
            file.write(re.sub(r"(A_)?ICD9CM_([^|]+)", renamed, "".join(lines)))


def write_release(out, scale):
    random = np.random.default_rng(0)
    concepts = round(CONCEPTS * scale)
    out.mkdir(parents=True, exist_ok=True)
    with (out / "MRCONSO.RRF").open("wb") as file:
        write_atoms(file, concepts, random)
    with (out / "MRREL.RRF").open("wb") as file:
        write_links(file, concepts, LINKS * scale, random)
    append_icd9(out, concepts)
    with (out / "MRSTY.RRF").open("wb") as file:
        rows = np.arange(round(TYPES * scale))
        typed, kind = cui(rows * concepts // len(rows)), label("T", rows % 127, 3)
        write_rows(file, typed, kind, "A1.2.3", "Synthetic Type", label("AT", rows, 8), "256")
    with (out / "MRCUI.RRF").open("wb") as file:
        rows = np.arange(round(RETIREMENTS * scale))
        write_rows(file, cui(rows + 5_000_000), "2020AA", "SY", "", "", cui(rows % concepts), "Y")
    with (out / "MRRANK.RRF").open("wb") as file:
        write_rows(file, label("", np.arange(len(SOURCES)), 4), SOURCES, "PT", "N")
    (out / "MRDOC.RRF").write_text(f"RELEASE|umls.release.name|release_info|synthetic-{scale:g}|\n")


if __name__ == "__main__":
    write_release(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 1.0)
