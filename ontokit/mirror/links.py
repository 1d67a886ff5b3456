"""The queries behind a hierarchy. Each takes any number of concepts or codes at once."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, or_, select, union

from ontokit.mirror.queries import among
from ontokit.mirror.schema import atoms, links
from ontokit.mirror.store import ROOTS, Mirror
from ontokit.mirror.systems import OMOP, omop_concept

_BATCH = 50_000  # PostgreSQL's driver holds the whole of an answer in memory

# The child's CUI and AUI, the parent's, the source, and whether the parent classifies the child.
LinkRow = tuple[str, str, str, str, str, bool]
# CUI, AUI, source, term type, code, name, and the ontology that cites the code, if any.
AtomRow = tuple[str, str, str, str, str, str, str]
_ATOMS = select(*atoms.c["cui", "aui", "sab", "tty", "code", "str", "cited_by"])
_Any = tuple[Any, ...]


def links_up(mirror: Mirror, children: Iterable[str], sabs: Collection[str]) -> Iterator[LinkRow]:
    for batch in _batches(children):
        yield from mirror.rows(union(*_links(batch, sabs, upward=True)))


def links_down(mirror: Mirror, parents: Iterable[str], sabs: Collection[str]) -> Iterator[LinkRow]:
    for batch in _batches(parents):
        yield from mirror.rows(union(*_links(batch, sabs, upward=False)))


def _links(cuis: list[str], sabs: Collection[str], upward: bool) -> Iterator[Select[*_Any]]:
    """Select the usable IS-A rows in both of their forms, since a subset may keep only one."""
    link = links.c
    one, two = (link.cui1, link.aui1), (link.cui2, link.aui2)
    for child, parent, relations, is_a, grouping in [
        (one, two, ("PAR", "RB"), "inverse_isa", "classifies"),
        (two, one, ("CHD", "RN"), "isa", "classified_as"),
    ]:
        yield select(*child, *parent, link.sab, link.rel == "RQ").where(
            among(child[0] if upward else parent[0], cuis),
            _from(link.sab, [*sabs, ROOTS]),
            link.suppress.in_(("N", "")),
            or_(
                and_(link.rel.in_(relations), link.rela.in_(("", is_a))),
                and_(link.rel == "RQ", link.rela == grouping),
            ),
        )


def _from(column: ColumnElement[str], sabs: Collection[str]) -> ColumnElement[bool]:
    # The concatenation keeps a planner from scanning a whole source by its index.
    return column.concat("").in_(sorted(sabs))


def concept_atoms(mirror: Mirror, cuis: Iterable[str], sabs: Collection[str]) -> Iterator[AtomRow]:
    """Yield the concepts' atoms in these sources, and the codes that these sources cite there."""
    followed = or_(_from(atoms.c.sab, sabs), _from(atoms.c.cited_by, sabs))
    for batch in _batches(cuis):
        yield from mirror.rows(_ATOMS.where(among(atoms.c.cui, batch), followed))


def coded_atoms(mirror: Mirror, codes: Iterable[tuple[str, str]]) -> Iterator[AtomRow]:
    """Yield every atom that has one of these pairs of source and code."""
    by_source = defaultdict(list)
    for sab, code in codes:
        by_source[sab].append(code)
    for sab, own in by_source.items():
        if sab == OMOP:
            yield from concept_atoms(mirror, map(omop_concept, own), [OMOP])
            continue
        for batch in _batches(own):
            yield from mirror.rows(_ATOMS.where(atoms.c.sab == sab, among(atoms.c.code, batch)))


def source_concepts(mirror: Mirror, sabs: Collection[str]) -> set[str]:
    own = atoms.c.sab.in_(sorted(sabs)) & (atoms.c.cited_by == "")
    query = select(atoms.c.cui).where(own | (atoms.c.cited_by == OMOP) if OMOP in sabs else own)
    return {cui for (cui,) in mirror.rows(query)}


def known_concepts(mirror: Mirror, cuis: Iterable[str]) -> set[str]:
    query = select(atoms.c.cui).where(among(atoms.c.cui, cuis)).distinct()
    return {cui for (cui,) in mirror.rows(query)}


def _batches(values: Iterable[str]) -> Iterator[list[str]]:
    ordered = sorted(values)  # neighbours share the pages of an index
    return (ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH))
