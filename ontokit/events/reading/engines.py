"""Where the work runs: in DuckDB for files, or in the user's PostgreSQL database.

Both take the same SQL. It is put together from fixed text and generated names alone: a value from
the design is bound as a parameter or uploaded as a table.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from itertools import count
from threading import Event, Thread
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
from sqlalchemy import Connection, text

from learner.errors import InputError
from learner.progress import progress_bar
from ontokit.files import scratch_folder
from ontokit.mirror.database import database_url, engine_for, shown

_PARAMETER = re.compile(r"\$(p\d+)")
_TYPES = {int: "INTEGER", date: "DATE", str: "TEXT"}
_FETCHED_ROWS = 100_000
_BATCH_ROWS = 1_000_000
_MOST_BITS = 2**28


class IdSet(NamedTuple):
    size: int
    test: str
    """The SQL that is true of a row `e` whose id is in the set."""


class Engine(ABC):
    def __init__(self) -> None:
        self._values: dict[str, Any] = {}
        self._numbers = count()

    def bind(self, value: int | date | str) -> str:
        """Return the SQL that stands for a value."""
        return self._parameter(value, _TYPES[type(value)])

    def store(self, query: str, title: str = "Working") -> str:
        """Keep the rows of a query in a temporary table, and return its name."""
        name = self.new_name()
        self.run(f"CREATE TEMP TABLE {name} AS {query}", title)
        return name

    def row(self, query: str, title: str = "Working") -> tuple[Any, ...]:
        """Return the first row of a query, or () if it has none."""
        found = self.fetch(query, title)
        return tuple(column[0].as_py() for column in found.columns) if len(found) else ()

    def each_row(self, query: str, title: str) -> Iterator[pa.Table]:
        """Yield in batches each distinct row of a query, once or more."""
        yield self.fetch(f"SELECT DISTINCT * FROM ({query}) AS q", title)

    def id_set(self, table: str) -> IdSet:
        """Return the distinct values of a stored table's column `id`."""
        (size,) = self.row(f"SELECT count(DISTINCT id) FROM {table}")
        return IdSet(size, f"e.id IN (SELECT id FROM {table})")

    def new_name(self) -> str:
        return f"ontokit_{next(self._numbers)}"

    def _parameter(self, value: Any, kind: str) -> str:
        name = f"p{len(self._values)}"
        self._values[name] = value
        return f"CAST(${name} AS {kind})"

    def _bound(self, sql: str) -> dict[str, Any]:
        return {name: self._values[name] for name in _PARAMETER.findall(sql)}

    @abstractmethod
    def run(self, sql: str, title: str = "Working") -> None: ...

    @abstractmethod
    def fetch(self, query: str, title: str = "Working") -> pa.Table: ...

    @abstractmethod
    def upload(self, **columns: pa.Array) -> str:
        """Make a temporary table of these columns, and return its name."""


class DuckDB(Engine):
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        super().__init__()
        self.connection = connection

    def run(self, sql: str, title: str = "Working") -> None:
        with self._progress(title):
            self.connection.execute(sql, self._bound(sql))

    def fetch(self, query: str, title: str = "Working") -> pa.Table:
        with self._progress(title):
            return self.connection.sql(query, params=self._bound(query)).to_arrow_table()

    def upload(self, **columns: pa.Array) -> str:
        name = self.new_name()
        self.connection.from_arrow(pa.table(columns)).create(name)
        return name

    def each_row(self, query: str, title: str) -> Iterator[pa.Table]:
        """No row crosses a network here, so the repeats cost less than DISTINCT would."""
        name = self.store(query, title)
        for batch in self.connection.table(name).to_arrow_reader(_BATCH_ROWS):
            yield pa.Table.from_batches([batch])
        self.run(f"DROP TABLE {name}")

    def id_set(self, table: str) -> IdSet:
        """Integers that lie close together become a bitmap, which is quicker than a join."""
        low, high = self.row(f"SELECT min(id) AS low, max(id) AS high FROM {table}")
        if not (isinstance(low, int) and 0 <= low <= high < low + _MOST_BITS):
            return super().id_set(table)
        name = self.new_name()
        self.run(f"SET VARIABLE {name} = (SELECT bitstring_agg(id, {low}, {high}) FROM {table})")
        (size,) = self.row(f"SELECT bit_count(getvariable('{name}')) AS size")
        bit = f"get_bit(getvariable('{name}'), CAST(e.id - {low} AS INTEGER))"
        return IdSet(size, f"CASE WHEN e.id BETWEEN {low} AND {high} THEN {bit} = 1 END")

    def variable(self, value: str | list[str]) -> str:
        """Like `bind`, but through a variable, so that a query can be described without running."""
        name = self.new_name()
        self.connection.execute(f"SET VARIABLE {name} = ?", [value])
        return f"getvariable('{name}')"

    @contextmanager
    def _progress(self, title: str) -> Iterator[None]:
        done = Event()

        def follow() -> None:
            with progress_bar(title, 100, "%") as bar:
                while not done.wait(0.2):
                    bar.update(max(int(self.connection.query_progress()) - bar.n, 0))

        follower = Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield
        finally:
            done.set()
            follower.join()


