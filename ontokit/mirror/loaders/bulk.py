"""Insert Arrow batches through the driver, inside the caller's transaction."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from sqlalchemy import Connection, Table

from ontokit.mirror.database import raise_if_mendable

# Many rows in one statement halve SQLite's time. These stay under its old limit of 999 values.
_ROWS_AT_ONCE = 80


def insert_batch(connection: Connection, table: Table, batch: pa.RecordBatch) -> None:
    target = f"{table.name} ({', '.join(batch.schema.names)})"
    with _cursor(connection) as cursor:
        if connection.dialect.name == "sqlite":
            _insert(cursor, target, batch)
        else:
            _copy(cursor, target, batch)


@contextmanager
def _cursor(connection: Connection) -> Iterator[Any]:
    cursor = connection.connection.cursor()
    try:
        yield cursor
    except connection.dialect.loaded_dbapi.Error as error:
        raise_if_mendable(error, connection.engine)
        raise
    finally:
        cursor.close()


def _insert(cursor: Any, target: str, batch: pa.RecordBatch) -> None:
    marks = ["?", *map(_mark, batch.columns[1:])]
    bound = [column for column, mark in zip(batch.columns, marks, strict=True) if mark == "?"]
    cells = np.column_stack([_objects(column) for column in bound])
    row = f"({','.join(marks)})"
    whole = len(cells) - len(cells) % _ROWS_AT_ONCE
    groups = cells[:whole].reshape(-1, _ROWS_AT_ONCE * len(bound))
    rows = ",".join([row] * _ROWS_AT_ONCE)
    cursor.executemany(f"INSERT INTO {target} VALUES {rows}", map(np.ndarray.tolist, groups))
    cursor.executemany(f"INSERT INTO {target} VALUES {row}", cells[whole:].tolist())


def _mark(column: pa.Array) -> str:
    """Write a plain word that fills its whole column into the statement, to save binding it."""
    first = column[0].as_py() if len(column) else None
    is_plain = isinstance(first, str) and re.fullmatch(r"\w*", first)
    return f"'{first}'" if is_plain and pc.all(pc.equal(column, first)).as_py() else "?"


def _objects(column: pa.Array) -> Any:
    return column.to_numpy(zero_copy_only=False).astype(object, copy=False)


def _copy(cursor: Any, target: str, batch: pa.RecordBatch) -> None:
    text = pa.BufferOutputStream()
    csv.write_csv(batch, text, csv.WriteOptions(include_header=False))
    with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv, ENCODING 'UTF8')") as copy:
        copy.write(memoryview(text.getvalue()))
