"""Time and peak memory of the whole commands as the rows grow, and the gain from two threads.

    python benchmarks/scale.py [--rows 100000,1000000,10000000]

The large tables are synthetic: rows of the death task drawn with replacement, as Parquet.
"""

import argparse
import logging
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tasks import measured, read_task, task_file

from learner.aq import find_rules
from learner.features.preparation import encode
from learner.settings import Settings
from learner.threads import threads
from ontokit.dataset.build import build_dataset
from ontokit.dataset.spec import DataSpec
from ontokit.tables import read_table

ONTOKIT = [sys.executable, "-c", "from ontokit.cli import main; main()"]
FLAGS = ["--target", "outcome=yes", "--codes", "dx*", "--id", "id", "--max-rules", 20]
PART = 500_000


def write_rows(path, rows):
    X, y = read_task("death", "train")
    source = pa.Table.from_pandas(X.assign(outcome=np.where(y, "yes", "no")).drop(columns="id"))
    random = np.random.default_rng(0)
    with pq.ParquetWriter(path, source.schema.append(pa.field("id", pa.int64()))) as writer:
        for start in range(0, rows, PART):
            ids = np.arange(start, min(start + PART, rows))
            drawn = source.take(random.integers(len(source), size=len(ids)))
            writer.write_table(drawn.append_column("id", pa.array(ids)))


def commands(folder, sizes):
    run = folder / "run"
    death = [*ONTOKIT, "learn", task_file("death", "train"), *FLAGS, "--holdout", 0, "-o", run]
    measured(death)  # so that no later figure includes compiling, or filling the mirror
    _, seconds, megabytes = measured(death)
    print(f"learn on death, from CSV: {seconds:.1f} s, {megabytes:,.0f} MB")
    print(f"{'rows':>12}{'learn, s':>10}{'MB':>7}{'predict, s':>12}{'MB':>7}")
    for rows in sizes:
        data, scored = folder / "rows.parquet", folder / "predictions.parquet"
        write_rows(data, rows)
        _, *learn = measured([*ONTOKIT, "learn", data, *FLAGS, "--jobs", 2, "-o", run])
        _, *predict = measured([*ONTOKIT, "predict", run, data, "-o", scored])
        print(f"{rows:>12,}{learn[0]:>10.1f}{learn[1]:>7.0f}{predict[0]:>12.1f}{predict[1]:>7.0f}")


def search(task):
    X, y = read_task(task, "train")
    cohort = build_dataset(read_table(X), (), DataSpec(codes="dx*", id="id"), whole=False)
    encoding = encode(cohort.examples, y, Settings())

    def seconds(jobs):
        start = perf_counter()
        with threads(jobs):
            find_rules(encoding, Settings())
        return perf_counter() - start

    one, two = np.median([[seconds(1), seconds(2)] for _ in range(9)], axis=0)
    print(f"search on {task}: {one:.2f} s, and {two:.2f} s on two threads ({one / two:.2f} times)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", default="100000,1000000,10000000")
    sizes = [int(rows) for rows in parser.parse_args().rows.split(",") if rows]
    logging.getLogger("ontokit").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch), sizes)
    search("death")
    search("stay")
