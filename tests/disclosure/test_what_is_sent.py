"""Read all that a run lets out, on synthetic patients among whom a few are planted."""

import html
import io
import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ontokit
from ontokit.disclosure.run import published
from ontokit.statistics.metric import Count

# Four patients have all these rows, and alone have HIV and each text that starts with ZZ.
FREQUENT_ROWS = 1332
PLANTED = re.compile(r"(?i)zz(?:ward|site|name|note|else|class)")
RULES = ["age >= 70", "dx has 428", "sex = F", "dx has 042", "ward = ZZward"]
NO_COUNTS = {"format", "min_cell", "seed", "folds", "repeats", "points", "total_range", "omitted"}
NO_COUNTS |= {"recurs", "nearly", "settings", "resampling"}
COUNT_IN_TEXT = re.compile(
    r"(?<![\d.,])(?<!1 to )(?<!under )(\d[\d,]*) (?:(?:held-out )?rows|patients|with |\([\d.]+%\))"
    r"|(?:(?<![\d.,])(\d[\d,]*)|masked) of (\d[\d,]*\d)"
)
COUNT_COLUMNS = {"Rows", "Patients", "Rows left out", "Cells", "Values", "Events"}


def patients(seed, repeated=True):
    rng, size = np.random.default_rng(seed), 613
    ids = rng.integers(400, size=size) if repeated else np.arange(size)
    table = pd.DataFrame(
        {
            "patient": [f"{seed}-{each}" for each in ids],
            "age": rng.integers(40, 95, size),
            "sex": rng.choice(["F", "M"], size),
            "ward": rng.choice(["east", "west"], size),
            "site": rng.choice(["north", "south", "isle"], size, p=[0.6, 0.34, 0.06]),
            "dx1": rng.choice(["4280", "4281", "486", "25000", "4019"], size),
            "dx2": rng.choice(["5849", "311", "4139", "junk"], size),
        }
    )
    few = table.iloc[: FREQUENT_ROWS if repeated else 4].sample(
        FREQUENT_ROWS if repeated else 4, replace=True, random_state=seed
    )
    few["patient"] = [f"few{seed}-{row % 4}" for row in range(len(few))]
    few = few.assign(ward="ZZward", site="ZZsite", dx1="042", dx2="ZZname Smith")
    table = pd.concat([table, few, table[:1].assign(site="ZZelse")], ignore_index=True)
    risk = 0.1 + 0.3 * (table.age >= 70) + 0.3 * table.dx1.str.startswith("428")
    ill, size = rng.random(len(table)) < risk, len(table)
    return table.assign(
        died=np.where(ill, "yes", "no"),
        went=np.where(ill, "ward", rng.choice(["home", "care"], size)),
        cost=(rng.gamma(4, 100 + 400 * risk)).round(2),
        days=np.where(ill, rng.integers(1, 300, size), rng.integers(100, 900, size)),
        weight=rng.integers(1, 4, size),
    ).assign(went=lambda t: t.went.mask(t.ward == "ZZward", "ZZclass"))


def options_for(target, **options):
    used = {target.partition("=")[0], options.get("time"), options.get("weights")}
    ignore = [name for name in ("died", "went", "cost", "days", "weight") if name not in used]
    common = {"codes": "dx*", "id": "patient", "where": "site != ZZelse", "min_cell": 11}
    return common | {"ignore": ignore} | options


def sent(folder):
    """Return the text of each file outside private/, and of a page also the data that it embeds."""
    files = [path for path in Path(folder).rglob("*") if path.is_file()]
    texts = {p.name: p.read_text("utf-8", "replace") for p in files if "private" not in p.parts}
    for name in [name for name in texts if name.endswith(".html")]:
        texts[name] = re.sub(r"(?s)<(script|style)>.*?</\1>|<meta .*?>", "", texts[name])
    for name in [name for name in texts if name.endswith(".csv")]:
        texts[name] = pd.read_csv(io.StringIO(texts[name]), dtype=str).to_html(
            index=False, border=0
        )
    return texts


