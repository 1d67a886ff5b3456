"""Test R² of 20 rules for two numeric outcomes: days of stay, and next year's cost.

    python benchmarks/amounts.py

ONTOKIT_DATA also needs meps_cost.csv: adults of AHRQ's MEPS panel 8, with `id`, `household`,
`age_2004`, `sex`, `icd9_2003` and `cost_2004`.
"""

import pandas as pd
from make_tasks import held_out, source, whole
from sklearn.metrics import r2_score
from tasks import data_folder, read_task

import ontokit


def tasks():
    """Yield a name, the predictors, the outcome, the test rows and the estimators' options."""
    stays = pd.concat([read_task("stay", part)[0] for part in ("train", "test")])
    days = source(data_folder(), "nhds2010").set_index("id").care_days[stays["id"].astype(str)]
    yield "Days of stay", stays, whole(days), held_out(stays), {"codes": "dx*", "id": "id"}
    meps = source(data_folder(), "meps_cost")
    options = {"codes": "icd9_2003", "id": "id", "missing": ["-1", "-9"]}
    X = meps[["id", "age_2004", "sex", "icd9_2003"]]
    yield "Cost", X, meps.cost_2004.astype(float), whole(meps.household) % 5 == 0, options


if __name__ == "__main__":
    for name, X, outcome, tested, options in tasks():
        y, test = outcome.to_numpy(), tested.to_numpy()
        for method in (ontokit.RuleEnsembleRegressor, ontokit.RiskScoreRegressor):
            models = (method(max_rules=20, random_state=seed, **options) for seed in range(3))
            found = (r2_score(y[test], m.fit(X[~test], y[~test]).predict(X[test])) for m in models)
            print(f"{name}, {method.__name__}, seeds 0 to 2:", *(f"{r2:.3f}" for r2 in found))
