"""What the mapping and the repair of the hierarchy did, as tables for the page."""

from collections import Counter
from typing import NamedTuple

from ontokit.dataset.usage import Cause, Usage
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


def causes(usage: Usage) -> list[tuple[Cause, str]]:
    """Return each cause of a repair or a doubt, with its meaning. The masked ones come last."""
    rows = sorted(usage.causes, key=lambda row: (row.cells is None, "" if row.cells else row.cause))
    return [(row, _MEANINGS.get(row.cause, "")) for row in rows]


def questioned_values(mapping: Mapping) -> list[Entry]:
    """Return the most frequent of the values that are in doubt, or that a curator decided."""
    listed = [entry for entry in mapping.entries if entry.status != "mapped"]
    return sorted(listed, key=lambda entry: (-entry.cells, entry.key))[:MOST_LISTED]


class Changes(NamedTuple):
    counts: Counter[Reason]
    """Of the repairs."""
    links: list[Change]
    """The first repairs, those of the rarest reasons first."""
    by_majority: int | None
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
    known = [c for c in repairs if c.reason != Reason.UNKNOWN]  # any other is the data's own text
    links = [c._replace(child=name(c.child), parent=name(c.parent)) for c in known[:MOST_LISTED]]
    listed = [
        c._replace(child=f"{c.child.partition(':')[2]} {name(c.child)}", parent=name(c.parent))
        for c in placed[: 0 if small else MOST_LISTED]
    ]
    return Changes(counts, links, small.count(len({change.child for change in placed})), listed)
