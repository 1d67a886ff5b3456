"""AQ on the MONK problems, and under 5-fold cross-validation beside the figures of Weka's JRip."""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_validate
from tasks import data_folder

from ontokit import AQClassifier

JRIP = {"mushroom": (1.000, 8), "tic_tac_toe": (0.972, 9), "vote": (0.952, 3)}


def read(name):
    return pd.read_csv(data_folder() / f"{name}.csv", dtype=str, keep_default_na=False)


def monks():
    for number, mode in [(1, "tf"), (2, "tf"), (3, "pd")]:
        train, test = read(f"monk{number}_train"), read(f"monk{number}_test")
        columns = [f"a{index}" for index in range(1, 7)]
        aq = AQClassifier(nominal="a*", mode=mode, construct=True, positive="1")
        accuracy = aq.fit(train[columns], train["class"]).score(test[columns], test["class"])
        print(f"MONK-{number}, {mode}: accuracy {accuracy:.3f}, rules {len(aq.rules_)}")


def against_jrip():
    for name, (rival, size) in JRIP.items():
        table = read(name)
        result = cross_validate(
            AQClassifier(),
            table.iloc[:, :-1],
            table.iloc[:, -1],
            cv=StratifiedKFold(5, shuffle=True, random_state=0),
            scoring="balanced_accuracy",
            return_estimator=True,
        )
        rules = np.mean([len(fitted.rules_) for fitted in result["estimator"]])
        print(
            f"{name}: balanced accuracy {result['test_score'].mean():.4f}, rules {rules:.1f} "
            f"(JRip {rival:.3f}, {size})"
        )


if __name__ == "__main__":
    monks()
    against_jrip()
