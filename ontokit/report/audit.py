"""What the mapping and the repair of the hierarchy did, as tables for the page."""

from collections import Counter
from typing import NamedTuple

from ontokit.hierarchy import Change, Extraction, Reason
from ontokit.mapping import Entry, Mapping, flags
from ontokit.statistics.small_cells import SmallCells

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
    values: int
    cells: int | None


def causes(mapping: Mapping, small: SmallCells) -> list[Cause]:
    """Return how many values and cells each cause of a repair or a doubt accounts for."""
    rows = [
        Cause(status, cause, _MEANINGS.get(cause, ""), tally.values, small.count(tally.cells))
        for (status, cause), tally in mapping.audit().items()
    ]
    return sorted(rows, key=lambda row: (row.cells is None, "" if row.cells else row.cause))


def questioned_values(mapping: Mapping, small: SmallCells) -> list[Entry]:
    """Return the most frequent of the values that are in doubt, or that a curator decided."""
    listed = [
        entry._replace(cells=small.count(entry.cells) or 0)
        for entry in mapping.entries
        if entry.status != "mapped" and entry.cells >= small.fewest_quoted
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
    """Return the repairs of the hierarchy. Masking lists no code of the data, as it may be rare."""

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
