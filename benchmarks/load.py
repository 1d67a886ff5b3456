"""Time `ontokit load` against a plain sqlite3 executemany load of the same synthetic release.

    python benchmarks/load.py --scale 0.05
    python benchmarks/load.py --scale 1 --keep DIR    # reuses DIR/META, leaves DIR/mirror.sqlite

The plain load takes every row and column in one transaction, then builds the mirror's indexes.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path


def plain_load(meta, database):
    from ontokit.mirror.loaders.rrf import FIELDS

    with closing(sqlite3.connect(database)) as connection, connection:
        for table, fields in FIELDS.items():
            columns = fields.split()
            connection.execute(f"CREATE TABLE {table.name} ({', '.join(columns)})")
            insert = f"INSERT INTO {table.name} VALUES ({','.join('?' * len(columns))})"
            with Path(meta, f"{table.name.upper()}.RRF").open(encoding="utf-8") as file:
                connection.executemany(insert, (line.split("|")[:-1] for line in file))
            for index in table.indexes:
                keys = ", ".join(index.columns.keys())
                connection.execute(f"CREATE INDEX {index.name} ON {table.name} ({keys})")


def measured(title, *arguments):
    """Run Python in a process of its own, print what it took, and return its wall time."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{title} failed")
    megabytes = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"{title:<14}{seconds:8.1f} s {cpu:8.1f} s of CPU {megabytes:7,.0f} MB", flush=True)
    return seconds


def remove_database(path):
    for part in path.parent.glob(f"{path.name}*"):
        part.unlink()


def gigabytes(*paths):
    return f"{sum(path.stat().st_size for path in paths) / 1e9:.2f} GB"


def compare(folder, scale, baseline):
    meta, mirror, plain = folder / "META", folder / "mirror.sqlite", folder / "plain.sqlite"
    written_last = meta / "MRDOC.RRF"
    if not written_last.exists() or f"|synthetic-{scale:g}|" not in written_last.read_text():
        written_last.unlink(missing_ok=True)
        measured("generate", Path(__file__).with_name("synthetic_umls.py"), meta, scale)
    remove_database(mirror)
    cli = "from ontokit.cli import main; main()"
    ours = measured("ontokit load", "-c", cli, "load", meta, "--db", mirror)
    print(f"Scale {scale:g}: {gigabytes(*meta.iterdir())} of files, {gigabytes(mirror)} of mirror")
    if baseline:
        remove_database(plain)
        theirs = measured("executemany", __file__, "--plain", meta, plain)
        remove_database(plain)
        print(f"ontokit load is {theirs / ours:.1f} times as fast")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scale", type=float, default=0.05, help="1 is a full release")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the files and the mirror")
    parser.add_argument("--no-baseline", action="store_true", help="skip the plain load")
    parser.add_argument("--plain", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.plain:
        plain_load(*options.plain)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(options.keep or Path(scratch), options.scale, not options.no_baseline)


if __name__ == "__main__":
    main()
