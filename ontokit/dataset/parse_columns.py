"""Read one nominal, ordinal or numeric column as the values of its attribute."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learner.data.examples import (
    IRRELEVANT,
    KNOWN,
    NOT_APPLICABLE,
    UNKNOWN,
    Floats,
    Indices,
    Values,
)
from learner.data.schema import Attribute
from learner.errors import InputError
from learner.rules.parser import fold
from ontokit.tables import is_number, is_placeholder, is_unknown, text_values
from ontokit.tables.columns import in_column
from ontokit.tables.dates import DATES, MONTHS, check_swapped, date_order, is_date, parse_date
from ontokit.tables.missing import missing_pattern
from ontokit.tables.numbers import (
    LOOKALIKES,
    NOT_MEASURED,
    NUMBER,
    TOP_CODES,
    UNITS,
    NumberFormat,
    check_percentages,
    is_top_code,
    likelier_mark,
    parse_numbers,
    shown_mark,
    units_of,
)
from ontokit.tables.values import PLACEHOLDERS

ANY_OTHER = "(any other)"
"""A category for the values that only a later table has, which meet a `!=`."""


def state_of(text: str) -> int:
    """Return whether a text is known, unknown, not applicable or irrelevant."""
    if is_unknown(text):
        return UNKNOWN
    return {"n/a": NOT_APPLICABLE, "*": IRRELEVANT}.get(text.lower(), KNOWN)


def states(texts: Sequence[str]) -> NDArray[np.int8]:
    """Return `state_of` each text, then UNKNOWN, so that an empty cell's index -1 finds it."""
    return np.array([*map(state_of, texts), UNKNOWN], np.int8)


def categories(codes: Indices, texts: Sequence[str]) -> dict[str, list[str]]:
    """Group a column's known texts by category, each under its most frequent spelling."""
    counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
    spellings: dict[str, list[str]] = {}
    for index in np.argsort(-counts, kind="stable").tolist():
        if state_of(texts[index]) == KNOWN:
            spellings.setdefault(fold(texts[index]), []).append(texts[index])
    return {spellings[key][0]: spellings[key] for key in sorted(spellings, key=_natural_order)}


def _natural_order(text: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


def read_categories(attribute: Attribute, series: pd.Series) -> tuple[Values, list[str]]:
    """Return the column, and the texts in it that are not in the attribute's domain."""
    codes, texts = text_values(series)
    place = {fold(value): index for index, value in enumerate(attribute.domain)}
    state = states(texts)
    values = np.array([*(place.get(fold(text), -1) for text in texts), -1], np.float64)
    values[state != KNOWN] = np.nan
    return Values.of(values, state).take(codes), [texts[i] for i in np.flatnonzero(values == -1)]


def read_numbers(series: pd.Series, written: NumberFormat | str | None) -> Values:
    """Return a column as numbers or days. `written` is a format or its mark; None infers it."""
    if series.dtype.kind == "m":
        series = series.dt.total_seconds() / 86_400
    if not isinstance(written, NumberFormat):
        written = NumberFormat(written or _inferred_mark(series))
    if written.is_date and isinstance(series.dtype, np.dtype) and series.dtype.kind == "M":
        days = series.to_numpy().astype("datetime64[D]").astype(np.float64)
        return Values.of(np.where(series.isna(), np.nan, days))
    if is_plainly_numeric(series) and not written.is_date:
        column = Values.of(series.to_numpy(np.float64, na_value=np.nan))
    else:
        codes, texts = text_values(series)
        texts = ["N/A" if text.lower() == NOT_MEASURED else text for text in texts]
        with in_column(series.name):
            if written.is_date:
                check_swapped(texts)
                numbers = np.array([parse_date(text, written.mark) for text in texts], np.float64)
            else:
                typed = series.dtype.kind == "f"
                numbers = parse_numbers(texts, NumberFormat() if typed else written)
        if unread := measurements([texts[place] for place in np.flatnonzero(np.isnan(numbers))]):
            raise unreadable(str(series.name), unread[0], written.mark if written.is_date else "")
        state = states(texts)
        state[:-1][np.isnan(numbers) & (state[:-1] == KNOWN)] = UNKNOWN  # a dash
        column = Values.of(np.append(numbers, np.nan), state).take(codes)
    if np.isinf(column.factorized.values).any():
        raise InputError(f"{series.name} holds an infinite number. Leave such cells empty.")
    return column


def read_quantities(series: pd.Series) -> Floats:
    """Return a numeric outcome or a follow-up time, with NaN where it is unknown.

    Anything but an exact number is refused, with its record: text, a date, 30+, a second unit.
    """
    if is_plainly_numeric(series):
        return read_numbers(series, ".").values
    codes, texts = text_values(series)
    known = measurements(texts)
    unit, *other_units = sorted(units_of(known)) or [""]
    for text in known:
        is_exact = is_number(text) and not is_top_code(text)
        if not is_exact or any(other in text for other in other_units):
            record = np.argmax(codes == texts.index(text)) + 1
            raise InputError(
                f"{series.name} holds {text[:40]!r} in record {record:,}, which is not "
                f"{f'in {unit}' if is_exact else 'an exact number'}. Write a number there, or "
                "name it in --missing if it means unknown."
            )
    with in_column(series.name):
        mark = "." if series.dtype.kind == "f" else shown_mark(known) or likelier_mark(known)
        check_percentages(known, mark)
    return read_numbers(series, mark).values


def script_tables(missing: tuple[str, ...]) -> dict[str, object]:
    """Return what report/static/numbers.js needs to read a text as `read_numbers` does."""
    return {
        "unknown": sorted({*PLACEHOLDERS, NOT_MEASURED}),
        "missing": missing_pattern(missing),
        "units": UNITS,
        "lookalikes": LOOKALIKES,
        "patterns": NUMBER,
        "topCodes": TOP_CODES,
        "dates": list(DATES.items()),
        "months": MONTHS,
    }


def _inferred_mark(series: pd.Series) -> str:
    texts = measurements(text_values(series)[1])
    with in_column(series.name):
        if order := date_order(texts):
            return order
        if series.dtype.kind in "iuf" or not all(map(is_number, texts)):
            return "."
        return shown_mark(texts) or likelier_mark(texts)


def is_plainly_numeric(series: pd.Series) -> bool:
    """Return whether a column needs no parsing. A float32 does, so that 1.1 stays 1.1."""
    return series.dtype.kind in "ium" or str(series.dtype).lower().startswith(("float64", "double"))


def measurements(texts: Sequence[str]) -> list[str]:
    """Return the texts that should be numbers: all but placeholders and `NOT_MEASURED`."""
    return [text for text in texts if not is_placeholder(text) and text.lower() != NOT_MEASURED]


def unreadable(name: str, text: str, order: str = "") -> InputError:
    """Return the error for a text that is no number or, if an `order` is given, no date."""
    if "d" in order and is_date(text):
        return InputError(
            f"{name} holds {text[:40]!r}, but the dates learned from do not show that order of day "
            "and month. Write dates like 2020-04-03."
        )
    kinds = {"": ("numbers", "a number"), "ym": ("months", "a month like 2020-04")}
    kind, mend = kinds.get(order, ("dates", "a date like 2020-04-03"))
    return InputError(
        f"{name} is a column of {kind}, but it holds {text[:40]!r}. Write {mend} there, or ? if "
        "it is unknown. When learning, --missing makes it unknown, and --nominal makes categories."
    )