class PostgreSQL(Engine):
    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection = connection

    def new_name(self) -> str:
        return f"pg_temp.{super().new_name()}"  # never one of the database's own tables

    def store(self, query: str, title: str = "Working") -> str:
        name = super().store(query, title)
        self.run(f"ANALYZE {name}")  # nothing else gathers statistics on a temporary table
        return name

    def run(self, sql: str, title: str = "Working") -> None:
        self.connection.execute(text(_PARAMETER.sub(r":\1", sql)), self._bound(sql))

    def fetch(self, query: str, title: str = "Working") -> pa.Table:
        statement = text(_PARAMETER.sub(r":\1", query)).execution_options(stream_results=True)
        result = self.connection.execute(statement, self._bound(query))
        names = list(result.keys())
        parts = [pa.table([[] for _ in names], names)]
        with progress_bar(title, None, " rows") as bar:
            for rows in result.partitions(_FETCHED_ROWS):
                parts.append(pa.table(list(map(list, zip(*rows, strict=True))), names))
                bar.update(len(rows))
        return pa.concat_tables(parts, promote_options="default")

    def upload(self, **columns: pa.Array) -> str:
        arrays = [
            self._parameter(values.to_pylist(), f"{_array_type(values.type)}[]")
            for values in columns.values()
        ]
        return self.store(f"SELECT * FROM unnest({', '.join(arrays)}) AS t({', '.join(columns)})")


def _array_type(kind: pa.DataType) -> str:
    return "BIGINT" if pa.types.is_integer(kind) else "DATE" if pa.types.is_date(kind) else "TEXT"


@contextmanager
def open_duckdb() -> Iterator[DuckDB]:
    """Work in memory, and beyond half a gigabyte a core in a private folder under TMPDIR."""
    with scratch_folder() as spill:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "preserve_insertion_order": False,
            "temp_directory": str(spill),
        }
        with duckdb.connect(config=config) as connection:
            engine = DuckDB(connection)
            (threads,) = engine.row("SELECT current_setting('threads')")
            engine.run(f"SET memory_limit = '{max(2000, 500 * threads)}MB'; SET TimeZone = 'UTC'")
            engine.run("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
            try:
                yield engine
            except (duckdb.OperationalError, duckdb.DataError, duckdb.InvalidInputException) as e:
                cause = str(e).partition("\n")[0][:300].rstrip(".")
                raise InputError(f"The tables could not be read or joined. {cause}.") from e


@contextmanager
def open_postgres(place: str, *schemas: str | None) -> Iterator[PostgreSQL]:
    """Work on one snapshot of the database, in a transaction that is rolled back."""
    url = database_url(place)
    if url.get_backend_name() != "postgresql":
        raise InputError(f"omop takes a folder or a postgresql:// URL, not {shown(url)}.")
    database = engine_for(url)
    try:
        with database.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
            engine = PostgreSQL(connection)
            if path := ", ".join(f"quote_ident({engine.bind(name)})" for name in schemas if name):
                engine.run(f"SELECT set_config('search_path', concat_ws(',', {path}), true)")
            yield engine
    finally:
        database.dispose()
