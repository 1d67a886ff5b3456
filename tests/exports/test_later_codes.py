"""A code of a later edition counts under its nearest known heading, wherever a model is used."""

import json

import numpy as np
import pandas as pd
import pytest

import ontokit
from ontokit.mapping import CodeReader
from ontokit.predictor.model_file import read_predictor
from tests.exports.test_sql import db, run_sql  # noqa: F401
from tests.exports.test_sql_codes import ENTER

SEEN = ["K3580", "K37", "N179", "E119", "E1122", "I10", "R0602", "K3589Z"]
RULES = [
    "[dx has K35-K38]",
    "[dx has ccs:50]",
    "[dx has E84]",
    "[the number of dx in N17 >= 2]",
    "[the number of dx >= 3]",
    "[pr has 0DTJ]",
]
# Diagnoses, a procedure, and the rules that they meet. None of the longer codes exists.
ROWS = [
    ("K370", "", "1"),
    ("k37.12", "", "1"),
    ("K37X", "", "1"),
    ("K3.70 K37!", "", ""),
    ("E1122A", "", "2"),
    ("E1191", "", ""),  # E11 is in CCS 50, but E11.9 is nearer and is not
    ("E8490", "", ""),  # ICD-9's accident at home
    ("E84.90", "", "3"),
    ("N1791 N1792", "", "4"),
    ("N1791 N17.91", "", ""),
    ("N17X N17 I10", "", ""),
    ("N179 N1791 I109", "", "4;5"),
    ("K3589Z K3589 I10", "", "1"),  # training read the first as the second
    ("R06021 I10 N179", "", ""),  # R06.02 is excluded
    ("I10", "0DTJ9ZY", "6"),
    ("I10", "0DTK9ZY", ""),
    ("I10", "0DTJ9Z", ""),
]


@pytest.fixture(scope="module")
def folder(sample, tmp_path_factory):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice([*SEEN, "E840", "N170"], (300, 3))).add_prefix("dx")
    table["pr"] = random.choice(["0DTJ4ZZ", "0FT44ZZ"], 300)
    table["y"] = random.choice(["yes", "no"], 300)
    folder = tmp_path_factory.mktemp("run")
    options = {"codes": ["dx*:icd10cm", "pr:icd10pcs"], "exclude": "R06.02", "method": "ensemble"}
    ontokit.learn(
        table.assign(id=range(300)),
        "y=yes",
        id="id",
        rules=RULES,
        holdout=0,
        output=folder,
        **options,
    )
    return folder


@pytest.fixture(scope="module")
def later():
    # Most rows of a real file hold known codes.
    rows = [*ROWS, *[(code, "0FT44ZZ", "") for code in ("J189", "S72001A", "C50911", "J45909") * 9]]
    table = pd.DataFrame([[*dx.split(), "", ""][:3] for dx, _, _ in rows]).add_prefix("dx")
    return table.assign(id=range(len(rows)), pr=[row[1] for row in rows])


def test_predict_puts_later_codes_under_their_headings_and_lists_them(folder, later, caplog):
    found = ontokit.predict(folder, later)
    assert list(found["rules"][: len(ROWS)]) == [row[2] for row in ROWS]
    assert "0DTJ9ZY as 0DTJ" in caplog.text


def test_the_sql_agrees(db, folder, later, tmp_path):  # noqa: F811
    ontokit.export(folder, "sql", tmp_path / "model.sql")
    found = run_sql(db, (tmp_path / "model.sql").read_bytes().decode(), data=later)
    expected = ontokit.predict(folder, later)["probability"]
    np.testing.assert_allclose(found.sort_values("id")["probability"], expected, atol=1e-11)


def test_the_form_agrees(open_report, folder, later):
    page, rows = open_report(folder), later.assign(pr="")
    found = page.evaluate(ENTER, [0, [" ".join(row) for row in rows.filter(like="dx").to_numpy()]])
    assert found == pytest.approx(
        list(ontokit.predict(folder, rows, accept="empty-column")["probability"]), abs=1e-11
    )
    page.evaluate(ENTER, [0, ["K370"]])
    assert (
        "counts under K37 Unspecified appendicitis"
        in page.locator(".readings").first.text_content()
    )


def test_a_few_later_codes_are_not_taken_for_another_system(folder):
    table = pd.DataFrame(
        {"dx0": ["K3800", "K3801", "K381", "K3890"], "dx1": "", "dx2": "", "pr": ""}
    )
    assert list(ontokit.predict(folder, table)["rules"]) == ["1"] * 4


def test_an_older_model_leaves_them_unplaced_as_it_did(folder):
    saved = json.loads(json.dumps(read_predictor(folder).encoder.codes["dx"].reader.to_json()))
    del saved["reads_later"], saved["trained"]
    assert not CodeReader.from_json(saved | {"format": 2}).placed("icd10cm", "K370")


def test_map_proposes_the_heading():
    table = pd.DataFrame({"pr": ["0DTJ9ZY", "0DTJ4ZZ", "0FT44ZZ", "0SRC0J9", "XRZ23GB"]})
    found = ontokit.map_codes(table, system="icd10pcs").to_frame().set_index("value")
    assert found.loc[["0DTJ9ZY", "XRZ23GB"], "code"].tolist() == ["0DTJ", "XR"]
    assert found.loc["0DTJ9ZY", "flags"] == "no such code"
