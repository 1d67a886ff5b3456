"""SQL twins of how `ontokit.dataset.parse_columns` reads a table's cells."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from unicodedata import normalize

from learner.data.examples import KNOWN
from learner.rules.parser import fold
from ontokit.dataset.parse_columns import state_of
from ontokit.dataset.table_encoder import TableEncoder
from ontokit.exports.sql import syntax as sql
from ontokit.exports.sql.dates import date_columns
from ontokit.exports.sql.numbers import SHAPES, number_columns
from ontokit.tables.missing import is_glob, is_whole

_TRUTHS = {"true": "1", "false": "0"}  # as SQLite stores a boolean
_STEPS = {
    "_texts": "The cells as text.",
    "_bare": "Numbers and dates, or NULL where there is no value.",
    "_parts": "How each is written.",
    "_marks": "The decimal marks that fit a number, and the parts of a date.",
    "_digits": "Plain digits, or NULL for a text that cannot be read.",
    "_rows": "Numbers as numbers, and dates as days since 1970.",
}


def row_steps(
    table: str, cells: Mapping[str, str], encoder: TableEncoder, first: list[str], last: list[str]
) -> list[str]:
    """Return the steps from `_texts` to `_rows`, which also select `first` and `last`.

    Each column of `table` goes by its name in `cells`, and a numeric one has `NAME_number` too.
    """
    groups = [codes.group for codes in encoder.codes.values()]
    coded = {name for group in groups if group.shape == "cells" for name in group.columns}
    as_written = coded | {group.key for group in groups}  # lists of codes are judged part by part
    selected = defaultdict(lambda: ["*"], _texts=list(first), _rows=["*", *last])
    for name, cell in cells.items():
        # Without its table, SQLite would take the name of a missing column for a string.
        text = sql.as_text(column := f"t.{sql.identifier(name)}")
        if encoder.missing and name not in as_written:
            text = f"CASE WHEN {is_missing(text, encoder.missing)} THEN NULL ELSE {text} END"
        selected["_texts"].append(f"{text} AS {cell}")
        if name in encoder.decimals:
            written = encoder.format(name)
            added = (
                date_columns(cell, written.mark)
                if written.is_date
                else number_columns(column, cell, written)
            )
            for step, ending, expression in added:
                selected[step].append(f"{expression} AS {cell}_{ending}")
    shapes = sql.step("_shapes (mark, shape)", "How numbers are written.", sql.values(SHAPES))
    steps, source = [shapes] if "_marks" in selected else [], f"{table} t"
    for step in filter(selected.__contains__, _STEPS):
        steps.append(sql.step(step, _STEPS[step], sql.select(selected[step], f"FROM {source}")))
        source = step
    return steps


def is_unreadable(cell: str) -> str:
    """Return the condition that a numeric cell of `_rows` has a text which `predict` refuses."""
    return f"({cell}_bare IS NOT NULL AND {cell}_number IS NULL)"


def is_missing(text: str, missing: Sequence[str]) -> str:
    lowered = f"REPLACE(LOWER({text}), '\N{MINUS SIGN}', '-')"
    tests = [sql.is_among(lowered, [value for value in missing if not is_glob(value)])]
    if wholes := [value + mark for value in filter(is_whole, missing) for mark in ".,"]:
        tests.append(f"""{sql.is_among(f"RTRIM({lowered}, '0')", wholes)} AND {text} LIKE '%0'""")
    for glob in filter(is_glob, missing):
        like = re.sub("[!%_]", r"!\g<0>", glob).replace("*", "%").replace("?", "_")
        tests.append(f"{lowered} LIKE LOWER({sql.literal(like)}) ESCAPE '!'")
    return f"({' OR '.join(tests)})"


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


def key(cell: str) -> str:
    """Return a key that joins two tables: 12.00 is 12, and a placeholder joins nothing."""
    return (
        f"CASE WHEN {sql.is_placeholder(f'LOWER({cell})')} THEN NULL\n"
        f"      WHEN RTRIM(LTRIM({cell}, '0123456789'), '0') = '.' AND {cell} LIKE '%_.%0'\n"
        f"      THEN RTRIM(RTRIM({cell}, '0'), '.')\n"
        f"      ELSE {cell} END"
    )
