"""Look up codes and their concepts, any number in one query."""

import shlex
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, or_, select, union

from ontokit.mirror.groupers import CCSR, RELEASES, groupers_among
from ontokit.mirror.loaders.bundled import PCS, bundled_titles
from ontokit.mirror.opening import gain_source
from ontokit.mirror.queries import among, code_atoms, preferred_names
from ontokit.mirror.schema import atoms, links, retirements
from ontokit.mirror.store import Kind, Mirror
from ontokit.mirror.systems import OMOP, omop_concept, omop_id, system_named, system_of

_BETWEEN = "\x1f"
_KEPT_SYSTEMS = 6
_known_codes: dict[tuple[str, str], frozenset[str]] = {}  # by the mirror's stamp and the system


class CodedAtom(NamedTuple):
    code: str
    cui: str
    name: str
    suppress: str


def source_of(mirror: Mirror, system: str) -> str | None:
    """Return the SAB of the loaded source, or bundled grouper, that holds a system's codes."""
    sab = system_named(system).source
    gain_source(mirror, sab)
    return sab if sab in mirror.sources() or sab in RELEASES else None


def how_to_load(mirror: Mirror, sab: str) -> str:
    """Say how a mirror can get a source that it lacks."""
    if sab == CCSR:
        return (
            "Download AHRQ's DXCCSR zip from hcup-us.ahrq.gov/toolssoftware/ccsr/dxccsr.jsp "
            "and run: ontokit load FILE"
        )
    if sab == OMOP:
        return "Load Athena's download or a CDM's vocabulary tables with: ontokit load FOLDER"
    if sab == PCS or (sab in ("ICD9CM", "ICD10CM") and mirror.is_sample):
        db = "" if mirror.is_default else f" --db {shlex.quote(mirror.location)}"
        return f"It comes with ontokit. Run: ontokit load sample --sources {sab}{db}"
    return f"Load it with: ontokit load SOURCE --sources {sab}"


def known_codes(mirror: Mirror, system: str) -> frozenset[str]:
    """Return an ICD system's codes: the mirror's, or else the bundled ones. Nothing is loaded."""
    source = mirror.sources().get(system_named(system).source)
    if source and source.kind != Kind.CITED:
        return valid_codes(mirror, system)
    cited = valid_codes(mirror, system) if source and system != "icd10pcs" else ()
    return frozenset(bundled_titles(system)).union(cited)


def code_titles(mirror: Mirror, system: str, codes: Collection[str]) -> dict[str, str]:
    """Return the titles of some of the `known_codes`."""
    titles = {atom.code: atom.name for atom in reversed(atoms_of_codes(mirror, system, codes))}
    return {code: titles.get(code) or bundled_titles(system).get(code, "") for code in codes}


def valid_codes(mirror: Mirror, system: str) -> frozenset[str]:
    """Return every code of a system, or none if its source is not loaded."""
    sab = source_of(mirror, system)
    if sab is None:
        return frozenset()
    for grouper in groupers_among(mirror, [sab]):
        return frozenset(grouper.codes)
    key = mirror.stamp, system
    codes = _known_codes.get(key)
    if codes is None:
        # As one text, which is several times faster to fetch than a row for each code.
        query = select(func.aggregate_strings(atoms.c.code, _BETWEEN)).where(code_atoms(sab))
        if sab == OMOP:
            ids = func.substr(atoms.c.cui, len(omop_concept("")) + 1)
            query = select(func.aggregate_strings(ids, _BETWEEN)).where(atoms.c.cited_by == OMOP)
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
    if system == "omop":
        return atoms_of_concepts(mirror, system, map(omop_concept, codes))
    for grouper in groupers_among(mirror, [system_named(system).source]):
        groups = {code: grouper.codes[code] for code in sorted(grouper.codes.keys() & set(codes))}
        return [CodedAtom(code, cui, grouper.tree.name(cui), "N") for code, cui in groups.items()]
    return _coded_atoms(mirror, system, among(atoms.c.code, codes))


def atoms_of_concepts(mirror: Mirror, system: str, cuis: Iterable[str]) -> list[CodedAtom]:
    """Return the atoms that give these concepts a code in this system."""
    if system == "omop":
        query = select(*atoms.c["cui", "str", "suppress"]).order_by(atoms.c.cui)
        rows = mirror.rows(query.where(among(atoms.c.cui, cuis), atoms.c.cited_by == OMOP))
        return [CodedAtom(omop_id(row.cui), *row) for row in rows]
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
    other, sab = atoms.alias("other"), source_of(mirror, system) if code else None
    own = select(atoms.c.aui).where(atoms.c.sab == sab, atoms.c.code == code)
    queries = []
    # Some sources have each link one way only.
    for near, far, relation in [("1", "2", rel), ("2", "1", "CHD" if rel == "PAR" else "PAR")]:
        link, near_aui, far_cui = links.c, links.c[f"aui{near}"], links.c[f"cui{far}"]
        query = (
            select(other.c.sab, other.c.code, far_cui.label("cui"), other.c.str)
            .select_from(links.outerjoin(other, other.c.aui == link[f"aui{far}"]))
            .where(link[f"cui{near}"] == cui, link.rel == relation, link.suppress.in_(("N", "")))
            .where(link.rela.in_(("", "isa", "inverse_isa")))
        )
        in_source = link.sab.concat("").in_([sab, OMOP]) & or_(near_aui == "", near_aui.in_(own))
        queries.append(query.where(in_source if sab else far_cui != cui))
    rows = mirror.rows(union(*queries))
    names = preferred_names(mirror, [row.cui for row in rows if row.sab is None])
    return sorted(
        (system_of(sab, code), code, cui, name) if sab else ("", "", cui, names.get(cui, cui))
        for sab, code, cui, name in rows
    )
