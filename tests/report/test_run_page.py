import json
import re
import shutil
import subprocess
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import ontokit
from learner.rules.notation import percent
from ontokit import explore
from tests.studies import QUOTED, SCRIPT, cohort

RULES = "#rules .rules tbody tr:visible"

VIEWS = [
    "Rules",
    "Hierarchy",
    "Performance",
    "Cohort",
    "Importance",
    "Try a patient",
    "Audit",
    "Methods",
]


def learned(folder, table=None, target="outcome=yes", **options):
    table = (
        cohort(2_000)[["id", "age", "dx1", "dx2", "outcome", "grade"]] if table is None else table
    )
    defaults = {
        "holdout": 0.2,
        "codes": "dx*",
        "id": "id",
        "ignore": "grade" if "grade" not in target else None,
    }
    return ontokit.learn(table, target, output=folder, **defaults | options)


@pytest.fixture(scope="module")
def ensemble(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder, learned(folder, method="ensemble", linear=True)


def visit_every_view(page):
    """Return the views' titles, once each has drawn its plots and proved to fit the window."""
    links = page.locator("nav a")
    for link in links.all():
        link.click()
        view = page.locator(link.get_attribute("href"))
        expect(view).to_be_visible()
        for plot in view.locator(".plot").all():
            expect(plot.locator(".trace").first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    return links.all_inner_texts()


@pytest.mark.parametrize("width", [1280, 360])
def test_every_view_draws_and_fits(open_report, ensemble, width):
    assert visit_every_view(open_report(ensemble[0], width)) == VIEWS


def test_rules_sort_by_number_and_are_searched_by_words(open_report, ensemble):
    folder, run = ensemble
    page, rules = open_report(folder), run.predictor.model.rules
    weights = sorted(round(rule.weight, 6) for rule in rules)
    assert len(set(weights)) > 1
    for order in (weights[::-1], weights):
        page.locator("#rules").get_by_role("button", name="Weight").first.click()
        cells = page.locator(f"{RULES} td:nth-child(3)").all()
        assert [float(cell.get_attribute("data-value")) for cell in cells] == order
    page.get_by_label("Search the rules").fill("FAILURE heart")
    rows = page.locator("#rules .rules tbody tr").all_text_contents()
    wanted = sum("heart" in text.lower() and "failure" in text.lower() for text in rows)
    assert wanted >= sum("heart failure" in text.lower() for text in run.rules)
    assert 0 < wanted < len(rules)
    expect(page.locator(RULES)).to_have_count(wanted)


def test_a_rule_links_to_the_hierarchy_around_its_concept(open_report, ensemble):
    folder, run = ensemble
    page, model = open_report(folder), run.predictor.model
    lifts = {n: rule.lifts[0] for n, rule in enumerate(model.rules, start=1) if rule.lifts}
    number = max(n for n, lift in lifts.items() if lift.up)
    page.locator(f"#rule-{number}").get_by_text("Wider and narrower").click()
    card, lift = page.locator("#trees .card").first, lifts[number]
    expect(card).to_contain_text(lift.reason)
    parent = lift.up[0]
    expected = [
        model.schema.hierarchy.name(parent.concept),
        f"{parent.p:,} of {parent.p + parent.n:,}",
    ]
    assert card.locator(".up").first.locator("> span").all_inner_texts()[:2] == expected


def test_the_plotted_roc_curve_has_the_reported_area(open_report, ensemble):
    folder, run = ensemble
    script = open_report(folder).locator("[aria-label='ROC curve'] script")
    curve = json.loads(script.text_content())["data"][1]
    area = np.trapezoid(curve["y"], curve["x"])
    assert area == pytest.approx(run.held_out.classes["yes"].auc, abs=0.002)


def test_the_page_names_its_input_and_holds_no_patient(ensemble):
    folder, run = ensemble
    html = (folder / "report.html").read_text(encoding="utf-8")
    assert run.provenance.sha256 in html
    assert "p0-1" not in html


def test_markup_in_names_and_values_stays_text(open_report, tmp_path):
    link = '<a href="x">link</a>'
    table = cohort(400)[[QUOTED, "dx1"]].replace("XYZ", SCRIPT.replace(" ", "").replace("/", ""))
    table[SCRIPT[:9]] = np.where(table[QUOTED] == SCRIPT, SCRIPT, "other")
    table = table.rename(columns={QUOTED: link})
    ontokit.learn(table, f"{SCRIPT[:9]}={SCRIPT}", codes="dx1", output=tmp_path)
    page = open_report(tmp_path)
    expect(page.locator(RULES)).to_contain_text(f"[{link} = {SCRIPT}]")
    visit_every_view(page)
    expect(page.locator("#drivers .annotation")).to_have_text(link)
    assert page.evaluate("window.hacked") is None
    assert page.locator("img, .plot svg a").count() == 0


@pytest.mark.parametrize(
    ("options", "lacking"),
    [
        ({"holdout": 0, "ontology": False}, {"Performance", "Hierarchy"}),
        ({"target": "grade", "ignore": "outcome"}, set()),
        ({"target": ["outcome=yes", "grade=mid"], "ignore": None, "exceptions": True}, set()),
        (
            {"codes": None, "ignore": "dx*,grade"},
            {"Hierarchy", "Importance", "Try a patient", "Audit"},
        ),
    ],
    ids=["flat and untested", "three classes", "conjunction", "no codes and no rules"],
)
def test_a_view_is_left_out_only_if_it_has_nothing_to_show(open_report, tmp_path, options, lacking):
    learned(tmp_path, **options)
    assert set(visit_every_view(open_report(tmp_path))) == set(VIEWS) - lacking


def test_explore_opens_the_page_unless_told_not_to(cli, ensemble, monkeypatch):
    opened, address = [], (ensemble[0] / "report.html").as_uri()
    monkeypatch.setattr("webbrowser.open", opened.append)
    assert cli("explore", ensemble[0], "--no-browser").stdout == f"{address}\n"
    assert not opened
    explore(ensemble[0])
    assert opened == [address]
    assert "no report.html in nowhere" in cli("explore", "nowhere", status=1).stderr


def pdf_pages(page, folder):
    if not shutil.which("pdftotext"):
        pytest.skip("install Poppler to read a printed page")
    page.pdf(path=folder / "printed.pdf", format="Letter")
    command = ["pdftotext", "-layout", folder / "printed.pdf", "-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\f")


def test_a_print_has_every_rule_and_whole_plots(open_report, study_of, tmp_path):
    page = open_report(study_of("wide", "ensemble", "outcome=yes").folder)
    page.emulate_media(color_scheme="dark")
    assert page.locator(RULES).count() == 100 < page.locator("#rules .rules tbody tr").count()
    printed = "\n".join(pdf_pages(page, tmp_path))
    assert re.search(r"(?m)^ *110 ", printed)
    for last in ("Adjusted", "specificity", "Net benefit", "Relative importance"):
        assert last in printed


def test_a_saved_plot_is_dark_on_white_in_dark_mode_too(browser, ensemble):
    page = browser.new_page(color_scheme="dark")
    page.goto(f"{(ensemble[0] / 'report.html').as_uri()}#performance")
    expect(page.locator("#performance .trace").first).to_be_attached()
    svg = unquote(
        page.locator("#performance .plot").first.evaluate("p => Plotly.toImage(p, {format: 'svg'})")
    )
    page.close()
    assert "fill: rgb(255, 255, 255)" in svg
    assert "fill: rgb(28, 35, 48)" in svg


def test_a_scores_card_prints_on_one_page_with_the_risks_of_predict(open_report, tmp_path):
    table = cohort(2_000)[["id", "age", "dx1", "dx2", "outcome", "grade"]]
    run = learned(tmp_path, table, method="score", save_held_out=tmp_path / "held.csv")
    page, held = open_report(tmp_path), pd.read_csv(tmp_path / "held.csv")
    rows = [
        row.locator("td").all_inner_texts()
        for row in page.locator("#card .score > div:last-child tbody tr").all()
    ]
    card = {int(total.split()[0]): rest[:2] for total, *rest in rows}
    for total, group in held.groupby("points"):
        events = f"{(group.outcome == 'yes').sum()} of {len(group)}"
        assert card[total] == [percent(group.probability.iloc[0]), events]
    assert page.locator("#card .score > div:first-child tbody tr:not(.band)").count() == len(
        run.rules
    )
    first, second, *_ = pdf_pages(page, tmp_path)
    assert "The log-odds is" in first
    assert second.split()[0] == "Rules"
