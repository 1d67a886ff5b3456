import re

import pytest

import ontokit
from tests.stays import DESIGN, stays

ITEMS = [
    "+3 dx has 480-488",
    "+1 each 10 of age from 50 to 80",
    "-2 each 1 of the number of dx in 390-459 from 0 to 2",
]


@pytest.fixture(scope="module")
def run():
    return ontokit.learn(stays(), "died=yes", rules=ITEMS, holdout=0.2, **DESIGN)


def test_each_band_and_count_is_printed_with_its_points(run):
    printed = " ".join(str(run).split())
    assert "age: under 60 = 0, 60 to under 70 = 1, 70 to under 80 = 2, 80 or more = 3" in printed
    assert "(390-459): 0 = 0, 1 = -2, 2 or more = -4" in printed
    assert re.search(r"Pneumonia and influenza \(480-488\) 3 \d+ of \d+ 100%", printed)


def test_every_possible_total_has_a_row(run, tmp_path):
    ontokit.export(run, "tables", tmp_path / "t.csv")
    totals = [
        line.split(",")[0].lstrip("'")
        for line in (tmp_path / "t-totals.csv").read_text().splitlines()[1:]
    ]
    assert totals == [*map(str, range(-4, 7))]


def test_a_run_opens_its_own_report(run):
    assert "80 or more" in ontokit.explore(run, browser=False).read_text(encoding="utf-8")
