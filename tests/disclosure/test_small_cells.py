import json
import re
from dataclasses import replace
from itertools import accumulate, combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ontokit
from learner.data.hierarchy import Hierarchy
from learner.data.schema import Attribute, Consequent, Schema, Target
from learner.progress import log
from learner.rules.conditions import Between, Has
from learner.rules.model import Baseline, Level, LevelChoice, Model, Rule
from ontokit.disclosure.held_out import held_out_figures
from ontokit.disclosure.small_cells import SmallCells
from ontokit.disclosure.training import training_figures
from ontokit.statistics.estimates import Proportion
from ontokit.study.evaluation import Evaluation, RuleFigures, Total
from ontokit.study.figures import class_scores
from tests.studies import cohort

SMALL = SmallCells(11)
LINKS = Hierarchy({"a1": ["a"], "a2": ["a"], "a": ["top"], "b": ["top"]})
OLD, A = Between("age", 60, None), Has("dx", "a")


def model_of(*rules, positives=500, negatives=5_000, bias=0.05):
    schema = Schema((Attribute("age", "numeric"), Attribute("dx", "set")), LINKS)
    target = Target(("no", "yes"), (Consequent("yes", (("ill", "yes"),)),))
    return Model(
        "aq", "log-complement", schema, target, {"yes": Baseline(positives, negatives, bias)}, rules
    )


def rule(p, n, *conditions, **more):
    return Rule("yes", conditions or (A,), p, n, 0.4, 0.123456, **more)


def shown(*rules):
    return [bool(f.counts) for f in training_figures(model_of(*rules), SMALL).findings]


@pytest.mark.parametrize(("p", "n"), [(10, 50), (50, 1), (490, 50), (50, 4_995)])
def test_a_small_count_or_complement_takes_every_figure_of_its_rule(p, n):
    training = training_figures(model_of(rule(p, n, u=p, exception_rows=(7,))), SMALL)
    (finding,) = training.findings
    assert (finding.counts, finding.q, finding.u, finding.weight) == (None,) * 4
    assert not re.search(r"\d", finding.sentence + finding.notation)
    assert (training.biases, training.threshold) == (None, None)


@pytest.mark.parametrize(("p", "n"), [(11, 11), (50, 0), (489, 50)])
def test_zero_and_the_least_count_are_shown(p, n):
    (finding,) = training_figures(model_of(rule(p, n)), SMALL).findings
    assert (finding.counts.p, finding.counts.n, finding.weight) == (p, n, 0.123)


def test_a_rule_that_lies_just_within_another_is_masked():
    assert shown(rule(100, 200), rule(95, 50, A, OLD)) == [True, False]
    assert shown(rule(100, 200), rule(80, 195, Has("dx", "a1"))) == [True, False]
    assert shown(rule(100, 200), rule(95, 50, Has("dx", "b"))) == [True, True]


def test_rules_may_not_add_up_to_nearly_all_the_positives():
    assert shown(rule(400, 200), rule(97, 50, OLD)) == [True, False]


@pytest.mark.parametrize(("u", "expected"), [(4, None), (96, None), (100, 100), (50, 50)])
def test_u_is_masked_if_it_or_the_overlap_is_small(u, expected):
    assert training_figures(model_of(rule(100, 200, u=u)), SMALL).findings[0].u == expected


def test_a_baseline_that_rests_on_few_rows_is_withheld():
    assert training_figures(model_of(rule(100, 200), bias=0.001), SMALL).biases is None
    assert training_figures(model_of(rule(100, 200)), SMALL).biases == {"yes": 0.05}


def test_levels_that_differ_little_or_leave_a_small_rest_are_masked():
    down = Level("a1", 60, 100, 0.3), Level("a2", 37, 40, 0.2)
    lift = LevelChoice(
        "dx", "a", "", (Level("top", 103, 900, 0.1),), down, (Level("a2", 3, 40, 0.1),)
    )
    (levels,) = training_figures(model_of(rule(100, 200, lifts=(lift,))), SMALL, LINKS).levels[1]
    assert levels.lift == replace(lift, up=(), down=down[:1], carriers=())
    assert (levels.hidden_up, levels.hidden_down) == (("top",), ("a2",))


@given(st.lists(st.integers(0, 40), min_size=1, max_size=6))
def test_the_hidden_parts_of_a_total_are_never_one_small_part_or_a_small_sum(counts):
    hidden = [c for c, show in zip(counts, SMALL.shown_parts(counts), strict=True) if not show]
    assert [c for c in counts if 0 < c < 11] == [c for c in hidden if c < 11]
    assert not 0 < sum(hidden) < 11 or sum(counts) < 11


@given(st.integers(0, 999), st.integers(20, 1_500), st.integers(1, 40))
def test_no_two_held_out_totals_differ_by_a_small_count(seed, size, levels):
    rng = np.random.default_rng(seed)
    risks = rng.choice(rng.uniform(0.01, 0.9, levels), size)
    scores = class_scores(risks, risks > 0.5, rng.random(size) < risks, np.arange(20))
    evaluation = Evaluation(size, size, 0.5, 0.5, {"yes": scores}, (), True, True)
    details = held_out_figures(model_of(), evaluation, SMALL)
    measures = details.classes["yes"]
    cuts = details.decision_curves.get("yes", [])
    totals = [(0, 0)] + [(r.p, r.n) for r in (measures.base, measures.predicted, *cuts) if r]
    for bands in (details.curves.get("yes", []), details.calibration.get("yes", [])[::-1]):
        observed = [band.observed for band in bands]
        totals += zip(
            accumulate(r.p for r in observed), accumulate(r.n for r in observed), strict=True
        )
    for one, other in combinations(totals, 2):
        assert not any(0 < abs(a - b) < 11 for a, b in zip(one, other, strict=True))
    assert measures.predicted or measures.figures["precision"] == measures.figures["F1"] == "masked"
    assert bool(measures.base) == (not SMALL.among(scores.base.p, scores.base.n))


