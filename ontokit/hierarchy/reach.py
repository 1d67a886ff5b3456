"""Parts of the repaired hierarchy.

A node's repaired links depend only on what the sources put above it, so every part agrees with
the whole, and with every other part.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from learner.hierarchy import Hierarchy
from ontokit.hierarchy.repair import Repair, repair
from ontokit.hierarchy.sources import followed_sources, source_of
from ontokit.hierarchy.walk import Code, Walk
from ontokit.mirror import Mirror, preferred_names, split_node


@dataclass
class _Known:
    """What was read before from one state of a mirror. A node comes with all its ancestors."""

    parents: dict[str, tuple[str, ...]] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)
    below: dict[str, set[str]] = field(default_factory=dict)

    def learn(self, walk: Walk, repaired: Repair, nodes: set[str]) -> None:
        new = Hierarchy(repaired.parents).above(*nodes) - self.asked
        self.names.update(names_of(walk, repaired, new))
        self.parents.update({n: repaired.parents[n] for n in new if repaired.parents.get(n)})
        self.asked |= new

    def above(self, nodes: Iterable[str]) -> Hierarchy:
        return part(self.parents, self.names, Hierarchy(self.parents).above(*nodes))


@lru_cache(maxsize=4)
def _known(stamp: str, sources: tuple[str, ...]) -> _Known:
    return _Known()


def ancestry(
    mirror: Mirror, nodes: Iterable[str], sources: Iterable[str] | None = None
) -> Hierarchy:
    """Return these concepts and code nodes with all their ancestors."""
    nodes = set(nodes)
    followed = followed_sources(mirror, nodes, sources)
    known = _known(mirror.stamp, followed)
    if new := nodes - known.asked:
        walk = Walk(mirror, followed)
        concepts, codes = concepts_and_codes(new)
        walk.up(concepts | walk.concepts_of(codes), every_code=False)
        known.learn(walk, repaired_walk(walk), new)
    return known.above(nodes)


def descendants(
    mirror: Mirror, concepts: Iterable[str], sources: Iterable[str] | None
) -> Hierarchy:
    """Return all the concepts and codes below these concepts, each with all its ancestors.

    To match an `ancestry`, pass the `followed_sources` of its nodes.
    """
    concepts = set(concepts)
    followed = followed_sources(mirror, (), sources)
    known = _known(mirror.stamp, followed)
    if new := concepts - known.below.keys():
        walk = Walk(mirror, followed)
        walk.up(walk.down(new), every_code=True)
        repaired = repaired_walk(walk)
        whole = Hierarchy(repaired.parents)
        below = {concept: whole.below(concept) for concept in new}
        known.learn(walk, repaired, set().union(*below.values()))
        known.below.update(below)
    return known.above(set().union(*(known.below[concept] for concept in concepts)))


def repaired_walk(walk: Walk) -> Repair:
    return repair(walk.links, walk.carriers, walk.widths)


def concepts_and_codes(nodes: Iterable[str]) -> tuple[set[str], set[Code]]:
    concepts, codes = set(), set()
    for node in nodes:
        if code := split_node(node):
            codes.add((source_of(code[0]), code[1]))
        else:
            concepts.add(node)
    return concepts, codes


def names_of(walk: Walk, repaired: Repair, nodes: Collection[str]) -> dict[str, str]:
    """Name concepts by their preferred atoms, and codes by their own titles."""
    codes = repaired.codes
    names = preferred_names(walk.mirror, sorted(node for node in nodes if node not in codes))
    for node in nodes:
        if node in codes:
            title = walk.titles.get(codes[node])  # a code that is only cited has none
            names[node] = title[2] if title else names.get(repaired.parents[node][0], "")
    return {node: tidy for node, name in names.items() if (tidy := " ".join(name.split()))}


def part(
    parents: dict[str, tuple[str, ...]], names: dict[str, str], nodes: Iterable[str]
) -> Hierarchy:
    """Return the hierarchy of these nodes, which hold all their ancestors, in a fixed order."""
    ordered = sorted(nodes)
    return Hierarchy(
        {node: parents.get(node, ()) for node in ordered if parents.get(node) or node in names},
        {node: names[node] for node in ordered if node in names},
    )
