"""Make the reader that a model keeps for a group."""

from collections.abc import Mapping as Dictionary
from functools import partial

from learner.errors import InputError
from learner.progress import log
from ontokit.mapping.codebook import Codebook, open_codebook
from ontokit.mapping.codes import concepts_of, loaded_codes
from ontokit.mapping.entries import Entry, MappedConcept, Mapping
from ontokit.mapping.groups import UNCODED, map_counts, spelling_counts
from ontokit.mapping.reader import CodeReader, Nodes
from ontokit.mapping.systems import code_system, normalise
from ontokit.mirror import Mirror, code_node
from ontokit.mirror.codes import known_codes
from ontokit.tables import CodeGroup
from ontokit.tables.codes.groups import group_of


def code_reader(
    mirror: Mirror, mapping: Mapping, group: CodeGroup, *, either_era: bool = False
) -> CodeReader:
    """Return the reader of a group that `map_cells` has mapped. It needs no database.

    With `either_era` it can also read a table of the other ICD revision.
    """
    by_system: dict[str, list[Entry]] = {group.system: []}
    by_system |= {system: [] for name, system in mapping.codebooks if name == group.name}
    for entry in mapping.entries:
        if entry.group == group.name:
            by_system.setdefault(entry.system, []).append(entry)
    held = {system for name, system in mapping.codebooks if name == group.name}
    trained = tuple(sorted(held | {system for system in by_system if by_system[system]}))
    era = code_system(group.system).other_era
    if era and (either_era or group.system_column):  # a later file may hold an era that this lacks
        by_system.setdefault(era, [])
    books, settled = {}, {}
    for system, entries in by_system.items():
        if system not in UNCODED:
            book = mapping.codebooks.get((group.name, system))
            books[system] = book or _codebook(mirror, system, entries)
            entries = [entry for entry in entries if entry.status != "mapped"]
        settled[system] = _settled(mirror, system, entries)
    return CodeReader(
        group.name, group.system, books, settled, either_era and bool(era), trained=trained
    )


def _codebook(mirror: Mirror, system: str, entries: list[Entry]) -> Codebook:
    counts = spelling_counts(system, {entry.value: entry.cells for entry in entries if entry.cells})
    if not counts and code_system(system).listed:  # the other era, which the mirror may lack
        return Codebook(code_system(system, known_codes(mirror, system)))
    return open_codebook(system, counts, partial(loaded_codes, mirror))


def _settled(mirror: Mirror, system: str, entries: list[Entry]) -> dict[str, Nodes | None]:
    """Return the readings that a codebook alone would not give: see `CodeReader.settled`."""
    coded = [t[:2] for e in entries if e.status == "approved" for t in e.targets if t.code]
    shared = {code for code, found in concepts_of(mirror, coded).targets.items() if len(found) > 1}

    def node(target: MappedConcept) -> str:
        # A code's node is under all of its concepts, so a choice of one has to name it.
        concept = system in UNCODED or not target.code or target[:2] in shared
        return target.cui if concept and target.cui else code_node(target.system, target.code)

    rules = code_system(system)
    settled: dict[str, Nodes | None] = dict.fromkeys(rules.no_code, ())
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
        # With no list of codes, the reader cannot tell by itself that a value is unknown,
        # and it would put one that looks like a later code under a heading.
        is_later = rules.later_shape and rules.later_shape.fullmatch(spelling)
        if nodes is not None or entry.is_curated or is_later or system == "cui" or not rules.listed:
            settled[spelling] = nodes
            if not spelling.isascii():  # PostgreSQL's UPPER goes beyond ASCII
                settled.setdefault(spelling.upper(), nodes)
    return settled


def read_values(
    mirror: Mirror,
    counts: Dictionary[tuple[str, str], int],
    *,
    name: str,
    earlier: Mapping | None = None,
) -> dict[tuple[str, str], Nodes]:
    """Give each distinct cell its nodes, as `learn` would if they were one column.

    `counts` has the rows that hold each pair of a system and a cell's text.
    """
    system = next((system for system, _ in counts), "icd9cm")
    group = group_of(name, [text for _, text in counts if text.strip()], system)
    group = group.with_sources(mirror.sources())
    parts = {cell: group.values_in(cell[1].strip(), cell[0]) for cell in counts}
    totals: dict[tuple[str, str], int] = {}
    for cell, values in parts.items():
        totals.update({value: totals.get(value, 0) + counts[cell] for value in values})
    mapping = map_counts(mirror, group, dict(sorted(totals.items())), earlier, complete=False)
    mapping.check_systems()
    if doubtful := [entry.value for entry in mapping.entries if entry.is_doubtful and entry.cells]:
        log.warning(
            f"Flagged or unmapped values in {name}: {len(doubtful):,} of {len(totals):,}, such as "
            f"{doubtful[0]!r}. Each is read as its proposal if it has one, and otherwise counts "
            "under no concept. To settle them, use ontokit map and review."
        )
    reader = code_reader(mirror, mapping, group)
    return {
        cell: tuple(dict.fromkeys(node for value in values for node in reader.nodes(*value)))
        for cell, values in parts.items()
    }
