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
from ontokit.dataset import parse_columns
from ontokit.dataset.spec import DataSpec, listed
from ontokit.tables import decimal_mark, is_placeholder, match_columns, text_values
from ontokit.tables.values import cell_text, encoded

MAX_CATEGORIES = 1_000
# With more distinct numbers than this and hardly any other text, a column is meant to be numeric.
FEW_NUMBERS = 10
FEW_STRAYS = 3

_IDENTIFIER = re.compile(r"(?i:(^|[_ .])(id|nbr|mrn|key))$|[a-z]I[Dd]$|^Unnamed: \d+$")
_LEADING_ZERO = re.compile(r"0\d{2,}")


def plain_attributes(
    table: pd.DataFrame, names: Sequence[str], spec: DataSpec
) -> tuple[list[Attribute], dict[str, str]]:
    """Return the attributes of these columns, and the decimal mark of those written as text."""
    nominal = {name for pattern in listed(spec.nominal) for name in match_columns(table, pattern)}
    orders = {
        n: order for pattern, order in spec.orders().items() for n in match_columns(table, pattern)
    }
    attributes, decimals = [], {}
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
            ask = not spec.id and distinct < series.count()
            hint = " If it names the patient, give it as --id." if ask else ""
            log.warning(f"{name} looks like an identifier and is left out.{hint}")
        elif mark := _decimal_mark(series):
            attributes.append(Attribute(name, "numeric"))
            decimals[name] = mark
        elif (distinct := _distinct(series)) > min(MAX_CATEGORIES, max(50, len(series) / 2)):
            log.warning(
                f"{name} has {distinct:,} different values and is left out. If it holds codes, "
                "name it in --codes; to keep it as categories, in --nominal."
            )
        else:
            attributes.append(_nominal(series))
            _warn_of_lists(attributes[-1])
    return attributes, decimals


def _distinct(series: pd.Series) -> int:
    return len(encoded(series)[1])


def _decimal_mark(series: pd.Series) -> str | None:
    """Return the decimal mark of a column of numbers, or None for one of categories."""
    if series.dtype.kind == "m":
        log.info(f"{series.name} holds durations, which are read as days.")
    if parse_columns.is_plainly_numeric(series):
        return "."
    name = str(series.name)
    if isinstance(series.dtype, pd.CategoricalDtype) and series.cat.categories.dtype.kind in "iuf":
        return None
    texts = parse_columns.as_measurements(text_values(series)[1])
    strays = parse_columns.stray_texts(texts)
    numbers = len(texts) - len(strays) - sum(map(is_placeholder, texts))
    if numbers > FEW_NUMBERS and sum(bool(_LEADING_ZERO.fullmatch(t)) for t in texts) > FEW_STRAYS:
        log.warning(f"{name} has leading zeros, as codes do. If it holds some, name it in --codes.")
        return None
    if numbers > FEW_NUMBERS and 0 < len(strays) <= FEW_STRAYS:
        raise parse_columns.not_a_number(name, texts)
    if numbers > max(FEW_NUMBERS, len(strays)) and strays:
        log.warning(f"{name} mixes numbers with text such as {strays[0]!r}, so it is not numeric.")
    try:
        return decimal_mark(texts) if numbers and not strays else None
    except InputError as error:
        raise InputError(f"In {name}, {error}") from error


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
    """A list shows by its parts, which other cells hold too."""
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
    if len({parse_columns.fold(value) for value in order}) < max(len(order), 2):
        raise InputError(f"Give each value of {name} once, from low to high: {name}=LOW,...,HIGH.")
    attribute = Attribute(name, "ordinal", tuple(order))
    values, strangers = parse_columns.read_categories(attribute, series)
    if strangers:
        rows = int(np.count_nonzero(values.values == -1))
        raise InputError(
            f"{name} holds {strangers[0]!r}, which its --ordinal order lacks ({rows:,} rows have "
            "such values). Add it to the order, or write ? in those cells."
        )
    return attribute
