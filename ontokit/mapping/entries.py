"""A mapping: what each distinct value of each code group means."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from typing import Literal, NamedTuple

import pandas as pd

from learner.errors import InputError
from ontokit.mapping import flags
from ontokit.mapping.codebook import Codebook
from ontokit.mirror.systems import system_named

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
    source: str = ""  # the data's file, from the mapping's folder

    @property
    def key(self) -> tuple[str, str, str]:
        return self.group, self.system, self.value

    @property
    def is_doubtful(self) -> bool:
        return self.status in ("flagged", "unmapped")

    @property
    def is_curated(self) -> bool:
        """Whether a person decided or edited it, so that mapping again must keep it."""
        held = flags.EDITED in self.flags or flags.STALE in self.flags
        return held or self.status in ("approved", "rejected")


class Tally(NamedTuple):
    """A number of distinct values, and of the cells that hold them."""

    values: int = 0
    cells: int = 0


@dataclass(frozen=True, repr=False)
class Mapping:
    """What each distinct value means. `map_codes` returns one. Join two with `+`.

    Attributes
    ----------
    entries : tuple of Entry
        One for each value of each group and system. `to_frame` gives them as a table.
    sources : dict
        The release of each source that the codes came from.
    codebooks : dict
        How each (group, system) of a fresh mapping was read. It is not saved.
    """

    entries: tuple[Entry, ...] = ()
    sources: dict[str, str] = field(default_factory=dict)
    codebooks: dict[tuple[str, str], Codebook] = field(default_factory=dict, compare=False)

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

    def formats(self) -> list[str]:
        """Say in words how each group's codes were found to be written."""
        return [
            f"{group} ({system}): {words}"
            for (group, system), book in self.codebooks.items()
            if (words := book.describe())
        ]

    def wrong_systems(self) -> list[str]:
        """Name each group that is plainly of another system, unless a curator has settled it."""
        rows = Counter(entry.key[:2] for entry in self.entries if entry.cells)
        doubtful = Counter(e.key[:2] for e in self.entries if e.cells and e.is_doubtful)
        return [
            f"{group} seems to hold {other.title}, not {system_named(system).title}. "
            f"{other.remedy + '; or' if other.remedy else 'If so,'} write "
            f"--codes 'COLUMNS:{other.name}'."
            for (group, system), book in self.codebooks.items()
            if (other := book.looks_like) and 2 * doubtful[group, system] > rows[group, system]
        ]

    def check_systems(self) -> None:
        """Refuse to go on with proposals for a group that is plainly of another system."""
        if found := self.wrong_systems():
            raise InputError(found[0])

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each value. The code of a flagged one is only a proposal."""
        rows = [
            (*e.key, e.cells, e.status, *_joined(e.targets), "; ".join(e.flags))
            for e in self.entries
        ]
        names = ["group", "system", "value", "count", "status", "code", "cui", "name", "flags"]
        return pd.DataFrame(rows, columns=names)

    def _summary(self) -> list[tuple[str, ...]]:
        tallies = [*self.audit().items(), (("total", ""), self.tally())]
        rows = [(*cause, f"{values:,}", f"{cells:,}") for cause, (values, cells) in tallies]
        return [("status", "cause", "values", "cells"), *rows]

    def __repr__(self) -> str:
        rows = self._summary()
        width = max(len(row[1]) for row in rows)
        table = ("{:<9} {:<{w}} {:>8} {:>11}".format(*row, w=width) for row in rows)
        return "\n".join([*self.formats(), *table])

    def _repr_html_(self) -> str:
        names, *rows = self._summary()
        table = pd.DataFrame(rows, columns=list(names)).to_html(index=False, border=0)
        return "".join(f"<p>{escape(line)}</p>" for line in self.formats()) + table


def _joined(targets: tuple[MappedConcept, ...]) -> list[str]:
    return ["|".join(target[part] for target in targets) for part in (1, 2, 3)]


def distinct(targets: Iterable[MappedConcept]) -> tuple[MappedConcept, ...]:
    """Keep the first of the targets that have the same code and concept."""
    first: dict[tuple[str, ...], MappedConcept] = {}
    for target in targets:
        first.setdefault(target[:3], target)
    return tuple(first.values())
