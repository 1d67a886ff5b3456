"""Read UMLS from a mirror that someone else made, in one read-only transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import Connection, Select, Table, TableClause, column, inspect, or_, select, table

from learner.errors import InputError
from learner.progress import progress_bar
from ontokit.mirror.database import database_url, engine_for, shown
from ontokit.mirror.loaders.incoming import DRUG_RELATIONS, GROUPING, UNKNOWN_RELEASE, Incoming
from ontokit.mirror.loaders.rrf import FIELDS, REQUIRED_TABLES, kept_fields
from ontokit.mirror.loaders.staging import LoadFilter
from ontokit.mirror.schema import atoms, links, vocabularies
from ontokit.mirror.store import ROOTS, Kind
from ontokit.mirror.systems import RXNORM

_READ_ONLY = {
    "mysql": "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT",
    "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    "sqlite": "PRAGMA query_only = ON",
}
_BATCH = 50_000
_UMLS_KINDS = [Kind.UMLS.value, Kind.SAMPLE.value]

_Columns = dict[str, Any]  # a table's columns, by their RRF names in lower case


@contextmanager
def read_remote(place: str, selection: LoadFilter) -> Iterator[Incoming]:
    url = database_url(place)
    if url.get_backend_name() == "sqlite" and not Path(shown(url)).is_file():
        raise InputError(f"There is no file {shown(url)}. Check the URL.")
    engine = engine_for(url)
    try:
        with engine.connect() as connection:
            connection.exec_driver_sql(_READ_ONLY[engine.dialect.name])
            found = _umls_tables(connection)
            queries = {t: _query(t, found, selection) for t in FIELDS if t.name in found}
            batches = {t: _batches(connection, t, query) for t, query in queries.items()}
            yield Incoming(Kind.UMLS, _release_name(connection, found), batches)
    finally:
        engine.dispose()


def _umls_tables(connection: Connection) -> dict[str, _Columns]:
    """Find the tables in any letter case, and on PostgreSQL in any one schema."""
    inspector = inspect(connection)
    place = shown(connection.engine.url)

    def names_in(schema: str | None) -> dict[str, str]:
        names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
        return {name.lower(): name for name in names}

    if connection.dialect.name == "mysql" and not connection.engine.url.database:
        raise InputError(f"{place} names no database. End the URL with one, as in /umls.")
    schema = None
    if connection.dialect.name == "postgresql" and atoms.name not in names_in(None):
        holders = [name for name in inspector.get_schema_names() if atoms.name in names_in(name)]
        if len(holders) > 1:
            raise InputError(
                f"{place} has UMLS in the schemas {', '.join(holders)}. "
                f"Choose one by ending the URL with ?options=-csearch_path={holders[-1]}"
            )
        schema = holders[0] if holders else None
    names = names_in(schema)
    for required in REQUIRED_TABLES:
        if required.name not in names:
            raise InputError(f"{place} has no table {required.name.upper()}. Name a UMLS mirror.")
    found = {}
    for key in names.keys() & {"mrdoc", vocabularies.name, *(t.name for t in FIELDS)}:
        columns: list[Any] = [column(c["name"]) for c in inspector.get_columns(names[key], schema)]
        found[key] = _by_field(table(names[key], *columns, schema=schema))
    return found


def _by_field(remote: TableClause) -> _Columns:
    # NLM's MySQL script has MRRANK_RANK, since RANK is a reserved word.
    return {c.name.lower().removeprefix("mrrank_"): c for c in remote.columns}


def _query(ours: Table, found: dict[str, _Columns], selection: LoadFilter) -> Select[Any]:
    """Select a table's rows, without the links that staging would drop: most of a release."""
    theirs = found[ours.name]
    if missing := [field for field in kept_fields(ours) if field not in theirs]:
        raise InputError(
            f"The mirror's {ours.name.upper()} has no column {missing[0].upper()}. "
            "Load the release's files instead."
        )
    query = select(*(theirs[field] for field in kept_fields(ours)))
    if ours is links:
        of_drugs = theirs["rela"].in_([*DRUG_RELATIONS, *DRUG_RELATIONS.values()])
        query = query.where(
            theirs["rel"].in_(selection.relations)
            | theirs["rela"].in_(GROUPING)
            | (theirs["sab"] == RXNORM) & of_drugs
        )
    if ours in (atoms, links) and (listed := _ontokit_listing(found)):
        umls = select(listed["sab"]).where(listed["kind"].in_(_UMLS_KINDS))
        query = query.where(or_(theirs["sab"].in_(umls), theirs["sab"] == ROOTS))
        query = query.where(theirs["cited_by"] == "") if ours is atoms else query
    return query


def _ontokit_listing(found: dict[str, _Columns]) -> _Columns | None:
    """Read another ontokit mirror's list of sources, to tell its ontologies from UMLS."""
    return found.get(vocabularies.name) if "cited_by" in found[atoms.name] else None


def _batches(connection: Connection, ours: Table, query: Select[Any]) -> Iterator[pa.Table]:
    with (
        connection.execute(query.execution_options(yield_per=_BATCH)) as result,
        progress_bar(f"Reading {ours.name.upper()}", None, " rows") as bar,
    ):
        for rows in result.partitions(_BATCH):
            columns = [_texts(values) for values in zip(*rows, strict=True)]
            yield pa.table(columns, names=kept_fields(ours))
            bar.update(len(rows))


def _texts(values: tuple[Any, ...]) -> pa.Array:
    """Return the fields as text, with NULL as empty and a CHAR column's padding removed."""
    return pc.utf8_rtrim(pa.array(values).cast(pa.string()).fill_null(""), " ")


def _release_name(connection: Connection, found: dict[str, _Columns]) -> str:
    if listed := _ontokit_listing(found):
        names = select(listed["release"]).where(listed["kind"].in_(_UMLS_KINDS)).distinct()
        return "+".join(sorted(connection.scalars(names)))
    notes = found.get("mrdoc", {})
    if not {"value", "expl"} <= notes.keys():
        return UNKNOWN_RELEASE
    query = select(notes["expl"]).where(notes["value"] == "umls.release.name")
    return connection.scalar(query) or UNKNOWN_RELEASE
