import pytest
from playwright.sync_api import expect

from ontokit.mapping import read_mapping
from ontokit.review.server import serving
from tests.mapping.columns import rows_of
from tests.review.conftest import MARKUP

expect.set_options(timeout=20_000)


@pytest.fixture
def open_tab(browser, session):
    faults = []
    with serving(session) as link, browser.new_context() as context:

        def opened():
            page = context.new_page()
            page.on("pageerror", faults.append)
            page.on("dialog", faults.append)
            page.on("console", lambda note: "Content Security" in note.text and faults.append(note))
            page.goto(link)
            expect(page.locator("#value")).to_have_text("389")
            return page

        yield opened
    assert faults == []


def decisions(session):
    entries = read_mapping(session.path).entries
    return {e.value: [t.code for t in e.targets] for e in entries if e.is_curated}


def test_flags_are_cleared_by_keyboard_and_learn_uses_the_decisions(open_tab, session, cli):
    page = open_tab()
    expect(page.locator("#reasons")).to_contain_text("several readings")
    expect(page.locator("article")).to_contain_text(["038Septicemia", "389.0"])

    # Typed at once, faster than they are saved: approve, replace, reject.
    page.keyboard.type("a2r")
    expect(page.locator("#value")).to_have_text("junk")
    page.keyboard.type("c=asked the ward\n/sciatica\n1")
    expect(page.locator("#value")).to_have_text(MARKUP)
    page.keyboard.type("*")
    page.keyboard.press("Shift+R")
    expect(page.locator("#empty")).to_contain_text("Nothing left to review")
    page.keyboard.type("u")
    expect(page.locator("#remaining")).to_contain_text("2 values left")

    assert decisions(session) == {"389": ["038.9"], "4111": ["041.11"], "42": [], "junk": ["724.3"]}
    assert "'=asked the ward" in session.path.read_text()

    # 4111 had no proposal: only the curator's choice makes it the same infection as 041.11.
    study = ["stays.csv", "--target", "died=yes", "--codes", "dx", "--holdout", 0]
    cli("learn", *study, "--mapping", session.path, "--db", session.mirror.location, "-o", "run")
    (session.path.parent / "later.csv").write_text("dx\n041.11\n411.1\n")
    cli("predict", "run", "later.csv", "-o", "predictions.csv")
    predictions = rows_of(session.path.parent / "predictions.csv")
    assert [row["prediction"] for row in predictions] == ["yes", "no"]


def test_bulk_approval_takes_only_proposals_and_several_concepts_can_be_ticked(open_tab, session):
    page = open_tab()
    for key in ["*", "Shift+A", "Shift+Digit1", "Shift+Digit2", "a"]:
        page.keyboard.press(key)
    expect(page.locator("#remaining")).to_contain_text("3 values left")
    assert decisions(session) == {"389": ["038.9"], "4O19": ["401.9"], "4111": ["411.1", "041.11"]}


def test_a_second_tab_is_told_and_overwrites_nothing(open_tab, session):
    first, second = open_tab(), open_tab()
    first.keyboard.type("a")
    expect(first.locator("#value")).to_have_text("4111")
    second.keyboard.type("r")
    expect(second.locator("#message")).to_contain_text("changed in another tab")
    expect(second.locator("#status")).to_have_text("approved")
    assert decisions(session) == {"389": ["038.9"]}
