"""Map one group of code columns."""

from collections import Counter
from collections.abc import Mapping as Dictionary
from functools import cache, partial

from learner.errors import InputError
from learner.progress import log
from ontokit.mapping.codebook import Codebook, open_codebook
from ontokit.mapping.codes import Value, loaded_codes, map_coded
from ontokit.mapping.cuis import map_cuis
from ontokit.mapping.curation.decisions import with_decisions
from ontokit.mapping.curation.history import with_suggestions
from ontokit.mapping.curation.studies import own_rows
from ontokit.mapping.entries import Entry, Mapping
from ontokit.mapping.systems import ICD, code_system, normalise
from ontokit.mapping.systems.base import Counts
from ontokit.mirror import Mirror, system_named
from ontokit.mirror.codes import how_to_load, source_of
from ontokit.tables import Cells, CodeGroup

MAX_VALUES = 200_000
MAX_NAMES = 20_000
MAX_LENGTH = 1_000

UNCODED = ("cui", "text")


def map_cells(
    mirror: Mirror,
    group: CodeGroup,
    cells: Cells,
    earlier: Mapping | None = None,
    *,
    complete: bool = True,
) -> Mapping:
    """Map a group's distinct values, keeping the decisions that `earlier` holds for it.

    Unless it is to be `complete`, the mapping may leave out values that are plainly one code.
    That saves looking up their concepts, and gives a `code_reader` that reads just the same.
    """
    return map_counts(mirror, group, cells.tally(), earlier, complete=complete)


def map_counts(
    mirror: Mirror,
    group: CodeGroup,
    counts: Dictionary[tuple[str, str], int],
    earlier: Mapping | None,
    *,
    complete: bool = True,
    source: str | None = None,
) -> Mapping:
    """Map values, given the cells that hold each. `source` names the data's file."""
    _check_limits(group, [raw for _, raw in counts])
    by_system: dict[str, dict[str, int]] = {}
    for (system, raw), count in counts.items():
        by_system.setdefault(system, {})[raw] = count
    mapping, earlier = Mapping(), earlier or Mapping()
    for system, own in by_system.items():
        _check_loaded(mirror, system)
        for raw in code_system(system).no_code:
            own.pop(raw, None)
        before = own_rows(earlier, group.name, system, own, source)
        if not before:
            _warn_unused(earlier, group.name, system, own)
        entries, book = _map_system(mirror, group, system, own, before, complete)
        entries = with_suggestions(mirror, system, entries, earlier)
        books = {(group.name, system): book} if book else {}
        mapping += Mapping(tuple(entries), _releases(mirror, system, entries), books)
    return mapping


def _check_limits(group: CodeGroup, values: list[str]) -> None:
    most = MAX_NAMES if group.system == "text" else MAX_VALUES
    if len(values) > most:
        raise InputError(
            f"{group.name} has {len(values):,} distinct values, and the limit is {most:,}. "
            "Check that --codes names only columns of codes."
        )
    longest = max(values, key=len, default="")
    if len(longest) > MAX_LENGTH:
        raise InputError(
            f"A value in {group.name} has {len(longest):,} characters, and the limit is "
            f"{MAX_LENGTH:,}. Check that --codes names only columns of codes."
        )


def _map_system(
    mirror: Mirror,
    group: CodeGroup,
    system: str,
    counts: Counts,
    before: list[Entry],
    complete: bool,
) -> tuple[list[Entry], Codebook | None]:
    values = [Value(raw, normalise(system, raw), count) for raw, count in counts.items()]
    book = None
    if system == "text":
        from ontokit.mapping.names import map_names

        entries = map_names(mirror, group.name, values, group.vocabulary, before)
    elif system == "cui":
        entries = map_cuis(mirror, group.name, values)
    else:
        # Part of a table is read as the whole was.
        whole = spelling_counts(system, {r.value: r.cells for r in before if r.exact and r.cells})
        part = spelling_counts(system, counts)
        codes_of = cache(partial(loaded_codes, mirror))
        book = open_codebook(system, whole if part.keys() <= whole.keys() else part, codes_of)
        _warn_of_mixture(group.name, book)
        if not (complete or before):
            values = [value for value in values if not book.plain(value.spelling)]
        entries = map_coded(mirror, group.name, book, values, codes_of) if values else []
    return with_decisions(mirror, entries, before) if entries and before else entries, book


def spelling_counts(system: str, counts: Counts) -> Counts:
    spellings: Counter[str] = Counter()
    for raw, count in counts.items():
        spellings[normalise(system, raw)] += count
    return spellings


def _check_loaded(mirror: Mirror, system: str) -> None:
    if not code_system(system).has_concepts:
        return
    loaded = mirror.sources()
    if not loaded:
        raise InputError(f"The mirror {mirror.location} is empty. Fill it with: ontokit load")
    if system not in UNCODED and source_of(mirror, system) is None:
        usable = [name for name in ICD if system_named(name).source in loaded]
        names = sorted({*UNCODED, *usable, *map(str.lower, loaded)})
        raise InputError(
            f"The mirror has no system {system!r}. It reads {', '.join(names[:20])}, and any "
            f"codes as prefix or plain. {how_to_load(mirror, system_named(system).source)}"
        )


def _warn_unused(earlier: Mapping, group: str, system: str, counts: Counts) -> None:
    rows = [entry for entry in earlier.entries if entry.value in counts]
    if rows and system not in {entry.system for entry in earlier.entries}:
        log.warning(
            f"The mapping reads values of {group} as {rows[0].system}, not as {system}, so its "
            f"rows are not used. If {rows[0].system} is right, write --codes "
            f"'COLUMNS:{rows[0].system}'."
        )
    elif decided := [row for row in rows if row.is_curated and row.group != group]:
        log.warning(
            f"The mapping's decisions on values of {group}, such as "
            f"{decided[0].value!r}, were made for other data ({decided[0].group}). They are "
            "offered for review where a value is in doubt, and not applied."
        )


def _warn_of_mixture(group: str, book: Codebook) -> None:
    if book.rival and not book.foreign:
        own, other = (system_named(system.name).title for system in (book.system, book.rival))
        log.warning(
            f"{group} mixes {other} with {own}, so values that both have are flagged. If a column "
            "says which is which, name it with --system-column, or write values like "
            f"{book.rival.name}:CODE."
        )


def _releases(mirror: Mirror, system: str, entries: list[Entry]) -> dict[str, str]:
    systems = {system, *(target.system for entry in entries for target in entry.targets)}
    used = {system_named(name).source for name in systems}
    return {
        sab: source.release
        for sab, source in mirror.sources().items()
        if sab.upper() in used or system == "cui"
    }
