"""predict, the SQL and the patient form read codes alike, in each way that they can be given."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import ontokit
from tests.exports.test_sql import db, run_sql  # noqa: F401

COLUMNS = ["dx1", "dx2", "dx3"]
NINTH = ["4280", "428.0", "42823", "0389", "99591", "4019", "25000", "486", "V4581", "-9", ""]
TENTH = ["I509", "I50.9", "I502", "I50", "A419", "I10X", "E871", "E119", "J189", "ZZZ1", "-9", ""]
NAMED = ["icd10cm:I509", "ICD9CM: 4280", "icd9cm:E871", "icd10cm:E871", "omop:1"]
LISTED = [*NINTH, "0389;486|4019"]
SEEN = ["I50.0", "I501", "I519", "K21", "K219", "K25.4", "I509", ""]
UNSEEN = [
    "I50.8",
    "I508",
    "I507",
    "I5",
    "I",
    "K2",
    "K2191",
    "I5091",
    "k21.0",
    "icd9cm:I50",
    "-1",
    "",
]

ERAS = """[dx has ccs:108]
[dx1 has ccs:2]
[the number of dx >= 3]
[the number of dx in ccs:108 >= 2]"""
PREFIXES = """[dx has I50]
[dx1 has K2]
[dx has K219]
[the number of dx in I5 >= 2]
[the number of dx >= 3]"""
# The training codes, the rules and the options.
MODELS = {
    "eras": (LISTED, ERAS, {"only": "CCS", "missing": "ZZZ*"}),
    "prefix": (SEEN, PREFIXES, {"codes": "dx*:prefix", "exclude": "I509"}),
    "plain": (
        ["A", "a", "12", "B"],
        "[dx has 12]\n[the number of dx >= 2]",
        {"codes": "dx*:plain"},
    ),
}
# The model, then the later codes and their system.
CASES = {
    "other era": ("eras", TENTH, "icd10cm"),
    "own era": ("eras", [*LISTED, *NAMED], None),
    "prefix": ("prefix", UNSEEN, None),
    "plain": ("plain", ["A", "12.0", "C", "1", ""], None),
}


def table_of(codes, rows):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(codes, (rows, 3)), columns=COLUMNS)
    return table.assign(id=range(rows), y=random.choice(["yes", "no"], rows))


@pytest.fixture(scope="module")
def run_of(sample, tmp_path_factory):
    @cache
    def learned(model):
        codes, rules, options = MODELS[model]
        folder = tmp_path_factory.mktemp("run")
        (folder / "rules.txt").write_text(rules)
        given = {"codes": "dx*", "id": "id", "rules": folder / "rules.txt", "method": "ensemble"}
        run = folder / "run"
        ontokit.learn(
            table_of(codes, 300), "y=yes", holdout=0, db=sample, output=run, **given | options
        )
        ontokit.export(run, "sql", folder / "model.sql")
        return run, (folder / "model.sql").read_bytes().decode()

    return lambda case: learned(CASES[case][0])


def expected_of(run, case):
    _, codes, system = CASES[case]
    table = table_of(codes, 120)
    return table, ontokit.predict(run, table, system=system, accept="unreached-concepts")


@pytest.mark.parametrize("case", CASES)
def test_sql_agrees_with_predict(db, run_of, case):  # noqa: F811
    run, query = run_of(case)
    table, expected = expected_of(run, case)
    found = run_sql(db, query, data=table).sort_values("id")
    np.testing.assert_allclose(found["probability"], expected["probability"], atol=1e-11)
    fired = set(";".join(expected["rules"]).split(";")) - {""}
    assert len(fired) == len(MODELS[CASES[case][0]][1].splitlines())


def test_an_unseen_code_falls_under_the_models_prefixes_unless_it_is_excluded(run_of):
    cells = [["I508", "I50.7"], ["I508", "I50.8"], ["I5091", ""], ["K2199", ""]]
    table = pd.DataFrame(cells, columns=COLUMNS[:2]).assign(dx3="")
    assert list(ontokit.predict(run_of("prefix")[0], table)["rules"]) == ["1;4", "1", "", "2;3"]


def test_a_model_of_one_era_scores_no_table_of_the_other(db, sample, tmp_path):  # noqa: F811
    (tmp_path / "rules.txt").write_text("[dx has 428]")
    options = {"codes": "dx*", "id": "id", "rules": tmp_path / "rules.txt", "holdout": 0}
    run = ontokit.learn(table_of(NINTH, 100), "y=yes", db=sample, **options)
    later = table_of(TENTH[:6], 20)
    with pytest.raises(ontokit.InputError, match="seems to hold ICD-10-CM"):
        ontokit.predict(run, later)
    with pytest.raises(ontokit.InputError, match="--only CCS"):
        ontokit.predict(run, later, system="icd10cm")
    ontokit.export(run, "sql", tmp_path / "model.sql")
    found = run_sql(db, (tmp_path / "model.sql").read_bytes().decode(), data=later)
    assert found["probability"].isna().all()


ENTER = """([box, texts]) => texts.map((text) => {
  const input = document.querySelectorAll("#patient input")[box];
  input.value = text;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  return Number(document.querySelector("#result output").dataset.probability);
})"""


@pytest.mark.parametrize(("case", "box"), [("other era", 0), ("own era", 1), ("prefix", 0)])
def test_the_form_agrees_with_predict_and_asks_for_the_codes_once(open_report, run_of, case, box):
    run, _ = run_of(case)
    table, expected = expected_of(run, case)
    # The form takes no blank inside a value, and one first-listed code.
    kept = ~table["dx1"].str.contains(";")
    cells = table.loc[kept, COLUMNS].replace("", "?").replace(": ", ":", regex=True)
    page = open_report(run)
    found = page.evaluate(ENTER, [box, [" ".join(row) for row in cells.to_numpy()]])
    assert found == pytest.approx(list(expected["probability"][kept]), abs=1e-11)
    assert page.locator("#patient [name=dx1]").count() == 0
