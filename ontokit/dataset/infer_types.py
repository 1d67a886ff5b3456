"""Decide what kind of attribute each plain column is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from learner.data.schema import Attribute
from learner.errors import InputError
from learner.progress import log
from learner.rules.parser import fold
from ontokit.dataset import parse_columns
from ontokit.dataset.drift import some
from ontokit.dataset.missing_codes import listed_codes, missing_codes
from ontokit.dataset.spec import DataSpec, listed
from ontokit.tables import is_number, is_placeholder, match_columns, text_values
from ontokit.tables.bands import in_order, is_band
from ontokit.tables.checks import stop_unless_accepted
from ontokit.tables.columns import in_column
from ontokit.tables.dates import date_order
from ontokit.tables.numbers import (
    NumberFormat,
    ambiguous_numbers,
    check_percentages,
    is_top_code,
    likelier_mark,
    parse_numbers,
    shown_mark,
    units_of,
)
from ontokit.tables.values import cell_text, encoded

MAX_CATEGORIES = 1_000
# With more distinct numbers than this and hardly any other text, a column is meant to be numeric.
FEW_NUMBERS = 10
FEW_WORDS = 3

_IDENTIFIER = re.compile(r"(?i:(^|[_ .])(id|nbr|mrn|key))$|[a-z]I[Dd]$|^Unnamed: \d+$")
_LEADING_ZERO = re.compile(r"0\d{2,}")


def plain_attributes(
    table: pd.DataFrame, names: Sequence[str], spec: DataSpec
) -> tuple[list[Attribute], dict[str, str]]:
    """Return the attributes of these columns, and the `NumberFormat.mark` of the numeric ones."""
    nominal = {name for pattern in listed(spec.nominal) for name in match_columns(table, pattern)}
    orders = {
        n: order for pattern, order in spec.orders().items() for n in match_columns(table, pattern)
    }
    attributes, dates, numeric, padded = [], {}, [], []
    for name in names:
        series = table[name]
        if name in orders:
            attributes.append(_ordinal(series, orders[name]))
        elif name in nominal:
            attributes.append(_nominal(series))
        elif isinstance(series.dtype, pd.CategoricalDtype) and series.dtype.ordered:
            levels = [cell_text(level) for level in series.cat.categories]
            attributes.append(
                _ordinal(series, [text for text in levels if not is_placeholder(text)])
            )
        elif _IDENTIFIER.search(name) and (distinct := _distinct(series)) > max(len(series) / 2, 2):
            # Only an id that repeats has rows to keep together.
            say = log.warning if not spec.id and distinct < series.count() else log.debug
            hint = " If it names the patient, give it as --id." * (not spec.id)
            say(f"{name} looks like an identifier and is left out.{hint}")
        elif date_parts := _date_order(series):
            attributes.append(Attribute(name, "numeric", is_date=True, is_month=date_parts == "ym"))
            dates[name] = date_parts
        elif not (zeros := _has_leading_zeros(series)) and _is_numeric(series):
            attributes.append(Attribute(name, "numeric"))
            numeric.append(series)
        elif (distinct := _distinct(series)) > min(MAX_CATEGORIES, max(50, len(series) / 2)):
            log.warning(
                f"{name} has {distinct:,} different values and is left out. If it holds codes, "
                "name it in --codes; to keep it as categories, in --nominal."
            )
        else:
            attributes.append(_with_ordered_bands(_nominal(series)))
            _warn_of_lists(attributes[-1])
            padded += [name] if zeros else []
    if padded:
        log.warning(
            f"Numbers with leading zeros, as codes have, are read as categories in {some(padded)}. "
            "Name columns of codes in --codes."
        )
    marks = _decimal_marks(numeric)
    _check_missing_codes(numeric, marks, spec)
    return attributes, marks | dates


def _distinct(series: pd.Series) -> int:
    return len(encoded(series)[1])


def _texts(series: pd.Series) -> list[str]:
    return parse_columns.measurements(text_values(series)[1])


def _date_order(series: pd.Series) -> str | None:
    if series.dtype.kind == "M":
        return "ymd"
    if series.dtype.kind in "bm" or (
        series.dtype.kind in "iuf" and not series.dropna().between(18e6, 22e6).all()
    ):
        return None
    with in_column(series.name):
        return date_order(_texts(series))


def _has_leading_zeros(series: pd.Series) -> bool:
    texts = [] if series.dtype.kind in "biufm" else _texts(series)
    zeros = sum(map(bool, map(_LEADING_ZERO.fullmatch, texts)))
    return zeros > FEW_WORDS and sum(map(is_number, texts)) > FEW_NUMBERS


def _is_numeric(series: pd.Series) -> bool:
    name = str(series.name)
    if series.dtype.kind == "m":
        log.debug(f"{name} holds durations, which are read as days.")
    if parse_columns.is_plainly_numeric(series):
        return True
    if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.categories.dtype.kind in "iuf":
        return False
    texts = _texts(series)
    words = [text for text in texts if not is_number(text)]
    numbers = len(texts) - len(words)
    if numbers > FEW_NUMBERS and 0 < len(words) <= FEW_WORDS:
        raise parse_columns.unreadable(name, words[0])
    if numbers > max(FEW_NUMBERS, len(words)) and words:
        log.warning(f"{name} mixes numbers with text such as {words[0]!r}, so it is not numeric.")
    if words or not numbers or len(units_of(texts)) > 1:  # dollars and euros do not compare
        return False
    tops = [text for text in texts if text[0] in ">≥" or text[-1] in "+%"]
    tops = list(filter(is_top_code, tops))
    if tops and numbers <= FEW_NUMBERS and (len(tops) > 1 or numbers == 1 or not in_order(texts)):
        return False  # grades such as 1+ and 2+
    for text, number in zip(tops, parse_numbers(tops, NumberFormat()), strict=True):
        log.warning(f"In {name}, {text!r} is read as {number:g}.")
    return True


def _decimal_marks(columns: Sequence[pd.Series]) -> dict[str, str]:
    """Return each column's decimal mark. One that could have either takes that of the others."""
    written = [(series, _texts(series)) for series in columns if series.dtype.kind not in "iufm"]
    marks = dict.fromkeys((str(series.name) for series in columns), ".")
    shown = {}
    for series, texts in written:
        with in_column(series.name):
            shown[series.name] = shown_mark(texts)
    usual = set(filter(None, shown.values()))
    for series, texts in written:
        with in_column(series.name):
            mark = shown[series.name] or (min(usual) if len(usual) == 1 else likelier_mark(texts))
            check_percentages(texts, mark)
        marks[str(series.name)] = mark
        if not shown[series.name] and (unclear := ambiguous_numbers(texts)):
            (number,) = parse_numbers(unclear[:1], NumberFormat(mark))
            say = log.debug if len(usual) == 1 or "," in unclear[0] else log.warning
            say(
                f"In {series.name}, {unclear[0]} is read as {number:g}. If that is wrong, save the "
                "column with no thousands separator, or with four decimals."
            )
    return marks


