"""Whole studies on public data sets. Scores on the large tasks are in benchmarks/."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import ontokit

DESIGN = {"codes": "dx*", "id": "id"}


@pytest.fixture(scope="module")
def tasks(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    script = Path(__file__).parents[2] / "benchmarks" / "make_tasks.py"
    subprocess.run([sys.executable, script, shared / "data", folder], check=True)
    return folder


def test_the_planted_groups_are_found(tasks, tmp_path):
    run = ontokit.learn(
        tasks / "planted/train.csv", "outcome=yes", holdout=0, output=tmp_path, **DESIGN
    )
    assert sorted(rule.partition(" <= ")[2] for rule in run.rules) == [
        "[age >= 65] & [dx has Injury and poisoning (800-999)]",
        "[dx has Diabetes mellitus (250)] & [dx has Ischemic heart disease (410-414)]",
    ]
    predicted = ontokit.predict(tmp_path, tasks / "planted/test.csv").prediction
    truth = pd.read_csv(tasks / "planted/test.csv", usecols=["outcome"]).outcome
    assert f1_score(truth, predicted, pos_label="yes") >= 0.99


def test_chance_is_beaten_by_planted_rules_and_not_by_shuffled_outcomes(tasks):
    def beats_chance(table):
        return ontokit.learn(table, "outcome=yes", **DESIGN).held_out.beats_chance

    planted, shuffled = [], []
    for seed in range(3):
        planted.append(beats_chance(tasks / f"planted/small{seed}.csv"))
        table = pd.read_csv(tasks / f"care/small{seed}.csv", dtype=str)
        outcome = np.random.default_rng(seed).permutation(table.outcome)
        shuffled.append(beats_chance(table.assign(outcome=outcome)))
    assert all(planted)
    assert not any(shuffled)


@pytest.mark.parametrize(
    ("number", "mode", "least"), [(1, "tf", 1), (2, "tf", 1), (3, "pd", 0.972)]
)
def test_the_monk_problems(shared, number, mode, least):
    train, test = (shared / "data" / f"monk{number}_{part}.csv" for part in ("train", "test"))
    run = ontokit.learn(
        train, "class=1", holdout=0, nominal="a*", ignore="id", mode=mode, construct=True
    )
    # The official test sets include the training rows, which `test` would leave out.
    called = ontokit.predict(run, test).prediction.astype(int)
    assert (called == pd.read_csv(test)["class"]).mean() >= least


def test_one_rule_covers_both_coding_eras(shared):
    run = ontokit.learn(
        pd.read_csv(shared / "data/mimic4_demo_admissions.csv", usecols=["hadm_id"]).assign(
            failure=lambda table: table.hadm_id.isin(_heart_failures(shared))
        ),
        "failure=True",
        long=shared / "data/mimic4_demo_diagnoses_icd.csv",
        key="hadm_id",
        codes="icd_code",
        system_column="icd_version",
        sources=["ICD9CM", "ICD10CM", "CCS"],
        holdout=0,
    )
    (rule,) = run.predictor.model.rules
    assert rule.p == len(_heart_failures(shared))
    assert "heart failure" in run.rules[0].lower()


def _heart_failures(shared):
    diagnoses = pd.read_csv(shared / "data/mimic4_demo_diagnoses_icd.csv")
    return {*diagnoses.hadm_id[diagnoses.icd_code.str.match("428|I50")]}
