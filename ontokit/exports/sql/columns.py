"""SQL twins of how `ontokit.dataset.parse_columns` reads numbers, categories and keys."""

import re
from collections.abc import Iterable, Sequence
from unicodedata import normalize

from learner.data.examples import KNOWN
from ontokit.dataset.parse_columns import NOT_MEASURED, fold, state_of
from ontokit.exports.sql import syntax as sql

_IS_SQLITE = "CAST(1.0 AS TEXT) = CAST(1.00 AS TEXT)"
_TRUTHS = {"true": "1", "false": "0"}  # as SQLite stores a boolean


def has_value(cell: str, wanted: Iterable[str], domain: Sequence[str]) -> str:
    """Return the condition that a cell's text is one of these categories."""
    written = []
    for value in (value for value in wanted if state_of(value) == KNOWN):
        written += [value, fold(value), normalize("NFC", value), normalize("NFD", value)]
        if re.fullmatch(r"-?\d+", fold(value)):
            written.append(f"{fold(value)}.0")
        if {*map(fold, domain)} <= _TRUTHS.keys():
            written.append(_TRUTHS[fold(value)])
    return sql.is_among(f"LOWER({cell})", written)


def digits(cell: str, decimal: str, source: str) -> str:
    """Return a number's text as a database can cast it, or NULL if there is no number.

    The decimal mark is that of training, unless some value in `source` rules that out.
    """
    other = "," if decimal == "." else "."
    lowered = f"REPLACE(LOWER({cell}), '\N{MINUS SIGN}', '-')"
    bare = sql.without(f"TRIM({lowered}, '$€£%')", " '\u00a0\u202f")
    cannot_part_thousands = (
        f"{cell} LIKE '%{other}%' AND ({bare} NOT LIKE '%_{other}___' "
        f"AND {cell} NOT LIKE '%{other}___{decimal}%'\n        "
        f"OR LTRIM({cell}, '+-') LIKE '0{other}%' OR {cell} LIKE '%{decimal}%{other}%')"
    )
    plain = {".": f"REPLACE({bare}, ',', '')", ",": f"REPLACE(REPLACE({bare}, '.', ''), ',', '.')"}
    return (
        f"CASE WHEN {sql.is_placeholder(f'LOWER({cell})')} OR LOWER({cell}) = '{NOT_MEASURED}' "
        f"THEN NULL\n      WHEN EXISTS (SELECT 1 FROM {source} WHERE {cannot_part_thousands})\n"
        f"      THEN {plain[other]}\n      ELSE {plain[decimal]} END"
    )


def is_no_number(text: str) -> str:
    """SQLite would cast such a text to 0 without a word."""
    return f"(LTRIM({text}, '0123456789.e+-') <> '' OR LTRIM({text}, '.e+-') = '')"


def number(text: str, cell: str, stored: str) -> str:
    """SQLite prints a float with too few digits, so there a stored number is taken as it is."""
    return (
        f"CASE WHEN {is_no_number(text)} THEN NULL\n"
        f"      WHEN {text} = {cell} AND {_IS_SQLITE} THEN {stored}\n"
        f"      ELSE CAST({text} AS DOUBLE PRECISION) END"
    )


def stored_number(column: str) -> str:
    return f"CASE WHEN {_IS_SQLITE} THEN CAST({column} AS DOUBLE PRECISION) END"


def key(cell: str) -> str:
    """Return a key that joins two tables: 12.0 is 12, and a placeholder joins nothing."""
    return (
        f"CASE WHEN {sql.is_placeholder(f'LOWER({cell})')} THEN NULL\n"
        f"      WHEN LTRIM({cell}, '0123456789') = '.0' THEN REPLACE({cell}, '.0', '')\n"
        f"      ELSE {cell} END"
    )
