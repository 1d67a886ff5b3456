"""Steps 2 to 4 of AQ21-OG: extract the sub-hierarchy, repair it, write it."""

from collections.abc import Iterable

from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike, check_output
from ontokit.hierarchy.cache import Region
from ontokit.hierarchy.closure import concepts_and_codes, part, region_of, whole_region
from ontokit.hierarchy.groups import group_nodes, members, placed_by_majority, with_groups
from ontokit.hierarchy.hierarchy_file import Extraction, beside, write_hierarchy
from ontokit.hierarchy.inputs import Cuis, absent_concepts, named_nodes
from ontokit.hierarchy.lookup.nodes import named_group
from ontokit.hierarchy.prefixes import sourceless, with_prefixes
from ontokit.hierarchy.repair import Change, Reason
from ontokit.hierarchy.sources import followed_sources
from ontokit.hierarchy.traversal import Walk
from ontokit.mirror import Database, Mirror, open_mirror, preferred_names
from ontokit.mirror.groupers import RELEASES
from ontokit.mirror.links import concept_atoms
from ontokit.mirror.systems import (
    ERAS,
    GROUPERS,
    OMOP,
    code_node,
    grouper_of,
    system_named,
    system_of,
)

# From so many nodes on, to read all of a cached source is quicker than to walk the mirror.
_MANY_NODES = 200
_RANGE_ONLY = {"icd9cm:E849": "icd9cm:E849-E849.9"}  # the one category that has no code of its own


def extract(
    cuis: Cuis,
    *,
    codes: Iterable[str] = (),
    sources: Iterable[str] | None = None,
    db: Database = None,
    output: PathLike | None = None,
) -> Extraction:
    """Return the repaired hierarchy around some concepts, and write it to `output` if given.

    It holds their descendants, their siblings, the ancestors of all those, and every code of each.

    Parameters
    ----------
    cuis : Mapping, path, str or list of str
        What `map_codes` returned or wrote, a table with a ``cui`` column, a file with one CUI a
        line, or the CUIs themselves.
    codes : list of str, optional
        Codes with their systems, such as ``"icd9cm:428.0"``.
    sources : str or list of str, optional
        Sources to follow besides those of the codes. With neither, every loaded source.
    db : path or URL, optional
        The mirror. By default ``$ONTOKIT_DB``, or else the user's own.
    output : path, optional
        The parent-child table to write, or GraphML if the name ends in ``.graphml``.

    Returns
    -------
    Extraction
        The `hierarchy`, the `changes` that repaired it, and the release of each of its `sources`.

    Examples
    --------
    >>> mapping = ontokit.map_codes(pd.DataFrame({"dx": ["428.0", "401.9"]}), codes="dx")
    >>> hierarchy = ontokit.extract(mapping).hierarchy
    >>> hierarchy.name(hierarchy.parents["ICD9CM_428.0"][0])
    'Heart failure'
    """
    mirror = open_mirror(db)
    asked = named_nodes(mirror, cuis) | set(codes)
    if not asked:
        raise InputError("There is no concept to start from. Give at least one CUI or mapped code.")
    if output is not None:
        for path in (output, beside(output, "changes.tsv"), beside(output, "sources.json")):
            check_output(path, cuis, mirror.location)
    sources = sources.split(",") if isinstance(sources, str) else list(sources or ())
    listed = [name.strip().upper() for name in sources]
    asked = {_RANGE_ONLY.get(node) or _group(mirror, node, listed) or node for node in asked}
    extraction = _extraction(mirror, asked, _followed(mirror, asked, sources))
    if output is not None:
        write_hierarchy(extraction, output)
    return extraction


def _group(mirror: Mirror, node: str, sources: list[str]) -> str | None:
    is_group = node.partition(":")[0].upper() in GROUPERS
    return named_group(mirror, node, sources) if is_group else None


def _followed(mirror: Mirror, asked: set[str], sources: Iterable[str] | None) -> tuple[str, ...]:
    """Return the sources to follow. Groups alone bring only the ICD sources."""
    if not sources and all(map(grouper_of, asked)):
        sources = sorted({system_named(system).source for system in ERAS} & mirror.sources().keys())
    return followed_sources(mirror, asked, sources)


