import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from ontokit.mapping import map_codes, read_mapping
from ontokit.mirror import open_mirror
from ontokit.review.server import serving
from ontokit.review.session import ReviewSession
from tests.mapping.columns import copy_of

MARKUP = "<img src=x onerror=alert(1)>"
CELLS = {"4280": 90, "389": 60, "4111": 50, "42": 40, "junk": 30, MARKUP: 20, "4O19": 10}

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def unused_mirror(sample, tmp_path_factory):
    return copy_of(sample, tmp_path_factory.mktemp("mirror")).location


@pytest.fixture
def mirror(unused_mirror, tmp_path_factory):
    """A mirror with no history, since earlier choices are listed first."""
    folder = tmp_path_factory.mktemp("mirror")
    opened = open_mirror(shutil.copy(unused_mirror, folder))
    yield opened
    opened.engine.dispose()
    shutil.rmtree(folder)


@pytest.fixture
def session(mirror, tmp_path):
    """A review of synthetic stays whose codes lost their zeros. 389 and 4111 end badly."""
    values = [value for value, cells in CELLS.items() for _ in range(cells)]
    died = ["yes" if value in ("389", "4111") else "no" for value in values]
    pd.DataFrame({"dx": values, "died": died}).to_csv(tmp_path / "stays.csv", index=False)
    map_codes(tmp_path / "stays.csv", codes="dx", db=mirror, output=tmp_path / "mapping.csv")
    return ReviewSession(tmp_path / "mapping.csv", mirror, "curator")


@pytest.fixture
def open_tab(browser, session):
    faults = []
    with serving(session) as link, browser.new_context() as context:

        def opened(width=1280, height=720, first="389"):
            page = context.new_page()
            page.set_viewport_size({"width": width, "height": height})
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: faults.append(dialog))
            page.on("console", lambda note: "Content Security" in note.text and faults.append(note))
            page.goto(link)
            expect(page.locator("#value")).to_have_text(first)
            return page

        yield opened
    assert faults == []


def comments(session):
    return {e.value: e.comment for e in read_mapping(session.path).entries if e.comment}


def decisions(session):
    entries = read_mapping(session.path).entries
    return {e.value: [t.code for t in e.targets] for e in entries if e.is_curated}