def _check_missing_codes(
    columns: Sequence[pd.Series], marks: dict[str, str], spec: DataSpec
) -> None:
    found = {}
    for series in columns:
        if codes := missing_codes(
            parse_columns.read_numbers(series, marks[str(series.name)]).values
        ):
            found[str(series.name)] = codes
    if found:
        values = listed_codes(found)
        stop_unless_accepted(
            "missing-codes",
            f"Among the numbers of {some([*found])}, {values} may be codes for a missing value. "
            f"Empty those cells, or add --missing={values}, which holds for every column.",
            spec.accept,
        )


def _with_ordered_bands(attribute: Attribute) -> Attribute:
    """Order bands such as [70-80). Two values need no order."""
    bands = list(filter(is_band, attribute.domain))
    if len(bands) < 3 or not (order := in_order(bands)):
        return attribute
    if others := [value for value in attribute.domain if value not in bands]:
        if len(others) < 3:
            log.warning(
                f"The bands of {attribute.name} are not ordered, as {others[0]!r} is none. If it "
                "means unknown, name it in --missing; else give the order with --ordinal."
            )
        return attribute
    return Attribute(attribute.name, "ordinal", tuple(order))


def _nominal(series: pd.Series) -> Attribute:
    found = parse_columns.categories(*text_values(series))
    if merged := next((each for each in found.values() if len(each) > 1), None):
        log.warning(
            f"In {series.name}, spellings such as {merged[0]!r} and {merged[1]!r} are one value."
        )
    alike: dict[str, str] = {}
    for value in found:
        plain = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
        if (other := alike.setdefault(" ".join(plain.split()), value)) != value:
            log.warning(f"In {series.name}, {other!a} and {value!a} look alike but are two values.")
    return Attribute(str(series.name), "nominal", tuple(found))


def _warn_of_lists(attribute: Attribute) -> None:
    """Warn of a category such as "a;b" whose parts all occur in other categories too."""
    lists = [re.split(r"\s*[;|]\s*", value) for value in attribute.domain]
    parts = Counter(part for each in lists for part in set(each))
    for value, each in zip(attribute.domain, lists, strict=True):
        if len(each) > 1 and all(parts[part] > 1 for part in each):
            log.warning(
                f"{attribute.name} holds lists such as {value[:40]!r}, each read as one category. "
                f"To read their parts, name it in --codes (with :text for conditions' names)."
            )
            return


def _ordinal(series: pd.Series, order: Sequence[str]) -> Attribute:
    name = str(series.name)
    if len({fold(value) for value in order}) < max(len(order), 2):
        raise InputError(f"Give each value of {name} once, from low to high: {name}=LOW,...,HIGH.")
    attribute = Attribute(name, "ordinal", tuple(order))
    values, unseen = parse_columns.read_categories(attribute, series)
    if unseen:
        rows = int(np.count_nonzero(values.values == -1))
        raise InputError(
            f"{name} holds {unseen[0]!r}, which its --ordinal order lacks ({rows:,} rows have "
            "such values). Add it to the order, or write ? in those cells."
        )
    return attribute
