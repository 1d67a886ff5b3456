"""Cells as text, and the texts that stand for no value."""

from collections.abc import Iterable
from datetime import datetime, time
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from learner.data.factorize import factorize, looked_up
from learner.threads import chunks, parallel
from ontokit.tables.rounding import ROUNDED, check_digits

_SPREADSHEET_ERRORS = {"#n/a", "#null!", "#value!", "#div/0!", "#ref!", "#num!", "#name?"}
UNKNOWN = frozenset({"", "?", ".", "na", "nan", "<na>", "null", "\\n", *_SPREADSHEET_ERRORS})
PLACEHOLDERS = UNKNOWN | {"n/a", "*", *("-" * length for length in range(1, 8))}
_STEP = 65_536
_POWERS = 10 ** np.arange(19)
_ROUND_IN_R = r"^[1-9](\.[1-9])?e\+0[5-9]$"

# What pandas 3 calls "str". In pandas 2 that name gives Python objects, and "nan" for no value.
_STORAGE: Any = "pyarrow_numpy" if pd.__version__.startswith("2.2.") else "pyarrow"
TEXT = pd.StringDtype(_STORAGE, **({"na_value": np.nan} if _STORAGE == "pyarrow" else {}))

EncodedColumn = tuple[NDArray[np.int32], NDArray[np.integer]]  # places, codes


def is_unknown(text: str) -> bool:
    """Return whether a cell's value is not known. `None` is a value: a test that was not done."""
    return text.strip().lower() in UNKNOWN


def is_placeholder(text: str) -> bool:
    """Return whether a cell holds no code: it is unknown, not applicable, irrelevant or filler."""
    return text.strip().lower() in PLACEHOLDERS


def cell_text(value: object) -> str:
    """Return a typed cell as a person would have typed it."""
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if isinstance(value, float | np.floating):
        return _float_text(value)
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, list | tuple | np.ndarray):
        return ";".join(map(cell_text, value))
    return str(value).strip()


def _float_text(value: float | np.floating) -> str:
    """Return a whole number in full if its type holds it exactly, and else with an exponent."""
    if not float(value).is_integer():
        return "" if np.isnan(value) else str(value)
    is_exact = abs(float(value)) <= (2**24 if isinstance(value, np.float32) else 2**53)
    return str(int(value)) if is_exact else np.format_float_scientific(value, min_digits=2)


def text_array(texts: pa.Array | pa.ChunkedArray) -> pd.api.extensions.ExtensionArray:
    array: pd.api.extensions.ExtensionArray = pd.array(texts.cast(pa.large_string()), TEXT)
    return array


def text_values(series: pd.Series) -> tuple[NDArray[np.int32], list[str]]:
    """Return each cell's index into the sorted, distinct, stripped texts; -1 if it is empty."""
    codes, texts = encoded(series)
    return codes, texts.to_pylist()


def encoded(series: pd.Series) -> tuple[NDArray[np.int32], pa.Array]:
    """Return `text_values` with the texts in Arrow, since there may be millions."""
    (places, codes), texts = in_two_steps(series)
    return looked_up(places, codes), texts


def in_two_steps(series: pd.Series) -> tuple[EncodedColumn, pa.Array]:
    """Return `encoded` with the indices as `places[codes]`, so that a table of them is small."""
    codes, raw = _factorized(series)
    (places,), texts = _merged([raw])
    return (places, codes), texts


def key_values(series: pd.Series) -> tuple[NDArray[np.int32], pa.Array]:
    """Return each row's index into the distinct ids, and those ids as `plain_ids` reads them."""
    if (numbers := whole_ids(series)) is not None:
        ranks, distinct = _in_text_order(numbers)
        return ranks, pa.array(distinct).cast(pa.large_string())
    codes, raw = _factorized(series)
    (places,), texts = _merged([plain_ids(raw, series.name)])
    return places.take(codes), texts


def key_numbers(series: pd.Series) -> NDArray[np.int32]:
    """Return the indices of `key_values` alone. Whole numbers then need not be written out."""
    numbers = whole_ids(series)
    return key_values(series)[0] if numbers is None else _in_text_order(numbers)[0]


def _in_text_order(numbers: NDArray[np.int64]) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    distinct, codes = factorize(numbers)
    digits = np.searchsorted(_POWERS, distinct, "right")
    order = np.argsort(distinct * _POWERS[digits.max() - digits], kind="stable")  # 1, 10, 2
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order), dtype=np.int32)
    return ranks.take(codes), distinct.take(order)


