"""Nothing that a curator typed is lost."""

import openpyxl
import pandas as pd
import pytest
from openpyxl.comments import Comment
from playwright.sync_api import expect

from ontokit.mapping import map_codes, read_mapping
from ontokit.review.server import serving
from ontokit.review.session import ReviewSession, RowChange, version_of
from tests.mapping.columns import edit
from tests.review.conftest import CELLS, comments, decisions


def save(session, value, action, comment=None, targets=None):
    key, entry = next(row for row in session.entries().items() if row[1].value == value)
    session.apply([RowChange(key, version_of(entry), action, targets, comment, entry.comment)])


def lost(session):
    again = ReviewSession(session.path, session.mirror, "curator").snapshot()
    return sorted(again.entries[key].value for key in again.lost)


def test_comments_from_two_tabs_are_both_kept(open_tab, session):
    first, second = open_tab(), open_tab()
    second.keyboard.type("csee the chart")
    first.keyboard.type("casked the ward\n")
    expect(second.locator("#message")).to_contain_text("changed in another tab")
    second.keyboard.press("Enter")
    expect(second.locator("#comment")).to_have_value("asked the ward | see the chart")
    second.locator("#comment").fill("settled")
    second.keyboard.press("Enter")
    expect(second.locator("#message")).to_have_text("Saved the comment on 389.")
    assert comments(session) == {"389": "settled"}


def test_a_comment_typed_ahead_joins_that_of_the_next_value(open_tab, session):
    edit(session.path, {"389": {"comment": "first"}, "4111": {"comment": "second"}})
    page, waiting = open_tab(), []
    page.route("**/api/changes", lambda route: waiting.append(route), times=1)
    page.keyboard.type("r\ncnew\n")
    page.wait_for_timeout(100)
    waiting[0].continue_()
    expect(page.locator("#comment")).to_have_value("second | new")
    assert comments(session) == {"389": "first", "4111": "second | new"}


def test_an_unsent_comment_outlives_a_reload_and_a_closed_tab(open_tab, session):
    page = open_tab()
    page.keyboard.type("a\n")
    expect(page.locator("#value")).to_have_text("4111")
    page.keyboard.type("chalf a thought")
    page.reload()
    expect(page.locator("#value")).to_have_text("4111")
    expect(page.locator("#comment")).to_have_value("half a thought")
    expect(page.locator("#undo")).to_be_enabled()
    other = open_tab(first="4111")
    page.locator("#comment").fill("a whole one")
    page.close(run_before_unload=True)
    expect(other.locator("#comment")).to_have_value("a whole one")
    assert comments(session) == {"4111": "a whole one"}


def test_a_comment_that_cannot_be_saved_is_named_even_after_a_reload(browser, session):
    with serving(session) as link, browser.new_page() as page:
        asked = []
        page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
        page.goto(link)
        page.locator("#comment").click()
        edit(session.path, {"42": {"status": "fine"}})
        page.keyboard.type("keep me\n")
        expect(page.locator("#drafts")).to_contain_text("389 is not saved: “keep me”")
        page.reload()
        expect(page.locator("#drafts")).to_contain_text("keep me")
        edit(session.path, {"42": {"status": "flagged"}})
        expect(page.locator("#value")).to_have_text("389")
        page.locator("#drafts").get_by_text("Save", exact=True).click()
        expect(page.locator("#drafts")).to_be_empty()
    assert (comments(session), asked) == ({"389": "keep me"}, ["beforeunload"])


def test_what_a_spreadsheets_older_copy_wipes_is_named_and_restored(open_tab, session):
    in_the_spreadsheet = session.path.read_bytes()
    page = open_tab()
    page.keyboard.type("cchecked\na\nr\ncask the ward\n")
    expect(page.locator("#message")).to_contain_text("Saved the comment on 42")
    session.path.write_bytes(in_the_spreadsheet)
    edit(session.path, {"42": {"comment": "HIV?"}, "4111": {"code": "411.1"}}, spreadsheet=True)
    named = "the decision on 2 values (389, 4111) and the comment on 2 values (389, 42)"
    expect(page.locator("#lost")).to_contain_text(named)
    expect(page.locator("#lost")).to_contain_text("on its own page")
    page.locator("#restore").click()
    expect(page.locator("#lost")).to_contain_text("lost the decision on 1 value (4111),")
    assert decisions(session) == {"389": ["038.9"], "4111": ["411.1"]}
    assert comments(session) == {"389": "checked", "42": "HIV? | ask the ward"}
    page.keyboard.type("t\nj")
    page.locator("#reasons button").click()
    expect(page.locator("#lost")).to_be_hidden()
    assert decisions(session) == {"389": ["038.9"], "4111": []}


def test_a_loss_outlives_the_server_and_a_new_map_and_is_named_to_other_commands(session, cli):
    stale, data = session.path.read_bytes(), session.path.with_name("stays.csv")
    save(session, "389", "approve")
    save(session, "42", "comment", "ask")
    session.path.write_bytes(stale)
    data.write_text(data.read_text() + "389,no\n42,no\n486,no\n")
    mapped = cli("map", data, "--codes", "dx", "--db", session.mirror.location, "-o", session.path)
    assert "from the review page, on 389, 42" in mapped.stderr
    save(session, "42", "comment", "later")
    assert lost(session) == ["389", "42"]
    save(session, "42", "restore")
    assert (lost(session), comments(session)) == (["389"], {"42": "later | ask"})


def test_edits_on_top_of_the_pages_work_are_no_loss(session):
    save(session, "389", "approve", "ask")
    save(session, "42", "reject")
    edit(session.path, {"389": {"code": "389.9", "comment": "asked"}, "42": {"status": "flagged"}})
    assert lost(session) == []
    save(session, "junk", "reject")
    assert lost(session) == []


@pytest.mark.parametrize("folder", [".", "elsewhere"])
def test_another_study_under_the_old_name_is_offered_the_choice_first(open_tab, session, folder):
    hearing_loss = read_mapping(session.path).entries
    hearing_loss = next(e for e in hearing_loss if e.value == "389").candidates[-1]
    save(session, "389", "approve", "ours", (hearing_loss,))
    session.path.unlink()
    made = session.path.parent / folder / "mapping.csv"
    made.parent.mkdir(exist_ok=True)
    values = [value for value, cells in CELLS.items() for _ in range(2 * cells)]
    pd.DataFrame({"dx": values}).to_csv(made.with_name("stays.csv"), index=False)
    map_codes(made.with_name("stays.csv"), db=session.mirror, output=made)
    made.replace(session.path)
    page = open_tab()
    expect(page.locator("#lost")).to_be_hidden()
    expect(page.locator("article").first).to_contain_text(f"{hearing_loss.code}used before")
    assert decisions(session) == {}


def test_deciding_in_a_workbook_keeps_its_sheets_and_notes(browser, session):
    path = session.path.with_suffix(".xlsx")
    map_codes(path.with_name("stays.csv"), codes="dx", db=session.mirror, output=path)
    book = openpyxl.load_workbook(path)
    book.active["A2"].comment = Comment("Ask the coder", "curator")
    book.create_sheet("Plan")["A1"] = "Finish by Friday"
    book.save(path)
    session = ReviewSession(path, session.mirror, "curator")
    with serving(session) as link, browser.new_page() as page:
        page.goto(link)
        page.locator("#reject").click()
        expect(page.locator("#value")).to_have_text("4111")
    book = openpyxl.load_workbook(path)
    assert book.active["A2"].comment.text == "Ask the coder"
    assert (book["Plan"]["A1"].value, decisions(session)) == ("Finish by Friday", {"389": []})
