"""Time `ontokit load` against a plain sqlite3 executemany load of a synthetic Athena download.

    python benchmarks/synthetic_omop.py DIR 1    # or a smaller scale
    python benchmarks/load_omop.py DIR

The plain load takes every row in one transaction, and then indexes the columns that a hierarchy
is looked up by. Its time before the indexes is printed too.
"""

import argparse
import csv
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from load import gigabytes, measured, remove_database

INDEXES = {
    "CONCEPT": ["concept_id", "concept_code"],
    "CONCEPT_ANCESTOR": ["ancestor_concept_id", "descendant_concept_id"],
    "CONCEPT_RELATIONSHIP": ["concept_id_1", "concept_id_2"],
}


def plain_load(folder, database):
    start = time.perf_counter()
    with closing(sqlite3.connect(database)) as connection, connection:
        for table in INDEXES:
            with Path(folder, f"{table}.csv").open(encoding="utf-8", newline="") as file:
                rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
                names = next(rows)
                typed = [f"{n} INTEGER" if "concept_id" in n or "levels" in n else n for n in names]
                connection.execute(f"CREATE TABLE {table} ({', '.join(typed)})")
                marks = ",".join("?" * len(names))
                connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        print(f"{'  its rows':<14}{time.perf_counter() - start:8.1f} s", file=sys.stderr)
        for table, columns in INDEXES.items():
            for column in columns:
                connection.execute(f"CREATE INDEX by_{column} ON {table} ({column})")


def compare(folder, baseline):
    mirror, plain = folder / "mirror.sqlite", folder / "plain.sqlite"
    remove_database(mirror)
    cli = "from ontokit.cli import main; main()"
    ours = measured("ontokit load", "-c", cli, "load", folder, "--db", mirror)
    print(f"{gigabytes(*folder.glob('*.csv'))} of files, {gigabytes(mirror)} of mirror", flush=True)
    if baseline:
        remove_database(plain)
        theirs = measured("executemany", __file__, folder, "--plain", plain)
        remove_database(plain)
        print(f"ontokit load is {theirs / ours:.1f} times as fast")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="what synthetic_omop.py wrote")
    parser.add_argument("--no-baseline", action="store_true", help="skip the plain load")
    parser.add_argument("--plain", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.plain:
        plain_load(options.folder, options.plain)
    else:
        compare(options.folder, not options.no_baseline)


if __name__ == "__main__":
    main()
