"""A mapping: what each distinct value of each code group means."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ontokit.mapping import flags
from ontokit.mapping.icd.codebook import Codebook

Status = Literal["mapped", "flagged", "unmapped", "approved", "rejected"]
STATUSES: tuple[Status, ...] = ("mapped", "flagged", "unmapped", "approved", "rejected")


class MappedConcept(NamedTuple):
    """Something that a value can mean: a code with its concept, or a concept alone."""

    system: str
    code: str
    cui: str
    name: str


class Entry(NamedTuple):
    """One row of a mapping. While it is flagged, its `targets` are only a proposal."""

    group: str
    system: str
    value: str
    cells: int
    status: Status
    targets: tuple[MappedConcept, ...] = ()
    flags: tuple[str, ...] = ()
    candidates: tuple[MappedConcept, ...] = ()
    curator: str = ""
    decided: str = ""
    comment: str = ""
    extra: tuple[tuple[str, str], ...] = ()  # columns that a user added to the file
    exact: bool = True  # False if it came from a file with no record, so `value` may be damaged

    @property
    def key(self) -> tuple[str, str, str]:
        return self.group, self.system, self.value

    @property
    def is_doubtful(self) -> bool:
        return self.status in ("flagged", "unmapped")

    @property
    def is_curated(self) -> bool:
        """Whether a person had the last word, which mapping again must keep."""
        held = flags.EDITED in self.flags or flags.STALE in self.flags
        return held or self.status in ("approved", "rejected")


class Tally(NamedTuple):
    """A number of distinct values, and of the cells that hold them."""

    values: int = 0
    cells: int = 0


@dataclass(frozen=True)
class Mapping:
    """Entries, and the release of each source that they came from. Join two with `+`.

    `codebooks` holds the verdict on each (group, system) of a fresh mapping. It is not saved.
    """

    entries: tuple[Entry, ...] = ()
    sources: dict[str, str] = field(default_factory=dict)
    codebooks: dict[tuple[str, str], Codebook] = field(
        default_factory=dict, compare=False, repr=False
    )

    def __add__(self, other: Mapping) -> Mapping:
        entries = {entry.key: entry for entry in self.entries + other.entries}
        return Mapping(
            tuple(entries.values()), self.sources | other.sources, self.codebooks | other.codebooks
        )

    def doubtful(self) -> Tally:
        """Count what is flagged or unmapped."""
        return self.tally("flagged", "unmapped")

    def tally(self, *statuses: Status) -> Tally:
        """Count the values in the data that have one of these statuses, or all of them."""
        wanted = statuses or STATUSES
        cells = [entry.cells for entry in self.entries if entry.cells and entry.status in wanted]
        return Tally(len(cells), sum(cells))

    def audit(self) -> dict[tuple[Status, str], Tally]:
        """Count by status and cause. A value counts once, under the first of its flags."""
        values: Counter[tuple[Status, str]] = Counter()
        cells: Counter[tuple[Status, str]] = Counter()
        for entry in self.entries:
            if entry.cells:
                plain = "as written" if entry.status == "mapped" else "by a curator"
                cause = entry.status, entry.flags[0] if entry.flags else plain
                values[cause] += 1
                cells[cause] += entry.cells
        order = sorted(values, key=lambda cause: (STATUSES.index(cause[0]), -cells[cause], cause))
        return {cause: Tally(values[cause], cells[cause]) for cause in order}

    def verdicts(self) -> list[str]:
        """Say in words how each group's codes were found to be written."""
        return [
            f"{group} ({system}): {book.verdict}"
            for (group, system), book in self.codebooks.items()
            if str(book.verdict)
        ]


def distinct(targets: Iterable[MappedConcept]) -> tuple[MappedConcept, ...]:
    """Keep the first of the targets that have the same code and concept."""
    first: dict[tuple[str, ...], MappedConcept] = {}
    for target in targets:
        first.setdefault(target[:3], target)
    return tuple(first.values())
