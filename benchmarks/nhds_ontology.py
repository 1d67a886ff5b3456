"""What the ontology gains for AQ21 on real discharges, in full and in cohorts of 723.

    python benchmarks/nhds_ontology.py [nhds2010.csv.gz] [--db PATH]

The data is the National Hospital Discharge Survey 2010 (CDC/NCHS). Without an argument it is
looked for in the folder that ONTOKIT_DATA names.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel
from sklearn.metrics import f1_score, roc_auc_score
from tasks import data_folder

from ontokit import AQClassifier
from ontokit.api.comparison import compare

PREDICTORS = ["age", "sex", "adm_type", *(f"dx{number:02}" for number in range(1, 16))]
COHORT = 723
COHORTS = 15
TEST_ROWS = 20_000
METRICS = ("auc", "f1")


def outcomes(path):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    table["age"] = table.age.astype(int).where(table.age_unit == "years", 0)
    status = table.dc_status
    eligible_and_event = {
        "death": (status != "not_stated", status == "dead"),
        "care": ((table.age >= 65) & status.isin(["home", "long_term"]), status == "long_term"),
        "stay": (table.age >= 18, table.care_days.astype(int) >= 8),
    }
    for name, (eligible, event) in eligible_and_event.items():
        yield name, table[PREDICTORS].assign(outcome=np.where(event, "yes", "no"))[eligible]


def in_full(table, db):
    """Cross-validate with `ontokit compare`."""
    (outcome_result,) = compare(
        table, "outcome=yes", codes="dx*", method="aq", repeats=1, db=db
    ).outcomes
    plain, guided = outcome_result.methods.values()
    for metric in METRICS:
        gain = outcome_result.difference(metric, "aq21-og", "aq21").estimate
        yield plain.metrics[metric].mean, guided.metrics[metric].mean, gain.low, gain.high
    yield plain.size, guided.size


def in_cohorts(table, db):
    """Learn from separate cohorts, and test each on many other rows, so an ordinary t will do."""
    table = table.sample(frac=1, random_state=0)
    test = table.iloc[-TEST_ROWS:]
    cohorts = [table.iloc[start : start + COHORT] for start in range(0, COHORT * COHORTS, COHORT)]
    plain, guided = (
        np.array([scores(cohort, test, ontology, db) for cohort in cohorts])
        for ontology in (False, True)
    )
    for column in range(len(METRICS)):
        interval = ttest_rel(guided[:, column], plain[:, column]).confidence_interval()
        yield plain[:, column].mean(), guided[:, column].mean(), *interval
    yield plain[:, -1].mean(), guided[:, -1].mean()


def scores(cohort, test, ontology, db):
    classifier = AQClassifier(codes="dx*", ontology=ontology, db=db)
    classifier.fit(cohort[PREDICTORS], cohort.outcome == "yes")
    truth, rows = test.outcome == "yes", test[PREDICTORS]
    auc = roc_auc_score(truth, classifier.predict_proba(rows)[:, 1])
    return auc, f1_score(truth, classifier.predict(rows)), len(classifier.rules_)


def row(outcome, rows, figures):
    *metrics, sizes = figures
    cells = [
        f"{plain:.3f} to {guided:.3f} | {guided - plain:+.3f} ({low:+.3f} to {high:+.3f})"
        for plain, guided, low, high in metrics
    ]
    return f"| {outcome} | {rows:,} | {' | '.join(cells)} | {sizes[0]:.1f} to {sizes[1]:.1f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--db", help="another mirror than the bundled sample")
    options = parser.parse_args()
    data = options.data or next(data_folder().glob("nhds2010.csv*"), None)
    if not (data and data.is_file()):
        parser.error("name the file of NHDS 2010, or put it in the folder that ONTOKIT_DATA names")
    logging.getLogger("ontokit").setLevel(logging.ERROR)
    print("From AQ21 to AQ21-OG, with the 95% interval of each gain.\n")
    print("| Outcome | Rows | AUC | Gain | F1 | Gain | Rules |\n|---|--:|---|---|---|---|---|")
    for name, table in outcomes(data):
        print(row(name, len(table), in_full(table, options.db)), flush=True)
        print(row(name, COHORT, in_cohorts(table, options.db)), flush=True)


if __name__ == "__main__":
    main()
