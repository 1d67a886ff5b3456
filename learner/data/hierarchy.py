"""An acyclic IS-A graph whose nodes are concepts and, as leaves, codes."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat


@dataclass(frozen=True)
class Hierarchy:
    """Links from each node to its parents. A node that it does not know stands alone.

    Concepts are named by their bare identifier, and codes like `icd9cm:314.01`.
    """

    parents: Mapping[str, Sequence[str]] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)
    nameable: frozenset[str] | None = None
    """The only nodes that learned rules may name, or None for any. A root never is one."""
    catch_alls: frozenset[str] = frozenset()
    """Nodes that say as little as a root, such as ICD-9-CM's "Diseases and injuries"."""
    vague: Container[str] = frozenset()
    """Nodes whose title names no finding, such as "Other diseases of lung"."""

    @cached_property
    def children(self) -> Mapping[str, Sequence[str]]:
        children = defaultdict(list)
        for child, parents in self.parents.items():
            for parent in parents:
                children[parent].append(child)
        return dict(children)

    @cached_property
    def _lineages(self) -> dict[str, set[str]]:
        return {}

    def __contains__(self, node: str) -> bool:
        return node in self.parents or node in self.children

    def name(self, node: str) -> str:
        return self.names.get(node) or node

    def above(self, *nodes: str) -> set[str]:
        """Return the nodes and all their ancestors."""
        return _reach(nodes, self.parents)

    def is_under(self, node: str, concept: str) -> bool:
        """Say whether the node is the concept or one of its descendants."""
        if node not in self._lineages:
            self._lineages[node] = self.above(node)
        return concept in self._lineages[node]

    def below(self, *nodes: str) -> set[str]:
        """Return the nodes and all their descendants."""
        return _reach(nodes, self.children)


def _reach(start: Iterable[str], links: Mapping[str, Sequence[str]]) -> set[str]:
    reached = set(start)
    frontier = reached
    while frontier:
        frontier = {*chain.from_iterable(map(links.get, frontier, repeat(())))} - reached
        reached |= frontier
    return reached
