"""Turn the sources' links into one acyclic hierarchy in which each code keeps its ancestors."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from ontokit.hierarchy.cycles import cycle_cuts, lowest, reach
from ontokit.hierarchy.shared_cuis import Widths, false_links
from ontokit.hierarchy.traversal import SourceCode, SourceLink, SourceTerm
from ontokit.mirror import code_node, system_of


class Reason(StrEnum):
    SELF_LOOP = "self-loop"
    DUPLICATE = "duplicate"
    FALSE_ANCESTOR = "false ancestor"
    CYCLE = "cycle"
    REDUNDANT = "redundant"
    LOST_ANCESTOR = "lost ancestor"
    MAJORITY = "placed by majority"
    MERGED = "merged"
    RETIRED = "retired"
    UNKNOWN = "unknown"

    @property
    def action(self) -> str:
        if self in (Reason.LOST_ANCESTOR, Reason.MAJORITY, Reason.MERGED):
            return "added"
        return "left out" if self in (Reason.RETIRED, Reason.UNKNOWN) else "removed"


class Change(NamedTuple):
    """A link that was removed or added or, with no parent, a node that was left out."""

    parent: str
    child: str
    source: str
    reason: Reason
    detail: str = ""


@dataclass(frozen=True)
class Repair:
    parents: dict[str, tuple[str, ...]]  # a code's first parent is its own concept
    codes: dict[str, SourceCode]  # by node
    changes: list[Change]


def repair(
    links: Collection[SourceLink],
    carriers: Mapping[SourceCode, list[SourceTerm]],
    widths: Widths,
    mapped: Mapping[SourceCode, set[str]],
) -> Repair:
    """Repair the links, and hang the codes on them. The order of the input does not matter."""
    terms = chain(*carriers.values(), (link[0] for link in links), (link[1] for link in links))
    false = dict(false_links(links, terms, widths))
    graph, changes = _concept_graph(links, false)
    cut = set(cycle_cuts(graph))
    for child, parent in cut:
        changes.append(_removed(graph[child].pop(parent), Reason.CYCLE))
    parents = {}
    for child, own in graph.items():
        parents[child] = kept = tuple(lowest(own, graph))
        if len(kept) < len(own):
            changes += [_removed(own[other], Reason.REDUNDANT) for other in own.keys() - kept]

    dropped = {link[0] for link in links if (link[0][0], link[1][0]) in cut}
    dropped |= {link[0] for link in false if link[0][0] != link[1][0]}
    lost = _lost_ancestors(links, dropped, parents)
    linked = {term for link in links for term in link[:2]}
    codes = {}
    for (sab, code), own_terms in carriers.items():
        node = code_node(system_of(sab, code), code)
        codes[node] = (sab, code)
        # A code's synonyms may lie in other concepts. Its links show which one is meant.
        homes = sorted(linked.intersection(own_terms) or own_terms)
        extra = {parent: source for home in homes for parent, source in lost.get(home, ())}
        others = sorted({*extra, *mapped.get((sab, code), ())})
        parents[node] = tuple(dict.fromkeys([*(home[0] for home in homes), *others]))
        changes += [Change(other, node, extra[other], Reason.LOST_ANCESTOR) for other in extra]
    return Repair(parents, codes, changes)


def _concept_graph(
    links: Iterable[SourceLink], false: Mapping[SourceLink, str]
) -> tuple[dict[str, dict[str, SourceLink]], list[Change]]:
    """Return one true link for each child and parent, and the changes that this took."""
    graph: dict[str, dict[str, SourceLink]] = defaultdict(dict)
    changes = []
    for link in links:
        child, parent = link[0][0], link[1][0]
        if child == parent:
            changes.append(_removed(link, Reason.SELF_LOOP))
        elif link in false:
            changes.append(_removed(link, Reason.FALSE_ANCESTOR, false[link]))
        elif (other := graph[child].setdefault(parent, link)) != link:
            graph[child][parent] = min(link, other)
            changes.append(_removed(max(link, other), Reason.DUPLICATE))
    return graph, changes


def _removed(link: SourceLink, reason: Reason, detail: str = "") -> Change:
    (child, _, code), (parent, _, parent_code), source, _ = link
    if not detail and code and parent_code:
        detail = f"{code} under {parent_code}"
    return Change(parent, child, source, reason, detail)


def _lost_ancestors(
    links: Collection[SourceLink],
    dropped: set[SourceTerm],
    parents: Mapping[str, Collection[str]],
) -> dict[SourceTerm, list[tuple[str, str]]]:
    """Return the lowest ancestors, with their sources, that a term has and its concept lacks."""
    if not dropped:
        return {}
    up, down = defaultdict(list), defaultdict(list)
    for child, parent, _, _ in links:
        up[child].append(parent)
        down[parent].append(child)
    lost = {}
    for term in dropped | reach(dropped, down):
        source = {cui: sab for cui, sab, _ in sorted(reach([term], up))}
        missing = source.keys() - reach([term[0]], parents) - {term[0]}
        lost[term] = [(cui, source[cui]) for cui in lowest(missing, parents)]
    return lost
