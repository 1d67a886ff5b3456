"""Checks that a dialect agrees with `predict`, for the tests and for benchmarks/dialects.py.

Each takes a dialect, and `run(query, **tables)`, which returns what the query selects.
"""

from unittest.mock import patch

import numpy as np
import pandas as pd

import ontokit
from ontokit.exports.sql import columns
from ontokit.exports.sql.syntax import PLACEHOLDER_STEP
from ontokit.exports.sql.translation import translated, warehouse_named
from tests.exports.test_sql import query_of
from tests.exports.test_sql_columns import REFUSED, UNKNOWN, encoder_of
from tests.stays import stays
from tests.studies import Study, random_study

# What a dialect or its client might take for an escape, a comment, a variable or a new batch.
TEXTS = ["O'Brien", "a\\", "a\\'; --", "a\\n", "*/ x /*", "${user.name}", "$(x)", "x\\\nGO\ny"]
TEXTS += ["`a`", 'say "a"', "[a]", "Émile", "心", "5%", "a_b"]
MISSING = ["z\\*", "[x]*", "y_!%*", "99999999", "99999999.99"]
LIKE_MISSING = ["z\\1", "[x]1", "y_!%1"]
UNLIKE_MISSING = ["z%", "x1", "yy!%1", "y_!!1"]
COSTS = [1.5, 2, 12_345_678, 12_345_679, 99_999_999, 99_999_999.99]  # the last two are missing
NAMES = {"bigquery": "the ward's -- name", "other": 'the "ward\'s" `[name]` */ -- \\'}


def assert_agrees(dialect, run, study, table="data"):
    tables = {table: study.rows} | ({} if study.long is None else {"long": study.long})
    found = run(query_of(study.folder, dialect=dialect, table=table), **tables)
    expected = study.predictions().drop(columns="rules")
    assert list(found.columns) == list(expected.columns)
    found, expected = (each.astype({"id": str}).sort_values("id") for each in (found, expected))
    for name in expected:
        if name == "id" or not pd.api.types.is_numeric_dtype(expected[name]):
            assert found[name].fillna("").tolist() == expected[name].fillna("").tolist()
        else:
            np.testing.assert_allclose(found[name].astype(float), expected[name], atol=1e-11)


def warehouse_study(folder, *kind, rules):
    """Return a study with every kind of rule, and with names that BigQuery allows."""
    with patch("tests.studies.QUOTED", NAMES["bigquery"]):
        study = random_study(folder, *kind, rules=rules)
    return Study(study.folder, study.rows[:150], study.long)


def typed(study):
    """Return the study with columns of numbers, each of which needs all its digits."""
    rows = study.rows.replace("", None)
    for name in ("age", "dose", "stage", "score1", "score2"):
        rows[name] = pd.to_numeric(rows[name].str.replace(",", "."), errors="coerce")
    rows.loc[::3, "age"] = np.nextafter(rows.loc[::3, "age"], 100)
    return Study(study.folder, rows, study.long)


def awkward_study(folder, name):
    """Return a study of a numeric outcome, in which each of TEXTS has a rule of its own."""
    random = np.random.default_rng(0)
    values = [*TEXTS, *UNLIKE_MISSING]
    place = np.arange(40 * len(values)) % len(values)
    rows = pd.DataFrame({"id": range(len(place)), name: np.array(values)[place]})
    rows["cost"] = random.choice(COSTS, len(rows))
    rows["site"] = random.choice(["a", "a", "a", "b"], len(rows))
    days = 3 * place + 20 * (rows["cost"] == 12_345_679) + random.normal(0, 0.1, len(rows))
    options = {"id": "id", "missing": MISSING, "where": "site = a", "holdout": 0}
    ontokit.learn(rows.assign(days=days), "days", method="ensemble", output=folder, **options)
    later = rows[:100].copy()
    later.loc[:8, name] = LIKE_MISSING * 3
    return Study(folder, later, None)


def long_study(folder):
    """Return a study whose codes are in a long table, where the keys are large floats."""
    rows = stays(200).assign(id=range(10**7, 10**7 + 200)).drop(columns="patient")
    long = rows.melt("id", ["dx1", "dx2", "dx3"], value_name="dx").drop(columns="variable")
    rows = rows[["id", "sex", "died"]]
    options = {"codes": "dx", "id": "id", "key": "id", "holdout": 0, "max_rules": 3}
    ontokit.learn(rows, "died=yes", long=long, method="aq", output=folder, **options)
    study = Study(folder, rows, long.astype({"id": float}))
    assert study.predictions()["prediction"].nunique() == 2
    return study


def numbers_read(dialect, run, written, cells):
    """Return each cell as a number, UNKNOWN or REFUSED."""
    steps = columns.row_steps("data", {"x": "x"}, encoder_of(*written), ["t.id"], [])
    refused = f"CASE WHEN {columns.is_unreadable('x')} THEN 1 ELSE 0 END AS refused"
    query = (
        f"WITH {', '.join([PLACEHOLDER_STEP, *steps])} SELECT id, x_number, {refused} FROM _rows"
    )
    table = pd.DataFrame({"id": range(len(cells)), "x": cells})
    found = run(translated(query, warehouse_named(dialect)), data=table).sort_values("id")
    return [REFUSED if no else UNKNOWN if pd.isna(x) else x for _, x, no in found.to_numpy()]
