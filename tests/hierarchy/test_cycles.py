import networkx as nx
from hypothesis import given
from hypothesis import strategies as st

from ontokit.hierarchy.cycles import cycle_cuts

NODE = st.sampled_from("abcdefghi")
LINKS = st.lists(st.tuples(NODE, NODE), max_size=25, unique=True)


def cuts_of(links):
    parents = {}
    for child, parent in links:
        parents.setdefault(child, []).append(parent)
    return cycle_cuts(parents)


def test_the_link_that_leads_away_from_the_root_is_cut():
    assert cuts_of([("z", "root"), ("b", "z"), ("a", "b"), ("z", "a")]) == [("z", "a")]


def test_ties_and_rootless_cycles_go_by_identifier():
    assert cuts_of([("a", "root"), ("b", "root"), ("a", "b"), ("b", "a")]) == [("a", "b")]
    assert cuts_of([("b", "a"), ("c", "b"), ("a", "c")]) == [("a", "c")]


@given(LINKS)
def test_the_result_is_acyclic_and_every_cut_is_needed(links):
    cuts = cuts_of(links)
    kept = nx.DiGraph(links)
    kept.remove_edges_from(cuts)
    assert nx.is_directed_acyclic_graph(kept)
    # Each would close a cycle again, so none lay outside one.
    assert all(nx.has_path(kept, parent, child) for child, parent in cuts)


@given(LINKS, st.randoms())
def test_the_order_of_links_does_not_matter(links, random):
    assert cuts_of(random.sample(links, len(links))) == cuts_of(links)


@given(LINKS, NODE)
def test_what_lies_above_a_node_decides_its_cuts(links, node):
    graph = nx.DiGraph(links)
    graph.add_node(node)
    above = nx.descendants(graph, node) | {node}
    own = [link for link in links if link[0] in above]
    assert cuts_of(own) == [cut for cut in cuts_of(links) if cut[0] in above]
