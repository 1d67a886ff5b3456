"""Read a column of an event table as dates, with the `date_format` of its section if it has one."""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from learner.errors import InputError
from ontokit.tables import is_placeholder
from ontokit.tables.columns import in_column
from ontokit.tables.dates import EPOCH, check_swapped, is_date, parse_date, possible_orders
from ontokit.tables.missing import is_missing, missing_values

_FIRST_YEAR = 1800
_YEAR = re.compile(r"(18|19|20)\d\d(\.0)?")
_DAY_NUMBER = re.compile(r"-?\d{1,5}(\.\d+)?|-?\d{9,10}(\.\d+)?")  # or a count of seconds
_TIME_FORMAT = re.compile(r",?[T :] *%-?[HI]:%M.*")
_PROPOSED = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%d %b %y", "%Y %m")

TIME = r"([0-9]),?[T :] *[0-9]{1,2}:[0-9]{2}.*"  # after a digit: the T of OCT is no mark


def parse_dates(
    texts: list[str], form: str | None, origin: str, birth: bool, missing: Sequence[str] = ()
) -> list[date | None]:
    """Return the date of each text, or None for a placeholder or one that is `missing`.

    The texts have no `TIME`. In a column of births, a year alone stands for its first day.
    """
    unknown = missing_values(missing)
    filled = sorted({t.strip() for t in texts if not (is_placeholder(t) or is_missing(t, unknown))})
    years = {text: date(int(text[:4]), 1, 1) for text in filled if birth and _YEAR.fullmatch(text)}
    filled = [text for text in filled if text not in years]
    # A section has one format, and its births may be written otherwise than its deaths.
    if birth and form and ("%y" in form or not any(_formatted(text, form) for text in filled)):
        form = None
    with in_column(origin):
        check_swapped(filled)
    dates = {text: _formatted(text, form) for text in filled} if form else _inferred(filled, origin)
    dates = {text: day for text, day in dates.items() if not day or str(day) not in unknown}
    if unread := [text for text, day in dates.items() if not day or day.year < _FIRST_YEAR]:
        raise InputError(f"{origin} holds {unread[0]!r}, {_cause(unread, form, birth)}.")
    dates |= years
    return [dates.get(text.strip()) for text in texts]


def _inferred(texts: list[str], origin: str) -> dict[str, date | None]:
    with in_column(origin):
        orders = possible_orders(texts)
    dates = {}
    for text in texts:
        day, *others = {parse_date(text, order) for order in orders}
        if others:
            raise InputError(
                f"{origin} is ambiguous: {text!r} could have the day or the month first. Add "
                f"date_format = {_quoted(_fitting_formats([text]))} to its section."
            )
        dates[text] = None if day is None else EPOCH + timedelta(day)
    return dates


def _cause(unread: list[str], form: str | None, birth: bool) -> str:
    """Return why these texts are no dates, and the mend."""
    text, formats = unread[0], _fitting_formats(unread)
    no_date = f'if it stands for no date, add missing = "{text.replace(",", "?")}" to its section'
    if _DAY_NUMBER.fullmatch(text) and (len(text) > 4 or len(unread) > 1):
        return (
            "which is not a date, but may be a day number of SAS, Stata or Excel. They count from "
            "different days, so export the column again as dates (in SAS, with format yymmdd10.) "
            f"or, {no_date}"
        )
    if birth and any("%y" in each for each in formats):
        return "whose year of two digits leaves the century of a birth open. Write it with four"
    if formats and not form and not is_date(text):
        return (
            "which is not a date with a day and a year of four digits. Add date_format = "
            f"{_quoted(formats)} to its section"
        )
    fault = f"does not fit date_format {form!r}" if form else f"is not a date from {_FIRST_YEAR} on"
    return f"which {fault}. Write it as the column's other dates or, {no_date}"


def _fitting_formats(texts: list[str]) -> list[str]:
    """Return the values of `date_format` that read all these texts."""
    mark = next(iter(re.findall(r"\W+", texts[0])), "")
    forms = (form.replace(" ", mark) for form in _PROPOSED if mark or "%d %m" not in form)
    return [form for form in forms if all(_formatted(text, form) for text in texts)]


def _quoted(formats: list[str]) -> str:
    return " or ".join(f'"{form}"' for form in formats)


def _formatted(text: str, form: str) -> date | None:
    try:
        return datetime.strptime(text, _TIME_FORMAT.sub("", form)).date()
    except (ValueError, re.error):
        return None
