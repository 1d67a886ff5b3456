"""Write a synthetic download with the size and format of Athena's. It holds no OMOP content.

    python benchmarks/synthetic_omop.py OUT [SCALE]

Scale 1 has 6 million concepts, 75 million rows of CONCEPT_ANCESTOR and about 39 million of
CONCEPT_RELATIONSHIP, in 4.5 GB. Three concepts in five are standard. They lie in layers, with one
or two parents each, and the ancestors are their true closure. The others map to them.
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from scipy import sparse

CONCEPTS, ANCESTORS, RELATIONSHIPS = 6_000_000, 75_000_000, 39_000_000
STANDARD = 0.6
LAYERS, GROWTH, SECOND_PARENT = 12, 2.2, 0.35
CHUNK = 1_000_000
VALID = {"valid_start_date": "19700101", "valid_end_date": "20991231", "invalid_reason": ""}


def write(file, **columns):
    """Append rows. A plain text fills its column."""
    rows = len(next(iter(columns.values())))
    table = pa.table(
        {k: pa.repeat(v, rows) if isinstance(v, str) else v for k, v in columns.items()}
    )
    if not file.tell():
        file.write(("\t".join(columns) + "\n").encode())
    csv.write_csv(
        table, file, csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    )


def layered(count, draw):
    """Return the links from child to parent. A second parent is near the first, as in life."""
    sizes = np.maximum(GROWTH ** np.arange(LAYERS) / (GROWTH ** np.arange(LAYERS)).sum() * count, 1)
    starts = np.r_[0, np.cumsum(sizes.astype(int))]
    starts[-1] = count
    links = []
    for top, first, last in zip(starts, starts[1:], starts[2:], strict=False):
        children = np.arange(first, last)
        parents = (children - first) * (first - top) // (last - first)
        others = (parents + draw.integers(1, 3, len(children))) % (first - top)
        second = (draw.random(len(children)) < SECOND_PARENT) & (others != parents)
        links += [np.c_[children, top + parents], np.c_[children, top + others][second]]
    return np.concatenate(links)


def write_ancestors(file, links, ids, count):
    """Write each pair with its fewest steps, and return the number of rows."""
    step = sparse.csr_array((np.ones(len(links), bool), links.T), (count, count))
    reached, rows = sparse.eye_array(count, dtype=bool, format="csr"), 0
    for level in range(LAYERS):  # in layers, all paths between two concepts are equally long
        below, above = reached.nonzero()
        order = np.random.default_rng(level).permutation(len(below))
        for start in range(0, len(order), CHUNK):
            part = order[start : start + CHUNK]
            write(
                file,
                ancestor_concept_id=ids[above[part]],
                descendant_concept_id=ids[below[part]],
                min_levels_of_separation=str(level),
                max_levels_of_separation=str(level),
            )
        reached, rows = reached @ step, rows + len(below)
    return rows


def write_concepts(file, ids, standard, draw):
    for part in np.array_split(draw.permutation(len(ids)), len(ids) // CHUNK + 1):
        is_standard, codes = part < standard, pc.cast(pa.array(part * 7 + 100_000), pa.string())
        write(
            file,
            concept_id=ids[part],
            concept_name=pc.binary_join_element_wise(
                "Synthetic concept", codes, "25 MG Oral Tablet", " "
            ),
            domain_id="Drug",
            vocabulary_id=np.where(is_standard, "RxNorm", "NDC"),
            concept_class_id="Clinical Drug",
            standard_concept=np.where(is_standard, np.where(part < standard // 500, "C", "S"), ""),
            concept_code=codes,
            **VALID,
        )


def write_relationships(file, links, ids, standard, total, draw):
    everyone = np.arange(len(ids))
    maps = np.c_[
        everyone, np.where(everyone < standard, everyone, draw.integers(0, standard, len(ids)))
    ]
    others = draw.integers(0, standard, (max(total // 2 - len(links) - len(maps), 0), 2))
    for pairs, names in [
        (links, ("Is a", "Subsumes")),
        (maps, ("Maps to", "Mapped from")),
        (others, ("Has brand name", "Brand name of")),
    ]:
        for part in np.array_split(ids[pairs], len(pairs) // CHUNK + 1):
            for (one, two), name in zip((part.T, part.T[::-1]), names, strict=True):
                write(file, concept_id_1=one, concept_id_2=two, relationship_id=name, **VALID)


def main(out, scale):
    out.mkdir(parents=True, exist_ok=True)
    draw, count = np.random.default_rng(0), int(CONCEPTS * scale)
    ids, standard = 1 + draw.choice(46_000_000, count, replace=False), int(count * STANDARD)
    links = layered(standard, draw)
    with (out / "CONCEPT.csv").open("wb") as file:
        write_concepts(file, ids, standard, draw)
    with (out / "CONCEPT_ANCESTOR.csv").open("wb") as file:
        rows = write_ancestors(file, links, ids, standard)
    with (out / "CONCEPT_RELATIONSHIP.csv").open("wb") as file:
        write_relationships(file, links, ids, standard, int(RELATIONSHIPS * scale), draw)
    with (out / "VOCABULARY.csv").open("wb") as file:
        write(file, vocabulary_id=["None"], vocabulary_version=f"synthetic-{scale:g}")
    print(f"{count:,} concepts and {rows:,} ancestor rows, for {ANCESTORS * scale:,.0f} aimed at")


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]) if len(sys.argv) > 2 else 1)
