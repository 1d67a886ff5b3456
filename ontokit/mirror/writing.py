"""Put staged vocabularies in the place of their earlier versions, within one transaction."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import Connection, Table, and_, delete, func, insert, or_, select

from learner.errors import InputError
from learner.progress import log, progress_bar
from ontokit.mirror.bulk import insert_batch
from ontokit.mirror.fulltext import clear_index
from ontokit.mirror.queries import among
from ontokit.mirror.schema import (
    atoms,
    links,
    ranks,
    retirements,
    semantic_types,
    vocabularies,
)
from ontokit.mirror.staging import Staged
from ontokit.mirror.store import ROOTS, Kind

# These tables belong to no one source. A load replaces the rows whose keys it brings.
_KEYS = {semantic_types: "cui", ranks: "sab", retirements: "cui1"}


def write(connection: Connection, staged: Staged) -> None:
    kinds = {row.sab: row.kind for row in connection.execute(select(vocabularies))}
    brought = set(staged.atoms) | set(staged.links)
    stale = _stale_sources(kinds, brought, staged.kind)
    # Dropping an index on PostgreSQL would shut out the team until the load ends.
    private = connection.dialect.name == "sqlite" or set(kinds.values()) <= {Kind.SAMPLE}
    size = connection.scalar(select(func.sum(vocabularies.c.atoms))) or 0
    bulky = private and staged.rows[atoms] > size / 10

    clear_index(connection)
    _remove_keyed_rows(connection, staged)
    with _indexed_last(connection, list(staged.files) if bulky else []):
        _remove_sources(connection, stale, staged.roots)
        with progress_bar("Writing", staged.rows.total(), " rows") as bar:
            for table in staged.files:
                for batch in staged.batches(table):
                    insert_batch(connection, table, batch)
                    bar.update(len(batch))
    _record(connection, staged, brought)
    _analyze(connection)


def _stale_sources(kinds: dict[str, str], brought: set[str], kind: Kind) -> set[str]:
    """Name the sources to remove. Stand-ins and real CUIs never share a mirror."""
    stale = brought - {ROOTS}
    if kind == Kind.SAMPLE and Kind.UMLS in kinds.values():
        raise InputError(
            "This mirror holds UMLS, whose CUIs cannot mix with the sample's stand-ins. "
            "Give --db another database."
        )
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


def _remove_sources(connection: Connection, stale: set[str], roots: set[str]) -> None:
    """Delete these sources, and those roots that the load brings anew."""
    atom, link = atoms.c, links.c
    own = and_(atom.sab.in_(stale), atom.cited_by == "")
    root = and_(atom.sab == ROOTS, among(atom.cui, roots))
    connection.execute(delete(atoms).where(or_(own, root, atom.cited_by.in_(stale))))
    at_root = and_(link.sab == ROOTS, or_(among(link.cui1, roots), among(link.cui2, roots)))
    connection.execute(delete(links).where(or_(link.sab.in_(stale), at_root)))
    if ROOTS in stale:  # the sample is going
        connection.execute(delete(ranks))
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


def _record(connection: Connection, staged: Staged, brought: set[str]) -> None:
    shared = {
        "kind": staged.kind,
        "release": staged.release,
        "loaded": datetime.now(UTC).isoformat(timespec="seconds"),
        "stamp": secrets.token_hex(8),
    }
    rows = [
        {"sab": sab, "atoms": staged.atoms[sab], "links": staged.links[sab], **shared}
        for sab in sorted(brought)
    ]
    connection.execute(delete(vocabularies).where(vocabularies.c.sab.in_(brought)))
    connection.execute(insert(vocabularies), rows)


def _analyze(connection: Connection) -> None:
    """Tell the planner how the rows are spread, or it would scan a source to find one concept."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA analysis_limit = 20000")
    for table in (atoms, links, *_KEYS):
        connection.exec_driver_sql(f"ANALYZE {table.name}")