def counts_in(name, text):
    """Yield every count that a text states, in words, in a table's column or as JSON."""
    for found in COUNT_IN_TEXT.finditer(html.unescape(re.sub("<.*?>", "|", text))):
        yield from (int(each.replace(",", "")) for each in found.groups() if each)
    if name.endswith(".json"):
        yield from whole_numbers(json.loads(text))
    for table in re.findall(r"(?s)<table.*?</table>", text):
        head, *rows = (
            [re.sub("<.*?>", "", cell) for cell in re.findall(r"(?s)<t[hd]\b.*?</t[hd]>", row)]
            for row in table.split("</tr>")[:-1]
        )
        for row in rows:
            cells = (c for h, c in zip(head, row, strict=True) if {h, row[0]} & COUNT_COLUMNS)
            yield from (int(c.replace(",", "")) for c in cells if re.fullmatch(r"[\d,]+", c))


def whole_numbers(value):
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key not in NO_COUNTS]
    if isinstance(value, list):
        yield from (number for each in value for number in whole_numbers(each))
    elif type(value) is int:
        yield value


def check(texts):
    counts = set()
    for name, text in texts.items():
        assert not PLANTED.findall(text), name
        found = {*counts_in(name, text)} - {0}
        assert not {n for n in found if n % 5 or n < 10 or abs(n - FREQUENT_ROWS) < 5}, name
        counts |= found
    assert counts


def check_large_groups(exact, shown):
    """Check that each count of 20 patients or more is shown, and return how many there are."""
    if isinstance(exact, Count):
        assert exact.patients < 20 or abs(shown - exact) <= 2
        return exact.patients >= 20
    if is_dataclass(exact) and shown:
        names = [each.name for each in fields(exact) if each.name != "counts"]
        exact, shown = ([getattr(each, name) for name in names] for each in (exact, shown))
    elif isinstance(exact, Mapping):
        exact, shown = [*exact.values()], [*shown.values()]
    if not isinstance(exact, list | tuple) or not shown:
        return 0
    return sum(check_large_groups(*pair) for pair in zip(exact, shown, strict=True))


STUDIES = {
    "aq": ("died=yes", {"method": "aq", "holdout": 0.3, "rules": None, "max_rules": 3}),
    "score": ("died=yes", {"method": "score", "folds": 2}),
    "survey": ("died=yes", {"method": "ensemble", "holdout": 0.4, "weights": "weight"}),
    "classes": ("went=*", {"method": "aq", "holdout": 0.3, "rules": None, "max_rules": 1}),
    "number": ("cost", {"method": "ensemble", "folds": 2}),
    "time": ("died=yes", {"method": "score", "holdout": 0.4, "time": "days", "horizon": 365}),
    "one row each": ("died=yes", {"method": "aq", "holdout": 0.4, "id": None}),
}


@pytest.mark.parametrize(("seed", "name"), [*enumerate(STUDIES)])
def test_nothing_that_is_sent_tells_of_a_few_patients(cli, seed, name):
    target, options = STUDIES[name]
    options = options_for(target, **{"rules": RULES, "by": "site"} | options)
    options["ignore"] += ["patient"] * (options["id"] is None)
    table, later = (patients(each, options["id"] is not None) for each in (seed, seed + 100))
    run = ontokit.learn(table, target, output="run", **options)
    assert {*sent("run")} == {"report.html", "rules.txt", "metrics.json"}
    check(sent("run") | {"verbose": ontokit.report.text.run_text(run, details=True)})

    shown = published(run)
    parts = ("training", "held_out", "flow", "table_one", "usage")
    assert sum(check_large_groups(getattr(run, p), getattr(shown, p)) for p in parts) > 20
    women = ((table.sex == "F") & (table.site != "ZZelse")).sum()
    assert (
        f'<td>sex: F</td><td class="number">{5 * round(women / 5):,} ('
        in sent("run")["report.html"]
    )
    assert "site: isle" in run.summary

    for format, file in {"tables": "t.csv", "sssom": "m.tsv"}.items():
        cli("export", "run", "--format", format, "-o", f"exports/{file}")
    check(sent("exports"))

    later.to_csv("later.csv", index=False)
    shutil.copy("run/private/model.json", "alone.json")
    flags = ["test", "alone.json", "later.csv", "--by", "site", *["--json"] * (seed % 2)]
    check({f"test.{'json' if seed % 2 else 'txt'}": cli(*flags).stdout})
    if name in ("score", "number"):
        printed = cli(
            "recalibrate", "alone.json", "later.csv", "--by", "site", "-o", "moved"
        ).stdout
        check(sent("moved") | {"printed": printed})


