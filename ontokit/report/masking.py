"""Small cells: the counts that a data use agreement forbids publishing."""

from dataclasses import dataclass

from learner.errors import InputError

MASKED = "masked"


@dataclass(frozen=True)
class SmallCells:
    """Counts from 1 up to, but not including, `least`. The default masks nothing."""

    least: int = 1

    def __post_init__(self) -> None:
        if self.least < 1:
            raise InputError(
                f"--min-cell is the smallest count to show, such as 11, not {self.least}."
            )

    def __bool__(self) -> bool:
        return self.least > 1

    def among(self, *counts: int) -> bool:
        """Say whether any of these counts, or differences of counts, is small."""
        return any(0 < abs(count) < self.least for count in counts)

    def in_table(self, p: int, n: int, positives: int, negatives: int) -> bool:
        """Say whether p of the positives and n of the negatives leave a small cell, in or out."""
        return self.among(p, n, positives - p, negatives - n)

    def note(self) -> str:
        return (
            f"Counts from 1 to {self.least - 1} are masked, with the figures that would reveal "
            "them. This helps with clearance and does not replace it."
        )
