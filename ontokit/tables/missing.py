"""The values that `--missing` declares unknown."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from ontokit.tables.dates import is_date
from ontokit.tables.values import cell_text, encoded

Missing = str | Iterable[object] | None

_DIGIT_CLASS = re.compile(r"\[(\d)-(\d)\]|\[(\d+)\]")
_LATER_CODE = re.compile(r"[;|]|[,/\s]['\"]?[A-Za-z]?\d\d[\w.]*(?![\w.:/])")


def missing_values(missing: Missing) -> tuple[str, ...]:
    """Return each value or glob by itself, from "-9,ZZZ*" or a list. -[7-9] is three values."""
    if isinstance(missing, str) or not isinstance(missing, Iterable):
        missing = [missing]
    values = []
    for value in (part.strip() for each in missing for part in cell_text(each).split(",")):
        values.append(re.sub(r"^(-?\d+)\.0+$", r"\1", value))
        if is_date(value) and ":" not in value and not value.isdigit():
            values.append(f"{value}?*:*")  # at any time of day
        if found := _DIGIT_CLASS.search(value):
            digits = found[3] or map(str, range(int(found[1]), int(found[2]) + 1))
            values[-1:] = missing_values([value.replace(found[0], d, 1) for d in digits])
    return tuple(dict.fromkeys(filter(None, values)))


def is_glob(value: str) -> bool:
    """Return whether a value is a glob. A lone ? or * is not: it would empty every column."""
    return bool(value.strip("*?")) and ("*" in value or "?" in value)


def is_whole(value: str) -> bool:
    """Return whether a value is a whole number: -9 also stands for -9.0 and -9,00."""
    return bool(re.fullmatch(r"-?\d+", value))


@lru_cache
def missing_pattern(missing: tuple[str, ...]) -> str:
    """Return a regular expression, for Python and JavaScript, of the cells in lower case."""

    def pattern(value: str) -> str:
        text = re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", value.lower())
        if is_glob(value):
            return text.replace(r"\*", ".*").replace(r"\?", ".")
        return text + "(?:[.,]0+)?" * is_whole(value)

    return f"^(?:{'|'.join(map(pattern, missing)) or '(?!)'})$"


def is_missing(text: str, missing: tuple[str, ...]) -> bool:
    return bool(re.match(missing_pattern(missing), text.strip().lower().replace("\u2212", "-")))


def without_missing(
    table: pd.DataFrame, missing: Missing, keys: Collection[str] = ()
) -> pd.DataFrame:
    """Empty the cells that are `missing`, in every column but the `keys`.

    A list of codes such as ZZZ1;4280 stays: its parts are judged when it is split.
    """
    values = missing_values(missing)
    if not values:
        return table
    columns = {n: cells if n in keys else emptied(cells, values) for n, cells in table.items()}
    return pd.DataFrame(columns, table.index, copy=False)


def emptied(cells: pd.Series, missing: tuple[str, ...], lists: bool = False) -> pd.Series:
    """Return a column with its `missing` cells empty. Lists of codes stay unless `lists`."""
    codes, distinct = encoded(cells)
    texts = distinct.to_pylist()
    hits = [is_missing(text, missing) and (lists or not _is_list(text, missing)) for text in texts]
    if not any(hits):
        return cells
    unknown = np.array([*hits, False])[codes]
    if isinstance(cells.dtype, pd.CategoricalDtype):
        gone = {text for text, hit in zip(texts, hits, strict=True) if hit}
        levels = [level for level in cells.cat.categories if cell_text(level) not in gone]
        kept = cells.cat.set_categories(levels)
        return kept.fillna("") if "" in levels else kept
    if cells.dtype.kind in "biu":  # a float would round a long number
        cells = cells.convert_dtypes()
    return cells.mask(unknown) if cells.dtype.kind in "biufmM" else cells.mask(unknown, "")


def _is_list(text: str, missing: tuple[str, ...]) -> bool:
    named = is_missing(text, tuple(value for value in missing if not is_glob(value)))
    return not named and bool(_LATER_CODE.search(text))
