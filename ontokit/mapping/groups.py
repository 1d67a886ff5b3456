"""Map one group of code columns, and make the reader that a model keeps for it."""

from functools import cache, partial

from learner.errors import InputError
from learner.progress import log
from ontokit.mapping.codebook import Codebook, open_codebook
from ontokit.mapping.codes import Value, concepts_of, map_coded
from ontokit.mapping.cuis import map_cuis
from ontokit.mapping.decisions import earlier_entries, with_decisions
from ontokit.mapping.entries import Entry, MappedConcept, Mapping
from ontokit.mapping.history import with_suggestions
from ontokit.mapping.reader import CodeReader
from ontokit.mapping.systems import ICD, code_system, normalise
from ontokit.mirror import Mirror, code_node, system_named
from ontokit.mirror.codes import source_of, valid_codes
from ontokit.tables import Cells, CodeGroup

MAX_VALUES = 200_000
MAX_NAMES = 20_000
MAX_LENGTH = 1_000

_UNCODED = ("cui", "text")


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
    _check_limits(group, cells)
    by_system: dict[str, list[Value]] = {}
    for (system, raw), count in zip(cells.values, cells.counts.tolist(), strict=True):
        by_system.setdefault(system, []).append(Value(raw, normalise(system, raw), count))
    mapping = Mapping()
    for system, values in by_system.items():
        mapping += _map_system(mirror, group.name, system, values, earlier, complete)
    return mapping


def _check_limits(group: CodeGroup, cells: Cells) -> None:
    most = MAX_NAMES if group.system == "text" else MAX_VALUES
    if len(cells.values) > most:
        raise InputError(
            f"{group.name} has {len(cells.values):,} distinct values, and the limit is {most:,}. "
            "Check that --codes names only columns of codes."
        )
    longest = max((raw for _, raw in cells.values), key=len, default="")
    if len(longest) > MAX_LENGTH:
        raise InputError(
            f"A value in {group.name} has {len(longest):,} characters, and the limit is "
            f"{MAX_LENGTH:,}. Check that --codes names only columns of codes."
        )


def _map_system(
    mirror: Mirror,
    group: str,
    system: str,
    values: list[Value],
    earlier: Mapping | None,
    complete: bool,
) -> Mapping:
    _check_loaded(mirror, system)
    codes_of = cache(partial(valid_codes, mirror))
    raws = {value.raw for value in values}
    before = earlier_entries(earlier, group, system, raws) if earlier else []
    if earlier and not before:
        _warn_unused(earlier, group, system, raws)
    books = {}
    if system == "text":
        from ontokit.mapping.names import map_names

        entries = map_names(mirror, group, values)
    elif system == "cui":
        entries = map_cuis(mirror, group, values)
    else:
        book = books[group, system] = open_codebook(system, _witnesses(values, before), codes_of)
        _warn_of_rival(group, book)
        if not (complete or before):
            values = [value for value in values if not book.plain(value.spelling)]
        entries = map_coded(mirror, group, book, values, codes_of) if values else []
    if before:
        entries = with_decisions(mirror, entries, before)
    entries = with_suggestions(mirror, system, entries)
    return Mapping(tuple(entries), _releases(mirror, system, entries), books)


def _witnesses(values: list[Value], before: list[Entry]) -> set[str]:
    """Return the spellings that decide the format. Part of a table is read as the whole was."""
    spellings = {value.spelling for value in values}
    whole = {normalise(row.system, row.value) for row in before if row.exact and row.cells}
    return whole if spellings <= whole else spellings


def _check_loaded(mirror: Mirror, system: str) -> None:
    loaded = mirror.sources()
    if not loaded:
        raise InputError(f"The mirror {mirror.location} is empty. Fill it with: ontokit load")
    if system not in _UNCODED and source_of(mirror, system) is None:
        usable = [name for name in ICD if system_named(name).source in loaded]
        names = sorted({*_UNCODED, *usable, *map(str.lower, loaded)})
        raise InputError(
            f"The mirror has no system {system!r}. Load {system_named(system).source} with "
            f"ontokit load, or use one of: {', '.join(names[:20])}."
        )


