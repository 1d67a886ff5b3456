"""A group of columns that together hold one set of codes for each row."""

import os
import re
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from learner.errors import InputError
from learner.progress import log
from ontokit.tables.codes.keys import report_unmatched
from ontokit.tables.codes.spelling import NO, YES, is_tick, separator_of
from ontokit.tables.columns import has_column, match_column, match_columns
from ontokit.tables.layout import looks_like_code
from ontokit.tables.values import is_placeholder, shared_values, text_values

Shape = Literal["cells", "ticks"]


@dataclass(frozen=True)
class CodeGroup:
    """Where a set of codes stands and how it is laid out. A saved model holds this."""

    name: str  # what rules call the set
    columns: tuple[str, ...]
    system: str = "icd9cm"
    shape: Shape = "cells"  # with "ticks", a column's name is the value and its cells say yes or no
    separator: str | None = None  # between several codes in a cell
    key: str | None = None  # set when the columns are in a long table, joined on this column
    system_column: str | None = None  # says each row's system

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))  # JSON gives a list


def find_group(
    spec: str,
    table: pd.DataFrame,
    *,
    long: pd.DataFrame | None = None,
    key: str | None = None,
    system_column: str | None = None,
    system: str = "icd9cm",
) -> CodeGroup:
    """Return the group that `spec`, COLUMNS[:SYSTEM], names in `long` or else in `table`."""
    wanted, system = _split_spec(spec, system, [*table, *([] if long is None else long)])
    if long is not None and (not has_column(table, wanted) or has_column(long, wanted)):
        if key is None:
            raise InputError("Say with --key which column joins the long table to the data.")
        report_unmatched(table, long, key)
        holder, key = long, match_column(long, key)
    else:
        holder, key = table, None
        if long is not None and system_column and not has_column(table, system_column):
            system_column = None  # it belongs to the group in the long table
    if system_column:
        system_column = match_column(holder, system_column)
    columns = [name for name in match_columns(holder, wanted) if name not in (key, system_column)]
    if not columns:
        raise InputError(f"{spec!r} names no column of codes. Write it like 'dx*' or 'dx1,dx2'.")
    _, texts = shared_values(holder[name] for name in columns)
    if _are_ticks(holder, columns, texts, system):
        return CodeGroup(_name(columns, "conditions"), tuple(columns), system, "ticks", key=key)
    if len(columns) == 1 and looks_like_code(columns[0]):
        raise InputError(
            f"The column's name, {columns[0]}, looks like a code. Add a first row that names it."
        )
    separator = separator_of(texts, system)
    name = _name(columns, "conditions" if system == "text" else "codes")
    return CodeGroup(name, tuple(columns), system, "cells", separator, key, system_column)


def _split_spec(spec: str, system: str, names: list[object]) -> tuple[str, str]:
    wanted, colon, named = spec.rpartition(":")
    if not colon or spec in names or not re.fullmatch(r"[\w.-]+", named.strip()):
        wanted, named = spec, system
    return wanted, re.sub(r"^icd-?(9|10)-?", r"icd\1", named.strip().lower())


def _are_ticks(table: pd.DataFrame, columns: list[str], seen: list[str], system: str) -> bool:
    if (YES | NO).isdisjoint(map(str.lower, seen)):
        return False
    texts = {name: text_values(table[name])[1] for name in columns}
    odd = {name: next((t for t in texts[name] if not is_tick(t)), None) for name in texts}
    answered = [
        name for name in texts if odd[name] is None and not all(map(is_placeholder, texts[name]))
    ]
    named_by_value = system == "text" or all(map(looks_like_code, texts))
    stray = next((name for name in texts if odd[name] is not None), None)
    if stray is not None:
        if named_by_value and not YES.isdisjoint(map(str.lower, seen)):
            raise InputError(
                f"Some cells say yes or no, but {stray!r} holds {odd[stray]!r}. "
                "Write yes, no or unknown there, or leave that column out of --codes."
            )
        return False
    if answered and not named_by_value:
        raise InputError(
            f"{answered[0]!r} holds yes and no, not codes. Add :text to --codes to read each "
            "column's name as a condition."
        )
    if answered and not any(text.lower() in NO for name in texts for text in texts[name]):
        log.warning("The yes/no columns never say no. An empty cell counts as unknown, not as no.")
    return bool(answered)


def _name(columns: list[str], otherwise: str) -> str:
    """Return what the columns' names have in common: dx for dx01 to dx15."""
    if len(columns) == 1:
        return columns[0]
    stem = os.path.commonprefix(columns)  # noqa: RUF071 (characters, not parts of a path)
    rests = [name[len(stem) :] for name in columns]
    if stem[-1:].isalpha() and any(rest[:1].islower() for rest in rests):
        stem = re.sub(r"[^\W\d_]+$", "", stem)  # asthma and anaemia share no word
    return re.sub(r"[\W\d_]+$", "", stem) or otherwise
