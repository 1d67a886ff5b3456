"""Checks that stop a run unless the user accepts them by name, with --accept."""

from collections.abc import Iterable

from learner.errors import InputError
from learner.progress import log

Accept = str | Iterable[str] | None
"""Names of checks: a list, or a text with commas between them."""

CHECKS = (
    "code-format",
    "coded-outcome",
    "empty-column",
    "leak",
    "letter-case",
    "missing-codes",
    "new-categories",
    "no-follow-up",
    "old-ontology",
    "out-of-range",
    "outside-where",
    "partial-join",
    "repeated-ids",
    "repeated-keys",
    "shared-ids",
    "short-codes",
    "unknown-codes",
    "unreached-concepts",
)


def accepted_checks(accept: Accept) -> set[str]:
    """Return the names that were given. Refuse one that no check has."""
    texts = [accept] if isinstance(accept, str) else accept or ()
    names = {name.strip().lower() for text in texts for name in text.split(",")} - {""}
    if unknown := sorted(names.difference(CHECKS)):
        raise InputError(f"--accept knows no {unknown[0]!r}. It takes {', '.join(CHECKS)}.")
    return names


def stop_unless_accepted(check: str, message: str, accept: Accept) -> None:
    """Raise a message that gives the cause and the mend, or only log it if `check` is accepted."""
    assert check in CHECKS
    if check not in accepted_checks(accept):
        raise InputError(f"{message} If the data is right as it is, add --accept {check}.")
    log.debug(f"Accepted {check}: {message}")