def _warn_unused(earlier: Mapping, group: str, system: str, values: set[str]) -> None:
    others = sorted({entry.system for entry in earlier.entries if entry.value in values})
    if others and system not in {entry.system for entry in earlier.entries}:
        log.warning(
            f"The mapping reads values of {group} as {others[0]}, not as {system}, so its rows "
            f"are not used. If {others[0]} is right, write --codes 'COLUMNS:{others[0]}'."
        )


def _warn_of_rival(group: str, book: Codebook) -> None:
    if book.rival is None:
        return
    own, other = (system_named(name).title for name in (book.system.name, book.rival.name))
    if book.foreign:
        log.warning(
            f"{group} seems to hold {other}, not {own}, so its values are flagged. "
            f"If so, write --codes 'COLUMNS:{book.rival.name}'."
        )
    else:
        log.warning(
            f"{group} mixes {other} with {own}, so values that both have are flagged. "
            "If a column says which is which, name it with --system-column."
        )


def _releases(mirror: Mirror, system: str, entries: list[Entry]) -> dict[str, str]:
    systems = {system, *(target.system for entry in entries for target in entry.targets)}
    used = {system_named(name).source for name in systems}
    return {
        sab: source.release
        for sab, source in mirror.sources().items()
        if sab.upper() in used or system == "cui"
    }


def code_reader(mirror: Mirror, mapping: Mapping, group: CodeGroup) -> CodeReader:
    """Return the reader of a group that `map_cells` has mapped. It needs no database."""
    by_system: dict[str, list[Entry]] = {group.system: []}
    if group.system_column and (era := code_system(group.system).other_era):
        by_system[era] = []  # a later file may hold an era that this one did not
    by_system |= {system: [] for name, system in mapping.codebooks if name == group.name}
    for entry in mapping.entries:
        if entry.group == group.name:
            by_system.setdefault(entry.system, []).append(entry)
    books, settled = {}, {}
    for system, entries in by_system.items():
        book = mapping.codebooks.get((group.name, system))
        if book is None and system not in _UNCODED:
            spellings = {normalise(system, entry.value) for entry in entries if entry.cells}
            book = open_codebook(system, spellings, partial(valid_codes, mirror))
        if book:
            books[system] = book
            entries = [entry for entry in entries if entry.status != "mapped"]
        settled[system] = _settled(mirror, system, entries)
    return CodeReader(group.name, group.system, books, settled)


def _settled(
    mirror: Mirror, system: str, entries: list[Entry]
) -> dict[str, tuple[str, ...] | None]:
    coded = [t[:2] for e in entries if e.status == "approved" for t in e.targets if t.code]
    shared = {code for code, found in concepts_of(mirror, coded).targets.items() if len(found) > 1}

    def node(target: MappedConcept) -> str:
        # A code's node is under all of its concepts, so a choice of one has to name it.
        concept = system in _UNCODED or not target.code or target[:2] in shared
        return target.cui if concept and target.cui else code_node(target.system, target.code)

    settled: dict[str, tuple[str, ...] | None] = {}
    deciders: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.is_curated):
        nodes = tuple(map(node, entry.targets)) or (() if entry.status == "rejected" else None)
        spelling = normalise(system, entry.value)
        if entry.is_curated:
            other = deciders.setdefault(spelling, entry)
            if other is not entry and settled[spelling] != nodes:
                raise InputError(
                    f"The mapping decides {other.value!r} and {entry.value!r} differently, but "
                    "they are one value. Make the two rows agree."
                )
        if nodes is not None or entry.is_curated or system == "cui":
            settled[spelling] = nodes
            if not spelling.isascii():  # PostgreSQL's UPPER goes beyond ASCII
                settled.setdefault(spelling.upper(), nodes)
    return settled
