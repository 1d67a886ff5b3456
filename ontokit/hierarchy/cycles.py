"""Make a graph of links to parents acyclic, and free of links that say nothing."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import chain
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)
ParentLinks = Mapping[str, Collection[str]]
Rank = tuple[int, str]  # distance from the root, node


def reach(start: Iterable[Node], links: Mapping[Node, Collection[Node]]) -> set[Node]:
    """Return the nodes that lie one or more links away from `start`."""
    reached: set[Node] = set()
    stack = list(start)
    while stack:
        for other in links.get(stack.pop(), ()):
            if other not in reached:
                reached.add(other)
                stack.append(other)
    return reached


def cyclic_core(parents: ParentLinks) -> set[str]:
    """Return the nodes on or above a cycle: those left when leaves are peeled off in turn."""
    children = Counter(chain.from_iterable(parents.values()))
    leaves = [node for node in parents if node not in children]
    while leaves:
        for parent in parents.get(leaves.pop(), ()):
            children[parent] -= 1
            if not children[parent]:
                leaves.append(parent)
    return {node for node, count in children.items() if count}


def cycle_cuts(parents: ParentLinks) -> list[tuple[str, str]]:
    """Return the links (child, parent) to cut: those on a cycle that lead away from the root.

    Of two nodes equally far from a root, the one that sorts first counts as the higher. The cuts
    at a node depend only on what is above it, so every extraction makes the same ones.
    """
    core = cyclic_core(parents)
    if not core:
        return []
    import networkx as nx  # slow to import, and most graphs have no cycle left

    graph = nx.DiGraph((child, parent) for child in core for parent in parents.get(child, ()))
    components = nx.condensation(graph)
    members = nx.get_node_attributes(components, "members")
    # A cycle with nothing above it is rooted at its first node.
    roots = [min(members[top]) for top, degree in components.out_degree if not degree]
    layers = nx.bfs_layers(graph.reverse(copy=False), roots)
    rank = {node: (depth, node) for depth, layer in enumerate(layers) for node in layer}
    cuts = []
    for nodes in members.values():
        inner = [(child, parent) for child in nodes for parent in graph[child] if parent in nodes]
        cuts += _needed_cuts(inner, rank)
    return sorted(cuts)


def _needed_cuts(links: list[tuple[str, str]], rank: Mapping[str, Rank]) -> list[tuple[str, str]]:
    """Keep the links that lead toward the root, and then each other one that closes no cycle."""
    kept: dict[str, list[str]] = defaultdict(list)
    cuts = []
    for child, parent in sorted(links, key=lambda link: _order(rank[link[0]], rank[link[1]])):
        if rank[parent] < rank[child] or child not in {parent, *reach([parent], kept)}:
            kept[child].append(parent)
        else:
            cuts.append((child, parent))
    return cuts


def _order(child: Rank, parent: Rank) -> tuple[int, bool, Rank, Rank]:
    """Put first the links that lead most directly toward the root."""
    return parent[0] - child[0], parent >= child, child, parent


def lowest(nodes: Collection[str], parents: ParentLinks) -> list[str]:
    """Return, in order, the nodes that are not above another of them."""
    return sorted(set(nodes) - reach(nodes, parents)) if len(nodes) > 1 else list(nodes)
