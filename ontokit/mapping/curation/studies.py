"""Tell which rows of an earlier mapping were made for the data at hand.

A decision belongs to its study: 389 is septicaemia in one file and hearing loss in the next.
"""

from collections import Counter
from collections.abc import Iterable
from enum import IntEnum

from learner.progress import log
from ontokit.mapping import flags
from ontokit.mapping.entries import Entry, Mapping
from ontokit.mapping.spreadsheets import as_number
from ontokit.mapping.systems import normalise
from ontokit.mapping.systems.base import Counts


class _Overlap(IntEnum):
    NONE = 0
    PART = 1  # the data has gained or lost rows
    SAME_DATA = 2
    SAME_COLUMNS = 3  # of the same file


def own_rows(
    earlier: Mapping, group: str, system: str, counts: Counts, source: str | None
) -> list[Entry]:
    """Return the earlier rows that were made for this data, even under another group name.

    `source` names the data's file, and is empty for a DataFrame. It is None if the user gave the
    mapping for this very data, as with `learn --mapping`.
    """
    groups: dict[str, list[Entry]] = {}
    for entry in earlier.entries:
        if entry.system in (system, ""):
            groups.setdefault(entry.group, []).append(entry)
    for_any_group = groups.pop("", [])
    ranked = {name: _rank(rows, name == group, counts, source) for name, rows in groups.items()}
    best = max(ranked, key=ranked.__getitem__, default=None)
    if best and ranked[best][0]:
        return groups[best] + for_any_group
    return (_transferable(groups.get(group, []), counts) if source is None else []) + for_any_group


def _rank(
    rows: list[Entry], same_name: bool, counts: Counts, source: str | None
) -> tuple[_Overlap, bool, int]:
    """Return a sort key for how well an earlier group fits the data's counts."""
    exact = all(row.exact for row in rows)

    def totals(values: Iterable[tuple[str, int]]) -> Counter[str]:
        found: Counter[str] = Counter()
        for value, count in values:
            spelling = normalise(rows[0].system, value)
            found[spelling if exact else as_number(spelling)] += count
        return found

    then, now = totals((row.value, row.cells) for row in rows), totals(counts.items())
    shared = [value for value in now if value in then]
    origin = max(rows, key=lambda row: row.cells).source
    then, overlap = +then, _Overlap.NONE
    grown = sum(now[value] >= then[value] > 0 for value in shared) >= 0.8 * len(then)
    shrunk = sum(now[value] <= then[value] for value in shared) >= 0.8 * len(now)
    if not then:  # made by hand
        overlap = _Overlap.PART if same_name or shared else overlap
    elif source and source == origin and 2 * len(shared) > min(len(then), len(now)):
        overlap = _Overlap.SAME_COLUMNS if same_name else _Overlap.SAME_DATA
    elif sum(now[value] == then[value] for value in shared) >= 0.9 * len(then | now):
        overlap = _Overlap.SAME_DATA
    elif (grown or shrunk) and (source is None or (same_name and not (source and origin))):
        overlap = _Overlap.PART
    return overlap, same_name, len(shared)


def _transferable(rows: list[Entry], counts: Counts) -> list[Entry]:
    """Return another data set's decisions on these values, except on ambiguous codes."""
    held = {normalise(row.system, value) for row in rows[:1] for value in counts}
    decided = [row for row in rows if row.is_curated and normalise(row.system, row.value) in held]
    kept = [r for r in decided if r.system == "text" or flags.SEVERAL_READINGS not in r.flags]
    if decided:
        log.warning(
            f"The mapping's rows for {rows[0].group} were made for other data. Of its decisions on "
            f"these values {len(kept):,} are used, and {len(decided) - len(kept):,} are not, since "
            "the value has several readings. To settle those, run ontokit map on this data."
        )
    return [row._replace(cells=0) for row in kept]


def other_rows(earlier: Mapping, mapping: Mapping, source: str) -> Mapping:
    """Return the earlier rows that the new mapping does not replace.

    An earlier group with a new group's name but other data is renamed, if a curator worked on it.
    A value that has left the data stays, with a count of 0, if a curator wrote in its row.
    """
    groups: dict[tuple[str, str], dict[str, int]] = {}
    for entry in mapping.entries:
        if entry.cells:
            groups.setdefault(entry.key[:2], {})[entry.value] = entry.cells
    rows, noted = list(earlier.entries), list[Entry]()
    for (group, system), counts in groups.items():
        own, numbers = own_rows(earlier, group, system, counts, source), set(map(as_number, counts))
        # Under another name, it may be another column of the same file.
        if all(
            row.group.partition(" (")[0] in (group.partition(" (")[0], "")
            or not row.cells
            or as_number(row.value) in numbers
            for row in own
        ):
            replaced = set(own)
            rows = [row for row in rows if row not in replaced]
            noted += [
                row._replace(group=group, system=system, cells=0, source=source)
                for row in own
                if _has_notes(row) and row.exact and not row.is_curated and row.value not in counts
            ]
    for group, system in groups:
        displaced = [row for row in rows if row.key[:2] == (group, system)]
        rows = [row for row in rows if row.key[:2] != (group, system)]
        if any(row.is_curated or _has_notes(row) for row in displaced):
            name = f"{group} ({displaced[0].source or 'earlier'})"
            while any(row.key[:2] == (name, system) for row in rows):
                name += "'"
            rows += [row._replace(group=name) for row in displaced]
            log.warning(
                f"The mapping's rows for {group} were made for other data, so their decisions are "
                f"offered for review and not applied. They stay in the file, as the group {name}."
            )
    return Mapping(tuple(rows + noted), earlier.sources if rows else {})


def _has_notes(row: Entry) -> bool:
    return bool(row.comment) or any(text for _, text in row.extra)