def _extraction(mirror: Mirror, asked: set[str], followed: tuple[str, ...]) -> Extraction:
    walk = Walk(mirror, followed)
    groups = group_nodes(walk.groupers, asked)
    stored = asked - groups - sourceless(asked)
    concepts = concepts_and_codes(stored)[0]
    code_nodes = stored - concepts
    changes = absent_concepts(mirror, concepts)
    merged = {change.child: (change.parent,) for change in changes if change.parent}
    concepts -= {change.child for change in changes}
    concepts |= {successor for (successor,) in merged.values()}

    grouped = _grouped_codes(walk, groups, concepts, code_nodes)
    repaired = _region(walk, concepts, code_nodes, grouped)
    placed = code_nodes & repaired.codes
    changes += [
        Change("", node, "", Reason.UNKNOWN, "not in the mirror") for node in code_nodes - placed
    ]
    base = concepts | {repaired.parents[node][0] for node in placed}
    if not base and stored == asked:
        raise _nothing_found(mirror, changes)
    _report(walk, base & repaired.unlinked, changes)

    nodes = _surroundings(repaired, base, placed | (grouped & repaired.codes))
    changes += [change for change in repaired.changes if change.child in nodes]
    changes += placed_by_majority(walk.groupers, placed)
    hierarchy = part(repaired.parents | merged, repaired.names, nodes | merged.keys())
    for grouper in walk.groupers:
        groups |= grouper.tree.below(*groups)
    hierarchy = with_groups(with_prefixes(hierarchy, asked), walk.groupers, groups)
    outside = {change.parent for change in changes if change.parent} - hierarchy.parents.keys()
    releases = {sab: source.release for sab, source in mirror.sources().items()}
    releases |= {sab: RELEASES[sab] for sab in RELEASES.keys() & set(followed) - walk.sources}
    return Extraction(
        hierarchy,
        tuple(sorted(set(changes))),
        {sab: releases[sab] for sab in followed},
        bool(followed) and mirror.is_sample,
        preferred_names(mirror, outside),
    )


def _region(walk: Walk, concepts: set[str], codes: set[str], grouped: set[str]) -> Region:
    """Return a part of the hierarchy that has the surroundings of these nodes."""
    if len(concepts) + len(codes) >= _MANY_NODES:
        whole = whole_region(walk.mirror, tuple(sorted(walk.sources)))
        if whole and concepts <= whole.parents.keys():
            return whole
    start = concepts | walk.concepts_of(concepts_and_codes(codes)[1])
    beside_it = walk.siblings(start) | walk.concepts_of(concepts_and_codes(grouped)[1])
    walk.up(walk.down(start) | beside_it, every_code=True)
    return region_of(walk)


def _grouped_codes(walk: Walk, groups: set[str], concepts: set[str], codes: set[str]) -> set[str]:
    """Return the followed sources' codes that are in these groups, or in one with the base."""
    if not walk.groupers:
        return set()
    own = concept_atoms(walk.mirror, concepts, walk.sources)
    codes = codes | {code_node(system_of(sab, code), code) for _, _, sab, _, code, _, _ in own}
    shared = {g for one in walk.groupers for node in codes for g in one.membership(node).groups}
    systems = [system for system in ERAS if system_named(system).source in walk.sources]
    return members(walk.mirror, walk.groupers, groups | shared, systems)


def _surroundings(repaired: Region, base: set[str], codes: set[str]) -> set[str]:
    whole = Hierarchy(repaired.parents)
    parents = {parent for concept in base for parent in whole.parents.get(concept, ())}
    siblings = {child for parent in parents for child in whole.children[parent]}
    nodes: set[str] = set()
    new = whole.below(*base) | siblings | codes
    while new:  # a concept brings its codes, and a code may bring ancestors of its own
        new = whole.above(*new) - nodes
        nodes |= new
        own = {
            child
            for node in new
            for child in whole.children.get(node, ())
            if child in repaired.codes and whole.parents[child][0] == node
        }
        new = own - nodes
    return nodes


def _nothing_found(mirror: Mirror, changes: list[Change]) -> InputError:
    retired = [f"{c.child} is retired: {c.detail}." for c in changes if c.reason == Reason.RETIRED]
    advice = (
        "The sample has stand-ins for CUIs: find one with ontokit show, or load UMLS."
        if mirror.is_sample
        else "Check the identifiers and --db."
    )
    left_out = _some(sorted(change.child for change in changes))
    return InputError(f"The mirror has none of {left_out}. {(retired or [advice])[0]}")


def _report(walk: Walk, alone: set[str], changes: list[Change]) -> None:
    if left_out := sorted(change.child for change in changes if not change.parent):
        log.warning(f"Left out as retired or not in the mirror: {_some(left_out)}.")
    if merged := [f"{change.child} into {change.parent}" for change in changes if change.parent]:
        log.debug(f"Followed the merge of {_some(merged)}.")
    if alone and OMOP not in walk.sources:  # many of its concepts do stand alone
        followed = sorted({*walk.sources, *(grouper.sab for grouper in walk.groupers)})
        log.warning(
            f"No link in {_some(followed)} reaches {_some(sorted(alone))}. "
            "To follow other sources, give --sources."
        )


def _some(items: list[str]) -> str:
    more = f" and {len(items) - 5:,} more" if len(items) > 5 else ""
    return ", ".join(item[:60] for item in items[:5]) + more
