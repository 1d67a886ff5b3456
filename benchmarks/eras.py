"""Learn on ICD-9 visits, and score ICD-10 visits: each method's AUC and sizes, and its SQL.

    python benchmarks/eras.py [--methods aq,ensemble,score] [--only CCS]

It learns 20 rules from the emergency visits of 2015, and tests them on the test file of `admit`.
"""

import argparse
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from tasks import measured, task_file

ONTOKIT = [sys.executable, "-c", "from ontokit.cli import main; main()"]
LEARN = "--target outcome=yes --codes dx* --id id --holdout 0 --max-rules 20"


def by_sql(query, visits):
    with closing(sqlite3.connect(":memory:")) as connection:
        visits.to_sql("visits", connection, index=False)
        return pd.read_sql(query, connection).astype({"id": str}).set_index("id").loc[visits.id]


def run(method, only, folder, visits):
    model, scores, query = folder / method, folder / "scores.csv", folder / "query.sql"
    options = [*LEARN.split(), "--method", method, "--only", only, "-o", model]
    _, seconds, _ = measured([*ONTOKIT, "learn", task_file("admit", "icd9"), *options])
    later = ["--system", "icd10cm"]
    measured([*ONTOKIT, "predict", model, task_file("admit", "test"), *later, "-o", scores])
    measured(
        [*ONTOKIT, "export", model, "--format", "sql", *later, "--table", "visits", "-o", query]
    )
    ours, theirs = pd.read_csv(scores), by_sql(query.read_text("utf-8"), visits)
    agree = np.isclose(ours.probability, theirs.probability, atol=1e-6)
    agree &= ours.prediction.to_numpy() == theirs.prediction.to_numpy()
    auc = roc_auc_score(visits.outcome == "yes", ours.probability)
    files = model / "model.json", model / "report.html", query
    sizes = "".join(f"{path.stat().st_size / 1e6:11.2f}" for path in files)
    print(
        f"{method:<10}{auc:7.3f}{f'{agree.sum():,} of {len(agree):,}':>20}{seconds:9.1f}{sizes}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--methods", default="aq,ensemble,score")
    parser.add_argument("--only", default="CCS")
    options = parser.parse_args()
    visits = pd.read_csv(task_file("admit", "test"), dtype=str)
    print(f"{'method':<10}{'AUC':>7}{'SQL agrees':>20}{'seconds':>9}", end="")
    print("".join(f"{name + ' MB':>11}" for name in ("model", "report", "SQL")))
    with tempfile.TemporaryDirectory() as folder:
        for method in options.methods.split(","):
            run(method, options.only, Path(folder), visits)


if __name__ == "__main__":
    main()
