"""Read a column of dates in the one format that fits all of it, or say why there is none."""

import re
from datetime import date, datetime

from learner.errors import InputError
from ontokit.tables import is_placeholder

# Separators are read as spaces. The formats of one list cannot be mistaken for each other.
_CLEAR = ["%Y %m %d", "%Y%m%d", "%d%b%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]
_DAY_FIRST, _MONTH_FIRST = "%d %m %Y", "%m %d %Y"
_FIRST_YEAR = 1800
_TIME_FORMAT = re.compile(r",?[T :] *%-?[HI]:%M.*")

TIME = r"([0-9]),?[T :] *[0-9]{1,2}:[0-9]{2}.*"  # after a digit: the T of OCT is no mark


def parse_dates(texts: list[str], form: str | None, origin: str, birth: bool) -> list[date | None]:
    """Return the date of each text, which has lost its `TIME`.

    A year alone stands for the first day of it in a `birth`.
    """
    if birth and form and "%y" in form:
        raise InputError(
            f"{origin} has years of two digits, which leave the century of a birth open. "
            "Write them with four."
        )
    forms = [_TIME_FORMAT.sub("", form)] if form else []
    filled = sorted(text for text in texts if not is_placeholder(text))
    dates = {
        text: _parse(text.strip(), forms) if form else _clear_date(text, birth) for text in filled
    }
    left = [text for text, day in dates.items() if day is None]
    if left and form:
        raise InputError(f"{origin} holds {left[0]!r}, which does not fit date_format {form!r}.")
    if left:
        dates |= _day_and_month(left, origin)
    return [dates.get(text) for text in texts]


def _clear_date(text: str, years: bool) -> date | None:
    text = _spaced(text)
    if text.isdigit() and len(text) != 8:  # strptime would read 200811 as 1 January
        return _parse(text, ["%Y"]) if years else None
    return _parse(text, _CLEAR)


def _day_and_month(texts: list[str], origin: str) -> dict[str, date | None]:
    day_first, month_first = (
        {text: _parse(_spaced(text), [form]) for text in texts}
        for form in (_DAY_FIRST, _MONTH_FIRST)
    )
    if odd := [text for text in texts if not (day_first[text] or month_first[text])]:
        raise InputError(
            f"{origin} holds {odd[0]!r}, which is not a date with a year of four digits. "
            'Say how dates are written, as in date_format = "%m/%d/%y", or that it stands for no '
            f'date: missing = "{odd[0]}".'
        )
    fitting = [dates for dates in (day_first, month_first) if all(dates.values())]
    if not fitting:
        one, other = (next(t for t in texts if not d[t]) for d in (month_first, day_first))
        raise InputError(
            f"{origin} has the day first in {one!r} and the month first in {other!r}. "
            "Write all its dates one way."
        )
    if fitting[0] != fitting[-1]:
        text = next(text for text in texts if day_first[text] != month_first[text])
        mark = re.sub(r"\d", "", text.strip())[0]
        raise InputError(
            f"{origin} is ambiguous: {text!r} could have the day or the month first. Add "
            f'date_format = "%d{mark}%m{mark}%Y" or "%m{mark}%d{mark}%Y" to its section.'
        )
    return fitting[0]


def _spaced(text: str) -> str:
    return re.sub(r"[-/.,\s]+", " ", text.strip().removesuffix(".0")).strip()


def _parse(text: str, forms: list[str]) -> date | None:
    for form in forms:
        try:
            day = datetime.strptime(text, form).date()
        except (ValueError, re.error):
            continue
        if day.year >= _FIRST_YEAR:
            return day
    return None
