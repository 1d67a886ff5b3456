"""Time `ontokit extract` for 10,000 codes, and for a concept near the root of the largest source.

    python benchmarks/load.py --scale 1 --keep DIR
    python benchmarks/extract.py --db DIR/mirror.sqlite

Each is the whole command, files included, in a process of its own.
"""

import argparse
import random
import tempfile
from pathlib import Path

from load import measured
from sqlalchemy import select

from ontokit.hierarchy import ancestry
from ontokit.mirror import code_node, open_mirror, system_of
from ontokit.mirror.links import links_down
from ontokit.mirror.queries import code_atoms
from ontokit.mirror.schema import atoms, links


def some_codes(mirror, count):
    with mirror.engine.connect() as connection:
        codes = sorted(connection.scalars(select(atoms.c.code).where(code_atoms("ICD9CM"))))
    chosen = random.Random(0).sample(codes, count)
    return [code_node(system_of("ICD9CM", code), code) for code in chosen]


def top_concept(mirror, sab):
    """Return the highest concept that has several children."""
    query = select(links.c.cui1).where(links.c.sab == sab, links.c.rel == "PAR").limit(1)
    with mirror.engine.connect() as connection:
        above = ancestry(mirror, [connection.scalar(query)], [sab])
    forks = [cui for cui in above.parents if len(list(links_down(mirror, [cui], [sab]))) > 1]
    return min(forks, key=lambda cui: (len(above.above(cui)), cui))


def run(title, folder, db, *arguments):
    output = folder / "hierarchy.tsv"
    command = ["extract", *arguments, "--db", db, "-o", output]
    measured(title, "-c", "from ontokit.cli import main; main()", *command)
    with output.open(encoding="utf-8") as file:
        print(f"{'':<14}{sum(1 for _ in file) - 1:,} links")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--db", required=True, help="a mirror that holds ICD9CM")
    db = parser.parse_args().db
    mirror = open_mirror(db)
    sources = mirror.sources()
    largest = max(sources, key=lambda sab: sources[sab].links)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "codes.txt").write_text("\n".join(["cui", *some_codes(mirror, 10_000)]))
        run("10,000 codes", folder, db, "--cuis", folder / "codes.txt")
        top = top_concept(mirror, largest)
        run(f"top of {largest}", folder, db, "--cuis", top, "--sources", largest)


if __name__ == "__main__":
    main()
