"""Pieces of SQL that mean the same to SQLite, PostgreSQL and DuckDB."""

import re
from collections.abc import Iterable

from learner.errors import InputError
from learner.rules.notation import number
from ontokit.tables.values import PLACEHOLDERS

MOST_COLUMNS = 1_600  # in one step; PostgreSQL stops at 1,664
VARIABLE = re.compile(r"(?<=\$)(?=[({])")
"""The middle of ${name} and $(name), which Spark and sqlcmd replace in strings and comments too."""
_BLANKS = " \t\r\n\u00a0"
_MOST_LINES = 1_000  # SQLite misjudges a very long list of VALUES, and then scans it for each cell
_LONGEST_CHAIN = 50  # SQLite refuses an expression that is 1,000 operators deep


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def real(value: float) -> str:
    """Return a float literal. It has an exponent, or DuckDB would read it as a DECIMAL."""
    text = number(value)
    return f"{text}e0" if "." in text and "e" not in text else text


def floor(value: str) -> str:
    """Return SQL for the floor of a value, without FLOOR, which some SQLite builds lack."""
    whole = f"CAST({value} AS BIGINT)"
    return f"({whole}\n      - CASE WHEN {whole} > {value} THEN 1 ELSE 0 END)"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table_name(name: str) -> str:
    """Quote a name such as `data` or `study.stays`."""
    if not all(name.split(".")):
        raise InputError(f"{name!r} is no table's name. Write it like data or study.stays.")
    return ".".join(map(identifier, name.split(".")))


def comment(text: str) -> str:
    return "-- " + VARIABLE.sub(" ", " ".join(text.split()))


def as_text(column: str) -> str:
    return f"TRIM(CAST({column} AS TEXT), {literal(_BLANKS)})"


def is_among(lowered: str, values: Iterable[str]) -> str:
    """Compare the result of LOWER with these values, whatever their letter case."""
    options = set()
    for value in values:
        if value.isascii():
            options.add(literal(value.lower()))
        else:  # SQLite's LOWER knows ASCII only
            cases = value, value.lower(), value.upper(), value.capitalize(), value.title()
            options |= {f"LOWER({literal(case)})" for case in cases}
    return f"{lowered} IN ({', '.join(sorted(options))})" if options else "1 = 0"


def is_placeholder(lowered: str) -> str:
    return f"{lowered} IN (SELECT word FROM _placeholders)"


def without(text: str, characters: str) -> str:
    for character in characters:
        text = f"REPLACE({text}, {literal(character)}, '')"
    return text


def chained(parts: list[str], operator: str) -> str:
    """Join any number of parts with an operator."""
    while len(parts) > _LONGEST_CHAIN:
        starts = range(0, len(parts), _LONGEST_CHAIN)
        parts = [f"({operator.join(parts[i : i + _LONGEST_CHAIN])})" for i in starts]
    return operator.join(parts)


def step(name: str, purpose: str, query: str) -> str:
    """Return one part of a WITH. It is materialised, or each use would work it out again."""
    return f"{comment(purpose)}\n{name} AS MATERIALIZED (\n{query}\n)"


def select(columns: list[str], rest: str) -> str:
    if len(columns) > MOST_COLUMNS:
        raise InputError(
            f"The model tests over {MOST_COLUMNS:,} columns or concepts, which is more than one "
            "query can hold. Learn a smaller one with --max-rules, or use ontokit predict."
        )
    return "  SELECT\n    " + ",\n    ".join(columns) + f"\n  {rest}"


def values(rows: Iterable[Iterable[str | int]]) -> str:
    """Return a query for these rows, a few to a line."""
    listed = [
        f"({', '.join(literal(cell) if isinstance(cell, str) else str(cell) for cell in row)})"
        for row in rows
    ]
    lines = [", ".join(listed[start : start + 4]) for start in range(0, len(listed), 4)]
    lists = (lines[start : start + _MOST_LINES] for start in range(0, len(lines), _MOST_LINES))
    return "\n  UNION ALL\n".join(
        "  SELECT * FROM (VALUES\n    " + ",\n    ".join(each) + ") AS listed" for each in lists
    )


PLACEHOLDER_STEP = step(
    "_placeholders (word)", "What stands for no value.", values([w] for w in sorted(PLACEHOLDERS))
)
