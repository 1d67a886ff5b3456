"""Put the bundled groupers above a hierarchy. They attach by code, whatever its concepts are."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from learner.data.hierarchy import Hierarchy
from learner.progress import log
from ontokit.hierarchy.repair import Change, Reason
from ontokit.mirror import Mirror, code_node
from ontokit.mirror.codes import known_codes
from ontokit.mirror.groupers import QUAN, Grouper
from ontokit.mirror.systems import ERAS


def group_nodes(groupers: Sequence[Grouper], nodes: Iterable[str]) -> set[str]:
    """Return those of the nodes that are a grouper's own: its groups, and their codes."""
    return {node for node in nodes for grouper in groupers if node in grouper.tree.parents}


def members(
    mirror: Mirror, groupers: Sequence[Grouper], groups: Collection[str], systems: Iterable[str]
) -> set[str]:
    """Return the code nodes of these systems that are in the groups, or in one below them."""
    found = set()
    for grouper in groupers:
        wanted = grouper.tree.below(*group_nodes([grouper], groups))
        for system in grouper.prefixes.keys() & systems if wanted else ():
            starts = {
                prefix[:2]
                for prefix, membership in grouper.prefixes[system].items()
                if not wanted.isdisjoint(membership.groups)
            }
            codes = known_codes(mirror, system) if starts else ()
            near = (code_node(system, code) for code in codes if code[:2] in starts)
            found |= {n for n in near if not wanted.isdisjoint(grouper.membership(n).groups)}
    return found


def with_groups(
    hierarchy: Hierarchy, groupers: Sequence[Grouper], also: Collection[str] = ()
) -> Hierarchy:
    """Put each code under its groups, and add the groups in `also` even if no code is in them."""
    if not groupers:
        return hierarchy
    hierarchy = _ungrouped(hierarchy, groupers)
    parents, names = dict(hierarchy.parents), dict(hierarchy.names)
    for grouper in groupers:
        links = _links(hierarchy, grouper)
        for node, groups in links.items():
            parents[node] = tuple(dict.fromkeys([*parents.get(node, ()), *sorted(groups)]))
        tree = grouper.tree
        used = tree.above(*group_nodes([grouper], also), *set().union(*links.values()))
        for node, own in tree.parents.items():
            if node in used or (":" in node and own[0] in used):
                parents[node], names[node] = own, tree.names[node]
    return Hierarchy(dict(sorted(parents.items())), names)


def _ungrouped(hierarchy: Hierarchy, groupers: Sequence[Grouper]) -> Hierarchy:
    """Remove all links to the groups, so that they can be made again for more codes."""
    groups = {node for grouper in groupers for node in grouper.tree.parents}
    parents = {
        node: own
        if node in groups or groups.isdisjoint(own)
        else [p for p in own if p not in groups]
        for node, own in hierarchy.parents.items()
    }
    return Hierarchy(parents, hierarchy.names)


def _links(hierarchy: Hierarchy, grouper: Grouper) -> dict[str, set[str]]:
    """Link a group to the concepts that lie wholly in it, and to each of its other codes.

    A concept passes its groups on to all below it. So it gets none by majority, nor one that a
    code below it lacks, as may happen where codes share a CUI.
    """
    codes = {n: grouper.membership(n) for n in hierarchy.parents if n.partition(":")[0] in ERAS}
    whole: dict[str, set[str]] = {}
    by_groups = defaultdict(list)
    for node, (groups, majority) in codes.items():
        by_groups[groups].append(node)
        if groups and not majority and hierarchy.parents[node]:
            whole.setdefault(hierarchy.parents[node][0], set()).update(groups)
    for groups, nodes in by_groups.items():
        for concept in hierarchy.above(*nodes) & whole.keys():
            whole[concept].intersection_update(groups)

    links = {}
    for node, own in [*whole.items(), *((node, set(codes[node].groups)) for node in codes)]:
        for parent in hierarchy.parents.get(node, ()):
            own = own - whole.get(parent, set())
        if own:
            links[node] = own
    return links


def placed_by_majority(groupers: Sequence[Grouper], nodes: Iterable[str]) -> Iterator[Change]:
    """Yield a `Change` for each code whose group was inferred by majority, not published."""
    for node in nodes:
        for grouper in groupers:
            groups, majority = grouper.membership(node)
            if groups and majority:
                yield Change(groups[0], node, grouper.sab, Reason.MAJORITY, majority)


def warn_of_cut_codes(groupers: Sequence[Grouper], nodes: set[str]) -> None:
    for grouper in groupers:
        if grouper.sab in QUAN and (cut := grouper.too_short(nodes)):
            log.warning(
                f"{len(cut):,} of the data's codes are too short for {grouper.sab}'s lists, and so "
                "in none of its groups, as E11 is in neither kind of diabetes."
            )
