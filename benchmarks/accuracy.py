"""Test scores on the reference tasks, with the defaults and a cap on the rules.

python benchmarks/accuracy.py [aq] [ensemble] [--db PATH]
"""

import argparse
import logging

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score
from tasks import FULL, SMALL, read_task

from ontokit import AQClassifier, RuleEnsembleClassifier


def scores(classifier, task, part):
    X, y = read_task(task, "test")
    classifier.fit(*read_task(task, part))
    risks = classifier.predict_proba(X)[:, 1]
    f1 = f1_score(y, classifier.predict(X))
    return f1, roc_auc_score(y, risks), risks.mean() / y.mean(), len(classifier.rules_)


def row(title, results):
    f1, auc, ratio, _ = np.mean(results, axis=0)
    sizes = [result[3] for result in results]
    rules = f"{np.mean(sizes):.1f} (most {max(sizes)})" if len(sizes) > 1 else sizes[0]
    print(f"{title:<32}{f1:>7.3f}{auc:>7.3f}{ratio:>15.2f}  {rules}", flush=True)


def small(classifier, task):
    return [scores(classifier, task, f"small{seed}") for seed in range(10)]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("methods", nargs="*", default=["aq", "ensemble"])
    parser.add_argument("--db", help="another mirror than the bundled sample")
    options = parser.parse_args()
    logging.getLogger("ontokit").setLevel(logging.ERROR)
    spec = {"codes": "dx*", "id": "id", "positive": True, "db": options.db}
    print(f"{'':<32}{'F1':>7}{'AUC':>7}{'risk/observed':>15}  rules")
    if "aq" in options.methods:
        aq = AQClassifier(max_rules=20, **spec)
        plain = AQClassifier(max_rules=20, ontology=False, **spec)
        for task in [*FULL[:4], "planted"]:
            row(f"AQ21-OG, {task}", [scores(aq, task, "train")])
        for task in SMALL:
            row(f"AQ21-OG, {task}, small", small(aq, task))
            row(f"AQ21, {task}, small", small(plain, task))
    if "ensemble" in options.methods:
        for terms in (20, 200):
            for task in FULL[:4]:
                ensemble = RuleEnsembleClassifier(max_rules=terms, **spec)
                row(f"Ensemble of {terms}, {task}", [scores(ensemble, task, "train")])
        for task in SMALL[:2]:
            row(f"Ensemble, {task}, small", small(RuleEnsembleClassifier(**spec), task))


if __name__ == "__main__":
    main()
