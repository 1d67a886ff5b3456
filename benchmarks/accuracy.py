"""Test scores on the reference tasks, with the defaults and a cap on the rules.

    python benchmarks/accuracy.py [aq] [ensemble] [score] [--tasks death,admit] [--db PATH]

A score's probability rises with its points, so its AUC is that of the points. Each concept of an
`or` counts as a condition. "small" is the mean over ten training files of 578 rows. The slope is
the calibration slope, of the models that have any term.
"""

import argparse
import logging

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from tasks import FULL, SMALL, codes_of, read_task

from learner.rules.conditions import concepts_of
from ontokit import AQClassifier, RiskScoreClassifier, RuleEnsembleClassifier

# For each method: its estimator, then its options on the full tasks and on the small ones.
RUNS = {
    "aq": (
        AQClassifier,
        {"AQ21-OG": {"max_rules": 20}},
        {"AQ21-OG": {"max_rules": 20}, "AQ21": {"max_rules": 20, "ontology": False}},
    ),
    "ensemble": (
        RuleEnsembleClassifier,
        {"Ensemble of 20": {"max_rules": 20}, "Ensemble of 200": {"max_rules": 200}},
        {"Ensemble": {}},
    ),
    "score": (
        RiskScoreClassifier,
        {"Score of 20": {"max_rules": 20}, "Score of 50": {"max_rules": 50}},
        {"Score": {}},
    ),
}


def scores(classifier, task, part):
    X, y = read_task(task, "test")
    rules = classifier.fit(*read_task(task, part)).predictor.model.rules
    risks = classifier.predict_proba(X)[:, 1]
    conditions = sum(len(concepts_of(c)) or 1 for rule in rules for c in rule.every_condition)
    conditions += sum(rule.linear is not None for rule in rules)
    f1, auc = f1_score(y, classifier.predict(X)), roc_auc_score(y, risks)
    slope = LogisticRegression(C=1e6).fit(logit(risks.clip(1e-9, 1 - 1e-9))[:, None], y).coef_[0, 0]
    return (
        f1,
        auc,
        slope if np.ptp(risks) else np.nan,
        risks.mean() / y.mean(),
        len(rules),
        conditions,
    )


def rows(estimator, variants, tasks, parts, db):
    for title, options in variants.items():
        for task in tasks:
            classifier = estimator(codes=codes_of(task), id="id", positive=True, db=db, **options)
            results = [scores(classifier, task, part) for part in parts]
            f1, auc, slope, ratio, rules, conditions = np.nanmean(results, axis=0)
            name = f"{title}, {task}{', small' if len(parts) > 1 else ''}"
            print(
                f"{name:<32}{f1:>7.3f}{auc:>7.3f}{slope:>7.2f}"
                f"{ratio:>15.2f}{rules:>7.3g}{conditions:>12.3g}",
                flush=True,
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("methods", nargs="*", help=f"of {', '.join(RUNS)}; by default all")
    parser.add_argument("--tasks", default=",".join([*FULL, "planted"]))
    parser.add_argument("--size", choices=["full", "small"], help="run only these")
    parser.add_argument("--db", help="another mirror than the bundled sample")
    options = parser.parse_args()
    tasks = options.tasks.split(",")
    if unknown := {*options.methods} - {*RUNS} | {*tasks} - {*FULL, *SMALL}:
        parser.error(f"no such method or task: {', '.join(sorted(unknown))}")
    logging.getLogger("ontokit").setLevel(logging.ERROR)
    print(f"{'F1':>39}{'AUC':>7}{'slope':>7}{'risk/observed':>15}{'rules':>7}{'conditions':>12}")
    for method in options.methods or RUNS:
        estimator, full, small = RUNS[method]
        if options.size != "small":
            rows(estimator, full, tasks, ["train"], options.db)
        if options.size != "full":
            parts = [f"small{seed}" for seed in range(10)]
            rows(estimator, small, [task for task in tasks if task in SMALL], parts, options.db)


if __name__ == "__main__":
    main()
