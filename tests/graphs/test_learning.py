"""From a graph to rules, to predictions for a later graph, and to SPARQL."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pyoxigraph as ox
import pytest

import ontokit
from learner.rules.notation import premise_words
from ontokit import InputError
from tests.graphs.clinic import DRUGS, EX, clinic, listed, turtle
from tests.test_docs import blocks

PLANTED = "[fell = yes] <= [takes/contains has beta blocker]"


def learned(folder, options=None, graph_options=None, **settings):
    data = ontokit.graph(*clinic(folder, **settings), "node", **graph_options or {})
    return ontokit.learn(data, "fell=yes", holdout=0, **options or {})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graph")
    run = learned(folder, {"output": folder / "run"}, noise=0)
    assert run.rules == [PLANTED]
    return folder / "run"


def test_the_example_of_the_manual_finds_and_words_its_planted_rule(cli):
    exec(blocks("docs/graphs.md", "python")[0])
    for line in blocks("docs/graphs.md", "sh")[0].splitlines():
        cli(*line.split()[1:])
    rules = Path("run/rules.txt").read_text()
    assert PLANTED in rules
    assert "the patient takes something that contains a beta blocker" in " ".join(rules.split())
    assert f"<{EX}BetaBlocker>" in Path("rules.rq").read_text()
    cli("predict", "run", "table.csv")
    assert (pd.read_csv("predictions.csv")["prediction"] == "yes").sum() == 240
    assert "F1" in cli("test", "run", "table.csv").output


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("[type has patient]", "the patient is a patient"),
        ("[takes has d1]", "the patient takes d1"),
        ("[takes has no d1]", "the patient takes nothing that is d1"),
        ("[takes/contains has no opioid]", "the patient takes nothing that contains an opioid"),
        ("[sex has f]", "the patient has sex f"),
        ("[^treats has gp1]", "the patient is linked by 'treats' from gp1"),
        ("[age >= 70]", "the age of the patient is at least 70"),
        ("[number of takes >= 2]", "the count of what the patient takes is at least 2"),
        (
            "[least has_visit/pulse <= 61]",
            "the least pulse of the visit of the patient is at most 61",
        ),
    ],
)
def test_a_rule_reads_as_the_graph_does(tmp_path, rule, words):
    model = learned(tmp_path, {"rules": [rule]}, size=120).predictor.model
    assert premise_words(model.rules[0], model.schema) == words


def predicted(run, folder, text, *nodes, **options):
    later = folder / "later.csv"
    ontokit.graph(turtle(folder, text), listed(*nodes), "node", output=later, **options)
    return ontokit.predict(run, later)["prediction"].tolist()


def test_a_later_graph_says_what_its_nodes_are(saved, tmp_path):
    text = """:a :takes [ :contains :new ] . :new a :Selective .
    :b :takes [ :contains [ a :Newer ] ] . :Newer rdfs:subClassOf :C07 .
    :c :takes :d0 . :d0 :contains :s0 . :s0 a :Statin . :d a :Patient .
    :takes rdfs:label "is given" ."""
    assert predicted(saved, tmp_path, text, *"abcd") == ["yes", "yes", "no", "no"]


def test_a_path_that_a_later_graph_lacks_leads_nowhere(saved, tmp_path, caplog):
    nodes = [f"n{i}" for i in range(200)]
    text = "".join(f":{node} :age 70 ." for node in nodes)
    assert set(predicted(saved, tmp_path, text, *nodes)) == {"no"}
    assert "No listed node has the path takes/contains" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"links": 1}, "--links 2"),
        ({"exclude": "contains"}, "contains was left out"),
        ({"codes": "contains:plain"}, "read as another kind"),
    ],
)
def test_a_path_that_was_left_out_is_not_taken_for_absent(saved, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        predicted(saved, tmp_path, DRUGS + ":a :takes :d0 .", "a", **options)


def test_a_later_graph_with_other_iris_is_refused(saved, tmp_path):
    with pytest.raises(InputError, match=f"has http://example.com/takes for {EX}takes"):
        predicted(saved, tmp_path, DRUGS + ":a <http://example.com/takes> :d0 .", "a")


def test_the_only_number_is_also_the_greatest(tmp_path):
    run = learned(tmp_path, {"rules": ["[greatest has_visit/pulse >= 61]"]}, size=60)
    text = ":a :hasVisit [ :pulse 61.125 ] . :b :hasVisit [ :pulse 60 ] ."
    later = ontokit.graph(turtle(tmp_path, text), listed("a", "b"), "node")
    assert ontokit.predict(run, later)["rules"].tolist() == ["1", ""]


def test_a_model_lists_no_node_under_a_class(saved):
    assert not re.search(r'"plain:S\d+_', next(saved.rglob("model.json")).read_text())


LEAKS = {
    "class": ("type", lambda i, fell: f":p{i} a :{'Case' if fell else 'Control'} ."),
    "text": ("result", lambda i, fell: f':p{i} :result "{"bad" if fell else "good"}" .'),
    "number": ("result", lambda i, fell: f":p{i} :result {int(fell)} ."),
    "some rows": ("result", lambda i, fell: f":p{i} :result {str(fell).lower()} ." * (i % 2)),
    "backward": ("^member", lambda i, fell: f":cases :member :p{i} ." * fell),
    "record": ("file/state", lambda i, fell: f":p{i} :file [ :state :state{fell} ] ."),
    "name": ("has_fell", lambda i, fell: f":p{i} :hasFell true ." * (fell and i % 3 == 0)),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_an_outcome_in_the_graph_stops_the_study_until_it_is_left_out(tmp_path, kind):
    path, leak = LEAKS[kind]
    settings = {"size": 100, "more": lambda i, fell: f"{leak(i, fell)} :p{i} :sibling :p{i ^ 1} ."}
    with pytest.raises(InputError, match=re.escape(f"the path {path}.")) as stopped:
        learned(tmp_path, **settings)
    ignore, exclude = (
        shlex.split(re.search(rf"--{flag} (.*?)(, or make|\. If)", str(stopped.value))[1])[0]
        for flag in ("ignore", "exclude")
    )
    assert PLANTED in learned(tmp_path, {"ignore": ignore}, **settings).rules
    assert PLANTED in learned(tmp_path, None, {"exclude": exclude}, **settings).rules


def test_the_outcome_of_a_linked_node_is_a_leak_too(tmp_path):
    def more(i, fell):
        return f":p{i} :result :is{fell} ; :sibling :p{i ^ 1} ."

    with pytest.raises(InputError, match="sibling/result"):
        learned(tmp_path, {"ignore": "result*,number of result*"}, more=more)
    assert "[result has" in learned(tmp_path, {"accept": "leak"}, more=more).rules[0]


def test_a_numeric_outcome_in_the_graph_is_a_leak(tmp_path):
    graph, nodes = clinic(tmp_path, more=lambda i, fell: f":p{i} :stay {i % 23 + 1} .")
    data = ontokit.graph(graph, nodes.assign(days=nodes.index % 23 + 1), "node")
    for study in (ontokit.learn, ontokit.compare):
        with pytest.raises(InputError, match=r"the path stay\."):
            study(data, "days")
    rules = ["[days] <= [age >= 60]"]
    assert ontokit.learn(data, "days", ignore="*stay", rules=rules, holdout=0).rules == rules


def assert_sparql_agrees(run, folder, graph, nodes, **options):
    ontokit.export(run, "sparql", folder / "rules.rq")
    store = ox.Store()
    store.load(path=graph)
    rows = store.query((folder / "rules.rq").read_text())
    selected = {(row["node"].value.removeprefix(EX), row["rule"].value) for row in rows}
    ontokit.graph(graph, nodes, "node", output=folder / "later.csv", **options)
    fired = ontokit.predict(run, folder / "later.csv")[["node", "rules"]].itertuples(index=False)
    fired = [(node, rules) for node, rules in fired if isinstance(rules, str)]  # within --where
    assert selected == {(node, rule) for node, rules in fired for rule in rules.split(";") if rule}
    return {int(rule) for _, rule in selected}


def test_sparql_selects_what_predict_does_for_every_kind_of_condition(tmp_path):
    rules = [
        "[takes/contains has beta blocker] & [sex has f]",
        "[takes/contains has no cardiac] & [age > 60]",
        "[takes has d1 or d2] |_ [mean has_visit/pulse >= 61]",
        "[takes/contains has opioid or s2] & [type has patient]",
        "[mean has_visit/pulse = 60.7333..61.0667] & [number of has_visit/pulse >= 2]",
        "[least has_visit/pulse <= 60.5] & [greatest has_visit/pulse > 61]",
        "[number of takes = 0] & [^treats has no gp1]",
        "[number of sibling/^sibling = 1] & [sibling/takes has d3]",
        '[note has "a \\"b\\" \\\\u0041"]',
    ]

    def more(i, fell):
        return f":p{i} :sibling :p{i // 2} ." + rf':p{i} :note "a \"b\" \\u0041" .' * (i % 4 == 0)

    run = learned(tmp_path, {"rules": rules}, more=more)
    later = clinic(tmp_path, size=300, seed=1, more=more)
    assert assert_sparql_agrees(run, tmp_path, *later) == set(range(1, len(rules) + 1))


@pytest.mark.parametrize("method", ["ensemble", "score"])
def test_sparql_selects_what_predict_does_for_learned_rules(tmp_path, method):
    def more(i, fell):
        return f":p{i} :weight {60 + i % 37 + 15 * fell} ."

    run = learned(tmp_path, {"method": method}, more=more, noise=0.1)
    assert len(assert_sparql_agrees(run, tmp_path, *clinic(tmp_path, seed=1, more=more))) > 1


def test_sparql_and_predict_keep_to_the_where_of_the_run(tmp_path):
    where = "age >= 60 & takes/contains has no opioid"
    run = learned(tmp_path, {"where": where, "rules": [PLANTED]})
    later = clinic(tmp_path, seed=1, more=lambda i, fell: ':age rdfs:label "years" .')
    assert assert_sparql_agrees(run, tmp_path, *later) == {1}
    table = pd.read_csv(tmp_path / "later.csv")
    inside = (table["years"] >= 60) & ~table["takes/contains"].str.contains("Opioid", na=False)
    assert ontokit.predict(run, tmp_path / "later.csv")["probability"].notna().equals(inside)


def test_codes_in_a_graph_take_the_hierarchy_of_the_mirror(tmp_path):
    def more(i, fell):
        code = ["428.0", "428.1", "428.22"][i % 3] if fell else ["486", "427.31"][i % 2]
        coded = f'"{code}"' if i % 2 else f"<http://example.org/icd/{code}>"
        return f":p{i} :stay [ :diagnosis {coded} ] ."

    options = {"codes": "diagnosis:icd9cm"}
    run = learned(tmp_path, None, options, more=more, noise=0.2)
    assert run.rules == ["[fell = yes] <= [stay/diagnosis has Heart failure (428)]"]
    assert assert_sparql_agrees(run, tmp_path, *clinic(tmp_path, seed=1, more=more), **options)


def test_sparql_reads_a_code_of_a_later_edition_as_predict_does(tmp_path):
    def having(*codes):
        return lambda i, fell: f':p{i} :diagnosis "{codes[i % len(codes)]}" .'

    options, rules = {"codes": "diagnosis:icd10cm"}, ["[diagnosis has I42]", "[diagnosis has E11]"]
    known = ["I42.0", "I42.1", "E11.9", "J18.9", "I10"]
    run = learned(tmp_path, {"rules": rules}, options, size=60, more=having(*known))
    later = clinic(tmp_path, size=60, more=having(*known, "I42.00", "i4299", "I43.77", "E11.A"))
    assert assert_sparql_agrees(run, tmp_path, *later, **options) == {1, 2}
    assert ontokit.predict(run, tmp_path / "later.csv")["rules"][5] == "1"


def test_sparql_refuses_a_rule_that_the_graph_cannot_answer(tmp_path):
    graph, nodes = clinic(tmp_path, size=60)
    data = ontokit.graph(graph, nodes.assign(weight=range(60)), "node")
    run = ontokit.learn(data, "fell=yes", holdout=0, rules=["[weight > 9] & [age > 50]"])
    with pytest.raises(InputError, match="tests weight, which SPARQL cannot read"):
        ontokit.export(run, "sparql")
