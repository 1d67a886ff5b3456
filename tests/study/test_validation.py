import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import ontokit
from tests.stays import DESIGN, FLAGS, stays


@pytest.fixture(scope="module")
def table():
    """Stays of three years, with noisy outcomes. A patient has two, at times in different years."""
    found, random = stays(1500), np.random.default_rng(0)
    flipped = random.random(1500) < 0.1
    found["died"] = np.where((found.died == "yes") ^ flipped, "yes", "no")
    found.loc[::100, "died"] = ""
    return found.assign(year=(2017 + np.arange(1500) // 501).astype(str))


def test_a_later_year_is_a_temporal_test_of_new_patients(table, cli):
    table.to_csv("stays.csv", index=False)
    flags = ["--where", "age>=50", "--split", "year>=2018", "--by", "sex", "--by", "age>=70"]
    notes = cli(
        "learn", "stays.csv", *FLAGS, *flags, "--save-held-out", "held.csv", "-o", "run"
    ).stderr
    assert "Not predictors: year." in " ".join(notes.split())
    metrics = json.loads(Path("run/metrics.json").read_text())
    assert metrics["provenance"]["validation"] == "temporal"
    kept = table[table.age.astype(int) >= 50]
    known = kept[kept.died != ""]
    trained, later = known[known.year == "2017"], known[known.year > "2017"]
    new = later[~later.patient.isin(trained.patient)]
    flow = metrics["flow"]
    assert [step["rows"] for step in flow["steps"]] == [1500, len(kept), len(known)]
    assert (flow["training"]["rows"], flow["test"][-1]["rows"]) == (len(trained), len(new))

    held, figures = pd.read_csv("held.csv"), metrics["held_out"]
    assert held.row.tolist() == (new.index + 1).tolist()
    women = held[held.sex == "F"]
    assert figures["subgroups"]["sex"]["F"]["auc"] == pytest.approx(
        roc_auc_score(women.died, women.probability)
    )
    assert figures["subgroups"]["age>=70"]["met"]["base"]["p"] == len(
        held.query("age >= 70 & died == 'yes'")
    )
    charlson = figures["baselines"]["charlson"]
    assert charlson["auc"] == pytest.approx(roc_auc_score(held.died, held.charlson_probability))
    assert charlson["auc"] + charlson["difference"] == pytest.approx(
        figures["classes"]["yes"]["auc"]
    )
    assert 0 < charlson["low"] < charlson["difference"] < charlson["high"]


def test_a_test_file_gives_what_a_split_does(table):
    split = ontokit.learn(table, "died=yes", split="year=2019", **DESIGN)
    early, late = (
        table[rows].drop(columns="year") for rows in (table.year < "2019", table.year == "2019")
    )
    apart = ontokit.learn(early, "died=yes", test=late, **DESIGN)
    assert apart.table_one == split.table_one
    assert apart.held_out.baselines["elixhauser"].auc == pytest.approx(
        split.held_out.baselines["elixhauser"].auc
    )


def test_table_one_counts_what_pandas_does(table):
    found = ontokit.learn(table, "died=yes", holdout=0.2, **DESIGN).table_one
    rows = {
        (row.name, row.value): dict(zip(found.groups, row.cells, strict=True))
        for row in found.characteristics
    }
    dead = table[table.died == "yes"]
    assert found.groups["Training"] + found.groups["Held out"] == found.groups["All"] == 1485
    assert rows["sex", "F"]["died: yes"].count == (dead.sex == "F").sum()
    assert rows["age", None]["died: yes"].quartiles == tuple(
        dead.age.astype(int).quantile([0.25, 0.5, 0.75])
    )
    (heart_failure,) = (
        cells for (_, value), cells in rows.items() if "heart failure" in str(value).lower()
    )
    assert heart_failure["died: yes"].count == (dead.filter(like="dx") == "4280").any(axis=1).sum()


def test_the_decision_curve_is_the_net_benefit_by_its_definition(table):
    run = ontokit.learn(table, "died=yes", **DESIGN)
    known = table[table.died != ""]
    risks, died = (
        ontokit.predict(run, known).probability.to_numpy(),
        (known.died == "yes").to_numpy(),
    )
    (point,) = (
        p for p in ontokit.evaluate(run, known).classes["yes"].decision_curve if p.threshold == 0.2
    )
    treated = risks >= 0.2
    assert point.model == pytest.approx((treated & died).mean() - (treated & ~died).mean() / 4)
    assert point.treat_all == pytest.approx(died.mean() - (~died).mean() / 4)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"split": "year>2020"}, "No row with a known outcome meets --split"),
        ({"split": "year>2018", "holdout": 0.2}, "not both"),
        ({"where": "age>200"}, "No row meets --where"),
        ({"by": "patient"}, "--by takes up to"),
        ({"holdout": 0, "save_held_out": "held.csv"}, "none to save"),
    ],
)
def test_a_test_that_cannot_be_made_is_refused(table, options, cause):
    with pytest.raises(ontokit.InputError, match=cause):
        ontokit.learn(table, "died=yes", **DESIGN, **options)


def test_columns_that_give_the_outcome_away_are_named(table):
    dead = table.died == "yes"
    leaky = table.assign(
        left_to=np.where(dead, "morgue", np.resize(["home", "ward"], 1500)),
        hours_to_death=np.where(dead & (table.index % 2 == 0), table.age, ""),
        bill=table.index + 5000 * dead,
    )
    assert not ontokit.learn(table, "died=yes", **DESIGN).leaks
    assert [
        leak.partition(".")[0] for leak in ontokit.learn(leaky, "died=yes", **DESIGN).leaks.values()
    ] == [
        "left_to all but gives the outcome away",
        "hours_to_death is filled in only where the outcome is yes",
        "bill all but gives the outcome away",
    ]
