"""Read a table of any format, whole or in chunks."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from learner.errors import InputError
from learner.threads import chunks, parallel
from ontokit.files import PathLike
from ontokit.tables import typed
from ontokit.tables.columns import has_column, match_column, match_columns
from ontokit.tables.delimited import delimited_blocks
from ontokit.tables.excel import excel_blocks
from ontokit.tables.layout import body
from ontokit.tables.missing import missing_values, without_missing
from ontokit.tables.options import ReadOptions
from ontokit.tables.statistical import STATISTICAL, read_statistical
from ontokit.tables.text import count_lines, ending
from ontokit.tables.values import text_array

PARQUET = (".parquet", ".pq")
_EXCEL = (".xlsx", ".xlsm", ".xls")
_UNREAD = {
    "an R data file": ".rda .rdata .rds",
    "an ARFF file": ".arff",
    "an OWL or RDF file": ".owl .owx .ofn .rdf .ttl",
    "an OBO file": ".obo",
    "a JSON file": ".json .jsonl .ndjson .obojson",
    "an XML file": ".xml",
    "a document": ".pdf .docx .doc .rtf .html .htm",
    "a spreadsheet of another kind": ".ods .xlsb .numbers",
    "an Arrow file": ".feather .arrow",
    "a database": ".sqlite .db .duckdb .mdb .accdb .dbf",
    "a SAS catalog or CPORT file": ".sas7bcat .cpt .stc",
    "a packed Parquet file": ".parquet .pq",
}
# The limits of text that is held whole.
MAX_ROWS = 25_000_000
MAX_BYTES = 2_000_000_000
_COMPACT_ROWS = 1_000

Part = Callable[[], Iterator[pd.DataFrame]]


def read_table(source: PathLike | pd.DataFrame, **keywords: Any) -> pd.DataFrame:
    """Return a table with rows numbered from 0. The keywords are those of `ReadOptions`.

    Delimited text and Excel give text in every column, so that codes keep their zeros. Typed
    formats keep their numbers. Text is stripped, and "" where a cell is empty.
    """
    options = ReadOptions(**keywords)
    if isinstance(source, pd.DataFrame):
        return _without_missing(typed.tidy_frame(source, options.columns, "The table"), options)
    with _reading(path := Path(source)):
        if _is_parquet(path):
            table = typed.read_parquet(path, options.columns)
        elif ending(path) in STATISTICAL:
            missing = missing_values(options.missing)
            frame = read_statistical(
                path, options.encoding, options.codes, missing, options.numbers
            )
            table = typed.tidy_frame(frame, options.columns, str(path))
        else:
            blocks = _text_blocks(path, options)
            blocks = _compacted(blocks) if options.compact else blocks
            table = _text_frame(pa.concat_tables(_within_limits(blocks, path)))
    return _without_missing(table, options)


def read_chunks(
    source: PathLike | pd.DataFrame, rows: int = 200_000, **keywords: Any
) -> Iterator[pd.DataFrame]:
    """Yield what `read_table` returns, `rows` at a time, each chunk numbered from 0.

    Delimited text and Parquet are streamed. A table with no rows gives one empty chunk.
    """
    if isinstance(source, pd.DataFrame) or _is_statistical(Path(source)):
        table = read_table(source, **keywords)
        for chunk in chunks(len(table), rows):
            yield table.iloc[chunk].reset_index(drop=True)
        return
    options = ReadOptions(**keywords)
    with _reading(path := Path(source)):
        if _is_parquet(path):
            blocks, frame = typed.parquet_chunks(path, options.columns, rows), typed.frame_of
        else:
            blocks, frame = _text_blocks(path, options), _text_frame
        yield from (_without_missing(frame(chunk), options) for chunk in _chunks(blocks, rows))


def read_parts(source: PathLike | pd.DataFrame, rows: int, **options: Any) -> Iterator[Part]:
    """Yield what `read_chunks` does as functions, each of which another process can call.

    A file of a Parquet folder is read by that process. Any other table is read here.
    """
    if isinstance(source, pd.DataFrame) or not Path(source).is_dir():
        yield from (partial(iter, [chunk]) for chunk in read_chunks(source, rows, **options))
        return
    with _reading(Path(source)):
        files, names = typed.parquet_parts(Path(source))
    yield from (partial(_file_chunks, file, names, rows) for file in files)


def _without_missing(table: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    keys = [match_column(table, key) for key in options.keys if key and has_column(table, [key])]
    return without_missing(table, options.missing, keys)


def _file_chunks(file: "pa.dataset.Dataset", names: list[str], rows: int) -> Iterator[pd.DataFrame]:
    path = Path(file.files[0])
    if not path.exists():
        raise InputError(f"A worker cannot see {path}. Put the folder where every worker can.")
    with _reading(path):
        yield from map(typed.frame_of, _chunks(typed.dataset_chunks(file, names, rows), rows))


def _is_statistical(path: Path) -> bool:
    with _reading(path):
        return ending(path) in STATISTICAL


def _is_parquet(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in PARQUET


def _is_parquet_file(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in (*PARQUET, "")  # Hive's have no ending


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.exists():
        raise InputError(f"There is no file {path}. Check the name and the folder.")
    if path.is_dir() and not any(map(_is_parquet_file, path.rglob("[!._]*"))):
        raise InputError(f"{path} is a folder with no Parquet files. Name a table.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty. It needs a header and a row for each record.")
    try:
        for name, endings in () if _is_parquet(path) else _UNREAD.items():
            if ending(path) in endings.split():
                raise InputError(f"{path} is {name}, which is not read. Save the table as CSV.")
        yield
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # each library has exceptions of its own for a damaged file
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"{path} is damaged, or not in the format that its name says ({cause}). "
            "Copy or export it again."
        ) from error


def _text_blocks(path: Path, options: ReadOptions) -> Iterator[pa.Table]:
    if ending(path) in _EXCEL:
        raw = excel_blocks(path, options.excel_formats)
    else:
        raw = delimited_blocks(path, options.encoding)
    wanted = None
    for block in body(raw, str(path), options):
        if options.columns is not None:
            wanted = wanted or match_columns(block.column_names, options.columns)
            block = block.select(wanted)
        yield block.cast(pa.schema([(name, pa.large_string()) for name in block.column_names]))


def _compacted(blocks: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Yield the blocks with a dictionary for each column that repeats itself in the first."""
    first = next(blocks)
    repeating = parallel(
        lambda cells: len(cells) >= _COMPACT_ROWS and 2 * len(cells.unique()) < len(cells),
        first.columns,
    )

    def compact(cells: pa.ChunkedArray, repeats: bool) -> pa.ChunkedArray:
        return cells.dictionary_encode() if repeats else cells

    for block in chain([first], blocks):
        yield pa.table(parallel(compact, block.columns, repeating), block.column_names)


