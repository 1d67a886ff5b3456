import subprocess
import sys

import pytest
from playwright.sync_api import expect

from ontokit.review.session import ReviewSession
from tests.mapping.columns import edit, rows_of
from tests.review.conftest import MARKUP, decisions


def test_flags_are_cleared_by_keyboard_and_learn_uses_the_decisions(open_tab, session, cli):
    page = open_tab()
    expect(page.locator("#reasons")).to_contain_text("several readings")
    expect(page.locator("article")).to_contain_text(["038Septicemia", "389.0"])

    # Typed at once, faster than they are saved: approve, replace, reject.
    page.keyboard.type("a\n2\nr\n")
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
    for key in ["Shift+X", "Shift+A", "Enter", "Shift+Digit1", "Shift+Digit2", "a"]:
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


def test_a_double_click_decides_one_value(open_tab, session):
    page = open_tab()
    page.locator("#approve").dblclick()
    expect(page.locator("#value")).to_have_text("4111")
    page.locator("#reject").hover()
    for click in (1, 2):  # slowly, so that the second click meets the next value
        page.mouse.down(click_count=click)
        page.mouse.up(click_count=click)
        expect(page.locator("#value")).to_have_text("42")
    page.keyboard.press("Enter")  # the button has not kept the focus
    page.locator(".top button").first.dblclick()
    page.keyboard.type("j")
    expect(page.locator("#value")).to_have_text(MARKUP)
    assert decisions(session) == {"389": ["038.9"], "4111": [], "42": ["042"]}


def test_two_clicks_ahead_of_the_save_are_for_the_same_value(open_tab, session):
    page = open_tab()
    page.locator("#reject").evaluate("button => { button.click(); button.click(); }")
    page.keyboard.type("j")
    expect(page.locator("#value")).to_have_text("42")
    assert decisions(session) == {"389": []}


def test_typing_the_name_of_a_reason_filters_the_list(open_tab, session):
    page = open_tab()
    page.locator("#reason").focus()
    page.keyboard.type("several r", delay=30)
    expect(page.locator("#reason")).to_have_value("several readings")
    expect(page.locator("#reason")).to_be_focused()
    expect(page.locator("#queue b")).to_have_text(["389", "4111", "42"])
    assert decisions(session) == {}


def search(page, text):
    page.keyboard.type(f"/{text}\n")
    expect(page.locator("#cards-title")).to_contain_text("Found")


def ticked(page):
    return page.locator("article.ticked .top code")


def test_shift_8_ticks_the_eighth_candidate_and_marks_nothing(open_tab):
    page = open_tab()
    search(page, "fracture")
    page.keyboard.press("Shift+Digit8")
    expect(ticked(page)).to_have_text([page.locator(".top code").nth(7).inner_text()])
    expect(page.locator("#bulk")).to_be_hidden()
    page.locator("#more").click()
    expect(page.locator("article")).to_have_count(18)


def test_only_ticks_that_are_shown_are_approved(open_tab, session):
    page = open_tab()
    search(page, "724.3")
    expect(page.locator("#approve")).to_be_disabled()
    page.locator("article input").check()
    page.keyboard.type("/401.9\n")
    expect(page.locator(".top code")).to_have_text(["401.9", "724.3"])
    page.keyboard.press("Shift+Digit1")
    page.keyboard.type("a")
    expect(page.locator("#value")).to_have_text("4111")
    assert decisions(session) == {"389": ["401.9", "724.3"]}


def test_a_proposal_that_is_scrolled_away_does_not_join_a_tick(open_tab):
    page = open_tab(width=360, height=300)
    page.locator("article input").nth(1).evaluate("box => box.scrollIntoView()")
    page.locator("article input").nth(1).check()
    expect(ticked(page)).to_have_text(["389"])


def test_a_comment_that_is_too_long_is_refused_and_kept(open_tab, session):
    page, text = open_tab(), "r" * 2001
    page.keyboard.type("c")
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("2,000 characters")
    expect(page.locator("#comment")).to_be_focused()
    for value in ["4111", "389"]:
        page.locator("#queue b", has_text=value).click()
        expect(page.locator("#value")).to_have_text(value)
    expect(page.locator("#comment")).to_have_value(text)
    assert "rrr" not in session.path.read_text()
    page.locator("#comment").fill("short")
    page.locator("#approve").click()
    expect(page.locator("#value")).to_have_text("4111")
    assert [row["value"] for row in rows_of(session.path) if row["comment"] == "short"] == ["389"]


