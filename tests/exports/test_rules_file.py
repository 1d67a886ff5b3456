import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ontokit

CODES = ["428.0", "428.1", "428", "410.71", "411.1", "038.9", "486", "250.00", "401.9", "XYZ", ""]


def stays(seed, size=900):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({name: rng.choice(CODES, size) for name in ("dx1", "dx2", "dx3")})
    table["age [years]"] = rng.integers(20, 95, size)
    table["Seen in"] = rng.choice(["A&E", "Ward, north", "<none>", "Day or night"], size)
    table["band"] = rng.choice(["[0-10)", "[10-20)", "[20-30)", "[30-40)"], size)
    table["admitted"] = np.datetime64("2020-01-01") + rng.integers(0, 600, size)
    signs = [
        table["dx1"].str.startswith("428"),
        table["dx2"].isin(rng.choice(CODES, 3)) | table["dx3"].isin(["038.9", "486"]),
        table["age [years]"] > 70,
        table["Seen in"].isin(["A&E", "Ward, north"]),
        table["band"] > "[2",
        table["admitted"] > "2021-01-01",
    ]
    odds = np.exp(rng.choice([-2, 2, 3], len(signs)) @ np.array(signs) - 3)
    table["died"] = np.where(rng.random(size) < odds / (1 + odds), "yes", "no")
    return table


@pytest.mark.parametrize(
    ("seed", "method", "target", "settings"),
    [
        (0, "aq", "died=yes", {"exceptions": True, "construct": True}),
        (1, "aq", "died=*", {}),
        (2, "ensemble", "died=yes", {"linear": True}),
        (3, "ensemble", "died=yes", {"ontology": False}),
        (4, "score", "died=yes", {}),
    ],
)
def test_learned_rules_read_back_and_cover_the_same_rows(tmp_path, seed, method, target, settings):
    table, path = stays(seed), tmp_path / "rules.txt"
    options = {"codes": "dx*", "method": method, "holdout": 0}
    learned = ontokit.learn(table, target, max_rules=10, **options, **settings)
    ontokit.export(learned, "rules", path)
    options["ontology"] = settings.get("ontology", True)
    for rules in path, learned.rules:
        again = ontokit.learn(table, target, rules=rules, **options)
        assert again.rules == learned.rules
        counts = [run.rule_table[["p", "n"]].to_numpy().tolist() for run in (again, learned)]
        assert counts[0] == counts[1]
    fired = [ontokit.predict(run, table)["rules"].tolist() for run in (again, learned)]
    assert fired[0] == fired[1]
    assert len(learned.rules) > 1


def test_a_published_score_is_tested_as_it_is(cli):
    table = stays(0, 300)
    table.to_csv("stays.csv", index=False)
    lines = "+2 [dx has 428]\r\n+1 each 10 of age [years] from 50 to 90\r\n-1 Seen in = a&e\r\n"
    Path("mine.txt").write_bytes(lines.encode("utf-16"))
    flags = ["stays.csv", "--target", "died=yes", "--codes", "dx*", "--rules", "mine.txt"]
    assert (
        "line 1: points need --method score"
        in cli("learn", *flags, "--method", "aq", status=1).stderr
    )
    cli("learn", *flags, "-o", "run")
    assert [r["points"] for r in json.loads(Path("run/model.json").read_bytes())["rules"]] == [
        2,
        1,
        -1,
    ]
    failure = table.filter(like="dx").map(lambda code: code.startswith("428")).any(axis=1)
    decades = (table["age [years]"].clip(50, 90) - 50) // 10
    expected = 2 * failure + decades - (table["Seen in"] == "A&E")
    assert ontokit.predict("run", table)["points"].tolist() == expected.tolist()


def test_counts_of_a_model_that_was_edited_are_not_shown(cli):
    stays(0, 300).to_csv("stays.csv", index=False)
    cli("learn", "stays.csv", "--target", "died=yes", "--codes", "dx*", "-o", "run")
    saved = json.loads(Path("run/model.json").read_bytes())
    saved["rules"][0]["p"] = 987
    Path("run/model.json").write_text(json.dumps(saved))
    result = cli("test", "run", "stays.csv")
    assert "edited by hand" in result.stderr
    assert "987" not in result.stdout
    assert "training cases" not in result.stdout


def test_a_code_and_an_unmapped_name_are_shown_as_what_they_are():
    table = pd.DataFrame({"dx": ["428", "428.0", "486"] * 40, "says": ["Zzyzx", "", "asthma"] * 40})
    table["died"] = ["yes", "no", "no"] * 40
    rules = ["dx has exactly 428", "says has zzyzx"]
    options = {"codes": ["dx", "says:text"], "method": "ensemble", "holdout": 0}
    run = ontokit.learn(table, "died=yes", rules=rules, **options)
    assert run.rules == [
        "[died = yes] <= [dx has Heart failure (exactly 428)]",
        "[died = yes] <= [says has Zzyzx]",
    ]
    assert run.rule_table["n"].tolist() == [0, 0]
