"""Look up codes and their concepts, any number in one query."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, or_, select

from ontokit.mirror.queries import among, preferred_names
from ontokit.mirror.schema import atoms, links, retirements
from ontokit.mirror.store import Mirror
from ontokit.mirror.systems import code_atoms, system_named, system_of

_BETWEEN = "\x1f"
_KEPT_SYSTEMS = 6
_known_codes: dict[tuple[str, str], frozenset[str]] = {}  # by the mirror's stamp and the system


class CodedAtom(NamedTuple):
    code: str
    cui: str
    name: str
    suppress: str


def source_of(mirror: Mirror, system: str) -> str | None:
    """Return the SAB of the loaded source that holds a system's codes."""
    sab = system_named(system).source
    return sab if sab in mirror.sources() else None


def valid_codes(mirror: Mirror, system: str) -> frozenset[str]:
    """Return every code of a system, or none if its source is not loaded."""
    sab = source_of(mirror, system)
    if sab is None:
        return frozenset()
    key = mirror.stamp, system
    codes = _known_codes.get(key)
    if codes is None:
        # As one text, which is several times faster to fetch than a row for each code.
        query = select(func.aggregate_strings(atoms.c.code, _BETWEEN)).where(code_atoms(sab))
        found = (mirror.rows(query)[0][0] or "").split(_BETWEEN)
        starts = {code[:3] for code in found if code}
        own = {start for start in starts if system_of(sab, start) == system}
        codes = frozenset([code for code in found if code[:3] in own])
        if len(_known_codes) >= _KEPT_SYSTEMS:
            _known_codes.clear()
        _known_codes[key] = codes
    return codes


def atoms_of_codes(mirror: Mirror, system: str, codes: Iterable[str]) -> list[CodedAtom]:
    """Return the atoms that carry these codes, each code's usable and preferred ones first."""
    return _coded_atoms(mirror, system, among(atoms.c.code, codes))


def atoms_of_concepts(mirror: Mirror, system: str, cuis: Iterable[str]) -> list[CodedAtom]:
    """Return the atoms that give these concepts a code in this system."""
    found = _coded_atoms(mirror, system, among(atoms.c.cui, cuis))
    sab = system_named(system).source
    return [atom for atom in found if system_of(sab, atom.code) == system]


def _coded_atoms(mirror: Mirror, system: str, wanted: ColumnElement[bool]) -> list[CodedAtom]:
    atom = atoms.c
    query = (
        select(atom.code, atom.cui, atom.str, atom.suppress)
        .where(code_atoms(system_named(system).source), wanted)
        .order_by(atom.code, atom.suppress != "N", atom.tty != "PT", atom.ts, atom.aui)
    )
    return list(map(CodedAtom._make, mirror.rows(query)))


def successors(mirror: Mirror, cuis: Iterable[str]) -> dict[str, list[tuple[str, str]]]:
    """Return, for each retired CUI, its (REL, successor) pairs. A deleted one has no successor."""
    row = retirements.c
    query = select(row.cui1, row.rel, row.cui2).where(among(row.cui1, cuis)).order_by(row.cui2)
    found: dict[str, list[tuple[str, str]]] = {}
    for cui, rel, successor in mirror.rows(query):
        found.setdefault(cui, []).append((rel, successor))
    return found


def relatives(
    mirror: Mirror, system: str, code: str, cui: str, rel: str
) -> list[tuple[str, str, str, str]]:
    """Return the parents (PAR) or children (CHD) of a code in its source, or else of a concept.

    Each is a system, a code, a CUI and a name; the first two are empty if the link has no atom.
    """
    link, other = links.c, atoms.alias("other")
    query = (
        select(other.c.sab, other.c.code, link.cui2, other.c.str)
        .select_from(links.outerjoin(other, other.c.aui == link.aui2))
        .where(link.cui1 == cui, link.rel == rel, link.suppress.in_(("N", "")))
        .where(link.rela.in_(("", "isa", "inverse_isa")))
    )
    if code and (sab := source_of(mirror, system)):
        own = select(atoms.c.aui).where(atoms.c.sab == sab, atoms.c.code == code)
        query = query.where(link.sab == sab, or_(link.aui1 == "", link.aui1.in_(own)))
    else:
        query = query.where(link.cui2 != cui)
    rows = mirror.rows(query.distinct())
    names = preferred_names(mirror, [row.cui2 for row in rows if row.sab is None])
    return sorted(
        (system_of(sab, code), code, cui, name) if sab else ("", "", cui, names.get(cui, cui))
        for sab, code, cui, name in rows
    )
