"""Dates as people write them, read as whole days since 1970. The time of day is dropped."""

import re
from collections.abc import Sequence
from datetime import date

from learner.errors import InputError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH, _TIME = rf"({'|'.join(MONTHS)})[a-z]*\.?", r"(?:[ t:,]+\d\d?:\d\d.*|\.0)?"
DATES = {
    rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}": "ymd",
    rf"((?:18|19|20|21)\d\d)(\d\d)(\d\d){_TIME}": "ymd",
    rf"(\d\d?)[-/. ]*{_MONTH}[-/, ]*(\d{{4}}){_TIME}": "dmy",
    rf"{_MONTH} (\d\d?),? (\d{{4}}){_TIME}": "mdy",
    rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}){_TIME}": "",
    r"((?:18|19|20|21)\d\d)[-/](\d\d)": "ym",
}
"""Each way to write a date in lower case, and the order of its parts if the text shows it."""

_DATES = {re.compile(pattern): order for pattern, order in DATES.items()}
_SHORT_YEAR = re.compile(rf"\d\d?(([-/.])\d\d?\2|[- ]?{_MONTH}[- ]?)\d\d{_TIME}")
_MEND = "Write dates like 2020-04-03, or leave the column out with --ignore."
_EPOCH = date(1970, 1, 1)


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
                return (date(named["y"], named["m"], named.get("d", 1)) - _EPOCH).days
            except ValueError:
                return None
    return None


def date_order(texts: Sequence[str]) -> str | None:
    """Return the order in which a column's distinct values are dates, or None if most are none."""
    sample = [text.lower() for text in texts[:: len(texts) // 200 + 1]]
    if sample and all(map(_SHORT_YEAR.fullmatch, sample)):
        raise InputError(f"{texts[0]} does not say its century. {_MEND}")
    if _are_months(texts):
        return "ym"
    dates = sum(
        any(parse_date(text, usual) is not None for usual in ("dmy", "mdy")) for text in sample
    )
    if dates * 2 <= len(sample) or (dates < len(sample) and all(map(str.isdigit, sample))):
        return None
    unclear = [text for text in texts if parse_date(text, "ymd") is None]
    day_first, month_first = (
        [text for text in unclear if parse_date(text, usual) is not None]
        for usual in ("dmy", "mdy")
    )
    if not day_first and not month_first:
        return "ymd"
    if day_first == month_first:
        raise InputError(f"{day_first[-1]} could have the day or the month first. {_MEND}")
    return "dmy" if len(day_first) > len(month_first) else "mdy"


def _are_months(texts: Sequence[str]) -> bool:
    """2009-10 beside 2010-11 is a financial year."""
    months = all(parse_date(text, "ym") is not None for text in texts)
    return months and any(int(text[-2:]) != (int(text[:4]) + 1) % 100 for text in texts)
