"""Repeat the published hepatitis experiment: random 90/10 splits, with LIVE as the positive class.

    python benchmarks/hepatitis.py [--splits 100] [--source mixed|forest|residual]

The choice of splits alone moves F by about 0.01, so read the paired differences from the forest.
"""

import argparse
import logging

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ontokit import RuleEnsembleClassifier
from ontokit.resources import EXAMPLES

PUBLISHED_F = {"ensemble": 0.897, "forest": 0.915}


def models(source, seed):
    median = {"strategy": "median"}
    return {
        "ensemble": RuleEnsembleClassifier(positive="LIVE", source=source, random_state=seed),
        "forest": make_pipeline(SimpleImputer(**median), RandomForestClassifier(random_state=seed)),
        "logistic": make_pipeline(SimpleImputer(**median), StandardScaler(), LogisticRegression()),
        "always LIVE": DummyClassifier(strategy="constant", constant="LIVE"),
    }


def importances(fitted, columns):
    """Return each model's feature importances as shares. Logistic weights are standardised."""
    own = fitted["ensemble"].importances_
    table = {
        "ensemble": [own.get(column, 0.0) for column in columns],
        "forest": fitted["forest"][-1].feature_importances_,
        "logistic": abs(fitted["logistic"][-1].coef_[0]),
    }
    table = pd.DataFrame(table, index=columns)
    return (table / table.sum()).fillna(0)


def with_error(values):
    return f"{values.mean():.3f} ± {values.sem():.3f}"


def main(splits, source):
    table = pd.read_csv(EXAMPLES / "hepatitis.csv", na_values="?")
    outcome = table.pop("Class")
    numbers = table.replace({"no": 0, "yes": 1, "male": 0, "female": 1}).astype(float)
    scores, shares, searches = [], [], []
    splitter = StratifiedShuffleSplit(splits, test_size=0.1, random_state=0)
    for seed, (train, test) in enumerate(splitter.split(table, outcome)):
        fitted, live = models(source, seed), outcome.iloc[test] == "LIVE"
        for name, model in fitted.items():
            rows = table if name == "ensemble" else numbers
            model.fit(rows.iloc[train], outcome.iloc[train])
            f = f1_score(live, model.predict(rows.iloc[test]) == "LIVE")
            auc = roc_auc_score(live, model.predict_proba(rows.iloc[test])[:, 1])
            scores.append({"model": name, "split": seed, "F": f, "AUC": auc})
        shares.append(importances(fitted, table.columns))
        searches.append(fitted["ensemble"].predictor.model.search)

    scores = pd.DataFrame(scores).set_index(["model", "split"])
    report = {
        name: {
            **scores.loc[name].apply(with_error),
            **(scores.loc[name] - scores.loc["forest"]).apply(with_error).add_suffix(" - forest's"),
            "published F": PUBLISHED_F.get(name, ""),
        }
        for name in fitted
    }
    print(pd.DataFrame(report).T.to_string())
    harvested, survived = np.mean([(s["harvested"], s["survived"]) for s in searches], axis=0)
    print(f"\nOn average {survived:.1f} rules survived of {harvested:,.0f} harvested.")
    print("\nShare of each model's feature importance, averaged over the splits")
    print((sum(shares) / splits).sort_values("forest", ascending=False).round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--splits", type=int, default=100)
    parser.add_argument("--source", choices=["mixed", "forest", "residual"], default="mixed")
    logging.getLogger("ontokit").setLevel(logging.ERROR)
    main(**vars(parser.parse_args()))
