"""What the mapping and the repair of the hierarchy did, as tables for the page."""

from collections import Counter, defaultdict
from typing import NamedTuple

from ontokit.disclosure.small_cells import SmallCells
from ontokit.hierarchy import Change, Extraction, Reason
from ontokit.mapping import Entry, Mapping, Tally, flags

MOST_LISTED = 500

_MEANINGS = {
    **flags.REPAIRS,
    **flags.DOUBTS,
    "as written": "The value has one sure reading.",
    "by a curator": "A curator decided.",
}


class Cause(NamedTuple):
    status: str
    cause: str
    meaning: str
    tally: Tally | None


def causes(mapping: Mapping, small: SmallCells) -> list[Cause]:
    audit = mapping.audit()
    shown = small.shown_parts([tally.cells for tally in audit.values()])
    rows = [
        Cause(status, cause, _MEANINGS.get(cause, ""), tally if show else None)
        for ((status, cause), tally), show in zip(audit.items(), shown, strict=True)
    ]
    return sorted(rows, key=lambda row: (row.tally is None, "" if row.tally else row.cause))


def questioned_values(mapping: Mapping, small: SmallCells) -> list[Entry]:
    """Return the most frequent of the values that are in doubt, or that a curator decided."""
    by_cause: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in mapping.entries:
        if entry.cells and entry.status != "mapped":
            by_cause[entry.status, *entry.flags[:1]].append(entry)
    listed = [
        entry
        for entries in by_cause.values()
        for entry, show in zip(entries, small.shown_parts([e.cells for e in entries]), strict=True)
        if show
    ]
    return sorted(listed, key=lambda entry: (-entry.cells, entry.key))[:MOST_LISTED]


class Changes(NamedTuple):
    counts: Counter[Reason]
    """Of the repairs."""
    links: list[Change]
    """The first repairs, those of the rarest reasons first."""
    by_majority: int
    """How many codes took the group that most of their billable codes are in."""
    placed: list[Change]
    """The first of those."""


def changed_links(found: Extraction, small: SmallCells) -> Changes:
    """A code that was left out or placed is a value of the data, and may be a rare one."""

    def name(node: str) -> str:
        return found.former_parents.get(node) or found.hierarchy.name(node)

    placed = sorted(
        (c for c in found.changes if c.reason == Reason.MAJORITY), key=lambda c: c.child
    )
    repairs = [c for c in found.changes if c.reason != Reason.MAJORITY and (c.parent or not small)]
    counts = Counter(change.reason for change in repairs)
    repairs.sort(key=lambda change: (counts[change.reason], change))
    links = [c._replace(child=name(c.child), parent=name(c.parent)) for c in repairs[:MOST_LISTED]]
    listed = [
        c._replace(child=f"{c.child.partition(':')[2]} {name(c.child)}", parent=name(c.parent))
        for c in placed[: 0 if small else MOST_LISTED]
    ]
    return Changes(counts, links, len({change.child for change in placed}), listed)
