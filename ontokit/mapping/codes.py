"""Map the values of a coding system: read them as codes, then look up their concepts."""

from collections.abc import Iterable
from typing import NamedTuple

from ontokit.mapping import flags
from ontokit.mapping.candidates import resemblances
from ontokit.mapping.codebook import Codebook, Reading
from ontokit.mapping.entries import Entry, MappedConcept, Status
from ontokit.mapping.systems import Code, CodeSystem, code_system
from ontokit.mapping.systems.base import CodesOf
from ontokit.mapping.systems.icd import category_of
from ontokit.mirror import Mirror, system_named
from ontokit.mirror.codes import atoms_of_codes, valid_codes
from ontokit.mirror.groupers import RELEASES


class Value(NamedTuple):
    """A distinct value of a group."""

    raw: str
    spelling: str
    cells: int


class Concepts(NamedTuple):
    """The concepts of some codes, and which of those codes are obsolete."""

    targets: dict[Code, tuple[MappedConcept, ...]]
    obsolete: set[Code]


def loaded_codes(mirror: Mirror, system: str) -> frozenset[str]:
    """Return a listed system's codes if they are at hand, as a grouper's are. It loads nothing."""
    loaded = system_named(system).source in {*map(str.upper, mirror.sources()), *RELEASES}
    return valid_codes(mirror, system) if loaded and code_system(system).listed else frozenset()


def concepts_of(mirror: Mirror, codes: Iterable[Code]) -> Concepts:
    """Look codes up, with one query for each system."""
    by_system: dict[str, list[str]] = {}
    for system, code in codes:
        by_system.setdefault(system, []).append(code)
    found = Concepts({}, set())
    for system, wanted in by_system.items():
        if not code_system(system).has_concepts:
            found.targets.update({(system, c): (MappedConcept(system, c, "", c),) for c in wanted})
            continue
        for code, cui, name, suppress in atoms_of_codes(mirror, system, wanted):
            key = system, code
            known = found.targets.get(key, ())
            if not known and suppress == "O":
                found.obsolete.add(key)
            # Usable atoms come first, and a suppressed one adds no concept to theirs.
            if not known or (suppress == "N" and all(cui != target.cui for target in known)):
                found.targets[key] = (*known, MappedConcept(system, code, cui, name))
    return found


def map_coded(
    mirror: Mirror, group: str, book: Codebook, values: list[Value], codes_of: CodesOf
) -> list[Entry]:
    system = book.system
    readings = [
        read if (read := book.read(s)).options or read.doubts else resemblances(system, s, codes_of)
        for _, s, _ in values
    ]
    ranges = [(system.name, code) for code in system.ranges()]
    concepts = concepts_of(mirror, [code for read in readings for code in read.options] + ranges)
    wide = {target.cui: target for code in ranges for target in concepts.targets[code]}
    return [
        _entry(group, system, value, reading, concepts, wide)
        for value, reading in zip(values, readings, strict=True)
    ]


def _entry(
    group: str,
    system: CodeSystem,
    value: Value,
    reading: Reading,
    concepts: Concepts,
    wide: dict[str, MappedConcept],
) -> Entry:
    chosen = concepts.targets.get(reading.choice, ()) if reading.choice else ()
    shared = [wide[t.cui] for t in chosen[:1] if t.cui in wide and "-" not in t.code]
    doubts = (
        *(reading.doubts or [flags.NOT_FOUND] * (not chosen)),
        *[flags.SEVERAL_CUIS] * (len(chosen) > 1),
        *[flags.OBSOLETE] * (reading.choice in concepts.obsolete),
        *[flags.WIDE_CUI] * len(shared),
    )
    if not doubts:
        repairs = tuple(system.repairs(value.raw, value.spelling, category_of(chosen[0].code)))
        return Entry(group, system.name, value.raw, value.cells, "mapped", chosen, repairs)
    rest = (code for code in reading.options if code != reading.choice)
    candidates = (*chosen, *(t for code in rest for t in concepts.targets.get(code, ())), *shared)
    if len(chosen) > 1:
        chosen = (chosen[0]._replace(cui=""),)  # the code is known, its concept is not
    status: Status = "flagged" if candidates or flags.OTHER_SYSTEM in doubts else "unmapped"
    return Entry(group, system.name, value.raw, value.cells, status, chosen, doubts, candidates)
