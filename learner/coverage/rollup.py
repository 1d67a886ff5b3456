"""Number the concepts above a set attribute's values, and give each distinct cover a column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, repeat
from typing import Any

import numpy as np

from learner.coverage.kernels import Ints, Lists, Longs
from learner.coverage.rollup_kernels import lineages, supports
from learner.data.examples import Examples, Indices, Mask, Sets
from learner.data.hierarchy import Hierarchy
from learner.threads import summed


@dataclass(frozen=True)
class Graph:
    """The part of a hierarchy at and above some nodes, numbered for the kernels."""

    nodes: Sequence[str]
    number: dict[str, int]
    parents: Lists
    depth: Ints
    """The most links from a root down to the node, so a child is deeper than any parent."""
    nameable: Mask

    @classmethod
    def above(cls, nodes: Sequence[str], hierarchy: Hierarchy) -> "Graph":
        ordered = sorted(hierarchy.above(*nodes))
        number = {node: index for index, node in enumerate(ordered)}
        lists = list(map(hierarchy.parents.get, ordered, repeat(())))
        starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
        items = np.fromiter(map(number.__getitem__, chain.from_iterable(lists)), np.int32)
        parents = Lists(starts, items)
        depth, nameable = _depths(parents), np.ones(len(ordered), bool)
        if hierarchy.nameable is not None:
            nameable[:] = [node in hierarchy.nameable for node in ordered]
        nameable[[number[node] for node in hierarchy.catch_alls & number.keys()]] = False
        # A vocabulary's root is no finding. The top of a user's flat or untitled groups may be.
        for top in np.unique(items[(depth[items] == 0) & np.isin(_children(parents), items)]):
            nameable[top] &= hierarchy.name(ordered[top]) == ordered[top]
        return cls(ordered, number, parents, depth, nameable)

    @cached_property
    def ancestors(self) -> Lists:
        """For each node, itself and all above it."""
        everyone = np.arange(len(self.nodes), dtype=np.int32)
        return lineages(everyone, self.parents, everyone)

    def under(self, concept: str) -> Mask:
        """Say for each node whether it is the concept or lies below it."""
        links = np.flatnonzero(self.ancestors.items == self.number.get(concept, -1))
        below = np.zeros(len(self.nodes), bool)
        below[np.searchsorted(self.ancestors.starts, links, side="right") - 1] = True
        return below


def _children(parents: Lists) -> Longs:
    """Return the child of each link."""
    return np.repeat(np.arange(len(parents.starts) - 1), np.diff(parents.starts))


def _depths(parents: Lists) -> Ints:
    depth, children = np.zeros(len(parents.starts) - 1, np.int32), _children(parents)
    while (shallow := depth[children] <= depth[parents.items]).any():
        np.maximum.at(depth, children[shallow], depth[parents.items[shallow]] + 1)
    return depth


def unsigned(starts: Indices, items: Indices) -> Lists:
    """Return lists for the loops over all rows, which then need not test for negative indices."""
    views = (each.astype(np.int32, copy=False).view(np.uint32) for each in (starts, items))
    return Lists(*views)


def over_rows(count: Callable[..., Longs], rows: Lists, lineage: Lists, *others: Any) -> Longs:
    """Return a kernel's counts for all the rows, of which each thread takes a part."""
    part = partial(count, rows, unsigned(*lineage), *others)
    return summed(part, 0, len(rows.starts) - 1, 20_000)


@dataclass(frozen=True)
class Rollup:
    """The concept columns of one attribute. A node shares that of an ancestor with its rows."""

    rows: Lists
    lineage: Lists
    """The columns under which each value of the attribute counts."""
    column_of: Ints
    """For each node of the graph its column, or -1 if it has no rows or rules may not name it."""
    heads: Ints
    """For each column the node that names it."""
    support: Longs
    values: Ints
    """The node of each value of the attribute."""

    @classmethod
    def of(cls, sets: Sets, graph: Graph, min_depth: int) -> "Rollup":
        everyone = np.arange(len(graph.nodes), dtype=np.int32)
        values = np.fromiter(map(graph.number.__getitem__, sets.nodes), np.int32)
        rows = unsigned(sets.present.indptr, sets.present.indices)
        lineage = lineages(values, graph.parents, everyone)
        support = over_rows(supports, rows, lineage, len(everyone))
        # Whatever its title, a top that every row with a value has is a root.
        root = (graph.depth == 0) & (support == np.count_nonzero(np.diff(rows.starts)))
        allowed = (graph.depth >= min_depth) & ~root
        recorded = np.zeros(len(values), bool)
        recorded[rows.items] = True
        allowed[values[recorded]] = True
        allowed &= graph.nameable & (support > 0)

        child, parent = _children(graph.parents), graph.parents.items
        same = (support[child] == support[parent]) & allowed[parent]
        head = everyone.copy()
        head[child[same]] = parent[same]
        while (head[head] != head).any():
            head = head[head]
        heads = np.flatnonzero(allowed & (head == everyone)).astype(np.int32)
        column_of = np.where(allowed, np.searchsorted(heads, head), -1).astype(np.int32)
        lineage = lineages(values, graph.parents, column_of)
        return cls(rows, lineage, column_of, heads, support[heads], values)


def rollups_of(examples: Examples, min_depth: int) -> tuple[Graph, dict[str, Rollup]]:
    """Return the graph above all the examples' concepts, and each attribute's columns in it."""
    sets = {a.name: examples.sets(a.name) for a in examples.schema.attributes if a.holds_concepts}
    key = (Rollup, min_depth, *sets)
    if key not in examples.derived:
        graph = Graph.above([n for s in sets.values() for n in s.nodes], examples.schema.hierarchy)
        rollups = {name: Rollup.of(each, graph, min_depth) for name, each in sets.items()}
        examples.derived[key] = graph, rollups
    found: tuple[Graph, dict[str, Rollup]] = examples.derived[key]
    return found
