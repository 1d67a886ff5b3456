"""Tie ontologies' cross-references to the sources that they cite, whichever was loaded first.

Where the cited source is loaded, a code belongs to that source's concept, and the ontology's
concept classifies it, as a CCS group does. Where it is not, the code belongs to the ontology's.
"""

from collections import Counter, defaultdict

from sqlalchemy import (
    Connection,
    and_,
    delete,
    func,
    insert,
    literal,
    literal_column,
    select,
    update,
)

from ontokit.mirror.queries import code_atoms
from ontokit.mirror.schema import atoms, links, vocabularies
from ontokit.mirror.store import Kind
from ontokit.mirror.systems import CROSS_REFERENCE, code_type


def tie_citations(connection: Connection, loaded: str, stamp: str) -> None:
    connection.execute(delete(vocabularies).where(vocabularies.c.kind == Kind.CITED))
    kinds = {row.sab: row.kind for row in connection.execute(select(vocabularies))}
    if not any(Kind(kind).cites_codes for kind in kinds.values()):
        return
    ontologies = [sab for sab in kinds if kinds[sab] in (Kind.OBO, Kind.TABLE)]
    connection.execute(delete(links).where(links.c.sab.in_(ontologies), links.c.rel == "RQ"))
    cited: dict[str, Counter[str]] = defaultdict(Counter)
    # The concatenation keeps a planner from reading every row through the index of codes.
    keys = atoms.c.sab.concat(literal_column("''")), atoms.c.cited_by, atoms.c.tty
    counts = select(*keys, func.count()).where(atoms.c.cited_by != "").group_by(*keys)
    for sab, ontology, tty, count in connection.execute(counts).all():
        cited[sab][ontology] += count
        if tty != (right := CROSS_REFERENCE if sab in kinds else code_type(sab)):
            own = update(atoms).where(atoms.c.sab == sab, atoms.c.cited_by == ontology)
            connection.execute(own.values(tty=right))
    for sab, citers in cited.items():
        if sab in kinds and citers.keys() & ontologies:
            _classify(connection, sab)
        elif sab not in kinds:
            row = sab, Kind.CITED, ",".join(sorted(citers)), loaded, stamp, sum(citers.values()), 0
            connection.execute(insert(vocabularies).values(row))


def unknown_citations(connection: Connection, ontology: str) -> list[tuple[str, str]]:
    """List the codes that an ontology cites and their loaded source lacks."""
    citing = atoms.alias()
    known = select(atoms.c.aui).where(
        atoms.c.sab == citing.c.sab, atoms.c.code == citing.c.code, atoms.c.cited_by == ""
    )
    query = select(citing.c.sab, citing.c.code).where(
        citing.c.cited_by == ontology, citing.c.tty == CROSS_REFERENCE, ~known.exists()
    )
    return sorted({(sab, code) for sab, code in connection.execute(query)})


def _classify(connection: Connection, sab: str) -> None:
    citing, own = atoms.alias(), atoms.alias()
    code, group = (atoms.c.cui, atoms.c.aui), (own.c.cui, own.c.aui)
    its_concept = and_(own.c.cui == citing.c.cui, own.c.sab == citing.c.cited_by, own.c.tty == "PT")
    same_code = and_(citing.c.sab == sab, citing.c.code == atoms.c.code, citing.c.cited_by != "")
    for one, two, rela in [(code, group, "classifies"), (group, code, "classified_as")]:
        rows = select(*one, literal("RQ"), *two, literal(rela), citing.c.cited_by, literal("N"))
        rows = rows.select_from(citing.join(atoms, same_code).join(own, its_concept))
        connection.execute(insert(links).from_select(list(links.c), rows.where(code_atoms(sab))))
