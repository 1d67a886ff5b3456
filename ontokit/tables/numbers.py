"""Numbers as people write them. The SQL export and the patient form are built from these tables."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from learner.errors import InputError

UNITS = "$€£%"
LOOKALIKES = {"\u2212": "-", "\u2013": "-", "\u2019": "'", "\u2265": ">="}
LOOKALIKES |= dict.fromkeys("\u00a0\u2009\u202f", " ")
THOUSANDS = {".": ", '", ",": ". '"}
"""What may part the thousands, for each decimal mark."""
NUMBER = {
    mark: rf"[+-]?((\d+|[1-9]\d{{0,2}}([{parts}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?"
    for mark, parts in THOUSANDS.items()
}
TOP_CODES = ((">=", "", 0), (">", "", 1), ("", "+", 0))
"""What stands before and after a whole number that means "or more", and what to add to it."""
NOT_MEASURED = "none"  # in a column of numbers; among categories it is a value like any other

_NUMBER = {mark: re.compile(f"{pattern}|[+-]?inf(inity)?") for mark, pattern in NUMBER.items()}
_USUAL = re.compile(r"-?[0-9]+(\.(?![0-9]{3}$)[0-9]+)?")
_AS_PYTHON = {mark: str.maketrans(mark, ".", parts) for mark, parts in THOUSANDS.items()}
_LOOKALIKES = str.maketrans(LOOKALIKES)


@dataclass(frozen=True)
class NumberFormat:
    """How a column's numbers or dates were written in training, for reading ambiguous texts."""

    mark: str = "."
    """The decimal mark, or for dates the order of their parts: ymd, dmy, mdy, or ym."""
    whole: bool = False
    """The numbers were whole and ran into thousands, so 1.250 is not taken for a fraction."""
    fraction: bool = False
    """They lay from 0 to 1 with no % sign, so 61% is 0.61 and not 61."""
    legacy: bool = False
    """As in the first release, other cells of the column may overrule the decimal mark."""

    @property
    def is_date(self) -> bool:
        return self.mark not in NUMBER

    @property
    def other_mark(self) -> str:
        return THOUSANDS[self.mark][0]


def parse_numbers(texts: Sequence[str], written: NumberFormat) -> NDArray[np.float64]:
    """Return the number in each text, or NaN if it has none.

    No text changes what another means. If some show that the column is not written as in
    training, those with two readings are refused.
    """
    readings = list(map(_reading, texts))
    has_other = any(marks == written.other_mark for _, marks in readings)
    numbers = np.full(len(texts), np.nan)
    for place, (text, (digits, mark)) in enumerate(zip(texts, readings, strict=True)):
        if len(mark) == 2:
            mark = written.other_mark if has_other and written.legacy else written.mark
            unclear = (has_other and not written.legacy) or (written.whole and mark in digits)
            if unclear and _is_marked(digits):
                raise _ambiguous(digits)
        if mark:
            number = float(digits.translate(_AS_PYTHON[mark]))
            numbers[place] = (
                round(number * 1e6) / 1e8 if written.fraction and "%" in text else number
            )
    return numbers


def is_number(text: str) -> bool:
    return bool(_reading(text)[1])


def is_top_code(text: str) -> bool:
    return _top_code(_bare(text)) is not None


def units_of(texts: Sequence[str]) -> set[str]:
    return set(UNITS).intersection("".join(texts))


def shown_mark(texts: Sequence[str]) -> str | None:
    """Return the decimal mark if some number shows it unambiguously. Refuse a mix of both."""
    shown = {marks: digits for digits, marks in map(_reading, texts)}
    if "." in shown and "," in shown:
        raise InputError(
            f"{shown['.']} has a decimal point and {shown[',']} a decimal comma. Use one."
        )
    return "." if "." in shown else "," if "," in shown else None


def ambiguous_numbers(texts: Sequence[str]) -> list[str]:
    """Return those such as 1,250, in which the mark could part thousands or decimals."""
    return [each for each, marks in map(_reading, texts) if len(marks) == 2 and _is_marked(each)]


def likelier_mark(texts: Sequence[str]) -> str:
    """Return the decimal mark of a column that shows none, or refuse if both are likely."""
    marked = ambiguous_numbers(texts)
    if not marked:
        return "."
    bare = (digits.lstrip("+-") for digits, _ in map(_reading, texts))
    could_be_thousands = max((len(t.lstrip("0")) for t in bare if t.isdigit()), default=0) == 3
    if all("." in text for text in marked) and not could_be_thousands:
        return "."
    # Whoever wrote three decimals in 1,250 would not have written a bare 950.
    if (
        all("," in text for text in marked)
        and could_be_thousands
        and "0" in {t[-1] for t in marked}
    ):
        return "."
    raise _ambiguous(marked[0])


def check_percentages(texts: Sequence[str], mark: str) -> None:
    """Refuse a column that has both 61% and 0.61."""
    if "%" in units_of(texts):
        bare = [text for text in texts if "%" not in text]
        if 0 < abs(parse_numbers(bare, NumberFormat(mark))).max(initial=0) <= 1:
            raise InputError(
                f"some numbers have a % sign, and {max(bare)} could be a fraction or a percentage. "
                "Write them all in one way."
            )


def _ambiguous(text: str) -> InputError:
    return InputError(
        f"{text} could be {re.sub('[.,]', '', text)} or a number with three decimals. "
        "Save the column with no thousands separator, or with four decimals."
    )


def _is_marked(digits: str) -> bool:
    return "." in digits or "," in digits


def _reading(text: str) -> tuple[str, str]:
    """Return the text without its unit, and the decimal marks with which that is a number."""
    if usual := _USUAL.fullmatch(text):  # most are, and a table may have millions
        return text, "." if usual[1] else ".,"
    digits = _top_code(bare := _bare(text)) or bare
    return digits, "".join(mark for mark, number in _NUMBER.items() if number.fullmatch(digits))


def _bare(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return text.strip().strip(UNITS + " ").lower()


def _top_code(bare: str) -> str | None:
    for before, after, added in TOP_CODES:
        digits = bare.removeprefix(before).removesuffix(after).strip()
        if digits != bare and digits.isdecimal():
            return str(int(digits) + added)
    return None
