"""Whole commands beside those of an earlier release, with the same flags, taking turns.

    python benchmarks/release.py OLD_CLONE [--rows 1000000,10000000] [--runs 7]

OLD_CLONE is a checkout of that release. Both are byte-compiled, and have run once before.
"""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

import numpy as np
from scale import FLAGS, write_rows
from tasks import measured, task_file

HERE = Path(__file__).resolve().parent.parent


def command(clone, folder, words):
    """Each release has its own mirror and its own run."""
    start = (
        f"import os, sys; sys.path.insert(0, {str(clone)!r}); os.chdir({str(folder)!r}); "
        "os.environ['ONTOKIT_HOME'] = 'home'; from ontokit.cli import main; main()"
    )
    return [sys.executable, "-c", start, *words]


def compare(title, places, words, runs, warm=True):
    pair = [command(*place, words) for place in places]
    for each in pair if warm else ():
        measured(each)
    found = np.median([[measured(each)[1:] for each in pair] for _ in range(runs)], axis=0)
    (old, old_memory), (new, new_memory) = found
    print(
        f"{title:<34}{old:>8.1f}{new:>8.1f}{old / new:>8.2f}{old_memory:>9,.0f}{new_memory:>9,.0f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("old", type=Path)
    parser.add_argument("--rows", default="1000000,10000000")
    parser.add_argument("--runs", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        places = [(options.old.resolve(), Path(scratch, "old")), (HERE, Path(scratch, "new"))]
        for clone, folder in places:
            folder.mkdir()
            for package in ("ontokit", "learner"):
                compileall.compile_dir(clone / package, quiet=1)
        print(f"{'':<34}{'old, s':>8}{'new, s':>8}{'ratio':>8}{'old, MB':>9}{'new, MB':>9}")
        death, care = task_file("death", "train"), task_file("care", "train")
        works = {
            "learn on death, 20 rules": ["learn", death, *FLAGS, "-o", "run"],
            "predict on its rows": ["predict", "run", death],
            "the ensemble on care, 20 rules": ["learn", care, *FLAGS, "--method", "ensemble"],
            "a default run on 578 rows": ["learn", task_file("care", "small0"), *FLAGS[:-2]],
        }
        for title, words in works.items():
            compare(title, places, words, options.runs)
        for rows in (int(each) for each in options.rows.split(",") if each):
            write_rows(data := Path(scratch, "rows.parquet"), rows)
            words = ["learn", data, *FLAGS, "--jobs", 2]
            runs = options.runs if rows <= 1_000_000 else 1
            compare(f"learn on {rows:,} rows", places, words, runs, warm=False)


if __name__ == "__main__":
    main()
