import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import CumIncidenceRight, SurvfuncRight

import ontokit
from tests.follow_up import follow_up_of, simulated, true_risks
from tests.queries import sql_results

STROKE = {"target": "status=stroke", "censored": "alive", "time": "years", "horizon": 1}
RULES = ["[old = 1]", "[ill = 1]"]


def patients(rows, censoring="independent", seed=0, **case):
    table = simulated(rows, censoring, seed, **case).drop(columns="would")
    return table.astype(dict.fromkeys(["old", "ill", "drug"], int))


def aalen_johansen(table):
    follow_up = follow_up_of(table)
    found = CumIncidenceRight(follow_up.time.clip(max=1.5), follow_up.status * (table.years < 1.5))
    return found.cinc[0][found.times <= 1][-1]


@pytest.mark.parametrize(
    ("method", "censoring"), [("aq", "entry"), ("score", "age"), ("ensemble", "entry")]
)
def test_risks_are_true_where_censoring_depends_on_the_predictors(method, censoring):
    run = ontokit.learn(patients(30_000, censoring), **STROKE, method=method, holdout=0)
    groups = patients(1000).drop_duplicates(["old", "ill", "drug"])
    found = ontokit.predict(run, groups).probability
    assert found.to_numpy() == pytest.approx(true_risks(groups), abs=0.02)


def test_the_figures_are_those_of_the_saved_predictions(tmp_path):
    options = {"rules": RULES, "method": "ensemble", "holdout": 0.5, "by": "drug"}
    saved = tmp_path / "held.csv"
    ontokit.learn(patients(3000), **STROKE, **options, output=tmp_path, save_held_out=saved)
    held, found = (
        pd.read_csv(saved),
        json.loads((tmp_path / "metrics.json").read_text())["held_out"],
    )
    figures, follow_up = found["classes"]["stroke"], follow_up_of(held)
    followed = SurvfuncRight(held.years, held.status == "alive")
    chances = np.append(1, followed.surv_prob)[
        followed.surv_times.searchsorted(held.years.clip(0, 1))
    ]
    pair, weights = (follow_up.event, held.probability), ~follow_up.censored / chances
    assert figures["auc"] == pytest.approx(roc_auc_score(*pair, sample_weight=weights))
    assert figures["brier"] == pytest.approx(brier_score_loss(*pair, sample_weight=weights))
    assert found["baselines"]["plain"]["auc"] == pytest.approx(
        roc_auc_score(follow_up.event, held.plain_probability, sample_weight=weights)
    )
    assert figures["base"]["risk"] == pytest.approx(aalen_johansen(held))
    assert figures["calibration_slope_low"] < 1 < figures["calibration_slope_high"]
    assert figures["concordance_low"] < figures["concordance"] < figures["concordance_high"]
    ill, curve = aalen_johansen(held[held.ill == 1]), found["incidence"]["rules"][1]
    assert [found["rules"][1]["risk"], curve[-1]["risk"]] == pytest.approx([ill, ill])
    assert found["subgroups"]["drug"]["1"]["base"]["risk"] == pytest.approx(
        aalen_johansen(held[held.drug == 1])
    )
    cox = PHReg(held.years, held[["old", "ill"]], follow_up.event).fit()
    ratios = [rule["hazard_ratio"]["estimate"] for rule in found["rules"]]
    assert ratios == pytest.approx(np.exp(cox.params), rel=1e-5)


def test_predict_the_sql_and_the_form_agree_and_the_report_has_curves(tmp_path, open_report):
    table = patients(2000)
    ontokit.learn(table, **STROKE, method="score", holdout=0.4, output=tmp_path)
    expected = ontokit.predict(tmp_path, table[["old", "ill", "drug"]]).probability
    found = sql_results(tmp_path, table, tmp_path)
    assert found.probability.to_numpy() == pytest.approx(expected, rel=1e-9)

    page = open_report(tmp_path)
    page.click("nav a[href='#patient']")
    blank = ontokit.predict(tmp_path, pd.DataFrame({"old": ["?"], "ill": "?", "drug": "?"}))
    shown = float(page.get_attribute("#result output", "data-probability"))
    assert shown == pytest.approx(blank.probability[0])
    assert "within 1 year" in page.inner_text("#result")
    page.click("nav a[href='#performance']")
    text = page.inner_text("#performance")
    for part in (
        "incidence by rule",
        "incidence by predicted risk",
        "Number at risk",
        "Points under",
    ):
        assert part in text
    page.click("nav a[href='#methods']")
    for part in ("Median follow-up", "competing events was", "Aalen-Johansen"):
        assert part in page.inner_text("#paragraph")


def test_a_test_on_patients_who_were_not_followed_long_enough_gives_no_risk(tmp_path):
    run = ontokit.learn(patients(2000), **STROKE, rules=RULES, holdout=0, output=tmp_path)
    late = patients(3000, "entry", seed=1).query("drug == 1")
    figures = ontokit.evaluate(run, late).classes["stroke"]
    assert (figures.base.risk, figures.auc, figures.calibration_slope) == (None, None, None)
    assert figures.notes["auc"] == "too few were followed to the horizon"
    assert figures.concordance > 0.55


def test_the_observed_risk_is_true_where_censoring_depends_on_risk():
    table = patients(30_000, "age")
    run = ontokit.learn(table, **STROKE, rules=RULES, method="ensemble", holdout=0.5)
    for base in (run.training.bases["stroke"], run.held_out.classes["stroke"].base):
        assert base.low < true_risks(table).mean() < base.high < aalen_johansen(table)


def test_foreseeing_who_leaves_does_not_beat_chance():
    table = patients(6000, "entry")[["drug", "years", "status"]]
    run = ontokit.learn(table, **STROKE, rules=["[drug = 0]"], method="ensemble", holdout=0.5)
    assert not run.held_out.beats_chance


def test_a_survey_weighs_the_risk_and_small_cells_mask_the_curves(tmp_path):
    table = patients(800).assign(weight=lambda t: 1 + 2 * t.ill)
    options = {"weights": "weight", "rules": RULES, "folds": 2, "min_cell": 11}
    run = ontokit.learn(table, **STROKE, **options, output=tmp_path)
    repeated = table.loc[table.index.repeat(table.weight)]
    assert run.held_out.classes["stroke"].base.risk == pytest.approx(aalen_johansen(repeated))
    curves = json.loads((tmp_path / "metrics.json").read_text())["held_out"]["incidence"]
    points = [p for curve in [*curves["rules"], *curves["bands"].values()] for p in curve]
    counts = {point[name] for point in points for name in ("at_risk", "events")}
    assert None in counts
    assert all(count % 5 == 0 and count != 5 for count in counts - {None})
    assert all(point["risk"] is None for point in points if point["events"] is None)


def test_compare_takes_a_time_to_an_event():
    options = {"method": "score,logistic", "folds": 2, "repeats": 1}
    found = ontokit.compare(patients(1500), **STROKE, **options).table
    assert (found.auc > 0.6).all()
    assert (found.concordance > 0.6).all()
