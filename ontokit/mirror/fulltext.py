"""The full-text index of names: FTS5 on SQLite, a GIN index on PostgreSQL.

Neither database ranks. Each returns the shortest names that match, so both return the same ones.
"""

from collections import Counter
from collections.abc import Collection, Sequence

import pyarrow as pa
from sqlalchemy import Connection, case, column, delete, func, insert, select, table, text

from learner.progress import progress_bar
from ontokit.mirror.database import exclusive
from ontokit.mirror.loaders.bulk import insert_batch
from ontokit.mirror.schema import atoms, lexicon, names, vocabularies
from ontokit.mirror.store import ROOTS, Mirror
from ontokit.mirror.words import normal_words

Query = Sequence[Sequence[str]]  # a name must hold one word of each group

_FTS5 = table("search_text", column("rowid"), column("words"))
_BATCH = 50_000


def ensure_index(mirror: Mirror) -> None:
    with mirror.engine.connect() as connection:
        if _is_built(connection):
            return
    with exclusive(mirror.engine) as connection:
        if not _is_built(connection):
            _build(connection)


def clear_index(connection: Connection) -> None:
    connection.execute(delete(names))
    connection.execute(delete(lexicon))
    if connection.dialect.name == "sqlite":
        connection.execute(text("INSERT INTO search_text (search_text) VALUES ('delete-all')"))


def shortest_matches(
    connection: Connection, query: Query, limit: int, sources: Collection[str] | None
) -> list[str]:
    """Return the AUIs of the shortest names that match."""
    found = select(names.c.aui).limit(limit)
    if sources:
        found = found.where(names.c.sab.in_(sources))
    if connection.dialect.name == "sqlite":
        terms = " AND ".join('("' + '" OR "'.join(group) + '")' for group in query)
        matches = text("search_text MATCH :terms")
        found = found.join_from(_FTS5, names, names.c.id == _FTS5.c.rowid).order_by(_FTS5.c.rowid)
    else:
        terms = " & ".join("('" + "' | '".join(group) + "')" for group in query)
        matches = text("array_to_tsvector(string_to_array(words, ' ')) @@ CAST(:terms AS tsquery)")
        found = found.order_by(names.c.id + 0)  # or the planner may walk every name by its id
    return list(connection.scalars(found.where(matches.bindparams(terms=terms))))


def _is_built(connection: Connection) -> bool:
    return connection.execute(select(lexicon).limit(1)).first() is not None


def _build(connection: Connection) -> None:
    atom = atoms.c
    query = (
        select(atom.aui, case((atom.cited_by == "", atom.sab), else_=atom.cited_by), atom.str)
        .where(atom.sab != ROOTS, atom.cited_by.in_(["", "OMOP"]))  # OMOP's concepts have no other
        .order_by(atom.cui, atom.aui)
        .execution_options(yield_per=_BATCH)
    )
    total = connection.scalar(select(func.sum(vocabularies.c.atoms)))
    frequency: Counter[str] = Counter()
    with progress_bar("Indexing names, once after each load", total, " names") as bar:
        for number, rows in enumerate(connection.execute(query).partitions(_BATCH)):
            auis, sabs, titles = zip(*rows, strict=True)
            words = [" ".join(normal_words(title)) for title in titles]
            frequency.update(" ".join(words).split())
            ids = [(len(name) << 32) + n for n, name in enumerate(words, start=number * _BATCH)]
            batch = pa.record_batch({"id": ids, "aui": auis, "sab": sabs, "words": words})
            insert_batch(connection, names, batch.sort_by("id"))
            bar.update(len(rows))
    if frequency:
        counts = pa.record_batch({"word": list(frequency), "frequency": list(frequency.values())})
        insert_batch(connection, lexicon, counts.sort_by("word"))
    if connection.dialect.name == "sqlite":
        in_order = select(names.c.id, names.c.words).order_by(names.c.id)
        connection.execute(insert(_FTS5).from_select(["rowid", "words"], in_order))
    else:
        connection.execute(text("SELECT gin_clean_pending_list('search_text')"))
        connection.execute(text("ANALYZE search_names, search_words"))
