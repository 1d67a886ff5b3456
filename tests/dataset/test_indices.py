import numpy as np
import pandas as pd
import pytest

import ontokit
from ontokit.dataset.build import build_dataset
from ontokit.dataset.indices import INDICES, diagnosis_sets
from ontokit.dataset.spec import DataSpec
from tests.exports.test_sql import db, run_sql  # noqa: F401
from tests.exports.test_sql_codes import ENTER

# A stay's diagnoses in each era, and its totals in the order of INDICES, added up from the papers.
STAYS = [
    ("486 4280 5859", "J189 I509 N189", (3, 3, 12)),
    ("4280 486", "I509 J189", (1, 2, 0)),  # Elixhauser leaves out the principal diagnosis
    ("4280 42823", "I509 I5023", (1, 2, 7)),
    ("486 1629 1970", "J189 C3490 C7800", (6, 6, 12)),  # metastases replace the tumour
    ("1970 1629", "C7800 C3490", (6, 6, 4)),
    ("486 25000 25040", "J189 E119 E1121", (2, 1, 0)),
    ("486 5715 5722", "J189 K7460 K7290", (3, 4, 11)),
    ("486 042 27800", "J189 B20 E669", (6, 4, -4)),
    ("0389 41071", "A419 I214", (1, 0, 0)),
    ("486", "J189", (0, 0, 0)),
]
COLUMNS = ["dx1", "dx2", "dx3"]


def stays(era, copies=1):
    rows = [[*stay[era].split(), "", ""][:3] for stay in STAYS] * copies
    died = np.random.default_rng(0).random(len(rows)) < [0.1 + s[2][0] / 10 for s in STAYS] * copies
    return pd.DataFrame(rows, columns=COLUMNS).assign(id=range(len(rows)), died=died.astype(int))


def totals(name):
    return [stay[2][list(INDICES).index(name)] for stay in STAYS]


def learn(table, rules, codes="dx*", **options):
    return ontokit.learn(table, "died=1", codes=codes, id="id", rules=rules, holdout=0, **options)


@pytest.fixture(scope="module")
def elixhauser(sample, tmp_path_factory):
    learn(stays(0, 10), "elixhauser-vw", output=(folder := tmp_path_factory.mktemp("run")))
    return folder


@pytest.mark.parametrize(("era", "system"), [(0, "icd9cm"), (1, "icd10cm")])
def test_each_index_has_its_published_points(sample, era, system):
    spec = DataSpec(codes=f"dx*:{system}", id="id")
    examples = build_dataset(stays(era), ["died"], spec, whole=False).examples
    for name, index in INDICES.items():
        points, places = index.points(examples)
        assert points.toarray()[places, 0].tolist() == totals(name)


def test_a_single_structured_code_is_no_input_to_an_index(sample):
    spec = DataSpec(structured="dx1", ignore="dx2,dx3", id="id")
    assert not diagnosis_sets(build_dataset(stays(0), ["died"], spec, whole=False).examples)


def test_a_group_counts_once_over_several_sets(sample):
    table = stays(0, 10).rename(columns={"dx1": "a", "dx2": "b", "dx3": "c"})
    run = learn(table, "charlson-quan", codes=["a", "b,c"])
    assert ontokit.predict(run, table)["points"].tolist() == totals("charlson-quan") * 10


@pytest.mark.parametrize(("era", "system"), [(0, None), (1, "icd10cm")])
def test_predict_and_the_sql_give_the_total_in_both_eras(db, elixhauser, tmp_path, era, system):  # noqa: F811
    found = ontokit.predict(elixhauser, stays(era), system=system)
    assert found["points"].tolist() == totals("elixhauser-vw")
    ontokit.export(elixhauser, "sql", tmp_path / "model.sql")
    found = run_sql(db, (tmp_path / "model.sql").read_bytes().decode(), data=stays(era))
    assert found.sort_values("id")["points"].tolist() == totals("elixhauser-vw")


def test_the_form_gives_the_risk_of_predict(open_report, elixhauser):
    texts = [stay[0].partition(" ")[2] for stay in STAYS]
    expected = ontokit.predict(elixhauser, stays(0))["probability"]
    assert open_report(elixhauser).evaluate(ENTER, [1, texts]) == pytest.approx(list(expected))


def test_the_report_says_how_and_the_card_lists_each_groups_codes(elixhauser):
    page = (elixhauser / "report.html").read_text("utf-8")
    assert "leave out the principal diagnosis (dx1)" in page
    assert "without Metastatic cancer (ELIXHAUSER metacanc), among secondary dx" in page
    assert "ICD-9-CM diagnoses: 196-199. ICD-10-CM: C77-C80." in page


def test_an_index_as_rules_is_its_own_baseline(sample):
    options = {"codes": "dx*", "id": "id", "holdout": 0.5, "repeats": 2}
    name = "elixhauser-vw"
    found = ontokit.compare(stays(0, 20), "died=1", rules=name, method=name, **options)
    rules, baseline = (each.metrics["auc"].mean for each in found.outcomes[0].methods.values())
    assert rules == pytest.approx(baseline)


def test_exported_rules_carry_their_grouper_to_the_other_era(elixhauser, tmp_path):
    ontokit.export(elixhauser, "rules", tmp_path / "rules.txt")
    assert "# sources: ELIXHAUSER" in (tmp_path / "rules.txt").read_text()
    run = learn(stays(1, 10), tmp_path / "rules.txt", codes="dx*:icd10cm")
    assert "[secondary dx has Congestive heart failure" in run.rules[0]


def test_a_file_of_the_same_name_wins(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "charlson").write_text("+9 [dx has 486]")
    assert ontokit.predict(learn(stays(0, 10), "charlson"), stays(0))["points"].max() == 9


def test_codes_that_were_cut_short_stop_an_index(sample):
    table = stays(0, 10)
    table[COLUMNS] = table[COLUMNS].map(lambda code: code[:3])
    with pytest.raises(ontokit.InputError, match=r"too short .* such as 250"):
        learn(table, "charlson")
    assert learn(table, "charlson", accept="short-codes").rules


def test_too_many_rules_are_refused_before_any_is_read(sample):
    with pytest.raises(ontokit.InputError, match="5,000 rules are too many"):
        learn(stays(0, 10), ["no rule at all"] * 5_000)
