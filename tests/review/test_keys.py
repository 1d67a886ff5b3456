"""Keys do only what was meant."""

from playwright.sync_api import expect

from tests.review.conftest import decisions

WORDS = ["arthritis", "ra", "trauma", "ulcer", "acute mi", "kidney", "ARDS", "428", "555", "j44"]


def without_results(page):
    """Spare the seconds that indexing the names takes."""
    page.route("**/api/search?*", lambda route: route.fulfill(json={"cards": [], "more": False}))
    return page


def test_words_and_codes_typed_outside_a_field_go_to_the_search(open_tab, session):
    page = without_results(open_tab())
    page.keyboard.type("r\nx\n")  # something to undo, and something marked
    expect(page.locator("#value")).to_have_text("42")
    before = session.path.stat().st_mtime_ns
    for word in WORDS:
        page.keyboard.type(word)
        expect(page.locator("#search")).to_have_value(word)
        page.keyboard.press("Escape")
        expect(page.locator("#search")).to_have_value("")
        expect(page.locator("#value")).to_have_text("42")
    expect(page.locator("#message")).to_contain_text("it went to the search")
    assert session.path.stat().st_mtime_ns == before


def test_what_a_slow_typists_first_letters_did_is_undone(open_tab, session):
    page = without_results(open_tab())
    page.keyboard.type("r\n")
    expect(page.locator("#value")).to_have_text("4111")
    before = session.path.read_bytes()
    page.keyboard.type("uri", delay=400)  # an undo, a rejection, and no command
    expect(page.locator("#message")).to_contain_text("is undone")
    expect(page.locator("#search")).to_have_value("uri")
    expect(page.locator("#value")).to_have_text("4111")
    assert session.path.read_bytes() == before
    page.locator("#undo").click()
    expect(page.locator("#value")).to_have_text("389")
    assert decisions(session) == {}


def test_one_command_may_be_repeated_ahead_of_the_saves(open_tab, session):
    page = open_tab()
    page.keyboard.type("jrrr")
    expect(page.locator("[data-tab=decided] span")).to_have_text("3")
    assert decisions(session) == {"4111": [], "42": [], "junk": []}


def test_page_down_scrolls_the_cards_and_decides_nothing(open_tab, session):
    page = open_tab(height=500)
    page.keyboard.type("/fracture\n")
    expect(page.locator("article")).to_have_count(9)
    for down, up in [("PageDown", "Home"), ("Numpad3", "Numpad7"), ("End", "Home")]:
        page.keyboard.press(down)  # Num Lock is off
        expect(page.locator("#value")).not_to_be_in_viewport()
        page.keyboard.press(up)
        expect(page.locator("#value")).to_be_in_viewport()
    for key in ["Numpad1", "Numpad4", "Numpad5", "Numpad6", "Numpad9", "Numpad2"]:
        page.keyboard.press(key)
    expect(page.locator("#value")).to_have_text("4111")
    assert decisions(session) == {}
