"""What a spreadsheet makes of a code."""

import re

NUMBER = re.compile(r"\d*[.,]?\d+")
_MONTHS = "JAN|FEB|M[AÄ]R|MRZ|APR|MA[YI]|JUN|JUL|AUG|SEP|O[CK]T|NOV|DE[CZ]"
_DATE_OR_NUMBER = re.compile(
    rf"\d(\.\d+)?E[+-]?\d+|\d+([-/.])\d\d?\2\d+([ T][\d:]+)?"
    rf"|\d+[-. ]+({_MONTHS})|({_MONTHS})[-. ]+\d+"
)


def is_date_or_number(text: str) -> bool:
    """Return whether a text is a code, such as 8.11 or 1E10, turned into a date or a float."""
    return bool(_DATE_OR_NUMBER.fullmatch(text.upper()))


def as_number(text: str) -> str:
    """Return 38.9 for 038.9, and 428 for 428.0."""
    if not NUMBER.fullmatch(text):
        return text
    head, _, tail = text.replace(",", ".").partition(".")
    return f"{head.lstrip('0') or 0}.{tail.rstrip('0')}".removesuffix(".")
