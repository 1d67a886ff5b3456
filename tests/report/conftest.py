from functools import cache

import pytest

from tests.report.studies import random_study


@pytest.fixture
def open_report(browser):
    """Open a run's page from disk, and fail if it logs anything or asks for anything."""
    pages, faults = [], []

    def opened(folder, width=1280):
        page = browser.new_page(viewport={"width": width, "height": 900})
        address = (folder / "report.html").resolve().as_uri()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda sent: sent.url == address or faults.append(sent.url))
        page.goto(address)
        pages.append(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(scope="session")
def study_of(tmp_path_factory):
    """Return the study with random rules for a shape, method and target. Each is run once."""
    return cache(lambda *kind: random_study(tmp_path_factory.mktemp("run"), *kind))
