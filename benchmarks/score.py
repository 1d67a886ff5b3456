"""The points score beside FasterRisk (Liu et al. 2022): time, memory and test AUC, for 20 items.

    uv venv --python 3.11 rival && uv pip install --python rival fasterrisk
    python benchmarks/score.py rival/bin/python [TASK ...] [--part train]

FasterRisk pins an old scikit-learn, so it has an environment of its own. It is handed the 300
yes/no columns that correlate most with the outcome, from among every concept with its ancestors,
the categories and the deciles of each number, and only its fit is timed. ontokit's time runs from
the raw table, so it includes mapping, extraction and validation. Each fit has one thread and a
fresh process; ontokit's follows a warm-up on 578 rows that loads the compiled code.
"""

import argparse
import json
import logging
import os
import sys
import tempfile
from pathlib import Path
from time import process_time

import numpy as np

ITEMS, COLUMNS = 20, 300


def own_fit(task, part):
    from tasks import codes_of, read_task

    from ontokit import RiskScoreClassifier
    from ontokit.hierarchy import closure

    model = RiskScoreClassifier(codes=codes_of(task), id="id", positive=True, max_rules=ITEMS)
    model.fit(*read_task(task, "small0"))
    closure._known.cache_clear()
    train, (test, _) = read_task(task, part), read_task(task, "test")
    start = process_time()
    model.fit(*train)
    return process_time() - start, model.predict_proba(test)[:, 1].tolist()


def rival_fit(path):
    from fasterrisk.fasterrisk import RiskScoreOptimizer

    data = np.load(path)
    X, y = data["train"].astype(float), np.where(data["outcome"], 1.0, -1.0)
    start = process_time()
    optimizer = RiskScoreOptimizer(X, y, k=ITEMS, lb=-10, ub=10)
    optimizer.optimize()
    seconds = process_time() - start
    _, _, points = optimizer.get_models(model_index=0)
    return seconds, (data["test"] @ points).tolist()


def save_columns(task, part, path):
    import pandas as pd
    from scipy import sparse
    from sklearn.feature_selection import SelectKBest, VarianceThreshold
    from sklearn.pipeline import make_pipeline
    from tasks import codes_of, read_task

    from ontokit import ConceptEncoder

    (train, outcome), (test, _) = read_task(task, part), read_task(task, "test")
    table = pd.concat([train, test], ignore_index=True).drop(columns="id")
    codes = table.filter(like="dx")
    plain = table.drop(columns=codes.columns)
    numbers = plain.select_dtypes("number")
    blocks = [pd.get_dummies(plain.drop(columns=numbers.columns))]
    for _, values in numbers.items():
        cuts = np.unique(values[: len(train)].quantile(np.arange(1, 10) / 10))
        blocks.append(values.to_numpy()[:, None] > cuts)
    concepts = ConceptEncoder(codes=codes_of(task)).fit(codes[: len(train)]).transform(codes)
    matrix = sparse.hstack([sparse.csr_array(np.hstack(blocks)), concepts], "csr", np.float64)
    best = make_pipeline(VarianceThreshold(), SelectKBest(k=COLUMNS))
    best.fit(matrix[: len(train)], outcome)
    train, test = np.split(best.transform(matrix).toarray() > 0, [len(train)])
    np.savez(path, train=train, test=test, outcome=outcome)


def compare(rival, tasks, part):
    from sklearn.metrics import roc_auc_score
    from tasks import measured, read_task

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    print("task     learner      CPU seconds  / ontokit     MB    AUC")
    for task in tasks:
        with tempfile.TemporaryDirectory() as folder:
            path, first = Path(folder, "columns.npz"), None
            # A child's peak memory is at least its parent's, so the columns are made elsewhere.
            measured([sys.executable, __file__, "--step", "save_columns", task, part, path])
            for name, python, *step in (
                ("ontokit", sys.executable, "own_fit", task, part),
                ("FasterRisk", rival, "rival_fit", path),
            ):
                output, _, megabytes = measured([python, __file__, "--step", *step])
                seconds, scores = json.loads(output.splitlines()[-1])
                auc, first = roc_auc_score(read_task(task, "test")[1], scores), first or seconds
                print(
                    f"{task:<9}{name:<13}{seconds:>11.2f}{seconds / first:>11.1f}"
                    f"{megabytes:>7.0f}{auc:>7.3f}",
                    flush=True,
                )


if __name__ == "__main__":
    logging.getLogger("ontokit").setLevel(logging.ERROR)
    if sys.argv[1:2] == ["--step"]:
        print(json.dumps(globals()[sys.argv[2]](*sys.argv[3:])))
    else:
        parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
        parser.add_argument("rival", help="a Python that has fasterrisk")
        parser.add_argument("tasks", nargs="*", default=["care"])
        parser.add_argument("--part", default="train", help="or small0, for a quick trial")
        compare(**vars(parser.parse_args()))
