"""A look at one concept, with its parents, children and codes."""

from collections.abc import Iterable, Iterator

from learner.errors import InputError
from learner.hierarchy import Hierarchy
from ontokit.hierarchy.base import absent_concepts
from ontokit.hierarchy.changes import Reason
from ontokit.hierarchy.codes import concept_of, own_codes
from ontokit.hierarchy.reach import names_of, part, repaired_walk
from ontokit.hierarchy.sources import followed_sources, source_of
from ontokit.hierarchy.walk import Walk
from ontokit.mirror import Database, Mirror, open_mirror, search_names, split_node, system_of
from ontokit.mirror.links import sources_of

_OTHER_MATCHES = 5


def show(query: str, *, sources: Iterable[str] | None = None, db: Database = None) -> str:
    """Describe what a CUI, a code or a name stands for. Every reading of a code is shown."""
    query = query.strip()
    mirror = open_mirror(db)
    walk = Walk(mirror, followed_sources(mirror, (), sources))
    concepts = _concepts_coded(walk, query) or list(sources_of(mirror, {query, query.upper()}))
    before, after = [], []
    if len(concepts) > 1:
        before = [f"{query} has {len(concepts)} readings."]
    elif not concepts:
        concepts, before, after = _successor(mirror, query) or _named(walk, query)
    hierarchy = _neighbourhood(walk, concepts)
    pages = ["\n".join(_lines(hierarchy, concept)) for concept in concepts]
    return "\n\n".join([*before, *pages, *after])


def _concepts_coded(walk: Walk, query: str) -> list[str]:
    system, code = split_node(query) or ("", query)
    spellings = {code, code.upper(), code.upper().replace(",", ".")}
    if "-" in code:  # a range, as rules print it
        spellings |= {code.upper() + ending for ending in (".9", ".99")}
    elif code.isalnum():
        spellings |= {f"{code[:place]}.{code[place:]}".upper() for place in (2, 3, 4)}
    sabs = walk.sources & {source_of(system)} if system else walk.sources
    walk.concepts_of((sab, spelling) for sab in sabs for spelling in spellings)
    found = [
        cui
        for (sab, own), terms in sorted(walk.carriers.items(), key=lambda item: item[0][1] != code)
        if system in ("", system_of(sab, own))
        for cui, _, _ in sorted(terms)
    ]
    return list(dict.fromkeys(found or sorted(walk.citing_concepts())))


def _successor(mirror: Mirror, query: str) -> tuple[list[str], list[str], list[str]] | None:
    (fate,) = absent_concepts(mirror, {query.upper()})
    if fate.reason == Reason.RETIRED:
        raise InputError(f"{fate.child} is retired: {fate.detail}.")
    if fate.reason == Reason.MERGED:
        return [fate.parent], [f"{fate.child} was merged into {fate.parent}."], []
    return None


def _named(walk: Walk, query: str) -> tuple[list[str], list[str], list[str]]:
    # A near match to a mistyped code or CUI would only mislead.
    is_identifier = " " not in query and sum(map(str.isdigit, query)) > 1
    matches = search_names(walk.mirror, query, 1 + _OTHER_MATCHES, walk.sources)
    if not matches or (is_identifier and matches[0].match == "near"):
        raise InputError(
            f"No code, CUI or name matches {query[:80]!r}. To see what is loaded, run: ontokit info"
        )
    best, *others = matches
    before = [f"No name is exactly {query!r}. The nearest:"] if best.match == "near" else []
    lines = [f"  {match.cui}  {match.str}" for match in others]
    return [best.cui], before, ["\n".join(["Other matches", *lines])] if lines else []


def _neighbourhood(walk: Walk, concepts: list[str]) -> Hierarchy:
    walk.up(walk.down(concepts, levels=1), every_code=True)
    repaired = repaired_walk(walk)
    nodes = walk.concepts | repaired.codes.keys()
    return part(repaired.parents, names_of(walk, repaired, nodes), nodes)


def _lines(hierarchy: Hierarchy, concept: str) -> Iterator[str]:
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
    narrower = sorted(set(children) - set(codes), key=lambda c: (own_codes(hierarchy, c), c))
    yield titled(concept)
    for title, lines in {
        "Codes": [coded(code) for code in own],
        "Parents": [titled(parent) for parent in hierarchy.parents.get(concept, ())],
        "Children": [titled(child) for child in narrower]
        + [f"{code}  {hierarchy.name(code)}" for code in codes if code not in own],
    }.items():
        yield f"  {title}" if lines else f"  {title}: none"
        yield from (f"    {line}" for line in lines)