def whole_ids(series: pd.Series) -> NDArray[np.int64] | None:
    """Return the ids as numbers, if their type is an integer's and each is only 1 to 18 digits."""
    if not (isinstance(series.dtype, np.dtype) and series.dtype.kind in "iu" and len(series)):
        return None
    numbers = series.to_numpy()
    is_plain = numbers.min() >= 0 and numbers.max() < _POWERS[-1]
    return numbers.astype(np.int64, copy=False) if is_plain else None


def plain_ids(texts: pa.Array, column: object) -> pa.Array:
    """Return the id that each text stands for: 7 for 7.00, and "" for a placeholder.

    R's 1e+05 is 100000. Any other number with an exponent has been rounded, and is refused.
    """
    is_odd = pc.or_(pc.invert(pc.ascii_is_alnum(texts)), pc.ascii_is_alpha(texts))
    ids = pc.utf8_trim_whitespace(pc.utf8_normalize(texts.filter(is_odd), "NFKC"))
    if pc.any(from_r := pc.match_substring_regex(ids, _ROUND_IN_R)).as_py():
        whole = pc.if_else(from_r, ids, "0").cast(pa.float64()).cast(pa.int64())
        ids = pc.if_else(from_r, whole.cast(ids.type), ids)
    if len(rounded := ids.filter(pc.match_substring_regex(ids, ROUNDED))):
        check_digits(rounded[0].as_py(), column)
    # A column of whole numbers with one gap is exported as floats.
    ids = pc.replace_substring_regex(ids, r"^(\d+)\.0+$", r"\1")
    ids = pc.if_else(pc.is_in(pc.utf8_lower(ids), pa.array(PLACEHOLDERS, ids.type)), "", ids)
    return pc.replace_with_mask(texts, is_odd, ids) if len(ids) else texts


def shared_values(columns: Iterable[pd.Series]) -> tuple[list[EncodedColumn], list[str]]:
    """Return `text_values` for columns that share one list of texts, in little memory.

    A column's indices are `places.take(codes)`, which can be had for a few rows at a time.
    """
    codes, raws = zip(*parallel(_factorized, columns), strict=True)
    places, texts = _merged([*raws])
    return list(zip(places, codes, strict=True)), texts.to_pylist()


def _merged(raws: list[pa.Array]) -> tuple[list[NDArray[np.int32]], pa.Array]:
    """Return each raw text's place among the sorted, stripped ones. A last place takes -1."""
    raw = pa.concat_arrays(raws)
    shared = raw.dictionary_encode() if len(raws) > 1 else None  # columns of codes share most
    texts = pc.utf8_trim_whitespace(shared.dictionary if shared else raw)
    ranks = pc.rank(texts, tiebreaker="dense").to_numpy().astype(np.int32) - 1
    examples = np.empty(ranks.max(initial=-1) + 1, np.intp)
    examples[ranks] = np.arange(len(ranks))
    distinct = texts.take(examples)
    empty = int(len(distinct) > 0 and distinct[0].as_py() == "")
    places = (ranks[shared.indices] if shared else ranks) - empty
    parts = np.split(places, np.cumsum([*map(len, raws[:-1])], dtype=int))
    return [np.append(part, np.int32(-1)) for part in parts], distinct[empty:]


def _factorized(series: pd.Series) -> tuple[NDArray[np.integer], pa.Array]:
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = cast("pd.Categorical[Any]", series.array).codes
        used = np.zeros(len(series.cat.categories) + 1, bool)
        for rows in chunks(len(codes), _STEP):
            used[codes[rows].astype(np.intp)] = True
        return codes, pc.if_else(used[:-1], _texts(series.cat.categories), "")
    try:
        codes, distinct = series.factorize()
    except (TypeError, pa.ArrowNotImplementedError):  # cells that hold lists
        codes, distinct = pd.Series([cell_text(cell) for cell in series]).factorize()
    return codes.astype(np.min_scalar_type(-len(distinct) - 1)), _texts(pd.Index(distinct))


def _texts(distinct: pd.Index) -> pa.Array:
    if distinct.dtype.kind in "iu" or distinct.inferred_type == "string":
        texts = pa.array(distinct).cast(pa.large_string())
        return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    # Through numpy, so that a float32 prints as 428.1 and not as 428.1000061.
    cells = distinct.to_numpy() if distinct.dtype.kind == "f" else distinct
    return pa.array([cell_text(cell) for cell in cells], pa.large_string())
