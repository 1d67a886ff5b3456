"""A report says only what is so of its own run."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import ontokit
from ontokit.disclosure.run import published
from ontokit.report.levels import level_trees
from ontokit.report.methods import methods_text
from ontokit.report.run_page import report_html
from ontokit.report.words import WEIGHTED
from ontokit.storage.run_folder import saved_tables
from tests.report.test_run_page import pdf_pages

RULES = ["age >= 70", "dx has 428", "sex = F"]


def visits(seed=0, size=400):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.integers(40, 95, size),
            "sex": rng.choice(["F", "M"], size),
            "dx": rng.choice(["4280", "4281", "486", "25000"], size),
        }
    )
    risk = 0.4 + 0.2 * (table.age >= 70) + 0.4 * (table.dx == "4280") - 0.35 * (table.sex == "F")
    return table.assign(died=np.where(rng.random(size) < risk, "yes", "no"))


def learned(table=None, **options):
    table = visits() if table is None else table
    return ontokit.learn(
        table, "died=yes", **{"codes": "dx", "rules": RULES, "holdout": 0} | options
    )


@pytest.fixture(scope="module")
def given():
    return learned()


def test_the_paragraph_tells_of_no_search_or_repair_that_was_not_made(given):
    text = methods_text(published(given))
    assert "No search was made: the model has 3 rules, given in advance." in text
    for untrue in ("candidate", "could name", "single conditions", "repaired", "rounded", "PSU"):
        assert untrue not in text


def test_a_recalibrated_report_has_no_figure_of_the_earlier_rows(given):
    moved = published(ontokit.recalibrate(given, visits(1)))
    assert "only an intercept and a slope" in methods_text(moved)
    assert "whole procedure" not in methods_text(moved)
    assert ">Q(0.3)<" in report_html(published(given))
    assert ">Q(0.3)<" not in report_html(moved)


def test_without_an_id_rows_are_not_called_patients():
    run = learned(min_cell=11)
    assert "Counts of 1 to 10 rows are masked" in run.summary
    assert "Counts of 1 to 10 rows were suppressed" in methods_text(published(run))
    assert "Patients" not in saved_tables(run)["flow"].headings


@pytest.mark.parametrize("holdout", [0, 0.4])
def test_each_table_with_weighted_risks_says_that_its_counts_are_not(holdout):
    table = visits().assign(weight=np.arange(400) % 7 + 1)
    by = "sex" if holdout else None
    run = learned(table, weights="weight", method="score", holdout=holdout, by=by)
    tables = saved_tables(run)
    names = ["rules", "totals", *["performance", "subgroups"] * bool(holdout)]
    assert [tables[name].note.count(WEIGHTED) for name in names] == [1] * len(names)
    assert WEIGHTED in run.summary


def test_the_hierarchy_says_why_a_child_of_higher_quality_lost(given):
    def reason(run):
        return level_trees(run, ["", "", ""])["rules"][0]["trees"][0]["reason"]

    assert "(428.0) has a higher Q, but this rule was given" in reason(given)
    searched = replace(given, provenance=replace(given.provenance, rules=None))
    assert "Rules are chosen as a set, for the F1" in reason(searched)


def test_a_negative_total_is_exported_with_no_apostrophe(tmp_path):
    ontokit.export(learned(method="score"), "tables", tmp_path / "t.csv")
    totals = pd.read_csv(tmp_path / "t-totals.csv", dtype=str)
    assert totals.Total.str.fullmatch(r"-\d+( or less)?")[0]
    assert not [path for path in tmp_path.iterdir() if "'-" in path.read_text(encoding="utf-8")]


def test_the_form_shows_why_a_class_of_lower_risk_is_predicted(open_report, tmp_path):
    went = ["died"] * 22 + ["home"] * 33 + ["care"] * 5 + ["home"] * 300 + ["care"] * 40
    table = pd.DataFrame({"ward": ["icu"] * 60 + ["other"] * 340, "went": went})
    ontokit.learn(table, "went", holdout=0, output=tmp_path)
    page = open_report(tmp_path)
    page.get_by_role("link", name="Try a patient").click()
    page.get_by_label("ward").select_option("icu")
    expect(page.locator("#prediction")).to_have_text("died")
    products = page.locator("#result .faint").inner_text().partition(": ")[2][:-1].split("; ")
    risks, claims = (
        {p.split()[0]: float(p.split()[i].strip("%")) for p in products} for i in (1, -1)
    )
    assert (max(risks, key=risks.get), max(claims, key=claims.get)) == ("home", "died")


def test_a_notice_of_the_plots_does_not_print(open_report, tmp_path):
    learned(holdout=0.4, output=tmp_path)
    page = open_report(tmp_path)
    page.get_by_role("link", name="Performance").click()
    page.locator("#performance .modebar-btn").first.dispatch_event("click")
    notice = page.locator(".notifier-note span").first.inner_text()
    assert notice.split()[0] not in "".join(pdf_pages(page, tmp_path))


@pytest.mark.parametrize("method", ["aq", "score"])
def test_the_methods_name_the_shrinkage_only_where_there_was_any(method):
    rng, table = np.random.default_rng(0), visits()
    table["died"] = np.where(rng.random(len(table)) < (table.age - 30) / 80, "yes", "no")
    for rules, is_shrunk in ((None, True), (RULES, False)):
        run = ontokit.learn(table, "died=yes", codes="dx", method=method, rules=rules, holdout=0)
        assert ("was shrunk" in methods_text(published(run))) == is_shrunk