def test_a_comparison_tells_nothing_of_a_few_patients_or_of_an_outcome_of_few_events(tmp_path):
    table = patients(0)
    table["rare"] = np.where(table.index < 7, "yes", "no")
    options = options_for("died", method="plain", rules=RULES, folds=2, repeats=1)
    found = ontokit.compare(table, ["died=yes", "rare=yes"], output=tmp_path, **options)
    check(sent(tmp_path))
    assert found.table.auc.isna().tolist() == [False, False, True, True]
    assert not found.outcomes[1].differences


@pytest.mark.parametrize("system", ["icd9cm", "prefix", "text"])
def test_with_no_flag_a_report_quotes_no_rare_text_even_where_a_rule_names_it(cli, system):
    table = patients(0).assign(died=lambda t: t.died.mask(t.ward == "ZZward", "yes"))
    if system == "text":
        table = table.assign(dx1=np.where(table.age > 60, "Asthma", "Heart failure"))
    else:  # it is close enough to a code to be read as one
        table.loc[0, "dx1"] = "4280 ZZnote"
    table = table.drop(columns="ward").replace("042", "486")
    options = options_for("died", codes=f"dx*:{system}", min_cell=1, holdout=0, max_rules=2)
    options["ignore"].append("site")
    run = ontokit.learn(table, "died=yes", output="run", **options)
    assert re.search("(?i)has z", run.summary)
    cli("export", "run", "--format", "tables", "-o", "exports/t.csv")
    for text in (sent("run")["report.html"], *sent("exports").values()):
        assert not PLANTED.findall(text)
    members = [each.members for each in published(run).predictor.concepts.values()]
    assert not PLANTED.findall(str(members))  # the form's list of them is abridged
    assert "has (rare value 1)" in sent("run")["report.html"]


def twins(*cells):
    """Return two tables with these rows of each ward and outcome, but for one more death."""
    rows = [(ward, died) for ward, died, size in cells for _ in range(size)]
    return [pd.DataFrame(each, columns=["ward", "died"]) for each in (rows, [*rows, rows[0]])]


CELLS = [("a", "yes", 20), ("a", "no", 15), ("b", "yes", 25), ("b", "no", 60)]
CELLS += [("c", "yes", 15), ("c", "no", 90), ("d", "yes", 15), ("d", "no", 200)]


@pytest.mark.parametrize(("method", "wards"), [("aq", "a"), ("score", "a"), ("ensemble", "abc")])
def test_tables_whose_counts_round_alike_give_the_same_files(tmp_path, method, wards):
    files = []
    for table in twins(*CELLS):
        options = {"rules": [f"ward = {each}" for each in wards], "method": method}
        run = ontokit.learn(table, "died=yes", output=tmp_path, holdout=0, min_cell=11, **options)
        sha256 = run.provenance.sha256
        files.append(
            {k: re.sub(f"{sha256}|{sha256[:12]}", "", v) for k, v in sent(tmp_path).items()}
        )
    assert files[0] == files[1]


def test_tables_whose_counts_round_alike_give_the_same_ratios_and_curves(cli):
    larger = twins(*[(ward, died, 10 * size) for ward, died, size in CELLS])[0]
    rules = ["ward = a", "ward = b"]
    run = ontokit.learn(larger, "died=yes", rules=rules, holdout=0, min_cell=11, output="run")
    assert ontokit.disclosure.run.gives_predictions(published(run))
    found = []
    for table in twins(*CELLS):
        table.to_csv("later.csv", index=False)
        figures = json.loads(cli("test", "run", "later.csv", "--json").stdout)
        own = figures["classes"]["yes"]
        ratios = [own[name] for name in ("precision", "recall", "f1", "base", "decision_curve")]
        risks = [(rule["risk"], rule["low"], rule["high"]) for rule in figures["rules"]]
        found.append((figures["accuracy"], ratios, risks, [b["observed"] for b in own["curve"]]))
    assert found[0] == found[1]


def test_rows_left_out_are_hidden_by_their_patients_and_not_by_who_is_lost():
    table = patients(0)
    options = options_for("died", where="ward != ZZward", rules=RULES[:1], holdout=0)
    table["died"] = table.died.mask(table.patient.duplicated())
    steps = published(ontokit.learn(table, "died=yes", **options)).flow.steps
    repeats = table[table.ward != "ZZward"].died.isna().sum()
    assert [each.left_out for each in steps] == [0, None, 5 * round(repeats / 5)]
    assert steps[1].label == "Meeting ward != (rare value)"
