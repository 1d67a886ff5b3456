import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics

import ontokit
from ontokit.statistics.sample_size import patients_for_number, patients_for_risk
from tests.queries import sql_results
from tests.stays import DESIGN, PNEUMONIA, stays


@pytest.fixture(scope="module")
def table():
    """Skewed costs that triple with pneumonia and rise with age. A fifth cost nothing."""
    found, random = stays(1500).drop(columns="died"), np.random.default_rng(0)
    mean = 1000 * np.where(found.filter(like="dx").isin(PNEUMONIA).any(axis=1), 3, 1)
    mean = mean * np.exp((found.age.astype(int) - 65) / 50)
    cost = random.gamma(4, mean / 4) * (random.random(1500) > 0.2)
    return found.assign(
        cost=cost.round(2), change=(mean - 1500 + random.normal(0, 300, 1500)).round()
    )


def learned(table, target="cost", **options):
    other = "change" if target == "cost" else "cost"
    return ontokit.learn(table, target, ignore=other, **{"holdout": 0.3, **DESIGN, **options})


def test_the_figures_are_those_of_the_saved_predictions(table, tmp_path, caplog):
    caplog.set_level("INFO", "ontokit")
    run = learned(table, output=tmp_path, by="sex", save_held_out=tmp_path / "held.csv")
    held, found = (
        pd.read_csv(tmp_path / "held.csv"),
        json.loads((tmp_path / "metrics.json").read_text()),
    )
    figures, pair = found["held_out"], (held.cost, held.prediction)
    assert "so the method is the rule ensemble" in caplog.text
    assert [figures[name] for name in ("r2", "mae", "rmse")] == pytest.approx(
        [
            metrics.r2_score(*pair),
            metrics.mean_absolute_error(*pair),
            metrics.root_mean_squared_error(*pair),
        ]
    )
    assert figures["baselines"]["plain"]["r2"] == pytest.approx(
        metrics.r2_score(held.cost, held.plain_prediction)
    )
    line = sm.OLS(held.cost, sm.add_constant(held.prediction)).fit(
        cov_type="cluster", cov_kwds={"groups": pd.factorize(held.patient)[0]}, use_t=True
    )
    slope = run.held_out.classes["cost"].metrics["calibration_slope"]
    assert [slope.estimate, slope.low, slope.high] == pytest.approx(
        [line.params.iloc[1], *line.conf_int().iloc[1]], rel=1e-3
    )
    assert (run.held_out.verdict, held.prediction.min() > 0) == ("beats chance", True)
    assert "Pneumonia and influenza" in str(run.rules)


def test_the_mean_of_a_few_skewed_costs_has_no_bound_below_zero(table):
    few = table.assign(rare=np.where(table.index < 3, "yes", "no"))
    few.loc[:2, "cost"] = [10, 20, 90_000]
    (own,) = learned(few, rules=["rare = yes"], holdout=0).training.rules
    assert (own.level.low, own.level.estimate) == (0, pytest.approx(30_010))


def test_the_model_does_not_depend_on_the_unit(table):
    dollars, thousands = (
        learned(table.assign(cost=table.cost / unit), method="score") for unit in (1, 1000)
    )
    assert dollars.rules == thousands.rules
    assert dollars.held_out.r2 == pytest.approx(thousands.held_out.r2)


@pytest.mark.parametrize(("target", "method"), [("cost", "score"), ("change", "ensemble")])
def test_predict_the_sql_and_the_form_agree(table, tmp_path, open_report, target, method):
    learned(table, target, method=method, output=tmp_path)
    expected = ontokit.predict(tmp_path, table).prediction
    found = sql_results(tmp_path, table, tmp_path)
    assert found.prediction.to_numpy() == pytest.approx(expected, rel=1e-9)

    page = open_report(tmp_path)
    page.click("nav a[href='#patient']")
    page.fill("#patient input[name=age]", "81")
    one = pd.DataFrame({"age": ["81"], "sex": "", "dx1": "", "dx2": "", "dx3": ""})
    shown = float(page.get_attribute("#result output", "data-prediction"))
    assert shown == pytest.approx(ontokit.predict(tmp_path, one).prediction[0])
    page.click("nav a[href='#performance']")
    assert page.locator("#performance figure h3").all_inner_texts() == ["Calibration"]


def test_a_regressor_loads_the_run_and_compare_takes_a_number(table, tmp_path):
    run = learned(table, holdout=0, output=tmp_path)
    loaded = ontokit.RuleEnsembleRegressor.from_file(tmp_path)
    assert loaded.predict(table) == pytest.approx(ontokit.predict(run, table).prediction)
    with pytest.raises(ontokit.InputError, match="Use RuleEnsembleRegressor"):
        ontokit.RuleEnsembleClassifier.from_file(tmp_path)
    options = {"method": "score,plain", "folds": 2, "repeats": 1, "ignore": "change", **DESIGN}
    (found,) = ontokit.compare(table, "cost", output=tmp_path / "compared", **options).outcomes
    assert found.difference("r2", "score", "plain").estimate.mean > 0.1


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("cost", ["$1,200", "pending", *range(98)], "cost holds 'pending' in record 2"),
        ("cost", [-9, *range(99)], "give --missing=-9"),
        ("drg", [*range(20)] * 5, "its name says so"),
        ("ward", [f"{n:03}" for n in range(20)] * 5, "starts with a zero"),
        ("stay", range(100), "it numbers the rows"),
        (
            "group",
            [291, 292, 470, 871, 872, 190, 193, 65, 603, 392, 683] * 10,
            "seems to hold codes",
        ),
    ],
)
def test_numbers_that_measure_nothing_stop_the_run(name, values, cause):
    table = pd.DataFrame({name: map(str, values)}).assign(age=lambda t: t.index % 7)
    with pytest.raises(ontokit.InputError, match=cause):
        ontokit.learn(table, name)


def test_aq_refuses_a_number_and_a_star_makes_classes_of_it():
    table = pd.DataFrame({"days": [*range(1, 13)] * 10, "age": [*range(60, 72)] * 10})
    with pytest.raises(ontokit.InputError, match="Use --method ensemble or score"):
        ontokit.learn(table, "days", method="aq")
    assert len(ontokit.learn(table, "days=*", holdout=0).predictor.model.target.classes) == 12


def test_sample_sizes_are_those_of_rileys_examples():
    # As R's pmsampsize prints them: 24 terms, prevalence 0.174 and Cox-Snell R² 0.288; and for a
    # continuous outcome, 25 terms and R² 0.2.
    assert patients_for_risk(24, 0.174, explained=0.288 / 0.603) == pytest.approx(662, abs=2)
    assert patients_for_number(25, explained=0.2) == 918
