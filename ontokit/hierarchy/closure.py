"""Parts of the repaired hierarchy.

A node's repaired links depend only on what the sources put above it, so every part agrees with
the whole, and with every other part.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from learner.data.hierarchy import Hierarchy
from ontokit.hierarchy.cache import Parents, Region, Titles, cache_path, read_cached, write_cached
from ontokit.hierarchy.groups import group_nodes, members, with_groups
from ontokit.hierarchy.prefixes import sourceless, with_prefixes
from ontokit.hierarchy.repair import Repair, repair
from ontokit.hierarchy.sources import followed_sources
from ontokit.hierarchy.traversal import SourceCode, Walk
from ontokit.mirror import Mirror, code_node, preferred_names, split_node, system_named
from ontokit.mirror.codes import code_titles
from ontokit.mirror.groupers import groupers_among, sources_of_groups
from ontokit.mirror.links import source_concepts
from ontokit.mirror.systems import ERAS

# Sources of up to so many atoms are repaired whole and kept on disk: those as small as ICD-9-CM
# for any use, and those as large as ICD-10-CM for an extraction that would read much of them.
_SMALL_SOURCES, _MEDIUM_SOURCES = 60_000, 250_000


@dataclass(eq=False)
class _Repaired:
    """What was read before from one state of a mirror. A node comes with all its ancestors."""

    parents: Parents = field(default_factory=dict)
    names: Titles = field(default_factory=dict)
    whole: Region | None = None
    below: dict[str, set[str]] = field(default_factory=dict)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.parents, self.names)

    def add(self, walk: Walk, repaired: Repair, nodes: Iterable[str]) -> None:
        new = Hierarchy(repaired.parents).above(*nodes) - self.names.keys()
        self.parents.update({n: repaired.parents[n] for n in new if repaired.parents.get(n)})
        self.names.update(dict.fromkeys(new, "") | names_of(walk, repaired, new))


@lru_cache(maxsize=4)
def _known(stamp: str, sources: tuple[str, ...]) -> _Repaired:
    cached = read_cached(cache_path(stamp, sources))
    return _Repaired(cached.parents, cached.names, cached) if cached else _Repaired()


def _above(known: _Repaired, nodes: frozenset[str]) -> Hierarchy:
    return part(known.parents, known.names, known.hierarchy.above(*nodes))


def whole_hierarchy(mirror: Mirror, sources: tuple[str, ...]) -> Hierarchy | None:
    """Return the cached hierarchy of these sources, or None if they are too large to cache."""
    is_small = not groupers_among(mirror, sources) and whole_region(mirror, sources, _SMALL_SOURCES)
    return _known(mirror.stamp, sources).hierarchy if is_small else None


def whole_region(
    mirror: Mirror, sources: tuple[str, ...], most_atoms: int = _MEDIUM_SOURCES
) -> Region | None:
    """Return all that these stored sources hold, from the cache, or None if that is too much."""
    loaded = mirror.sources()
    if not sources or sum(loaded[sab].atoms for sab in sources) > most_atoms:
        return None
    known = _known(mirror.stamp, sources)
    if known.whole is None:
        walk = Walk(mirror, sources)
        walk.up(source_concepts(mirror, sources), every_code=True)
        # Apart from what is known, so that nothing about the user's own codes reaches the disk.
        whole = region_of(walk)
        write_cached(cache_path(mirror.stamp, sources), whole)
        known.parents.update(whole.parents)
        known.names.update(whole.names)
        known.whole = whole
    return known.whole


def region_of(walk: Walk) -> Region:
    """Repair and name all that the walk has read."""
    repaired, read = repaired_walk(walk), _Repaired()
    read.add(walk, repaired, walk.concepts | repaired.codes.keys())
    unlinked = walk.concepts - {term[0] for link in walk.links for term in link[:2]}
    return Region(read.parents, read.names, repaired.codes.keys(), repaired.changes, unlinked)


def ancestry(
    mirror: Mirror, nodes: Iterable[str], sources: Iterable[str] | None = None
) -> Hierarchy:
    """Return these concepts and code nodes with all their ancestors."""
    asked = frozenset(nodes)
    walk = Walk(mirror, followed_sources(mirror, asked, sources))
    stored = asked - sourceless(asked) - group_nodes(walk.groupers, asked)
    known = _known(mirror.stamp, tuple(sorted(walk.sources)))
    if new := stored.difference(known.names):
        concepts, codes = concepts_and_codes(new)
        walk.up(concepts | walk.concepts_of(codes), every_code=False)
        known.add(walk, repaired_walk(walk), new)
    return with_groups(with_prefixes(_above(known, stored), asked), walk.groupers, asked)


def descendants(
    mirror: Mirror, concepts: Iterable[str], sources: Iterable[str] | None
) -> Hierarchy:
    """Return all the concepts and codes below these concepts, each with all its ancestors.

    To match an `ancestry`, pass the `followed_sources` of its nodes. A bundled group holds the
    codes of both ICD eras, whichever are followed. They come with no ancestors but their groups.
    """
    asked = set(concepts)
    of_groups = sources_of_groups(mirror, asked)
    walk = Walk(mirror, sorted({*followed_sources(mirror, (), sources), *of_groups}))
    groups = group_nodes(walk.groupers, asked)
    hierarchy = _below(walk, asked - groups)
    if groups:
        titles = _titles(mirror, members(mirror, walk.groupers, groups, ERAS))
        parents = {**dict.fromkeys(titles, ()), **hierarchy.parents}
        hierarchy = Hierarchy(parents, {**titles, **hierarchy.names})
        groups = set().union(*(grouper.tree.below(*groups) for grouper in walk.groupers))
    return with_groups(hierarchy, walk.groupers, groups)


def _titles(mirror: Mirror, nodes: set[str]) -> Titles:
    titles: Titles = {}
    for system in ERAS:
        start = code_node(system, "")
        if codes := [node.removeprefix(start) for node in nodes if node.startswith(start)]:
            titles |= {start + c: name for c, name in code_titles(mirror, system, codes).items()}
    return titles


def _below(walk: Walk, concepts: set[str]) -> Hierarchy:
    known = _known(walk.mirror.stamp, tuple(sorted(walk.sources)))
    if known.whole and not concepts.difference(known.names):
        return _above(known, frozenset(known.hierarchy.below(*concepts)))
    if new := concepts.difference(known.below):
        walk.up(walk.down(new), every_code=True)
        repaired = repaired_walk(walk)
        whole = Hierarchy(repaired.parents)
        below = {concept: whole.below(concept) for concept in new}
        known.add(walk, repaired, set().union(*below.values()))
        known.below.update(below)
    return _above(known, frozenset().union(*(known.below[concept] for concept in concepts)))


def repaired_walk(walk: Walk) -> Repair:
    return repair(walk.links, walk.carriers, walk.widths, walk.mapped_concepts())


def concepts_and_codes(nodes: Iterable[str]) -> tuple[set[str], set[SourceCode]]:
    concepts, codes = set(), set()
    for node in nodes:
        if code := split_node(node):
            codes.add((system_named(code[0]).source, code[1]))
        else:
            concepts.add(node)
    return concepts, codes


def names_of(walk: Walk, repaired: Repair, nodes: Collection[str]) -> Titles:
    """Name concepts by their preferred atoms, and codes by their own titles."""
    codes = repaired.codes
    names = preferred_names(walk.mirror, sorted(node for node in nodes if node not in codes))
    names.update({node: walk.titles[codes[node]][-1] for node in nodes if node in codes})
    return {node: " ".join(name.split()) for node, name in names.items()}


def part(parents: Parents, names: Titles, nodes: Iterable[str]) -> Hierarchy:
    """Return the hierarchy of these nodes, which hold all their ancestors, in a fixed order."""
    ordered = sorted(nodes)
    named = {node: name for node in ordered if (name := names.get(node))}
    links = {node: own for node in ordered if (own := parents.get(node, ())) or node in named}
    return Hierarchy(links, named)
