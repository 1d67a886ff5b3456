import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from ontokit.cli import main
from tests.servers import db, mysql_url, postgres_url  # noqa: F401

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _own_data_folder(tmp_path_factory):
    """Keep the tests away from the user's own mirror."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONTOKIT_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("ONTOKIT_DB", raising=False)
        yield


@pytest.fixture(scope="session")
def sample(_own_data_folder):
    """The default mirror, filled from the bundled sample. Tests only read it."""
    from ontokit.mirror import open_mirror

    return open_mirror()


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and reference tools, which is not part of the project."""
    folder = os.environ.get("ONTOKIT_SHARED")
    if not folder or not Path(folder, "data").is_dir():
        pytest.skip("set ONTOKIT_SHARED to the folder that holds the public data sets")
    return Path(folder).resolve()


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a command in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        result = CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def browser(playwright):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("install Chromium to test the pages")
    return playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def study_of(tmp_path_factory):
    """Return the study with random rules for a shape, method and target. Each is run once."""
    from tests.studies import random_study

    return cache(lambda *kind: random_study(tmp_path_factory.mktemp("run"), *kind))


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
