"""Dates as people write them, read as whole days since 1970. The time of day is dropped."""

import re
from collections.abc import Sequence
from datetime import date

from learner.errors import InputError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH, _TIME = rf"({'|'.join(MONTHS)})[a-z]*", r"(?:[ t:,]+\d\d?:\d\d.*|\.0)?"
DATES = {
    rf"(\d{{4}})[-/. ]+(\d\d?)[-/. ]+(\d\d?){_TIME}": "ymd",
    rf"((?:18|19|20|21)\d\d)(\d\d)(\d\d){_TIME}": "ymd",
    rf"(\d\d?)[-/. ]*{_MONTH}[-/., ]*(\d{{4}}){_TIME}": "dmy",
    rf"{_MONTH}[-/. ]+(\d\d?)[-/., ]+(\d{{4}}){_TIME}": "mdy",
    rf"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{{4}}){_TIME}": "",
    r"((?:18|19|20|21)\d\d)[-/](\d\d)": "ym",
}
"""Each way to write a date in lower case, and the order of its parts if the text shows it."""
EPOCH = date(1970, 1, 1)

_DATES = {re.compile(pattern): order for pattern, order in DATES.items()}
_SHORT_YEAR = re.compile(rf"\d\d?(([-/.])\d\d?\2|[- ]?{_MONTH}\.?[- ]?)\d\d{_TIME}")
_TYPED = re.compile(r"\d{4}-(\d\d)-(\d\d)")
_UNTYPED = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d\d(\d\d)?\b")
_MEND = "Write dates like 2020-04-03, or leave the column out with --ignore."


def parse_date(text: str, usual: str) -> int | None:
    """Return the day, or None. 03/04/2020 is read only if the `usual` order is dmy or mdy.

    With the order ym, a month such as 2020-04 gives its first day, and nothing else is read.
    """
    for pattern, order in _DATES.items() if len(text) >= len("2020-04") else ():
        fits = (order == "ym") == (usual == "ym") and (order or usual != "ymd")
        if fits and (found := pattern.fullmatch(text.lower())):
            parts = (MONTHS.index(p) + 1 if p in MONTHS else int(p) for p in found.groups())
            named = dict(zip(order or usual, parts, strict=True))
            try:
                return (date(named["y"], named["m"], named.get("d", 1)) - EPOCH).days
            except ValueError:
                return None
    return None


def is_date(text: str) -> bool:
    """Return whether a text is a date in some order of day and month."""
    return any(parse_date(text, order) is not None for order in ("dmy", "mdy"))


def possible_orders(texts: Sequence[str]) -> list[str]:
    """Return the orders that read all the dates among these texts: ymd, or dmy, mdy or both."""
    unclear = [text for text in texts if parse_date(text, "ymd") is None and is_date(text)]
    unfit = {
        order: next((text for text in unclear if parse_date(text, order) is None), None)
        for order in ("dmy", "mdy")
    }
    if all(unfit.values()):
        raise InputError(
            f"the day is first in {unfit['mdy']!r} and the month first in {unfit['dmy']!r}. "
            "Write all its dates one way."
        )
    return [order for order, text in unfit.items() if text is None] if unclear else ["ymd"]


def check_swapped(texts: Sequence[str]) -> None:
    """Refuse a column of which Excel took half for dates, with day and month the wrong way round.

    It does so where both are 12 or less, and leaves those such as 25/03/2018 as text.
    """
    typed = [found.groups() for text in texts if (found := _TYPED.match(text))]
    left = [found for text in texts if (found := _UNTYPED.match(text))]
    if (
        left
        and all(max(int(found[1]), int(found[2])) > 12 for found in left)
        and all(int(day) <= 12 for _, day in typed)
        and any(month != day for month, day in typed)
    ):
        raise InputError(
            f"dates such as {left[0][0]} stand among ones like 2020-04-03 whose day is never "
            "above 12. Excel has probably swapped the day and month of those. Export the table "
            "again from its source, with all dates written one way."
        )


def date_order(texts: Sequence[str]) -> str | None:
    """Return the order in which a column's distinct values are dates, or None if most are not."""
    sample = [text.lower() for text in texts[:: len(texts) // 200 + 1]]
    if sample and all(map(_SHORT_YEAR.fullmatch, sample)):
        raise InputError(f"{texts[0]} does not say its century. {_MEND}")
    if _are_months(texts):
        return "ym"
    dates = sum(map(is_date, sample))
    if dates * 2 <= len(sample) or (dates < len(sample) and all(map(str.isdigit, sample))):
        return None
    order, *others = possible_orders(texts)
    if others:
        text = max(t for t in texts if is_date(t) and parse_date(t, "ymd") is None)
        raise InputError(f"{text} could have the day or the month first. {_MEND}")
    return order


def _are_months(texts: Sequence[str]) -> bool:
    """Return whether all are months. 2009-10 beside 2010-11 are financial years instead."""
    months = all(parse_date(text, "ym") is not None for text in texts)
    return months and any(int(text[-2:]) != (int(text[:4]) + 1) % 100 for text in texts)
