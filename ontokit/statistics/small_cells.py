"""Small cells: the counts that a data use agreement forbids publishing."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from learner.errors import InputError
from learner.progress import log
from ontokit.statistics.metric import Count

MAX_LEAST = 1_000
ROUNDING = 5
# Even with no --min-cell, a value that fewer patients have may be a name or a date of birth.
FEWEST_QUOTED = 5

# A number that names a line, a record or a rule, or is part of a word or a condition, is no count.
_COUNT = re.compile(
    r"(?i)(?<![\w.,'=<>-])(?<!line )(?<!row )(?<!record )(?<!rule )"
    r"(\d{1,3}(,\d{3})+|\d+)(?![\w%']|[.,]\d)"
)


@dataclass(frozen=True)
class SmallCells:
    """Counts from 1 up to, but not including, `least`. The default masks nothing."""

    least: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.least <= MAX_LEAST:
            raise InputError(
                f"--min-cell is the smallest count to show, from 1 to {MAX_LEAST:,}, such as 11. "
                f"It cannot be {self.least}."
            )

    def __bool__(self) -> bool:
        return self.least > 1

    @property
    def fewest_quoted(self) -> int:
        """The fewest patients that a value of the data must have, to be quoted in a report."""
        return max(self.least, FEWEST_QUOTED)

    def among(self, *counts: int) -> bool:
        """Return whether any count is a small cell. A `Count` is judged by its patients."""
        return bool(self) and any(n and getattr(n, "patients", n) < self.least for n in counts)

    def count(self, rows: int, patients: int | None = None) -> Count | None:
        """Return a count as it may be shown: rounded, or None if it is of a few patients."""
        found = rows if isinstance(rows, Count) and patients is None else Count(rows, patients)
        if not self or not found:
            return found
        if self.among(found):
            return None
        rounded, people = (max(round(x / ROUNDING), 1) * ROUNDING for x in (found, found.patients))
        # The exact mean of whole weights would give the count back.
        return Count(rounded, people, float(f"{found.weight / found:.3g}") * rounded)

    @contextmanager
    def in_notes(self) -> Iterator[None]:
        """Hide or round the counts in notes and warnings that speak of rows, cells or patients."""

        def shown(found: re.Match[str]) -> str:
            count = self.count(int(found[0].replace(",", "")))
            return f"<{self.least}" if count is None else f"{count:,}"

        def masked(record: logging.LogRecord) -> bool:
            if self and re.search(r"(?i)\b(rows?|cells?|patients?)\b", text := record.getMessage()):
                record.msg, record.args = _COUNT.sub(shown, text), ()
            return True

        log.addFilter(masked)
        try:
            yield
        finally:
            log.removeFilter(masked)

    def note(self, knows_patients: bool = True) -> str:
        unit = "patients" if knows_patients else "rows"
        return (
            f"Counts of 1 to {self.least - 1} {unit} are masked, and all others are rounded to "
            f"the nearest {ROUNDING}. This helps with clearance and does not replace it."
        ) + " With no --id, several rows may be one patient's." * (not knows_patients)
