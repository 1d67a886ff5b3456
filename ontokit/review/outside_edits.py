"""Check a file that was edited outside the page, for lost decisions and unknown codes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ontokit.files import PathLike
from ontokit.mapping import Entry, MappedConcept, flags, normalise
from ontokit.mapping.curation.choices import Choices
from ontokit.mapping.curation.history import study_name, targets_of
from ontokit.mapping.entries import distinct
from ontokit.mirror import Mirror
from ontokit.mirror.history import Decision, standing_decisions


class Lost(NamedTuple):
    """A decision of this study that is in the history, but no longer in the file.

    The history names no group, so it is `certain` to be this row's only if one group has the value.
    """

    decision: Decision
    certain: bool


def current_targets(
    mirror: Mirror, chosen: Iterable[tuple[str, Iterable[MappedConcept]]]
) -> dict[tuple[str, MappedConcept], MappedConcept | None]:
    """Return each (system, target) as the mirror has it now, or None if the mirror lacks it."""
    by_system = defaultdict[str, set[MappedConcept]](set)
    for system, targets in chosen:
        by_system[system].update(targets)
    choices = {system: Choices(mirror, system, targets) for system, targets in by_system.items()}
    return {(s, target): choices[s].current(target) for s in by_system for target in by_system[s]}


def with_checked_targets(mirror: Mirror, entries: list[Entry]) -> list[Entry]:
    """Return the entries with typed codes looked up. Flag those that the mirror lacks."""
    current = current_targets(mirror, ((e.system, e.targets) for e in entries if e.is_curated))

    def checked(entry: Entry) -> Entry:
        found = [current[entry.system, target] for target in entry.targets]
        known = distinct(filter(None, found))
        unknown = [t.code or t.cui for t, now in zip(entry.targets, found, strict=True) if not now]
        if not unknown:
            return entry._replace(targets=known)
        return entry._replace(
            status="flagged",
            targets=(),
            flags=tuple(dict.fromkeys([flags.STALE, *entry.flags])),
            candidates=distinct([*known, *entry.candidates]),
            decided="",
            comment=f"{entry.comment} (was {entry.status} as {', '.join(unknown)})".strip(),
        )

    return [checked(entry) if entry.is_curated and entry.targets else entry for entry in entries]


def lost_decisions(mirror: Mirror, entries: Iterable[Entry], path: PathLike) -> dict[Entry, Lost]:
    """Return the rows that went back to an earlier state, as when a stale copy is saved."""
    rows = defaultdict[str, dict[str, list[Entry]]](lambda: defaultdict(list))
    for entry in entries:
        rows[entry.system][normalise(entry.system, entry.value)].append(entry)
    study = study_name(path)
    lost: dict[Entry, Lost] = {}
    for system, by_value in rows.items():
        for decision in standing_decisions(mirror, system, by_value):
            alike = by_value[decision.value]
            if decision.study == study and not any(_holds(row, decision) for row in alike):
                certain = len({row.group for row in alike}) == 1
                lost |= {row: Lost(decision, certain) for row in alike}
    return lost


def _holds(row: Entry, decision: Decision) -> bool:
    """Return whether a row has this decision, a later one, or an undated edit of the file."""
    if not row.is_curated:
        return False
    if not row.decided or row.decided > decision.decided:
        return True
    ours, theirs = ([t.code or t.cui for t in ts] for ts in (row.targets, targets_of(decision)))
    return (row.status, ours) == (decision.status, theirs)
