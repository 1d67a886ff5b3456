"""Read a vocabulary table of the OMOP Common Data Model, a block of rows at a time.

Athena's files end in .csv, but have tabs between their fields and no quoting. A CDM's own tables
are ordinary CSV or Parquet.
"""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from learner.errors import InputError
from ontokit.mirror.loaders.archive import File, reading
from ontokit.tables.text import encoding_of

_BLOCK_BYTES = 4 << 20
_IDS = {
    "concept_id",
    "concept_id_1",
    "concept_id_2",
    "ancestor_concept_id",
    "descendant_concept_id",
}


def read_columns(file: File, needed: str, optional: str = "") -> Iterator[pa.Table]:
    """Yield concept ids as integers and all else as text. An absent optional column is empty."""
    names = f"{needed} {optional}".split()
    schema = pa.schema({name: pa.int64() if name in _IDS else pa.string() for name in names})
    with reading(file) as (stream, advance):
        try:
            is_parquet = file.table_name("parquet")
            for batch in _parquet(stream, schema) if is_parquet else _text(stream, schema, file):
                yield _checked(batch, schema, needed.split(), file)
                advance()
        except (pa.ArrowInvalid, UnicodeError) as error:
            raise InputError(
                f"{file.path} cannot be read: {str(error).splitlines()[0][:200]}. Mend the row, "
                "or download the file again."
            ) from None


def _parquet(stream: IO[bytes], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    table = parquet.ParquetFile(stream)
    names = [name for name in table.schema_arrow.names if name.lower() in schema.names]
    for batch in table.iter_batches(200_000, columns=names):
        yield batch.rename_columns([name.lower() for name in batch.schema.names])


def _text(stream: IO[bytes], schema: pa.Schema, file: File) -> Iterator[pa.RecordBatch]:
    start = stream.read(_BLOCK_BYTES)
    stream.seek(0)
    encoding = encoding_of(start, file.path)
    header = "".join(start.decode(encoding, "replace").lstrip("\ufeff").splitlines()[:1])
    delimiter = max(",\t;|", key=header.count)
    names = [name.strip('" ').lower() for name in header.split(delimiter)]
    is_quoted = delimiter != "\t" or header.startswith('"')
    if kept := [name for name in schema.names if name in names]:
        yield from csv.open_csv(
            stream,
            csv.ReadOptions(
                column_names=names,
                skip_rows=1,
                block_size=_BLOCK_BYTES,
                encoding="utf8" if encoding.lower().startswith("utf-8") else encoding,
            ),
            csv.ParseOptions(
                delimiter=delimiter, quote_char=is_quoted and '"', newlines_in_values=is_quoted
            ),
            csv.ConvertOptions(include_columns=kept, column_types=schema),
        )
    else:
        yield pa.record_batch({})


def _checked(batch: pa.RecordBatch, schema: pa.Schema, needed: list[str], file: File) -> pa.Table:
    if missing := [name for name in needed if name not in batch.schema.names]:
        raise InputError(
            f"{file.path} has no column {missing[0]}. Its first line must name OMOP's columns."
        )
    columns = {}
    for name, kind in zip(schema.names, schema.types, strict=True):
        column = batch[name] if name in batch.schema.names else pa.nulls(len(batch))
        if name in _IDS and column.null_count:
            raise InputError(f"{file.path} has a row with no {name}. Mend or remove it.")
        column = column.cast(kind)
        columns[name] = column if name in _IDS else pc.ascii_trim_whitespace(column.fill_null(""))
    return pa.table(columns)
