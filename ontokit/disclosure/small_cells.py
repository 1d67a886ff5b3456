"""Small cells: the counts that a data use agreement forbids publishing."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from learner.errors import InputError
from learner.progress import log
from learner.rules.conditions import Conjunction

MASKED = "masked"
MAX_LEAST = 1_000

_COUNT = re.compile(r"(?<![\w.,'])\d+(?![\w%']|[.,]\d)")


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

    def in_table(self, p: int, n: int, positives: int, negatives: int) -> bool:
        """Say whether p of the positives and n of the negatives leave a small cell, in or out."""
        return self.among(p, n, positives - p, negatives - n)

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
            if self and re.search(r"\b(rows|cells)\b", text := record.getMessage(), re.IGNORECASE):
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


class Ledger:
    """The groups of rows whose positives and negatives have been shown, for one class.

    A reader can subtract one group from another that holds it, so each new group is checked
    against those before it. Offer the most valuable first.
    """

    def __init__(
        self,
        small: SmallCells,
        positives: int,
        negatives: int,
        nested: Callable[[Conjunction, Conjunction], bool],
    ) -> None:
        self._small, self.totals, self._nested = small, (positives, negatives), nested
        self._by_p: dict[int, list[tuple[int, int, Conjunction | None]]] = defaultdict(list)
        self._by_n: dict[int, list[tuple[int, int, Conjunction | None]]] = defaultdict(list)

    def admits(self, p: int, n: int, premise: Conjunction | None = None) -> bool:
        """Enter a group if it may be shown. One with no premise could lie within any other."""
        if not self._small:
            return True
        if self._small.in_table(p, n, *self.totals):
            return False
        for step in range(1, self._small.least):
            near = (self._by_p.get(p + step), self._by_p.get(p - step))
            near_too = (self._by_n.get(n + step), self._by_n.get(n - step))
            for other_p, other_n, other in (g for gs in (*near, *near_too) for g in gs or ()):
                if (p - other_p) * (n - other_n) < 0:
                    continue  # neither holds the other
                if premise is None or other is None or self._nested(premise, other):
                    return False
        self._by_p[p].append((p, n, premise))
        self._by_n[n].append((p, n, premise))
        return True
