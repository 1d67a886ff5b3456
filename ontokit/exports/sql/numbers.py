"""The SQL twin of `ontokit.tables.numbers`.

SQLite, PostgreSQL and DuckDB share no regular expressions, so a text is reduced to its shape with
REPLACE, and the shape is looked up.
"""

from collections.abc import Mapping
from itertools import product

from ontokit.exports.sql import syntax as sql
from ontokit.tables.numbers import (
    LOOKALIKES,
    NOT_MEASURED,
    THOUSANDS,
    TOP_CODES,
    UNITS,
    NumberFormat,
)

DIGITS = "0123456789"
_IS_SQLITE = "CAST(1.0 AS TEXT) = CAST(1.00 AS TEXT)"
# In the shape of a number, AB stands for digits and CD for groups of thousands.
SHAPES = [
    (mark, "".join(parts))
    for mark in THOUSANDS
    for parts in product(
        ["", "+", "-"],
        [*map("".join, product(["AB", "ABCD"], ["", mark, f"{mark}AB"])), f"{mark}AB"],
        ["", "eAB", "e+AB", "e-AB"],
    )
]

Added = list[tuple[str, str, str]]  # a step, the ending of a column's name, and its expression


def number_columns(column: str, cell: str, written: NumberFormat) -> Added:
    bare, shape, marks, digits = (f"{cell}_{n}" for n in ("bare", "shape", "marks", "digits"))
    mark, other = written.mark, written.other_mark
    plain = {m: _replaced(sql.without(bare, parts), {m: "."}) for m, parts in THOUSANDS.items()}
    fits = (f"CASE WHEN {_fits(bare, shape, each)} THEN '{each}' ELSE '' END" for each in THOUSANDS)
    reading = case(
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
    value = case(
        # SQLite prints a float with too few digits, so there a stored number is taken as it is.
        (f"{digits} = {cell} AND {_IS_SQLITE}", f"{cell}_stored"),
        (f"{digits} IS NOT NULL", double(digits)),
        *(_top_code(bare, *top_code) for top_code in TOP_CODES),
    )
    if written.fraction:
        percent = (f"{cell} LIKE '%!%%' ESCAPE '!'", f"ROUND(({value}) * 1e6) / 1e8")
        value = case(percent, otherwise=value)
    text = f"TRIM({_replaced(f'LOWER({cell})', LOOKALIKES)}, '{UNITS} ')"
    return [
        ("_texts", "stored", case((_IS_SQLITE, double(column)))),
        ("_texts", "typed", case((_is_typed(column), "1"))),
        ("_bare", "bare", case((is_unknown(cell), "NULL"), otherwise=text)),
        ("_parts", "shape", _replaced(bare, dict.fromkeys(DIGITS[:-1], "9"))),
        (
            "_marks",
            "marks",
            case((f"{shape} IN ('9', '99', '999')", "'.,'"), otherwise="\n      || ".join(fits)),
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
    whole = f"TRIM({rest}) <> '' AND LTRIM(TRIM({rest}), '{DIGITS}') = ''"
    return (
        f"{bare} LIKE '{before}%{after}' AND {once} AND {whole}",
        f"{double(f'TRIM({rest})')} + {added}",
    )


def _is_typed(column: str) -> str:
    """Return SQL for whether the column holds numbers and not text, so that 1.250 is 1.25."""
    sorts_first = f"COALESCE({column}, {column}) < '+0' AND CAST({column} AS TEXT) > '+0'"
    coerces = f"CAST(COALESCE(NULLIF({column}, {column}), '01') AS TEXT) <> '01'"
    return f"{coerces} OR {_IS_SQLITE} AND {sorts_first}"


def is_unknown(cell: str) -> str:
    return f"{sql.is_placeholder(f'LOWER({cell})')} OR LOWER({cell}) = '{NOT_MEASURED}'"


def case(*branches: tuple[str, str], otherwise: str | None = None) -> str:
    lines = [f"WHEN {test} THEN {result}" for test, result in branches]
    return "CASE " + "\n      ".join(lines + [f"ELSE {otherwise}"] * bool(otherwise)) + " END"


def _replaced(text: str, replacements: Mapping[str, str]) -> str:
    for old, new in replacements.items():
        text = text if old == new else f"REPLACE({text}, {sql.literal(old)}, {sql.literal(new)})"
    return text


def double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"
