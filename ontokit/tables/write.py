"""Write tables whole or not at all, so that no cell runs as a formula in a spreadsheet."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from learner.errors import InputError
from ontokit.files import PathLike, written_whole
from ontokit.tables.read import PARQUET
from ontokit.tables.text import COMPRESSIONS
from ontokit.tables.values import TEXT

Write = Callable[[pd.DataFrame], None]

# A text that already starts like an escaped one is escaped again, so that `unescape` is exact.
_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = r"[+-]?(?:[0-9][0-9,]*(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%?"
# A number with its interval or bound is no valid formula, and calls no function.
_INTERVAL = rf"\({_NUMBER}(?: to |, ){_NUMBER}\)|\(no interval: [a-z ]+\)"
_FIGURE = rf"{_NUMBER}(?: (?:{_INTERVAL}|to {_NUMBER}|or less|or more))?"
_ESCAPED = re.compile("'" + _FORMULA)
_UNWRITTEN = (".xls", ".xlsm", ".dta", ".sas7bdat", ".xpt", ".zip")
_SHEET_ROWS = 1_048_575


def write_table(frame: pd.DataFrame, path: PathLike) -> None:
    """Write CSV, or TSV, Parquet or Excel if the name ends so. Text may be compressed."""
    with table_writer(path) as write:
        write(frame)


@contextmanager
def table_writer(path: PathLike) -> Iterator[Write]:
    """Yield a function that appends a frame. The file appears when the block ends well."""
    suffix = Path(path).suffix.lower()
    if suffix in _UNWRITTEN:
        raise InputError(f"{suffix} files are not written. Use .csv, .tsv, .xlsx or .parquet.")
    writer = _parquet if suffix in PARQUET else _excel if suffix == ".xlsx" else _delimited
    with written_whole(path) as scratch, writer(scratch) as write:
        yield write


def unescape(text: str) -> str:
    """Remove the ' that was put before a cell to keep it from starting a formula."""
    return text[1:] if _ESCAPED.match(text) else text


def _escaped(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "biufmM":
        return cells
    texts = cells.astype(TEXT)
    risky = texts.str.match(_FORMULA, na=False)
    if not risky.any():
        return texts
    return texts.mask(risky & ~texts.str.fullmatch(_FIGURE, na=False), "'" + texts)


def _safe(frame: pd.DataFrame) -> pd.DataFrame:
    names = _escaped(pd.Series(frame.columns, dtype=TEXT))
    cells = {place: _escaped(column) for place, (_, column) in enumerate(frame.items())}
    return pd.DataFrame(cells, copy=False).set_axis(list(names), axis=1)


@contextmanager
def _delimited(path: Path) -> Iterator[Write]:
    separator = "\t" if {".tsv", ".tab"} & set(map(str.lower, path.suffixes[-2:])) else ","
    opener = COMPRESSIONS.get(path.suffix.lower(), open)
    header = True
    with opener(path, "wt", encoding="utf-8", newline="") as stream:

        def write(frame: pd.DataFrame) -> None:
            nonlocal header
            safe = _safe(frame)
            if header:
                stream.write(_lines(pd.DataFrame([safe.columns]), separator))
            stream.write(_lines(safe, separator))
            header = False

        yield write


def _lines(frame: pd.DataFrame, separator: str) -> str:
    """Return the rows as `to_csv` would, but faster."""
    to_quote = f'["{separator}\\r\\n]' + "|^$" * (frame.shape[1] == 1)
    fields = [_fields(cells, to_quote) for _, cells in frame.items()]
    return "\n".join([*pc.binary_join_element_wise(*fields, separator).to_pylist(), ""])


def _fields(cells: pd.Series, to_quote: str) -> pa.Array:
    if cells.dtype == TEXT or cells.dtype.kind in "iu":
        texts = pa.array(cells).cast(pa.string()).fill_null("")
    else:  # each distinct value is formatted once
        codes, distinct = cells.factorize()
        # Through numpy, so that a float32 prints as 1.1 and not as 1.10000002.
        values = pd.Index(distinct).to_numpy() if distinct.dtype.kind == "f" else distinct
        texts = pa.array(["", *values.astype(str).tolist()]).take(codes + 1)
    if not pc.any(is_odd := pc.match_substring_regex(texts, to_quote)).as_py():
        return texts
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(is_odd, quoted, texts)


@contextmanager
def _parquet(path: Path) -> Iterator[Write]:
    from pyarrow.parquet import ParquetWriter

    writer = None
    with ExitStack() as stack:

        def write(frame: pd.DataFrame) -> None:
            nonlocal writer
            # Each chunk has categories of its own, but the file has one schema.
            texts = {name: TEXT for name, kind in frame.dtypes.items() if kind == "category"}
            table = pa.Table.from_pandas(frame.astype(texts), preserve_index=False)
            writer = writer or stack.enter_context(ParquetWriter(path, table.schema))
            writer.write_table(table.cast(writer.schema))

        yield write


@contextmanager
def _excel(path: Path) -> Iterator[Write]:
    frames: list[pd.DataFrame] = []

    def write(frame: pd.DataFrame) -> None:
        frames.append(_safe(frame).replace(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", regex=True))
        if sum(map(len, frames)) > _SHEET_ROWS:
            raise InputError(f"A sheet holds {_SHEET_ROWS:,} rows at most. Write .csv instead.")

    yield write
    with path.open("wb") as stream:
        pd.concat(frames or [pd.DataFrame()]).to_excel(stream, index=False, engine="openpyxl")
