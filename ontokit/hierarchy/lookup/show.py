"""A look at one concept, with its parents, children and codes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from ontokit.hierarchy.closure import descendants, names_of, part, repaired_walk
from ontokit.hierarchy.codes import concept_of, own_codes
from ontokit.hierarchy.inputs import absent_concepts
from ontokit.hierarchy.lookup.nodes import named_group, readings
from ontokit.hierarchy.repair import Reason
from ontokit.hierarchy.sources import followed_sources
from ontokit.hierarchy.traversal import Walk
from ontokit.mirror import Database, Mirror, open_mirror, search_names
from ontokit.mirror.codes import source_of
from ontokit.mirror.groupers import QUAN, Grouper, groupers_among, sources_of_groups
from ontokit.mirror.links import known_concepts
from ontokit.mirror.systems import ERAS, code_node, grouper_of, split_node, system_of

_OTHER_MATCHES = 5


class _Found(NamedTuple):
    concepts: list[str]
    remark: str = ""
    others: Sequence[str] = ()  # what else the query could mean, a line each


def show(query: str, *, sources: Iterable[str] | None = None, db: Database = None) -> str:
    """Describe what a code, a CUI or a name stands for, and list its other readings.

    Parameters
    ----------
    query : str
        A code, dotted or not, a range, a code with its system, a group, a CUI or a name.
    sources : str or list of str, optional
        The sources to look in, by SAB. By default, every loaded one.
    db : path or URL, optional
        The mirror. By default ``$ONTOKIT_DB``, or else the user's own.

    Returns
    -------
    str
        The concept with its codes, parents and children, as ``ontokit show`` prints it.

    Examples
    --------
    >>> ontokit.show("icd9cm:428.2").splitlines()[0]
    'ICD9CM_428.2  Systolic heart failure (428.2)'
    """
    query = query.strip()
    mirror = open_mirror(db)
    if code := split_node(query):
        source_of(mirror, code[0])  # which loads a bundled one
    followed = followed_sources(mirror, (), sources)
    walk = Walk(mirror, followed if sources else sorted({*followed, "CCS", *QUAN}))
    group = named_group(mirror, query, followed)
    found = _Found([group]) if group else _as_concept(walk, query) or _as_code(walk, query)
    found = found or _as_name(walk, query)
    hierarchy = _neighbourhood(walk, found.concepts)
    pages = ["\n".join(_lines(hierarchy, concept, walk.groupers)) for concept in found.concepts]
    others = "\n  ".join(["Other matches", *found.others]) if found.others else ""
    return "\n\n".join(filter(None, [found.remark, *pages, others]))


def _as_concept(walk: Walk, query: str) -> _Found | None:
    cui = query if known_concepts(walk.mirror, [query]) else query.upper()
    match absent_concepts(walk.mirror, {cui}):
        case []:
            return _Found([cui])
        case [change] if change.reason == Reason.MERGED:
            return _Found([change.parent], f"{cui} was merged into {change.parent}.")
        case [change] if change.reason == Reason.RETIRED:
            raise InputError(f"{cui} is retired: {change.detail}.")
    return None


def _as_code(walk: Walk, query: str) -> _Found | None:
    found = readings(walk, query)
    if not found:
        return None
    best, *others = found
    concepts = sorted({cui for cui, _, _ in walk.carriers.get(best) or walk.citations[best]})
    lines = [f"{code_node(system_of(*key), key[1])}  {walk.titles[key][-1]}" for key in others]
    return _Found(concepts, others=lines)


def _as_name(walk: Walk, query: str) -> _Found:
    # A near match to a mistyped code or CUI would only mislead.
    is_identifier = " " not in query and sum(map(str.isdigit, query)) > 1
    matches = []
    if walk.sources:
        matches = search_names(walk.mirror, query, 1 + _OTHER_MATCHES, walk.sources)
    groups = _groups_titled(walk, query)
    lines = [f"{m.cui}  {m.str}" for m in matches] + [f"{g}  {groups[g]}" for g in groups]
    if groups and not matches:
        return _Found([next(iter(groups))], others=lines[1:])
    if not matches or (is_identifier and matches[0].match == "near"):
        raise InputError(
            f"No code, CUI or name matches {query[:80]!r}. To see what is loaded, run: ontokit info"
        )
    best = matches[0]
    remark = f"No name is exactly {query!r}. The nearest:" if best.match == "near" else ""
    return _Found([best.cui], remark, lines[1:])


def _groups_titled(walk: Walk, query: str) -> dict[str, str]:
    """Return the shortest titles that hold the query, as whole words."""
    words = re.compile(rf"(?i)\b{re.escape(query)}\b")
    titles = [
        (group, title)
        for one in walk.groupers
        for group, title in one.tree.names.items()
        if ":" not in group and query and words.search(title)
    ]
    return dict(sorted(titles, key=lambda pair: (len(pair[1]), pair))[:_OTHER_MATCHES])


def _neighbourhood(walk: Walk, concepts: list[str]) -> Hierarchy:
    for sab in sources_of_groups(walk.mirror, concepts[:1]):
        for grouper in groupers_among(walk.mirror, [sab]):
            return _with_members(walk.mirror, concepts[0], grouper.tree, sab)
    walk.up(walk.down(concepts, levels=1), every_code=True)
    repaired = repaired_walk(walk)
    nodes = walk.concepts | repaired.codes.keys()
    return part(repaired.parents, names_of(walk, repaired, nodes), nodes)


def _with_members(mirror: Mirror, group: str, tree: Hierarchy, sab: str) -> Hierarchy:
    """Return the group's tree, with its codes if no other group lies below it."""
    is_heading = any(map(grouper_of, tree.children.get(group, ())))
    return tree if is_heading else descendants(mirror, [group], [sab])


def _lines(hierarchy: Hierarchy, concept: str, groupers: list[Grouper]) -> Iterator[str]:
    def titled(node: str) -> str:
        codes = own_codes(hierarchy, node)
        return f"{node}  {hierarchy.name(node)}" + (
            f" ({codes})" if codes not in ("", node) else ""
        )

    def coded(node: str) -> str:
        others = [hierarchy.name(parent) for parent in hierarchy.parents[node] if parent != concept]
        also = f"  [also under {'; '.join(others)}]" if others else ""
        return f"{node}  {hierarchy.name(node)}{also}"

    children = hierarchy.children.get(concept, ())
    codes = [child for child in children if split_node(child)]
    own = [code for code in codes if concept_of(hierarchy, code) == concept]
    if grouper_of(concept):
        own = [code for code in own if code.partition(":")[0] not in ERAS]
    narrower = sorted(set(children) - set(codes), key=lambda c: (own_codes(hierarchy, c), c))
    groups = {
        f"{g}  {one.tree.name(g)} ({own_codes(one.tree, g)})" + (majority and f"  [{majority}]")
        for one in groupers
        for found, majority in map(one.membership, own)
        for g in found
    }
    yield titled(concept)
    for title, lines in {
        "Codes": [coded(code) for code in own],
        "Parents": [titled(parent) for parent in hierarchy.parents.get(concept, ())],
        "Children": [titled(child) for child in narrower]
        + [f"{code}  {hierarchy.name(code)}" for code in codes if code not in own],
    }.items():
        yield f"  {title}" if lines else f"  {title}: none"
        yield from (f"    {line}" for line in lines)
    if groups:
        yield from ["  Groups", *(f"    {line}" for line in sorted(groups))]
