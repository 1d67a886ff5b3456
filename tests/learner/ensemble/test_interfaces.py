"""The ensemble as users reach it: the command, and the estimator."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from learner.ensemble import stepwise
from ontokit import RiskScoreClassifier, RuleEnsembleClassifier
from ontokit.resources import EXAMPLES

SOURCES = ["mixed", "forest", "residual"]


def learned(cli, table, source, target="y=yes"):
    table.to_csv("data.csv", index=False)
    flags = f"--target {target} --method ensemble --source {source} --linear --holdout 0 -o run"
    result = cli("learn", "data.csv", *flags.split())
    cli("predict", "run", "data.csv", "-o", "predictions.csv")
    rules = json.loads(Path("run/model.json").read_text())["rules"]
    return rules, pd.read_csv("predictions.csv"), result.output


@pytest.mark.parametrize("source", SOURCES)
def test_a_class_too_rare_to_validate_gets_its_base_rate_and_a_message(cli, source):
    table = pd.DataFrame({"x": range(40), "y": ["yes"] + ["no"] * 39})
    rules, predictions, output = learned(cli, table, source)
    assert rules == []
    assert "base rate" in output
    assert predictions["probability"].tolist() == pytest.approx([1 / 40] * 40)


@pytest.mark.parametrize("source", SOURCES)
def test_constant_columns_give_the_base_rate(cli, source):
    table = pd.DataFrame({"x": 1.5, "word": "same", "y": ["yes", "no", "no", "no"] * 10})
    rules, predictions, _ = learned(cli, table, source)
    assert rules == []
    assert predictions["probability"].tolist() == pytest.approx([0.25] * 40)


@pytest.mark.parametrize("source", SOURCES)
def test_data_in_which_no_rule_survives_gives_the_base_rate(cli, source):
    table = pd.DataFrame({"x": np.arange(60) // 2 % 3, "y": ["yes", "no"] * 30})
    rules, predictions, _ = learned(cli, table, source)
    assert rules == []
    assert predictions["probability"].tolist() == pytest.approx([0.5] * 60)


def test_one_rare_class_among_several_leaves_the_others_their_rules(cli):
    table = pd.DataFrame({"x": range(41), "y": ["low"] * 20 + ["high"] * 20 + ["odd"]})
    _, predictions, output = learned(cli, table, "residual", target="y")
    assert "'odd'" in output
    assert predictions["prediction"][[0, 39]].tolist() == ["low", "high"]


def test_the_hepatitis_example_learns_with_its_missing_values(cli):
    table = pd.read_csv(EXAMPLES / "hepatitis.csv")
    assert table["Class"].value_counts().to_dict() == {"LIVE": 123, "DIE": 32}
    rules, predictions, _ = learned(cli, table, "mixed", target="Class=LIVE")
    assert any("BILIRUBIN" in rule["text"] for rule in rules)
    assert (predictions["prediction"] == table["Class"]).mean() > 0.85


def test_the_estimator_passes_scikit_learns_checks(monkeypatch):
    # The checks fit about a hundred times, so the forests are kept small.
    monkeypatch.setattr(stepwise, "TREES", 10)
    monkeypatch.setattr(stepwise, "TREES_IN_FOLDS", 3)
    survey = {"check_sample_weight_equivalence_on_dense_data": "a weight is no repeated patient"}
    for estimator in (RuleEnsembleClassifier(max_rules=6), RiskScoreClassifier(max_rules=6)):
        check_estimator(estimator, on_skip=None, expected_failed_checks=survey)
