"""Ids and codes whose last digits were lost while they were held as floating-point numbers."""

import re

from learner.errors import InputError

ROUNDED = (
    r"\b\d([.,]\d+)?[eE]\+\d+\b"  # as a spreadsheet shows a long number
    r"|^\d\.\d+E([7-9]|1\d)$"  # as Java and Spark write a double
    r"|^(9|\d\d+)\d{15}\.0+$"  # too long for a double to hold
)
_ROUNDED = re.compile(ROUNDED)


def check_digits(text: str, column: object) -> None:
    """Refuse an id or code such as 1.23457E+11, which stands for many different ones."""
    if found := _ROUNDED.search(text):
        raise InputError(
            f"{column} holds {found[0]}, a rounded number, so different ids or codes may have "
            "become one. Export the column again from its source as text, and do not save it from "
            "a spreadsheet. In R, set options(scipen = 999)."
        )
