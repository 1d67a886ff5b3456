import pytest

from ontokit.mirror import load
from tests.mirror.releases import contents, write_release


@pytest.fixture
def meta(tmp_path):
    return write_release(tmp_path / "META")


@pytest.fixture(scope="session")
def clean(tmp_path_factory):
    """What a SQLite mirror holds after a load of the made-up release."""
    folder = tmp_path_factory.mktemp("clean")
    load(write_release(folder), db=folder / "mirror.sqlite")
    return contents(folder / "mirror.sqlite")
