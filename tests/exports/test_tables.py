import re

import openpyxl
import pandas as pd
import pytest

import ontokit
from tests.stays import DESIGN, stays

FORMULA = "=cmd()"


@pytest.fixture(scope="module")
def table():
    found = stays().rename(columns={"sex": FORMULA})
    found.loc[:2, FORMULA] = "rare"
    found.loc[3:14, FORMULA] = "few"
    return found


def test_the_workbook_has_the_runs_figures_as_text(table, tmp_path):
    run = ontokit.learn(table, "died=yes", holdout=0.2, output=tmp_path / "run", **DESIGN)
    ontokit.export(tmp_path / "run", "tables", tmp_path / "tables.xlsx")
    book = openpyxl.load_workbook(tmp_path / "tables.xlsx")
    assert {"flow", "table1", "rules", "performance", "baselines"} <= {*book.sheetnames}
    (rare,) = (row for row in book["table1"].rows if row[0].value == f"{FORMULA}: (other)")
    assert (rare[0].data_type, rare[1].value) == ("s", "3 (0.3%)")
    first, rules = run.held_out.rules[0], pd.read_excel(tmp_path / "tables.xlsx", "rules")
    assert rules["Held-out events"][0] == f"{first.p} of {first.p + first.n}"


def test_the_csv_files_of_a_masked_run_hold_no_small_count(table, tmp_path):
    ontokit.export(
        ontokit.learn(table, "died=yes", min_cell=11, holdout=0.2, **DESIGN),
        "tables",
        tmp_path / "t.csv",
    )
    text = "".join(path.read_text() for path in tmp_path.glob("t-*.csv"))
    assert "masked" in text
    assert "rare" not in text
    pairs = re.findall(r"(\d+) of (\d+)", text)
    counts = [int(n) for n in re.findall(r"(\d+) \(\d+\.\d%\)", text)]
    counts += [int(count) for pair in pairs for count in pair]
    assert len(counts) > 10
    assert not [count for count in counts if count % 5 or count == 5]
