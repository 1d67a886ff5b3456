"""How the time of the whole of `learn` grows with the number of columns.

    python benchmarks/columns.py [--columns 100,1000] [--rows 5000] [--methods aq,ensemble,score]

The tables are synthetic: numbers, categories and yes/no columns in turn, of which four decide the
outcome. Each run reads a CSV file and writes the run's folder.
"""

import argparse
import logging
import tempfile
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from scipy.special import expit

import ontokit
from learner.methods import METHODS


def write_table(path, rows, columns):
    random = np.random.default_rng(0)
    kinds = [
        lambda: random.normal(size=rows).round(2),
        lambda: random.choice(list("abcde"), rows),
        lambda: random.choice(["no", "yes"], rows, p=[0.8, 0.2]),
    ]
    draws = random.random(rows)
    table = pd.DataFrame({f"x{number}": kinds[number % 3]() for number in range(columns)})
    score = 3 * ((table.x0 > 0.5) & (table.x2 == "yes")) + 2 * (table.x1 == "a") + table.x3 - 2.5
    outcome = pd.Series(np.where(draws < expit(score), "yes", "no"), name="outcome")
    pd.concat([table, outcome], axis=1).to_csv(path, index=False)


def seconds(path, method):
    start = process_time()
    ontokit.learn(path, "outcome=yes", method=method, jobs=1, output=path.with_suffix(f".{method}"))
    return process_time() - start


def main(folder, options):
    sizes = [int(size) for size in options.columns.split(",")]
    for columns in [6, *sizes]:
        write_table(folder / f"{columns}.csv", options.rows, columns)
    print(f"{'method':<10}{'columns':>9}{'CPU seconds':>13}{'x columns':>17}{'x time':>14}")
    for method in options.methods.split(","):
        seconds(folder / "6.csv", method)  # so that no figure includes loading the code
        first = None
        for columns in sizes:
            taken = seconds(folder / f"{columns}.csv", method)
            first = first or taken
            print(
                f"{method:<10}{columns:>9,}{taken:>13.2f}{columns / sizes[0]:>17.1f}"
                f"{taken / first:>14.1f}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--columns", default="100,1000")
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--methods", default=",".join(METHODS))
    logging.getLogger("ontokit").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args())
