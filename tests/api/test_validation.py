import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import ontokit
from tests.queries import sql_results
from tests.stays import DESIGN, stays


def site(size, seed, shift=0.0, slope=1.0):
    """Synthetic patients whose risk rises with age, blood pressure and smoking."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": np.arange(size) + seed * 100_000,
            "age": random.integers(30, 95, size),
            "pressure": random.normal(130, 15, size).round(1),
            "smoker": random.choice(["yes", "no"], size),
            "ward": random.choice(["east", "west", "icu"], size),
        }
    )
    risk = (table.age - 65) / 15 + (table.pressure - 130) / 20 + (table.smoker == "yes") - 1
    return table.assign(
        ill=np.where(random.random(size) < expit(shift + slope * risk), "yes", "no")
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    options = {"id": "id", "where": "[age >= 65] & [ward != icu]", "ignore": "ward", "holdout": 0}
    ontokit.learn(site(2000, 0), "ill=yes", method="score", output=folder, **options)
    return folder


def held_for(table):
    return (table.age >= 65) & table.ward.notna() & ~table.ward.isin(["icu", "?"])


def test_test_keeps_to_the_runs_where_also_for_a_model_alone(run, tmp_path):
    new = site(1000, 1)
    expected = ontokit.evaluate(run, new[held_for(new)])
    for model in (run, shutil.copy(run / "model.json", tmp_path)):
        found = ontokit.evaluate(model, new)
        assert (found.rows, found.classes["yes"].auc) == (
            held_for(new).sum(),
            expected.classes["yes"].auc,
        )
    assert ontokit.evaluate(run, new, accept="outside-where").rows == 1000


def test_a_row_outside_where_gets_no_risk_from_predict_the_sql_or_the_form(
    run, caplog, open_report, tmp_path
):
    new = site(300, 1).replace({"ward": {"west": "opened later"}})
    new.loc[:9, "ward"] = [None, "?"] * 5
    found = ontokit.predict(run, new)
    assert found.probability.notna().equals(held_for(new))
    assert found.id.astype(int).tolist() == new.id.tolist()
    assert f"so {(~held_for(new)).sum()} rows" in caplog.text
    queried = sql_results(run, new, tmp_path)
    assert queried.probability.to_numpy() == pytest.approx(
        found.probability.to_numpy(), nan_ok=True
    )

    page = open_report(run)
    page.click("nav a[href='#patient']")
    page.select_option("#patient select[name=ward]", "(any other)")
    for age, outputs in (("50", 0), ("70", 1)):
        page.fill("#patient input[name=age]", age)
        assert page.locator("#result output").count() == outputs


def test_a_where_that_leaves_out_one_patient_holds_for_new_ones_and_keeps_no_other_id(tmp_path):
    old, new = (site(300, seed).assign(id=lambda t: "P" + t.id.astype(str)) for seed in (0, 1))
    ontokit.learn(old, "ill=yes", id="id", where="id != P17", holdout=0, output=tmp_path)
    assert ontokit.predict(tmp_path, new).probability.notna().all()
    assert "P170" not in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize("where", ["smoker != no", "ward != icu", "ward = east, west"])
def test_a_where_on_a_predictor_agrees_with_the_sql(where, tmp_path):
    table = site(600, 0).assign(ill=lambda t: t.ill.mask(t.ward == "east", "yes"))
    run = ontokit.learn(table, "ill=yes", id="id", where=where, holdout=0)
    new = site(100, 1).replace({"ward": {"west": "north"}})
    inside = {"smoker != no": new.smoker != "no", "ward != icu": new.ward != "icu"}
    found = ontokit.predict(run, new, accept="new-categories").probability
    assert found.notna().equals(inside.get(where, new.ward == "east"))
    queried = sql_results(run, new, tmp_path)
    assert queried.probability.to_numpy() == pytest.approx(found.to_numpy(), nan_ok=True)


def test_a_where_on_the_outcome_holds_for_test_and_not_for_predict():
    table = site(600, 0)
    table.loc[::3, "ill"] = "moved"
    run = ontokit.learn(table[:300], "ill=yes", id="id", where="ill != moved", holdout=0)
    assert ontokit.evaluate(run, table[300:]).rows == 200
    assert ontokit.predict(run, table.drop(columns="ill")).probability.notna().all()


def test_a_table_without_a_column_of_where_stops_with_a_mend_that_works(run):
    new = site(50, 1).drop(columns="ward").query("age >= 65")
    with pytest.raises(ontokit.InputError, match=r"has no ward.*--accept outside-where"):
        ontokit.predict(run, new)
    assert ontokit.predict(run, new, accept="outside-where").probability.notna().all()


@pytest.mark.parametrize("exclude", [None, "428"])
def test_a_where_on_codes_holds_without_a_database(tmp_path, exclude):
    options = {"where": "dx has 428", "exclude": exclude, "holdout": 0, **DESIGN}
    ontokit.learn(stays(2000), "died=yes", output=tmp_path, **options)
    new = pd.DataFrame({"age": 80, "dx1": ["42822", "4019"], "dx2": "486", "dx3": ""})
    assert ontokit.predict(tmp_path, new).probability.notna().tolist() == [True, False]


@pytest.mark.parametrize("options", [{"id": "id"}, {"ignore": "id"}], ids=["by id", "by values"])
def test_patients_who_were_learned_from_are_never_held_out(tmp_path, options):
    old, new = site(600, 0), site(400, 1)
    ontokit.learn(old, "ill=yes", holdout=0, output=tmp_path, **options)
    assert ontokit.evaluate(tmp_path, old[1:]).trained_on
    mixed = ontokit.evaluate(tmp_path, pd.concat([old[:100], new]))
    assert (mixed.trained_on, mixed.rows) == (False, pytest.approx(400, abs=5))
    assert ontokit.evaluate(tmp_path, new).rows == 400
    assert "hash" not in (tmp_path / "model.json").read_text()


def test_equal_rows_of_few_columns_are_not_taken_for_the_same_patients():
    old, new = (site(3000, seed)[["age", "smoker", "ill"]] for seed in (0, 1))
    run = ontokit.learn(old, "ill=yes", holdout=0)
    assert (ontokit.evaluate(run, new).rows, ontokit.evaluate(run, new).trained_on) == (3000, False)
    assert ontokit.evaluate(run, old[1:]).trained_on


def test_another_sites_patients_may_have_the_same_ids():
    run, new = (
        ontokit.learn(site(300, 0), "ill=yes", id="id", holdout=0),
        site(300, 1).assign(id=range(300)),
    )
    assert ontokit.evaluate(run, new).trained_on
    assert not ontokit.evaluate(run, new, accept="shared-ids").trained_on


def test_a_recalibrated_score_keeps_its_points_and_fits_the_new_site(run, cli):
    there = site(3000, 2, shift=-1, slope=0.6)
    there.to_csv("there.csv", index=False)
    assert "recalibrated" in cli("recalibrate", run, "there.csv", "-o", "moved").stdout
    before, after = (ontokit.evaluate(model, there).classes["yes"] for model in (run, "moved"))
    assert before.calibration_intercept_high < -0.5
    assert (after.calibration_slope, after.calibration_intercept) == pytest.approx((1, 0), abs=0.02)
    old, new = (
        json.loads(Path(each, "model.json").read_text())["rules"] for each in (run, "moved")
    )
    assert [(r["text"], r["points"]) for r in old] == [(r["text"], r["points"]) for r in new]
    assert "written over" in cli("recalibrate", run, "there.csv", "-o", run, status=1).stderr
