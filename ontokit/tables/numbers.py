"""Numbers as people write them. The decimal mark is judged on a column as a whole."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from learner.errors import InputError
from ontokit.tables.values import is_placeholder


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+)"
    return re.compile(rf"[+-]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf(inity)?)")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_AS_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'")
_UNITS = "$€£%"


def parse_numbers(values: Sequence[str], decimal: str | None = None) -> NDArray[np.float64] | None:
    """Return a column's distinct texts as numbers, or None if they are not all numbers.

    Placeholders become NaN. Pass the `decimal_mark` of the training data to read a few rows as
    those were read: it is used wherever the values themselves leave a doubt.
    """
    mark = decimal_mark(values, decimal)
    if mark is None:
        return None
    return np.array(
        [
            np.nan if is_placeholder(value) else float(_plain(value).translate(_AS_PYTHON[mark]))
            for value in values
        ],
        np.float64,
    )


def decimal_mark(values: Sequence[str], usual: str | None = None) -> str | None:
    """Return "." or ",", or None if the texts are not all numbers."""
    written = [value.strip() for value in values if not is_placeholder(value)]
    if not all(map(is_number, written)):
        return None
    if len({sign for value in written for sign in value if sign in _UNITS}) > 1:
        return None  # dollars and euros do not compare
    texts = [_plain(value) for value in written]
    marks = [mark for mark, number in _NUMBER.items() if all(map(number.fullmatch, texts))]
    if len(marks) == 2:
        return usual or _likelier_mark(texts)
    if marks:
        return marks[0]
    comma, point = (next(t for t in texts if not _NUMBER[m].fullmatch(t)) for m in ".,")
    raise InputError(f"{point} has a decimal point and {comma} a decimal comma. Use one.")


def is_number(text: str) -> bool:
    return any(number.fullmatch(_plain(text)) for number in _NUMBER.values())


def _plain(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_SIGNS)
    return text.strip().strip(_UNITS).strip().lower()


def _likelier_mark(texts: list[str]) -> str:
    """Judge a column in which exactly three digits follow every mark, as in 1,250."""
    marked = [text for text in texts if "," in text or "." in text]
    if not marked:
        return "."
    digits = {len(text.lstrip("+-0")) for text in texts if text.lstrip("+-").isdigit()} - {0}
    could_be_thousands = 3 in digits and max(digits) == 3
    if "." in marked[0] and not could_be_thousands:
        return "."
    # Whoever wrote three decimals in 1,250 would not have written a bare 950.
    if "," in marked[0] and could_be_thousands and any(text.endswith("0") for text in marked):
        return "."
    example = marked[0]
    raise InputError(
        f"{example} could be {re.sub('[.,]', '', example)} or a number with three decimals. "
        "Save the column with no thousands separator, or with four decimals."
    )
