"""Read one nominal, ordinal or numeric column as the values of its attribute."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from learner.data.examples import IRRELEVANT, KNOWN, NOT_APPLICABLE, UNKNOWN, Indices, Values
from learner.data.schema import Attribute
from learner.errors import InputError
from ontokit.tables import is_number, is_placeholder, is_unknown, parse_numbers, text_values

NOT_MEASURED = "none"  # in a column of numbers; among categories it is a value like any other

_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0")


def fold(text: str) -> str:
    """Return what the spellings of one category have in common: `Yes` and `yes`, `1.0` and `1`."""
    whole = _WHOLE_FLOAT.fullmatch(text)
    return whole[1] if whole else normalize("NFC", text.lower())


def state_of(text: str) -> int:
    if is_unknown(text):
        return UNKNOWN
    return {"n/a": NOT_APPLICABLE, "*": IRRELEVANT}.get(text.lower(), KNOWN)


def states(texts: Sequence[str]) -> NDArray[np.int8]:
    """Return the state of each text, and last that of an empty cell."""
    return np.array([*map(state_of, texts), UNKNOWN], np.int8)


def categories(codes: Indices, texts: Sequence[str]) -> dict[str, list[str]]:
    """Group a column's known texts by category, each under its most frequent spelling."""
    counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
    spellings: dict[str, list[str]] = {}
    for index in np.argsort(-counts, kind="stable").tolist():
        if state_of(texts[index]) == KNOWN:
            spellings.setdefault(fold(texts[index]), []).append(texts[index])
    return {spellings[key][0]: spellings[key] for key in sorted(spellings, key=_natural)}


def _natural(text: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)]


def read_categories(attribute: Attribute, series: pd.Series) -> tuple[Values, list[str]]:
    """Return the column, and the texts in it that are not in the attribute's domain."""
    codes, texts = text_values(series)
    place = {fold(value): index for index, value in enumerate(attribute.domain)}
    state = states(texts)
    values = np.array([*(place.get(fold(text), -1) for text in texts), -1], np.float64)
    values[state != KNOWN] = np.nan
    return Values(values[codes], state[codes]), [texts[i] for i in np.flatnonzero(values == -1)]


def read_numbers(series: pd.Series, decimal: str | None) -> Values:
    if series.dtype.kind == "m":
        series = series.dt.total_seconds() / 86_400
    if is_plainly_numeric(series):
        column = Values.of(series.to_numpy(np.float64, na_value=np.nan))
    else:
        codes, texts = text_values(series)
        texts = as_measurements(texts)
        try:
            numbers = parse_numbers(texts, decimal)
        except InputError as error:
            raise InputError(f"In {series.name}, {error}") from error
        if numbers is None:
            raise not_a_number(str(series.name), texts)
        state = states(texts)
        state[:-1][np.isnan(numbers) & (state[:-1] == KNOWN)] = UNKNOWN  # a dash
        column = Values(np.append(numbers, np.nan)[codes], state[codes])
    if np.isinf(column.values).any():
        raise InputError(f"{series.name} holds an infinite number. Leave such cells empty.")
    return column


def is_plainly_numeric(series: pd.Series) -> bool:
    """A float32 is not: it is read through its text, so that 1.1 stays 1.1."""
    return series.dtype.kind in "ium" or str(series.dtype).lower().startswith(("float64", "double"))


def as_measurements(texts: Sequence[str]) -> list[str]:
    return ["N/A" if text.lower() == NOT_MEASURED else text for text in texts]


def stray_texts(texts: Sequence[str]) -> list[str]:
    return [text for text in texts if not is_placeholder(text) and not is_number(text)]


def not_a_number(name: str, texts: Sequence[str]) -> InputError:
    stray = next(iter(stray_texts(texts)), "several units")
    return InputError(
        f"{name} is a column of numbers, but it holds {stray[:40]!r}. Write a number there, or ? "
        "if it is unknown. A column of categories needs --nominal when the model is learned."
    )