def test_an_invalid_code_typed_into_the_file_is_flagged(open_tab, session):
    page = open_tab()
    edit(session.path, {"389": {"code": "999.999"}, "junk": {"code": "724.3"}})
    expect(page.locator("#reasons")).to_contain_text("not in this mirror")
    expect(page.locator("#status")).to_have_text("flagged")
    expect(page.locator("#comment")).to_have_value("(was approved as 999.999)")
    expect(page.locator("#approve")).to_be_disabled()
    page.keyboard.type("t")
    expect(page.locator("#queue li")).to_contain_text(["724.3 Sciatica"])


def test_a_file_that_cannot_be_read_is_named_until_it_is_mended(open_tab, session):
    page, whole = open_tab(), session.path.read_bytes()
    edit(session.path, {"389": {"status": "fine"}})
    expect(page.locator("#trouble")).to_contain_text("has the status 'fine'")
    session.path.write_bytes(whole)
    expect(page.locator("#trouble")).to_be_hidden()


@pytest.mark.parametrize("width", [1280, 360])
def test_new_cards_open_in_sight_and_b_goes_back(open_tab, session, width):
    page = open_tab(width=width, height=600)
    page.locator("#mark-all").dblclick()  # which leaves the focus in the list
    page.keyboard.type("a\n")
    expect(page.locator("#value")).to_have_text("4111")
    expect(page.locator(".top").first).to_be_in_viewport(ratio=1)
    search(page, "fracture")
    page.keyboard.type("m\n")
    expect(page.locator(".top").nth(9)).to_be_in_viewport(ratio=1)
    found = page.locator(".top code").all_inner_texts()
    parent = page.locator("article").last.locator(".parents button")
    name = parent.get_attribute("title").removeprefix("Show ")
    parent.click()
    expect(page.locator("h4").first).to_have_text(name)
    expect(page.locator("h4").first).to_be_in_viewport()

    page.keyboard.type("b\n")
    expect(page.locator(".top code")).to_have_text(found)
    page.locator("#back").click()
    expect(page.locator("#value")).to_have_text("389")
    page.keyboard.type("r\n")
    expect(page.locator("#value")).to_have_text("4111")
    assert decisions(session) == {"389": []}


@pytest.mark.parametrize("width", [1280, 360])
def test_the_next_value_starts_at_its_top(open_tab, width):
    page = open_tab(width=width, height=460)
    search(page, "fracture")
    page.locator("#more").scroll_into_view_if_needed()
    expect(page.locator("#value")).not_to_be_in_viewport()
    page.keyboard.type("j")
    expect(page.locator("#value")).to_have_text("4111")
    expect(page.locator("#value")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(("width", "height"), [(320, 480), (700, 300)])
def test_every_action_is_within_reach_in_a_small_window(open_tab, width, height):
    page = open_tab(width=width, height=height)
    page.keyboard.type("rx")
    expect(page.locator("#value")).to_have_text("42")
    expect(page.locator("#bulk")).to_be_visible()
    page.locator("article input").first.check()
    controls = ":is(header, nav, .actions, .heading, .top) :is(button, select, input)"
    for control in page.locator(controls).all():
        control.click(trial=True, timeout=5000)  # it is enabled, visible and under nothing
    expect(page.locator(".who")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width


# Dies after the file is replaced, and before the scratch folder is removed or the page is told.
KILLED = """
import os, sys, ontokit.review
replace = os.replace
os.replace = lambda *paths: (replace(*paths), os.kill(os.getpid(), 9))
ontokit.review.serve_review(sys.argv[1], db=sys.argv[2], browser=False)
"""


def test_a_server_killed_as_it_saves_leaves_the_outcome_not_known(browser, session):
    folder, before = session.path.parent, set(session.path.parent.iterdir())
    command = [sys.executable, "-c", KILLED, session.path, session.mirror.location]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        try:
            with browser.new_page() as page:
                page.goto(run.stdout.readline())
                page.locator("#approve").click()
                expect(page.locator("#message")).to_contain_text("not known whether")
                expect(page.locator("#trouble")).to_contain_text("The server has stopped")
        finally:
            run.kill()
    assert set(folder.iterdir()) > before
    again = ReviewSession(session.path, session.mirror, "curator")
    assert [entry.value for entry in again.entries().values() if entry.decided] == ["389"]
    assert set(folder.iterdir()) == before
