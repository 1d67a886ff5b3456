import pandas as pd
import pytest

from ontokit.mapping import map_codes
from ontokit.review.session import ReviewSession
from tests.mapping.columns import copy_of

MARKUP = "<img src=x onerror=alert(1)>"
CELLS = {"4280": 90, "389": 60, "4111": 50, "42": 40, "junk": 30, MARKUP: 20, "4O19": 10}


@pytest.fixture(scope="module")
def mirror(sample, tmp_path_factory):
    return copy_of(sample, tmp_path_factory.mktemp("mirror"))


@pytest.fixture
def session(mirror, tmp_path):
    """A review of synthetic stays whose codes lost their zeros. 389 and 4111 end badly."""
    values = [value for value, cells in CELLS.items() for _ in range(cells)]
    died = ["yes" if value in ("389", "4111") else "no" for value in values]
    pd.DataFrame({"dx": values, "died": died}).to_csv(tmp_path / "stays.csv", index=False)
    map_codes(tmp_path / "stays.csv", codes="dx", db=mirror, output=tmp_path / "mapping.csv")
    return ReviewSession(tmp_path / "mapping.csv", mirror, "curator")
