"""Columns by name or glob."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from fnmatch import fnmatchcase
from unicodedata import normalize

import pandas as pd

from learner.errors import InputError

MAX_COLUMNS = 20_000

ColumnNames = str | Iterable[str]


def match_columns(table: pd.DataFrame | Iterable[str], wanted: ColumnNames) -> list[str]:
    """Return the columns that `wanted` names: "a,b,dx*", or a list of such names and globs.

    An exact name wins. Failing that, letter case, spaces and underscores do not count.
    """
    names = [str(name) for name in table]
    exact = set(names)
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in exact else filter(None, map(str.strip, wanted.split(",")))
    found = [
        name for part in wanted for name in ([part] if part in exact else _loosely(names, part))
    ]
    return list(dict.fromkeys(found))


def match_column(table: pd.DataFrame | Iterable[str], wanted: str) -> str:
    """Return the one column that `wanted` names."""
    if isinstance(table, pd.DataFrame) and wanted in table.columns:
        return wanted  # without a pass over a header that may have thousands of names
    first, *others = match_columns(table, [wanted])
    if others:
        raise InputError(f"{wanted!r} could be {first!r} or {others[0]!r}. Name one column.")
    return first


def has_column(table: pd.DataFrame | Iterable[str], wanted: ColumnNames) -> bool:
    """Return whether `match_columns` finds all that `wanted` names."""
    try:
        return bool(match_columns(table, wanted))
    except InputError:
        return False


@contextmanager
def in_column(name: object) -> Iterator[None]:
    """Put a column's name before the message of any `InputError` in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"In {name}, {error}") from error


def check_names(names: list[str], origin: str) -> None:
    """Refuse a header that is too wide, or that uses a name twice."""
    if len(names) > MAX_COLUMNS:
        raise InputError(
            f"{origin} has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep those that the study needs."
        )
    for name, count in Counter(names).items():
        if name and count > 1:
            raise InputError(f"{origin} has {count} columns named {name!r}. Rename or remove one.")


def _loosely(names: list[str], wanted: str) -> list[str]:
    found = [name for name in names if _without_spaces(name) == _without_spaces(wanted)]
    if len(found) > 1:
        raise InputError(f"{wanted!r} could be {found[0]!r} or {found[1]!r}. Spell it exactly.")
    found = found or [name for name in names if fnmatchcase(_folded(name), _folded(wanted))]
    if not found:
        raise InputError(f"No column matches {wanted!r}. {_hint(names, wanted)}")
    return found


def _folded(name: str) -> str:
    return normalize("NFC", name.strip().casefold()).replace(" ", "_")


def _without_spaces(name: str) -> str:
    return re.sub(r"[\s_]", "", _folded(name))


def _hint(names: list[str], wanted: str) -> str:
    spelled = {_folded(name): name for name in names}
    if near := get_close_matches(_folded(wanted).strip("*"), spelled, n=1):
        return f"Did you mean {spelled[near[0]]!r}?"
    more = f" and {len(names) - 12:,} more" if len(names) > 12 else ""
    return f"The columns are {', '.join(name[:40] for name in names[:12])}{more}."
