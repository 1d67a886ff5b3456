"""Put staged vocabularies in the place of their earlier versions, within one transaction."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import Connection, Table, and_, delete, insert, or_, select

from learner.errors import InputError
from learner.progress import log, progress_bar
from ontokit.mirror.fulltext import clear_index
from ontokit.mirror.loaders.bulk import insert_batch
from ontokit.mirror.loaders.citations import tie_citations
from ontokit.mirror.loaders.staging import Staged
from ontokit.mirror.migrate import upgrade
from ontokit.mirror.queries import among
from ontokit.mirror.schema import (
    REVISION,
    atoms,
    links,
    ranks,
    retirements,
    semantic_types,
    vocabularies,
)
from ontokit.mirror.store import ROOTS, Kind

# These tables belong to no one source. A load replaces the rows whose keys it brings.
_KEYS = {semantic_types: "cui", ranks: "sab", retirements: "cui1"}
_GIVING_WAY = (Kind.BUNDLED, Kind.CITED)


def write(connection: Connection, staged: Staged) -> None:
    upgrade(connection)
    held = connection.execute(select(vocabularies)).all()
    kinds = {row.sab: row.kind for row in held}
    stale = _stale_sources(kinds, set(staged.atoms), staged.kind)
    # Dropping an index on PostgreSQL would shut out the team until the load ends.
    private = connection.dialect.name == "sqlite" or set(kinds.values()) <= {Kind.SAMPLE}
    bulky = private and staged.rows[atoms] > sum(row.atoms for row in held) * 0.6

    clear_index(connection)
    _remove_keyed_rows(connection, staged)
    with _indexed_last(connection, list(staged.files) if bulky else []):
        _remove_sources(connection, stale, staged)
        with progress_bar("Writing", staged.rows.total(), " rows") as bar:
            for table in staged.files:
                for batch in staged.batches(table):
                    insert_batch(connection, table, batch)
                    bar.update(len(batch))
    loaded = datetime.now(UTC).isoformat(timespec="seconds")
    stamp = f"{REVISION}:{secrets.token_hex(8)}"
    _record(connection, staged, loaded, stamp)
    _analyze(connection)
    tie_citations(connection, loaded, stamp)


def _stale_sources(kinds: dict[str, str], brought: set[str], kind: Kind) -> set[str]:
    """Name the sources to remove. Stand-ins and real CUIs never share a mirror."""
    stale = brought - {ROOTS}
    if kind == Kind.SAMPLE and Kind.UMLS in kinds.values():
        raise InputError(
            "This mirror holds UMLS, whose CUIs cannot mix with the sample's stand-ins. "
            "Give --db another database."
        )
    taken = [sab for sab in sorted(stale) if kinds.get(sab) in (Kind.UMLS, Kind.SAMPLE)]
    if taken and kind.cites_codes:
        raise InputError(f"This would replace the mirror's {taken[0]}. Give it another --name.")
    if kind == Kind.BUNDLED and (
        kept := stale & {sab for sab in kinds if kinds[sab] not in _GIVING_WAY}
    ):
        raise InputError(f"This would replace the mirror's own {min(kept)}. Give another --db.")
    if kind == Kind.UMLS and Kind.SAMPLE in kinds.values():
        log.info("Removing the sample, since its stand-ins cannot mix with real CUIs.")
        stale |= {sab for sab in kinds if kinds[sab] == Kind.SAMPLE}
    return stale & set(kinds)


def _remove_keyed_rows(connection: Connection, staged: Staged) -> None:
    for table, key in _KEYS.items():
        if connection.execute(select(table).limit(1)).first():
            for batch in staged.batches(table):
                keys = batch[key].unique().to_pylist()
                connection.execute(delete(table).where(among(table.c[key], keys)))


def _remove_sources(connection: Connection, stale: set[str], staged: Staged) -> None:
    """Delete these sources, and the roots and the sources' links that the load brings anew."""
    atom, link = atoms.c, links.c
    own = and_(atom.sab.in_(stale), atom.cited_by == "")
    root = and_(atom.sab == ROOTS, among(atom.cui, staged.roots))
    connection.execute(delete(atoms).where(or_(own, root, atom.cited_by.in_(stale))))
    relinked = stale | set(staged.links) - {ROOTS}
    at_root = or_(among(link.cui1, staged.roots), among(link.cui2, staged.roots))
    connection.execute(delete(links).where(link.sab.in_(relinked)))
    connection.execute(delete(links).where(link.sab == ROOTS, at_root))
    connection.execute(delete(vocabularies).where(vocabularies.c.sab.in_(stale)))


@contextmanager
def _indexed_last(connection: Connection, tables: list[Table]) -> Iterator[None]:
    indexes = [index for table in tables for index in sorted(table.indexes, key=str)]
    for index in indexes:
        index.drop(connection)
    yield
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA threads = 2")  # for the sort
    with progress_bar("Indexing", len(indexes), " indexes") as bar:
        for index in indexes:
            index.create(connection)
            bar.update()


def _record(connection: Connection, staged: Staged, loaded: str, stamp: str) -> None:
    row = vocabularies.c
    brought = sorted({*staged.atoms, *staged.links})
    # A source that brought only links has kept its atoms.
    kept = dict(connection.execute(select(row.sab, row.atoms).where(row.sab.in_(brought))).all())
    shared = {"kind": staged.kind, "release": staged.release, "loaded": loaded, "stamp": stamp}
    counts = [
        {"sab": sab, "atoms": staged.atoms[sab] or kept.get(sab, 0), "links": staged.links[sab]}
        for sab in brought
    ]
    connection.execute(delete(vocabularies).where(row.sab.in_(brought)))
    connection.execute(insert(vocabularies).values(shared), counts)


def _analyze(connection: Connection) -> None:
    """Tell the planner how the rows are spread, or it would scan a source to find one concept."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA analysis_limit = 20000")
    for table in (atoms, links, *_KEYS):
        connection.exec_driver_sql(f"ANALYZE {table.name}")
