"""What a clinician knows, from the flags to the report. The learners' own tests have the rest."""

import numpy as np
import pytest

import ontokit
from tests.stays import DESIGN, stays


@pytest.fixture(scope="module")
def table():
    """Women die less often, whatever they have."""
    found = stays(1200)
    spared = (found.sex == "F") & (np.random.default_rng(0).random(1200) < 0.5)
    return found.assign(died=found.died.mask(spared, "no"))


def score(table, **options):
    return ontokit.learn(table, "died=yes", method="score", **{"holdout": 0, **DESIGN, **options})


def test_a_sign_is_held_and_a_ban_kept(table, tmp_path):
    assert all(text in str(score(table).rules) for text in ("sex", "(480-488)"))
    run = score(table, raises="sex=f,age", ban="480-488", output=tmp_path)
    assert not any(text in str(run.rules) for text in ("sex", "(480-488)", "(486)"))
    assert "No rule could name these: 480-488." in (tmp_path / "report.html").read_text("utf-8")


def test_the_verdict_says_what_the_rules_add_to_the_adjusted_columns(table):
    run = score(table, adjust="age,sex", holdout=0.3)
    assert run.held_out.baselines["adjusted"].low > 0
    assert "It beats the adjusted columns alone" in " ".join(str(run).split())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lowers": "sex=X"}, "In --lowers: sex has no category 'X'"),
        ({"ban": "nonsense"}, "In --ban"),
        ({"adjust": "dx1"}, "--adjust takes plain predictors"),
    ],
)
def test_an_item_that_the_data_lacks_is_refused(table, options, cause):
    with pytest.raises(ontokit.InputError, match=cause):
        score(table, **options)
