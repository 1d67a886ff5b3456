"""SQL twins of how `ontokit.dataset.parse_columns` reads numbers, dates, categories and keys.

SQLite, PostgreSQL and DuckDB share no regular expressions and no date functions, so texts are
taken apart with REPLACE and LTRIM.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from string import ascii_lowercase
from unicodedata import normalize

from learner.data.examples import KNOWN
from learner.rules.parser import fold
from ontokit.dataset.parse_columns import state_of
from ontokit.dataset.table_encoder import TableEncoder
from ontokit.exports.sql import syntax as sql
from ontokit.tables.dates import MONTHS
from ontokit.tables.missing import is_glob, is_whole
from ontokit.tables.numbers import (
    LOOKALIKES,
    NOT_MEASURED,
    THOUSANDS,
    TOP_CODES,
    UNITS,
    NumberFormat,
)

_DIGITS = "0123456789"
_IS_SQLITE = "CAST(1.0 AS TEXT) = CAST(1.00 AS TEXT)"
_TRUTHS = {"true": "1", "false": "0"}  # as SQLite stores a boolean
_STEPS = {
    "_texts": "The cells as text.",
    "_bare": "Numbers and dates, or NULL where there is no value.",
    "_parts": "How each is written.",
    "_marks": "The decimal marks that fit a number, and the parts of a date.",
    "_digits": "Plain digits, or NULL for a text that cannot be read.",
    "_rows": "Numbers as numbers, and dates as days since 1970.",
}
# In the shape of a number, AB stands for digits and CD for groups of thousands.
_SHAPES = [
    (mark, "".join(parts))
    for mark in THOUSANDS
    for parts in product(
        ["", "+", "-"],
        [*map("".join, product(["AB", "ABCD"], ["", mark, f"{mark}AB"])), f"{mark}AB"],
        ["", "eAB", "e+AB", "e-AB"],
    )
]

Added = list[tuple[str, str, str]]  # a step, the ending of a column's name, and its expression


def row_steps(
    table: str, cells: Mapping[str, str], encoder: TableEncoder, first: list[str], last: list[str]
) -> list[str]:
    """Return the steps from `_texts` to `_rows`, which also select `first` and `last`.

    Each column of `table` goes by its name in `cells`, and a numeric one has `NAME_number` too.
    """
    groups = [codes.group for codes in encoder.codes.values()]
    as_written = {g.key for g in groups} | {
        c for g in groups if g.shape == "cells" for c in g.columns
    }
    selected = defaultdict(lambda: ["*"], _texts=list(first), _rows=["*", *last])
    for name, cell in cells.items():
        # Without its table, SQLite would take the name of a missing column for a string.
        text = sql.as_text(column := f"t.{sql.identifier(name)}")
        if encoder.missing and name not in as_written:
            text = f"CASE WHEN {is_missing(text, encoder.missing)} THEN NULL ELSE {text} END"
        selected["_texts"].append(f"{text} AS {cell}")
        if name in encoder.decimals:
            written = encoder.format(name)
            added = _date(cell, written.mark) if written.is_date else _number(column, cell, written)
            for step, ending, expression in added:
                selected[step].append(f"{expression} AS {cell}_{ending}")
    shapes = sql.step("_shapes (mark, shape)", "How numbers are written.", sql.values(_SHAPES))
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
    """Return a key that joins two tables: 12.0 is 12, and a placeholder joins nothing."""
    return (
        f"CASE WHEN {sql.is_placeholder(f'LOWER({cell})')} THEN NULL\n"
        f"      WHEN LTRIM({cell}, '0123456789') = '.0' THEN REPLACE({cell}, '.0', '')\n"
        f"      ELSE {cell} END"
    )


def _number(column: str, cell: str, written: NumberFormat) -> Added:
    bare, shape, marks, digits = (f"{cell}_{n}" for n in ("bare", "shape", "marks", "digits"))
    mark, other = written.mark, written.other_mark
    plain = {m: _replaced(sql.without(bare, parts), {m: "."}) for m, parts in THOUSANDS.items()}
    fits = (f"CASE WHEN {_fits(bare, shape, each)} THEN '{each}' ELSE '' END" for each in THOUSANDS)
    reading = _case(
        (f"{marks} = '' OR {marks} IS NULL", "NULL"),
        (f"{cell}_typed = 1 OR {bare} NOT LIKE '%.%' AND {bare} NOT LIKE '%,%'", plain["."]),
        *((f"{marks} = '{each}'", plain[each]) for each in THOUSANDS),
        (
            f"EXISTS (SELECT 1 FROM _marks o WHERE o.{marks} = '{other}')",
            plain[other] if written.legacy else "NULL",
        ),
        *[(f"{bare} LIKE '%{mark}%'", "NULL")] * written.whole,
        otherwise=plain[mark],
    )
    value = _case(
        # SQLite prints a float with too few digits, so there a stored number is taken as it is.
        (f"{digits} = {cell} AND {_IS_SQLITE}", f"{cell}_stored"),
        (f"{digits} IS NOT NULL", _double(digits)),
        *(_top_code(bare, *top_code) for top_code in TOP_CODES),
    )
    if written.fraction:
        percent = (f"{cell} LIKE '%!%%' ESCAPE '!'", f"ROUND(({value}) * 1e6) / 1e8")
        value = _case(percent, otherwise=value)
    text = f"TRIM({_replaced(f'LOWER({cell})', LOOKALIKES)}, '{UNITS} ')"
    return [
        ("_texts", "stored", _case((_IS_SQLITE, _double(column)))),
        ("_texts", "typed", _case((_is_typed(column), "1"))),
        ("_bare", "bare", _case((_is_unknown(cell), "NULL"), otherwise=text)),
        ("_parts", "shape", _replaced(bare, dict.fromkeys(_DIGITS[:-1], "9"))),
        (
            "_marks",
            "marks",
            _case((f"{shape} IN ('9', '99', '999')", "'.,'"), otherwise="\n      || ".join(fits)),
        ),
        ("_digits", "digits", reading),
        ("_rows", "number", value),
    ]


def _fits(bare: str, shape: str, mark: str) -> str:
    """Return the twin of `NUMBER[mark]`, for a shape in which every digit is a 9."""
    groups = {f"{part}999": "CD" for part in THOUSANDS[mark]}
    short = _replaced(shape, groups | {"9999C": "?", "9": "AB", "BA": "", "DC": ""})
    zero_first = f"LTRIM({bare}, '+-') LIKE '0%' AND {_replaced(shape, groups)} <> {shape}"
    shapes = f"SELECT shape FROM _shapes WHERE mark = '{mark}'"
    return f"{short}\n      IN ({shapes}) AND NOT ({zero_first})"


def _top_code(bare: str, before: str, after: str, added: int) -> tuple[str, str]:
    rest = _replaced(bare, {before + after: ""})
    once = f"LENGTH({bare}) = LENGTH({rest}) + {len(before + after)}"
    whole = f"TRIM({rest}) <> '' AND LTRIM(TRIM({rest}), '{_DIGITS}') = ''"
    return (
        f"{bare} LIKE '{before}%{after}' AND {once} AND {whole}",
        f"{_double(f'TRIM({rest})')} + {added}",
    )


def _is_typed(column: str) -> str:
    """Say whether the database holds a number and not a text, in which 1.250 is no thousand."""
    sorts_first = f"COALESCE({column}, {column}) < '+0' AND CAST({column} AS TEXT) > '+0'"
    coerces = f"CAST(COALESCE(NULLIF({column}, {column}), '01') AS TEXT) <> '01'"
    return f"{coerces} OR {_IS_SQLITE} AND {sorts_first}"


def _date(cell: str, order: str) -> Added:
    """Cut the text into its first three runs of digits, and say which is which."""
    bare, added = f"{cell}_bare", Added()
    rest = bare
    for place in (1, 2, 3):
        start = f"LTRIM({rest}, '{ascii_lowercase}-/., ')"
        rest = f"LTRIM({start}, '{_DIGITS}')"
        run = f"SUBSTR({start}, 1, LENGTH({start}) - LENGTH({rest}))"
        added += [("_parts", f"run{place}", run), ("_parts", f"rest{place}", rest)]
    runs, month = [f"{cell}_run{place}" for place in "123"], f"{cell}_month"
    compact = [f"SUBSTR({runs[0]}, {span})" for span in ("1, 4", "5, 2", "7, 2")]
    forms = {
        f"{month} IS NOT NULL": [runs[1], month, runs[0], f"{cell}_rest2"],
        f"LENGTH({runs[0]}) = 8 AND SUBSTR({runs[0]}, 1, 2) IN ('18', '19', '20', '21')": [
            *compact,
            f"{cell}_rest1",
        ],
        f"LENGTH({runs[0]}) = 4": [*runs, f"{cell}_rest3"],
        "1 = 1": [*(runs[order.index(part)] for part in "ymd"), f"{cell}_rest3"],
    }
    y, m, d, time = (f"{cell}_{part}" for part in ("y", "m", "d", "time"))
    for place, part in enumerate(("y", "m", "d", "time")):
        added.append(
            ("_marks", part, _case(*((test, form[place]) for test, form in forms.items())))
        )
    whole = f"LENGTH({y}) = 4 AND LENGTH({m}) IN (1, 2) AND LENGTH({d}) IN (1, 2)"
    sound = f"{whole} AND ({time} IN ('', '.0') OR {time} LIKE '%:__%')"
    added += [("_digits", f"{p}n", _case((sound, f"CAST({cell}_{p} AS INTEGER)"))) for p in "ymd"]
    named = ((f"{bare} LIKE '%{name}%'", f"'{place}'") for place, name in enumerate(MONTHS, 1))
    return [
        ("_bare", "bare", _case((_is_unknown(cell), "NULL"), otherwise=f"LOWER({cell})")),
        ("_parts", "month", _case(*named)),
        *added,
        ("_rows", "number", _days(f"{y}n", f"{m}n", f"{d}n")),
    ]


def _days(y: str, m: str, d: str) -> str:
    """Count the days from 1970, in years that begin with March, so that a leap day comes last."""

    def quotient(value: str, divisor: int) -> str:  # DuckDB's / does not round down
        return f"({value} - {value} % {divisor}) / {divisor}"

    year = f"({y} - CASE WHEN {m} < 3 THEN 1 ELSE 0 END)"
    leap_days = f"{quotient(year, 4)} - {quotient(year, 100)} + {quotient(year, 400)}"
    months = quotient(f"(153 * (({m} + 9) % 12) + 2)", 5)
    last = _case(
        (f"{m} = 2 AND {y} % 4 = 0 AND ({y} % 100 > 0 OR {y} % 400 = 0)", "29"),
        (f"{m} = 2", "28"),
        (f"{m} IN (4, 6, 9, 11)", "30"),
        (f"{m} BETWEEN 1 AND 12", "31"),
    )
    days = f"365 * {year} + {leap_days} + {months} + {d} - 719469"
    return _case((f"{y} > 0 AND {d} BETWEEN 1 AND {last}", _double(days)))


def _is_unknown(cell: str) -> str:
    return f"{sql.is_placeholder(f'LOWER({cell})')} OR LOWER({cell}) = '{NOT_MEASURED}'"


def _case(*branches: tuple[str, str], otherwise: str | None = None) -> str:
    lines = [f"WHEN {test} THEN {result}" for test, result in branches]
    return "CASE " + "\n      ".join(lines + [f"ELSE {otherwise}"] * bool(otherwise)) + " END"


def _replaced(text: str, replacements: Mapping[str, str]) -> str:
    for old, new in replacements.items():
        text = text if old == new else f"REPLACE({text}, {sql.literal(old)}, {sql.literal(new)})"
    return text


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"
