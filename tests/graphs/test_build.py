import pandas as pd
import pytest

import ontokit
from ontokit import InputError
from ontokit.graphs import paths
from ontokit.graphs.record import read_graph_record
from tests.graphs.clinic import EX, listed, turtle
from tests.graphs.test_sources import links, without_digests


def made(folder, text, *nodes, **options):
    return ontokit.graph(turtle(folder, text), listed(*nodes), "node", **options)


def test_each_path_gives_its_ends_their_count_and_their_numbers(tmp_path):
    text = """:ann :visit [ :pulse 60 ], [ :pulse 60 ], [ a :Urgent ; :pulse 90.0 ] .
    :bob :visit [] . :gp a :Doctor ; :treats :ann, :bob . :bob :treats :bob ."""
    table = without_digests(made(tmp_path, text, "ann", "bob").table).set_index("node")
    assert table.loc["ann"].to_dict() == {
        "^treats": "Doctor;gp",
        "number of ^treats": 1,
        "visit": "Urgent",
        "number of visit": 3,
        "^treats/treats": "bob",
        "number of ^treats/treats": 1,
        "number of visit/pulse": 3,
        "least visit/pulse": 60,
        "greatest visit/pulse": 90,
        "mean visit/pulse": 70,
    }
    assert table.loc["bob", "number of visit/pulse"] == 0
    assert pd.isna(table.loc["bob", "mean visit/pulse"])


def test_a_node_may_be_named_in_any_way_and_twice(tmp_path):
    names = ["ann", ":bob", f"<{EX}ann>", f"{EX}bob"]
    assert made(tmp_path, ":ann :age 1 . :bob :age 2 .", *names).table["age"].tolist() == [1, 2] * 2


@pytest.mark.parametrize(
    ("node", "message"),
    [("cy", "has no node cy"), ("bob", "bob could be .* or "), ("", "row 2 has none")],
)
def test_a_node_that_is_not_plainly_in_the_graph_is_named(tmp_path, node, message):
    with pytest.raises(InputError, match=message):
        made(tmp_path, ":ann :knows :bob, <http://example.com/bob> .", "ann", node)


def test_nodes_may_be_listed_as_whole_numbers():
    edges = pd.DataFrame({"subject": ["1", "2"], "predicate": "takes", "object": ["a", "b"]})
    as_numbers, as_texts = (
        ontokit.graph(edges, pd.DataFrame({"node": nodes}), "node").table.drop(columns="node")
        for nodes in ([1, 2], ["1", "2"])
    )
    assert as_texts.size
    assert as_numbers.equals(as_texts)


def test_a_cycle_of_classes_is_cut_and_loses_no_class(tmp_path):
    text = ":ann a :A . :bob a :B . :A rdfs:subClassOf :B, :A . :B rdfs:subClassOf :A, [] ."
    result = made(tmp_path, text, "ann", "bob")
    assert without_digests(result.table)["type"].tolist() == ["A;B", "A;B"]
    assert result.record.parents == {f"a <{EX}A>": (), f"a <{EX}B>": (f"a <{EX}A>",)}


def test_names_that_look_alike_stay_apart(tmp_path):
    text = ":ann :k :Round ; <http://example.com/k> 1 . :bob :k :round ."
    nodes = listed("ann", "bob").assign(K=0)
    table = ontokit.graph(turtle(tmp_path, text), nodes, "node").table
    assert list(table) == ["node", "K", "number of k", "k 2", "k 3", "number of k 2"]
    assert table["k 3"].str.upper().nunique() == 2


def test_a_path_through_a_hub_is_left_out_and_named():
    nodes = [f"p{i}" for i in range(30)]
    rows = [f"{node} lives town" for node in nodes] + [f"s{i} serves town" for i in range(1_500)]
    table = links(", ".join(rows))
    result = ontokit.graph(table, listed(*nodes), "node")
    assert list(result.table) == ["node", "lives", "number of lives"]
    assert "hub: lives/^lives, lives/^serves" in repr(result)
    kept = ontokit.graph(table, listed(*nodes), "node", keep="lives/^serves").table
    assert set(kept["number of lives/^serves"]) == {1_500}


def test_a_node_with_very_many_ends_lists_their_classes():
    table = links(", ".join(f"ann has r{i}, r{i} type Reading" for i in range(1_500)))
    row = without_digests(ontokit.graph(table, listed("ann"), "node").table).iloc[0]
    assert row.tolist() == ["ann", "Reading", 1_500]


def test_too_many_paths_are_refused_with_flags_that_narrow_them(monkeypatch):
    monkeypatch.setattr(paths, "MAX_PATHS", 20)
    table = links(", ".join(f"ann p{i} x, x q{i} y" for i in range(6)))
    with pytest.raises(InputError, match=r"over 20 paths.*--only.*--links"):
        ontokit.graph(table, listed("ann"), "node")
    assert "p1/q1" in ontokit.graph(table, listed("ann"), "node", only="p1,q1").table
    assert "p1" in ontokit.graph(table, listed("ann"), "node", links=1).table


def test_written_numbers_read_back_exactly(tmp_path):
    text = ":ann :k 1.125 . :bob :k 1.5e-7 . :cy :k 2e22 ."
    result = made(tmp_path, text, "ann", "bob", "cy", output=tmp_path / "t.csv")
    written = pd.read_csv(tmp_path / "t.csv", dtype=str)["k"]
    assert (written[0], list(map(float, written))) == ("1.1250", [1.125, 1.5e-7, 2e22])
    assert read_graph_record(tmp_path / "t.csv") == result.record


def test_no_input_is_written_over(tmp_path):
    with pytest.raises(InputError, match="is an input"):
        made(tmp_path, ":ann :k 1 .", "ann", output=tmp_path / "graph.ttl")
