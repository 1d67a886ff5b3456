"""Small cells: the counts that a data use agreement forbids publishing."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from learner.errors import InputError
from learner.progress import log

MASKED = "masked"
MAX_LEAST = 1_000

# A number that names a line, a record or a rule, or is part of a word or a condition, is no count.
_COUNT = re.compile(
    r"(?i)(?<![\w.,'=<>-])(?<!line )(?<!row )(?<!record )(?<!rule )\d+(?![\w%']|[.,]\d)"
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

    def among(self, *counts: int) -> bool:
        """Say whether any of these counts, or differences of counts, is small."""
        return any(0 < abs(count) < self.least for count in counts)

    def shown_parts(self, counts: Sequence[int]) -> list[bool]:
        """Say which parts of a known total may be shown.

        The total less the shown parts must give away neither a small part nor a small sum.
        """
        shown = [not self.among(count) for count in counts]
        for index in sorted(range(len(counts)), key=counts.__getitem__):
            if not self.among(sum(c for c, show in zip(counts, shown, strict=True) if not show)):
                break
            shown[index] = counts[index] == 0
        return shown

    @contextmanager
    def in_notes(self) -> Iterator[None]:
        """Mask the small counts in notes and warnings that speak of rows or cells."""

        def masked(record: logging.LogRecord) -> bool:
            if self and re.search(
                r"\b(rows|cells|patients)\b", text := record.getMessage(), re.IGNORECASE
            ):
                record.args = ()
                record.msg = _COUNT.sub(
                    lambda count: f"<{self.least}" if self.among(int(count[0])) else count[0], text
                )
            return True

        log.addFilter(masked)
        try:
            yield
        finally:
            log.removeFilter(masked)

    def note(self) -> str:
        return (
            f"Counts from 1 to {self.least - 1} are masked, with the figures that would reveal "
            "them. This helps with clearance and does not replace it."
        )


UNMASKED = SmallCells()
