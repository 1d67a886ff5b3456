"""A hierarchy for Cytoscape, Gephi or yEd."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from learner.data.hierarchy import Hierarchy
from ontokit.hierarchy.codes import own_codes
from ontokit.mirror import split_node

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_graphml(hierarchy: Hierarchy, about: Mapping[str, object], path: Path) -> None:
    """Write a graph whose edges run from parent to child."""
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.graph.update({key: json.dumps(value) for key, value in about.items()})
    for node, parents in hierarchy.parents.items():
        graph.add_node(
            node,
            label=_NOT_XML.sub(" ", hierarchy.name(node)),
            kind="code" if split_node(node) else "concept",
            codes=own_codes(hierarchy, node),
        )
        graph.add_edges_from((parent, node) for parent in parents)
    nx.write_graphml(graph, path)