def _within_limits(blocks: Iterable[pa.Table], path: Path) -> Iterator[pa.Table]:
    """Yield the blocks, or refuse a file that is too large: early, by counting its lines."""
    rows = size = lines = 0
    for block in blocks:
        rows, size = rows + len(block), size + block.nbytes
        if size > MAX_BYTES / 20 and not lines and path.is_file() and ending(path) not in _EXCEL:
            lines = count_lines(path, MAX_ROWS + 1) - 1  # less the header
        expected = max(rows, lines)
        if expected > MAX_ROWS or size * expected > MAX_BYTES * rows:
            limit = (
                f"{MAX_ROWS:,} rows" if expected > MAX_ROWS else f"{MAX_BYTES / 1e9:g} GB in memory"
            )
            raise InputError(
                f"{path} is over {limit}, which is the limit for text. Take a sample of the "
                "rows, or save the table as Parquet."
            )
        yield block


def _text_frame(table: pa.Table) -> pd.DataFrame:
    def column(cells: pa.ChunkedArray) -> Any:
        return typed.series_of(cells) if pa.types.is_dictionary(cells.type) else text_array(cells)

    columns = zip(table.column_names, parallel(column, table.columns), strict=True)
    return pd.DataFrame(dict(columns), copy=False)


def _chunks(blocks: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """Regroup blocks of any size into chunks of `rows`."""
    held = None
    for block in blocks:
        held = block if held is None else pa.concat_tables([held, block])
        while len(held) > rows:
            yield held.slice(0, rows)
            held = held.slice(rows)
    yield held
