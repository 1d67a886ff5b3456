"""What a default run does on a cohort of 578 rows: its quality, its own estimate, and its verdict.

    python benchmarks/small.py [--methods aq,score] [--shuffles 100]

Figures are means over each task's ten small files.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from tasks import codes_of, task_file

import ontokit

TASKS = ["care", "stay", "admit"]


def learned(table, task, method):
    return ontokit.learn(table, "outcome=yes", codes=codes_of(task), id="id", method=method)


def tested(run, test):
    """Return the AUC and the calibration slope on the test file, by scikit-learn."""
    risks, positive = ontokit.predict(run, test).probability.to_numpy(), test.outcome == "yes"
    line = LogisticRegression(C=np.inf).fit(logit(risks)[:, None], positive)
    return roc_auc_score(positive, risks), line.coef_[0, 0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", default="aq,score")
    parser.add_argument("--shuffles", type=int, default=100)
    options = parser.parse_args()
    files = {task: [task_file(task, f"small{n}") for n in range(10)] for task in TASKS}
    for method in options.methods.split(","):
        for task, paths in files.items():
            test = pd.read_csv(task_file(task, "test"), dtype=str)
            runs = [learned(path, task, method) for path in paths]
            auc, slope = np.transpose([tested(run, test) for run in runs])
            errors = [run.held_out.classes["yes"].auc for run in runs] - auc
            verdicts = Counter(run.held_out.verdict for run in runs)
            print(f"{method} on {task}: test AUC {auc.mean():.3f}, slope {slope.mean():.2f}")
            print(f"  reported less test AUC: mean {errors.mean():+.3f}", end=", ")
            print(f"median size {np.median(abs(errors)):.3f}; {dict(verdicts)}", flush=True)
        verdicts = Counter()
        for seed in range(options.shuffles):
            task = ("care", "stay")[seed % 2]
            table = pd.read_csv(files[task][seed // 2 % len(files[task])], dtype=str)
            table["outcome"] = np.random.default_rng(seed).permutation(table.outcome.to_numpy())
            verdicts[learned(table, task, method).held_out.verdict] += 1
        print(f"{method:<9}shuffled outcomes: {dict(verdicts)}", flush=True)


if __name__ == "__main__":
    main()
