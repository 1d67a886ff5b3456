"""A look at one concept, with its parents, children and codes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from ontokit.hierarchy.closure import names_of, part, repaired_walk
from ontokit.hierarchy.codes import concept_of, own_codes
from ontokit.hierarchy.inputs import absent_concepts
from ontokit.hierarchy.repair import Reason
from ontokit.hierarchy.sources import followed_sources
from ontokit.hierarchy.traversal import Code, Walk
from ontokit.mirror import Database, Mirror, open_mirror, search_names
from ontokit.mirror.links import known_concepts
from ontokit.mirror.systems import code_node, split_node, system_named, system_of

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
        A code, dotted or not, a range, a code with its system, a CUI or a name.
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
    walk = Walk(mirror, followed_sources(mirror, (), sources))
    found = _as_concept(walk, query) or _as_code(walk, query) or _as_name(walk, query)
    hierarchy = _neighbourhood(walk, found.concepts)
    pages = ["\n".join(_lines(hierarchy, concept)) for concept in found.concepts]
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


def code_readings(mirror: Mirror, query: str, sources: tuple[str, ...]) -> list[str]:
    """Return the code nodes that a code or range may mean. With its dot it has one in a system."""
    return [code_node(system_of(*key), key[1]) for key in _readings(Walk(mirror, sources), query)]


def _readings(walk: Walk, query: str) -> list[Code]:
    system, code = split_node(query) or ("", query)
    sabs = walk.sources & {system_named(system).source} if system else walk.sources
    walk.concepts_of((sab, spelling) for sab in sabs for spelling in _spellings(code))
    return sorted(
        (key for key in walk.titles if system in ("", system_of(*key))),
        key=lambda key: (key[1] != code.upper(), system_of(*key) != "icd9cm", key),
    )


def _as_code(walk: Walk, query: str) -> _Found | None:
    readings = _readings(walk, query)
    if not readings:
        return None
    best, *others = readings
    concepts = sorted({cui for cui, _, _ in walk.carriers.get(best) or walk.citations[best]})
    lines = [f"{code_node(system_of(*key), key[1])}  {walk.titles[key][-1]}" for key in others]
    return _Found(concepts, others=lines)


def _spellings(code: str) -> set[str]:
    spellings = {code, code.upper().replace(",", ".")}
    if "-" in code:  # a range, as rules print it
        return spellings | {code.upper() + ending for ending in (".9", ".99")}
    if code.isalnum():
        return spellings | {f"{code[:place]}.{code[place:]}".upper() for place in (2, 3, 4)}
    return spellings


def _as_name(walk: Walk, query: str) -> _Found:
    # A near match to a mistyped code or CUI would only mislead.
    is_identifier = " " not in query and sum(map(str.isdigit, query)) > 1
    matches = search_names(walk.mirror, query, 1 + _OTHER_MATCHES, walk.sources)
    if not matches or (is_identifier and matches[0].match == "near"):
        raise InputError(
            f"No code, CUI or name matches {query[:80]!r}. To see what is loaded, run: ontokit info"
        )
    best, *others = matches
    remark = f"No name is exactly {query!r}. The nearest:" if best.match == "near" else ""
    return _Found([best.cui], remark, [f"{match.cui}  {match.str}" for match in others])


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
