"""Write tables whole or not at all, so that no cell runs as a formula in a spreadsheet."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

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


def _as_written(cells: pd.Series) -> pd.Series:
    """Return a column for `to_csv`, which is slow at floats: format each distinct one once."""
    if cells.dtype != np.float64:
        return _escaped(cells)
    codes, distinct = cells.factorize()
    return pd.Series(
        np.array([*map(repr, distinct.tolist()), ""], object)[codes], cells.index, object
    )


def _safe(
    frame: pd.DataFrame, cells_of: Callable[[pd.Series], pd.Series] = _escaped
) -> pd.DataFrame:
    names = _escaped(pd.Series(frame.columns, dtype=TEXT))
    cells = {place: cells_of(column) for place, (_, column) in enumerate(frame.items())}
    return pd.DataFrame(cells, copy=False).set_axis(list(names), axis=1)


@contextmanager
def _delimited(path: Path) -> Iterator[Write]:
    separator = "\t" if {".tsv", ".tab"} & set(map(str.lower, path.suffixes[-2:])) else ","
    opener = COMPRESSIONS.get(path.suffix.lower(), open)
    header = True
    with opener(path, "wt", encoding="utf-8", newline="") as stream:

        def write(frame: pd.DataFrame) -> None:
            nonlocal header
            _safe(frame, _as_written).to_csv(
                stream, sep=separator, header=header, index=False, lineterminator="\n"
            )
            header = False

        yield write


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
