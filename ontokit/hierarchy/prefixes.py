"""The hierarchy of the systems `prefix`, `plain` and `exact`, which need no source."""

from collections.abc import Iterable

from learner.data.hierarchy import Hierarchy

PREFIX = "prefix:"


def sourceless(nodes: Iterable[str]) -> set[str]:
    return {node for node in nodes if node.startswith((PREFIX, "plain:", "exact:"))}


def with_prefixes(hierarchy: Hierarchy, nodes: Iterable[str]) -> Hierarchy:
    """Add the nodes of those systems. The parent of prefix:I50 is prefix:I5."""
    parents: dict[str, tuple[str, ...]] = {}
    for node in sourceless(nodes):
        while node.startswith(PREFIX) and len(node) > len(PREFIX) + 1:
            parents[node] = (node[:-1],)
            node = node[:-1]
        parents[node] = ()
    if not parents:
        return hierarchy
    return Hierarchy(dict(sorted({**parents, **hierarchy.parents}.items())), hierarchy.names)
