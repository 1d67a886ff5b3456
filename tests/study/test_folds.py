import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import ontokit
from ontokit.study import fitting
from tests.stays import DESIGN, stays


@pytest.fixture(scope="module")
def table():
    found = stays(500)
    flipped = np.random.default_rng(0).random(500) < 0.1
    return found.assign(died=np.where((found.died == "yes") ^ flipped, "yes", "no"))


def test_a_small_table_is_learned_whole_and_tested_out_of_fold(table, tmp_path, monkeypatch):
    trained, learn_model = [], fitting.learn_model

    def watched(examples, labels, **options):
        trained.append(set(labels.patients))
        return learn_model(examples, labels, **options)

    monkeypatch.setattr(fitting, "learn_model", watched)
    saved = tmp_path / "held.csv"
    run = ontokit.learn(table, "died=yes", output=tmp_path, save_held_out=saved, **DESIGN)
    everyone, *folds = trained
    held = [everyone - fold for fold in folds]
    assert (len(everyone), len(held), sum(map(len, held))) == (250, 5, 250)
    assert set().union(*held) == everyone
    assert run.rules == ontokit.learn(table, "died=yes", holdout=0, **DESIGN).rules

    figures, rows = (
        json.loads((tmp_path / "metrics.json").read_text())["held_out"],
        pd.read_csv(saved),
    )
    assert (figures["rows"], figures["folds"], rows.row.tolist()) == (500, 5, [*range(1, 501)])
    assert figures["classes"]["yes"]["auc"] == pytest.approx(
        roc_auc_score(rows.died, rows.probability)
    )
    assert not np.allclose(rows.probability, ontokit.predict(run, table).probability)
    assert max(rule["recurs"] for rule in figures["rules"]) == 1
    assert all(words in str(run) for words in ("Out of fold", "training: ", "in 5 of 5 refits"))


@pytest.mark.parametrize(
    ("events", "options", "folds"),
    [
        (499, {}, 5),
        (500, {}, None),
        (500, {"folds": 2}, 2),
        (99, {"folds": 2, "holdout": 0.3}, None),
    ],
)
def test_folds_are_the_default_where_a_fifth_has_under_100_events(events, options, folds):
    table = pd.DataFrame({"x": np.arange(1200) % 3, "ill": np.arange(1200) < events})
    assert ontokit.learn(table, "ill=True", rules=["x >= 1"], **options).held_out.folds == folds


def test_a_perfect_ranking_of_two_deaths_is_inconclusive():
    table = pd.DataFrame({"age": np.arange(200) % 50, "died": np.arange(200) % 50 >= 48})[:100]
    run = ontokit.learn(table, "died=True", rules=["age >= 48"])
    assert (run.held_out.classes["True"].auc, run.held_out.verdict) == (1, "inconclusive")
    assert "too few events" in str(run)
    assert f"about {run.held_out.patients_needed.text()} patients" in " ".join(str(run).split())


@pytest.mark.parametrize(
    ("events", "verdict"), [(15, "inconclusive"), (300, "no better than chance")]
)
def test_only_enough_events_can_rule_out_a_useful_model(events, verdict):
    table = pd.DataFrame({"x": np.arange(900) % 3, "ill": np.arange(900) < events})
    assert ontokit.learn(table, "ill=True", holdout=0.7).held_out.verdict == verdict


def test_an_interval_above_chance_is_never_called_no_better():
    """Thirty patients with many rows carry the signal, which one row of each does not show."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"id": range(3000), "x": random.choice(["a", "b"], 3000)})
    table["y"] = random.choice(["yes", "no"], 3000)
    frequent = pd.DataFrame({"id": np.arange(1200) % 30 + 3000}).assign(
        x=lambda t: np.where(t.id % 2, "a", "b"), y=lambda t: np.where(t.id % 2, "yes", "no")
    )
    run = ontokit.learn(pd.concat([table, frequent]), "y=yes", id="id", rules=["x = a"], folds=5)
    assert run.held_out.classes["yes"].auc_low > 0.5
    assert run.held_out.verdict == "inconclusive"
