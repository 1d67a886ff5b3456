"""Read a column of an event table as dates, with the `date_format` of its section if it has one."""

import re
from datetime import date, datetime, timedelta

from learner.errors import InputError
from ontokit.tables import is_placeholder
from ontokit.tables.columns import in_column
from ontokit.tables.dates import EPOCH, parse_date, possible_orders

_FIRST_YEAR = 1800
_YEAR = re.compile(r"(\d{4})(\.0)?")
_TIME_FORMAT = re.compile(r",?[T :] *%-?[HI]:%M.*")

TIME = r"([0-9]),?[T :] *[0-9]{1,2}:[0-9]{2}.*"  # after a digit: the T of OCT is no mark


def parse_dates(texts: list[str], form: str | None, origin: str, birth: bool) -> list[date | None]:
    """Return the date of each text, or None for a placeholder. The texts have no `TIME`.

    In a column of births, a year alone stands for its first day.
    """
    if birth and form and "%y" in form:
        raise InputError(
            f"{origin} has years of two digits, which leave the century of a birth open. "
            "Write them with four."
        )
    filled = sorted({text.strip() for text in texts if not is_placeholder(text)})
    dates = {t: _formatted(t, form) for t in filled} if form else _inferred(filled, origin, birth)
    for text, day in dates.items():
        if day and day.year >= _FIRST_YEAR:
            continue
        if form:
            raise InputError(f"{origin} holds {text!r}, which does not fit date_format {form!r}.")
        raise InputError(
            f"{origin} holds {text!r}, which is not a date with a year of four digits. "
            'Say how dates are written, as in date_format = "%m/%d/%y", or that it stands for no '
            f'date: missing = "{text}".'
        )
    return [dates.get(text.strip()) for text in texts]


def _inferred(texts: list[str], origin: str, years: bool) -> dict[str, date | None]:
    with in_column(origin):
        orders = possible_orders(texts)
    dates = {}
    for text in texts:
        full = f"{text[:4]}-01-01" if years and _YEAR.fullmatch(text) else text
        day, *others = {parse_date(full, order) for order in orders}
        if others:
            mark = re.sub(r"\d", "", text)[0]
            raise InputError(
                f"{origin} is ambiguous: {text!r} could have the day or the month first. Add "
                f'date_format = "%d{mark}%m{mark}%Y" or "%m{mark}%d{mark}%Y" to its section.'
            )
        dates[text] = None if day is None else EPOCH + timedelta(day)
    return dates


def _formatted(text: str, form: str) -> date | None:
    try:
        return datetime.strptime(text, _TIME_FORMAT.sub("", form)).date()
    except (ValueError, re.error):
        return None
