"""Steps 2 to 4 of AQ21-OG: extract the sub-hierarchy, repair it, write it."""

from collections.abc import Iterable

from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike
from ontokit.hierarchy.closure import concepts_and_codes, names_of, part, repaired_walk
from ontokit.hierarchy.hierarchy_file import Extraction, write_hierarchy
from ontokit.hierarchy.inputs import Cuis, absent_concepts, named_nodes
from ontokit.hierarchy.repair import Change, Reason, Repair
from ontokit.hierarchy.sources import followed_sources
from ontokit.hierarchy.traversal import Walk
from ontokit.mirror import Database, Mirror, open_mirror, preferred_names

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
    asked = named_nodes(cuis) | set(codes)
    if not asked:
        raise InputError("There is no concept to start from. Give at least one CUI or mapped code.")
    mirror = open_mirror(db)
    walk = Walk(mirror, followed_sources(mirror, asked, sources))
    asked = {_RANGE_ONLY.get(node, node) for node in asked}
    concepts, base_codes = concepts_and_codes(asked)
    code_nodes = asked - concepts
    changes = absent_concepts(mirror, concepts)
    merged = {change.child: (change.parent,) for change in changes if change.parent}
    concepts -= {change.child for change in changes}
    concepts |= {successor for (successor,) in merged.values()}

    start = concepts | walk.concepts_of(base_codes)
    walk.up(walk.down(start) | walk.siblings(start), every_code=True)
    repaired = repaired_walk(walk)
    placed = code_nodes & repaired.codes.keys()
    changes += [
        Change("", node, "", Reason.UNKNOWN, "not in the mirror") for node in code_nodes - placed
    ]
    base = concepts | {repaired.parents[node][0] for node in placed}
    _report(mirror, walk, base, changes)

    nodes = _surroundings(repaired, base, placed)
    changes += [change for change in repaired.changes if change.child in nodes]
    parents = repaired.parents | merged
    hierarchy = part(parents, names_of(walk, repaired, nodes), nodes | merged.keys())
    outside = {change.parent for change in changes if change.parent} - nodes
    loaded = mirror.sources()
    extraction = Extraction(
        hierarchy,
        tuple(sorted(set(changes))),
        {sab: loaded[sab].release for sab in sorted(walk.sources)},
        mirror.is_sample,
        preferred_names(mirror, outside),
    )
    if output is not None:
        write_hierarchy(extraction, output)
    return extraction


def _surroundings(repaired: Repair, base: set[str], codes: set[str]) -> set[str]:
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


def _report(mirror: Mirror, walk: Walk, base: set[str], changes: list[Change]) -> None:
    left_out = sorted(change.child for change in changes if not change.parent)
    if not base:
        retired = [
            f"{c.child} is retired: {c.detail}." for c in changes if c.reason == Reason.RETIRED
        ]
        advice = (
            "The sample has stand-ins for CUIs: find one with ontokit show, or load UMLS."
            if mirror.is_sample
            else "Check the identifiers and --db."
        )
        raise InputError(f"The mirror has none of {_some(left_out)}. {(retired or [advice])[0]}")
    if left_out:
        log.warning(f"Left out as retired or not in the mirror: {_some(left_out)}.")
    if merged := [f"{change.child} into {change.parent}" for change in changes if change.parent]:
        log.info(f"Followed the merge of {_some(merged)}.")
    if alone := base - {term[0] for link in walk.links for term in link[:2]}:
        log.warning(
            f"No link in {_some(sorted(walk.sources))} reaches {_some(sorted(alone))}. "
            "To follow other sources, give --sources."
        )


def _some(items: list[str]) -> str:
    more = f" and {len(items) - 5:,} more" if len(items) > 5 else ""
    return ", ".join(item[:60] for item in items[:5]) + more
