"""Cells as text, and the texts that stand for no value."""

from datetime import datetime, time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_SPREADSHEET_ERRORS = {"#n/a", "#null!", "#value!", "#div/0!", "#ref!", "#num!", "#name?"}
UNKNOWN = frozenset({"", "?", ".", "na", "nan", "<na>", "null", "\\n", *_SPREADSHEET_ERRORS})
PLACEHOLDERS = UNKNOWN | {"n/a", "*", *("-" * length for length in range(1, 8))}


def is_unknown(text: str) -> bool:
    """Say whether a cell's value is not known. `None` is a value: a test that was not done."""
    return text.strip().lower() in UNKNOWN


def is_placeholder(text: str) -> bool:
    """Say whether a cell holds no code: it is unknown, not applicable, irrelevant or filler."""
    return text.strip().lower() in PLACEHOLDERS


def cell_text(value: object) -> str:
    """Return a typed cell as a person would have typed it."""
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime) and value is not pd.NaT and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, list | tuple | np.ndarray):
        return ";".join(map(cell_text, value))
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value).strip()


def text_values(series: pd.Series) -> tuple[NDArray[np.int32], list[str]]:
    """Return each cell's index into the sorted, distinct, stripped texts; -1 if it is empty."""
    codes, texts = encoded(series)
    return codes, texts.to_pylist()


def encoded(series: pd.Series) -> tuple[NDArray[np.int32], pa.Array]:
    """Do the work of `text_values`, leaving the texts in Arrow: there may be millions of keys."""
    codes, raw = _factorized(series)
    texts = pc.utf8_trim_whitespace(raw)
    used = np.zeros(len(raw) + 1, bool)  # the last place takes the code -1
    used[codes] = True
    distinct = pc.unique(texts.filter(used[:-1]))
    distinct = distinct.filter(pc.not_equal(distinct, "")).sort()
    places = pc.index_in(texts, distinct).fill_null(-1).to_numpy()
    return np.append(places, np.int32(-1)).take(codes), distinct


def _factorized(series: pd.Series) -> tuple[NDArray[np.integer], pa.Array]:
    if isinstance(series.dtype, pd.CategoricalDtype):
        return series.cat.codes.to_numpy(), _texts(series.cat.categories)
    try:
        codes, distinct = series.factorize()
    except (TypeError, pa.ArrowNotImplementedError):  # cells that hold lists
        codes, distinct = pd.Series([cell_text(cell) for cell in series]).factorize()
    return codes, _texts(distinct)


def _texts(distinct: pd.Index) -> pa.Array:
    if distinct.dtype.kind in "iu" or distinct.inferred_type == "string":
        texts = pa.array(distinct).cast(pa.large_string())
        return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    # Through numpy, so that a float32 prints as 428.1 and not as 428.1000061.
    cells = distinct.to_numpy() if distinct.dtype.kind == "f" else distinct
    return pa.array([cell_text(cell) for cell in cells], pa.large_string())