def test_a_held_out_rule_close_to_the_predicted_rows_is_masked():
    risks = np.repeat([0.8, 0.1], [100, 400])
    scores = class_scores(risks, risks > 0.5, np.arange(500) % 2 == 0, np.arange(20))
    tested = tuple(RuleFigures(**vars(Proportion.of(*pair))) for pair in [(47, 30), (20, 15)])
    evaluation = Evaluation(500, 500, 0.5, 0.5, {"yes": scores}, tested, True, True)
    model = model_of(rule(100, 200), rule(50, 50, OLD))
    assert held_out_figures(model, evaluation, SMALL).rules == (None, tested[1])


def test_a_scores_totals_are_joined_so_that_its_items_can_be_shown():
    counts = {0: (50, 850), 1: (50, 150), 2: (100, 100)}
    totals = tuple(Total(points, 0.1, Proportion.of(*pair)) for points, pair in counts.items())
    risks = np.repeat([0.05, 0.25, 0.5], [900, 200, 200])
    events = np.concatenate([np.repeat([True, False], pair) for pair in counts.values()])
    scores = class_scores(risks, risks > 0.4, events, np.arange(20))
    item = RuleFigures(**vars(Proportion.of(145, 200)))  # 5 events short of totals 1 and 2
    evaluation = Evaluation(1300, 1300, 0.5, 0.5, {"yes": scores}, (item,), True, True)
    shown = held_out_figures(model_of(rule(100, 200)), replace(evaluation, totals=totals), SMALL)
    assert shown.rules == (item,)
    assert [(band.low, band.high) for band in shown.bands] == [(0, 1), (2, 2)]


def test_min_cell_reaches_the_terminal_the_page_and_the_exports(cli, tmp_path, open_report):
    table = cohort(1_500)[["id", "dx1", "dx2", "outcome"]]
    table.loc[:2, "dx1"] = "RARECODE"
    table.loc[3:9, ["dx1", "dx2", "outcome"]] = "042", "", "yes"
    table.to_csv("data.csv", index=False)
    flags = "data.csv", "--target", "outcome=yes", "--codes", "dx*", "--id", "id"
    flags += "--mode", "tf", "--list-exceptions"

    def published(folder, *more):
        text = cli("learn", *flags, "-o", folder, *more).stdout
        assert text == (tmp_path / folder / "rules.txt").read_text(encoding="utf-8")
        page = open_report(tmp_path / folder)
        counts = [int(c.replace(",", "")) for c in re.findall(r"\b[pnu]=([\d,]+)", text)]
        for rule in json.loads(page.text_content("#levels"))["rules"]:
            for tree in rule["trees"]:
                levels = [*tree["up"], tree["own"], *tree["down"], *tree["carriers"]]
                counts += [count for level in levels for count in level[1:3]]
        words = page.text_content("main") + cli("export", folder, "--format", "sssom").stdout
        pairs = re.findall(r"([\d,]+) of ([\d,]+)", text + page.text_content("#rules .rules table"))
        counts += [int(count.replace(",", "")) for pair in pairs for count in pair]
        codes = cli("export", folder, "--format", "codes").stdout.splitlines()[0]
        rare = [word for word in ("RARECODE", "ICD9CM:042") if word in words]
        return SMALL.among(*counts), rare, "cells" in codes, "does not replace" in text + words

    assert published("open") == (True, ["RARECODE", "ICD9CM:042"], True, False)
    assert published("masked", "--min-cell", 11) == (False, [], False, True)
    assert "not masked" in cli("export", "masked", "--format", "sql").stderr


def test_the_form_leaves_out_a_category_that_no_rule_names(tmp_path):
    wards = ["north"] * 100 + ["south"] * 100 + ["leprosarium"] * 3
    table = pd.DataFrame({"ward": wards, "ill": [ward == "north" for ward in wards]})
    for min_cell in (1, 11):
        ontokit.learn(table, "ill=True", output=tmp_path, min_cell=min_cell)
        page = (tmp_path / "report.html").read_text(encoding="utf-8")
        assert ("leprosarium" in page) == (min_cell == 1)


def test_a_cohort_with_few_events_shows_no_rate(cli, tmp_path, open_report):
    table = pd.DataFrame({"age": range(60), "ill": ["no"] * 52 + ["yes"] * 7 + ["?"]})
    table.to_csv("data.csv", index=False)
    result = cli("learn", "data.csv", "--target", "ill=yes", "--min-cell", 11, "-o", "run")
    assert "outcome is not known: <11." in result.stderr
    assert not re.search(r"\d%(?! level)|0\.\d{3}", result.stdout)
    assert not re.search(r"\d%(?! level)", open_report(tmp_path / "run").text_content(".tiles"))


def test_a_min_cell_that_means_nothing_is_refused():
    with pytest.raises(ontokit.InputError, match="--min-cell"):
        ontokit.learn("unread.csv", "ill", min_cell=0)


def test_a_line_number_is_no_count(caplog):
    with SMALL.in_notes():
        log.warning("Line 3 and record 4 are odd in 5 rows, which meet age>=6 in ICD-9.")
    assert caplog.messages == [
        "Line 3 and record 4 are odd in <11 rows, which meet age>=6 in ICD-9."
    ]
