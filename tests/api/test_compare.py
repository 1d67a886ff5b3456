import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ontokit.api.comparison import compare
from ontokit.comparison import peers

# Each code is too rare for a rule of its own, but together they are acute infarction (410).
INFARCTS = [f"410.{site}{episode}" for site in range(10) for episode in range(3)]
OTHERS = [f"{stem}.{a}{b}" for stem in (250, 531) for a in range(8) for b in range(2)]
OTHERS += ["401.9", "411.1", "412", "413.9", "414.00", "414.01", "427.31", "428.0"]
QUICK = {"codes": "dx", "id": "id", "folds": 3, "repeats": 1}
HOSTILE = "@<script>alert(1)</script>"


@pytest.fixture(scope="module", autouse=True)
def _small_forest():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(peers, "TREES", 40)
        yield


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    infarct = np.arange(240) < 60
    return pd.DataFrame(
        {
            "id": np.arange(240),
            "age": random.integers(40, 90, 240),
            "dx": np.where(infarct, np.resize(INFARCTS, 240), random.choice(OTHERS, 240)),
            "died": np.where(infarct ^ (random.random(240) < 0.03), "yes", "no"),
        }
    )


@pytest.fixture(scope="module")
def compared(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    named = table.rename(columns={"died": HOSTILE})
    return folder, compare(named, f"{HOSTILE}=yes", output=folder, **QUICK).outcomes[0]


def test_every_method_with_ancestors_finds_the_group_that_plain_aq_cannot(compared):
    _, outcome = compared
    aucs = {name: result.metrics["auc"].mean for name, result in outcome.methods.items()}
    assert list(aucs) == [
        "aq21",
        "aq21-og",
        "ensemble",
        "score",
        "forest",
        "logistic",
        "plain",
        "charlson",
        "elixhauser",
        *(indices := ["charlson-index", "charlson-quan", "elixhauser-vw"]),
    ]
    assert all(aucs.pop(name) < aucs["charlson"] for name in indices)
    assert aucs.pop("plain") < 0.6
    assert aucs.pop("elixhauser") < 0.9  # infarction is a group of Charlson alone
    assert aucs.pop("aq21") < 0.7
    assert min(aucs.values()) > 0.9
    gain = outcome.difference("auc", "aq21-og", "aq21")
    assert gain.is_clear
    assert gain.estimate.low > 0
    assert outcome.difference("auc", "aq21", "aq21-og").estimate.high == -gain.estimate.low


def test_the_planted_group_recurs_in_every_split(compared):
    rule = compared[1].methods["aq21-og"].rules[0]
    assert "410" in rule.text
    assert (rule.recurs, rule.terms[0].recurs, rule.p + rule.n) == (3, 3, 60)


def test_the_files_agree_with_the_result(compared):
    folder, outcome = compared
    scores = pd.read_csv(folder / "comparison.csv", index_col="method")
    saved = json.loads((folder / "comparison.json").read_text())["outcomes"][0]["methods"]
    for name, result in outcome.methods.items():
        assert scores.f1[name] == pytest.approx(np.mean(saved[name]["splits"]["f1"]), abs=1e-6)
        assert scores["size"][name] == pytest.approx(result.size)
    pairs = len(outcome.methods) * (len(outcome.methods) - 1) // 2
    compared = pd.read_csv(folder / "differences.csv").metric.value_counts()
    assert compared["auc"] == compared["brier"] == pairs >= compared["calibration_slope"] > 0
    assert scores.outcome.str.startswith("'@").all()


def test_the_page_draws_sorts_and_keeps_text_as_text(compared, browser):
    page, faults = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.goto((compared[0] / "comparison.html").as_uri())
    page.wait_for_selector(".plot .point")
    assert "<script>alert(1)</script>" in page.inner_text("h1")
    page.click("#scores th:has-text('AUC')")
    assert page.inner_text("#scores tbody tr:last-child td") == "AQ21"
    page.click("nav a[href='#rules']")
    page.fill("#rules input", "AQ21-OG 410")
    assert "3 of 3" in page.inner_text("#rules tbody tr:visible")
    assert not faults


def test_threads_change_nothing(table):
    options = {"method": "aq,forest,logistic", **QUICK}
    assert compare(table, "died=yes", jobs=3, **options) == compare(table, "died=yes", **options)


def test_the_order_of_columns_changes_nothing(table):
    options = {"method": "forest,logistic", **QUICK}
    turned = table.iloc[:, ::-1]
    one, other = (compare(each, "died=yes", **options).outcomes for each in (table, turned))
    assert one == other


def test_no_outcome_predicts_another(table):
    noise = np.random.default_rng(1).choice(["yes", "no"], len(table))
    twins = table.assign(one=noise, two=noise)
    found = compare(twins, ["one=yes", "two=yes"], method="aq21-og,logistic", **QUICK)
    assert [outcome.outcome for outcome in found.outcomes] == ["one=yes", "two=yes"]
    assert max(s.metrics["auc"].mean for c in found.outcomes for s in c.methods.values()) < 0.65


def test_a_patient_is_never_on_both_sides(table):
    noise = np.random.default_rng(1).choice(["yes", "no"], len(table))
    stays = pd.concat([table.assign(died=noise, weight=np.arange(240) * 7 % 240)] * 5)

    def auc(**options):
        found = compare(stays, "died=yes", method="forest", ignore="dx", repeats=1, **options)
        return found.outcomes[0].methods["forest"].metrics["auc"].mean

    assert auc(id="id") < 0.62 < 0.9 < auc()


def test_several_classes_and_unknown_outcomes(table):
    band = pd.cut(table.age, [0, 55, 72, 99], labels=["a", "b", "c"]).astype(str)
    bands = table.assign(band=band.mask(table.id < 10, "?"))
    (outcome,) = compare(bands, "band", method="aq21,forest,logistic", **QUICK).outcomes
    assert outcome.rows == sum(outcome.events.values()) == 230
    assert min(result.metrics["f1"].mean for result in outcome.methods.values()) > 0.8


def test_without_codes_aq_runs_once(table, cli):
    table.drop(columns=["dx", "id"]).to_csv("plain.csv", index=False)
    result = cli("compare", "plain.csv", "--target", "died=yes", "--method", "aq", "--repeats", 1)
    assert "AQ21-OG" not in result.stdout
    assert "left out" in result.stderr
    assert "cross-validation by row" in result.stdout
    assert Path("ontokit-comparison/comparison.txt").read_text() == result.stdout


def test_small_cells_are_masked_in_every_file(table, cli):
    rare = table.assign(rare=np.where(table.id < 7, "yes", "no"))
    rare.to_csv("stays.csv", index=False)
    flags = "--target died=yes --target rare=yes --codes dx --id id --folds 3 --method aq,logistic"
    for folder, more in (("open", []), ("shut", ["--min-cell", 11])):
        cli("compare", "stays.csv", *flags.split(), "-o", folder, *more)
    plain, shut = (
        json.loads(Path(folder, "comparison.json").read_text())["outcomes"]
        for folder in ("open", "shut")
    )
    was, now = (outcomes[0]["methods"]["aq21-og"] for outcomes in (plain, shut))
    assert 0 < was["rules"][0]["n"] < 11
    assert [now["rules"][0][name] for name in ("rows", "p", "n", "q")] == [60, 60, None, None]
    assert (now["splits"], now["confusion"]) == ({}, [])
    assert now["metrics"]["auc"]["mean"] == round(was["metrics"]["auc"]["mean"], 2)
    assert (plain[1]["events"], shut[1]["events"]) == ({"yes": 7}, {"yes": None})
    for name in ("comparison.txt", "comparison.html"):
        assert re.search(r"\b7 with yes", Path("open", name).read_text())
        assert not re.search(r"\b7 with yes", Path("shut", name).read_text())
        assert "does not replace it" in " ".join(Path("shut", name).read_text().split())


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "Say what to predict"),
        ("--target died=yes --method svm", "no method 'svm'"),
        ("--target died=yes --method aq21-og", "needs a hierarchy"),
        ("--target died=yes --folds 100", "too few patients have 'yes'"),
        ("--target died=yes --test stays.csv", "use ontokit learn"),
        ("--target died=yes -o stays.csv", "is a file"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(table, cli, flags, words):
    table[["age", "died"]].to_csv("stays.csv", index=False)
    result = cli("compare", "stays.csv", *flags.split(), status=1)
    assert words in result.stderr.splitlines()[-1]
    assert [path.name for path in Path().iterdir()] == ["stays.csv"]
