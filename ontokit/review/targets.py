"""Check the codes and concepts that a curator chose, or typed into the file."""

from collections import defaultdict
from collections.abc import Iterable

from ontokit.mapping import Entry, MappedConcept, flags
from ontokit.mapping.curation.choices import Choices
from ontokit.mapping.entries import distinct
from ontokit.mirror import Mirror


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
