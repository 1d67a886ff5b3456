"""Map the values of a coding system: read them under the verdict, then look up their concepts."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ontokit.mapping import flags
from ontokit.mapping.entries import Entry, MappedConcept, Status
from ontokit.mapping.icd.candidates import resemblances
from ontokit.mapping.icd.code_format import may_be_clipped
from ontokit.mapping.icd.codebook import Code, Codebook, Reading
from ontokit.mapping.icd.spelling import ICD, ICD9, category_of, whole_number
from ontokit.mirror import Mirror
from ontokit.mirror.codes import atoms_of_codes


class Value(NamedTuple):
    """A distinct value of a group."""

    raw: str
    spelling: str
    cells: int


class Concepts(NamedTuple):
    """The concepts of some codes, and which of those codes are obsolete."""

    targets: dict[Code, tuple[MappedConcept, ...]]
    obsolete: set[Code]


def concepts_of(mirror: Mirror, codes: Iterable[Code]) -> Concepts:
    """Look codes up, with one query for each system."""
    by_system: dict[str, list[str]] = {}
    for system, code in codes:
        by_system.setdefault(system, []).append(code)
    found = Concepts({}, set())
    for system, wanted in by_system.items():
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
    mirror: Mirror,
    group: str,
    book: Codebook,
    values: list[Value],
    codes_of: Callable[[str], frozenset[str]],
) -> list[Entry]:
    readings: list[tuple[Reading, tuple[str, ...]]] = []
    for value in values:
        reading = book.read(value.spelling)
        if reading.options:
            readings.append((reading, (reading.doubt,) if reading.doubt else ()))
        else:
            readings.append(resemblances(book, value.spelling, codes_of))
    ranges = [(book.system, code) for code in book.codes if "-" in code and _is_wide(book, code)]
    wanted = [code for reading, _ in readings for code in reading.options]
    concepts = concepts_of(mirror, wanted + ranges)
    wide = {target.cui: target for code in sorted(ranges) for target in concepts.targets[code]}
    return [
        _entry(group, book, value, reading, doubts, concepts, wide)
        for value, (reading, doubts) in zip(values, readings, strict=True)
    ]


def _is_wide(book: Codebook, code_range: str) -> bool:
    return book.system in ICD and category_of(code_range) == code_range


def _entry(
    group: str,
    book: Codebook,
    value: Value,
    reading: Reading,
    doubts: tuple[str, ...],
    concepts: Concepts,
    wide: dict[str, MappedConcept],
) -> Entry:
    chosen = concepts.targets[reading.choice] if reading.choice else ()
    others: tuple[MappedConcept, ...] = ()
    if len(chosen) > 1:
        doubts += (flags.SEVERAL_CUIS,)
    if reading.choice in concepts.obsolete:
        doubts += (flags.OBSOLETE,)
    if chosen and chosen[0].cui in wide and "-" not in chosen[0].code:
        doubts += (flags.WIDE_CUI,)
        others = (wide[chosen[0].cui],)
    if not doubts:
        repairs = _repairs(book, value, category_of(chosen[0].code))
        return Entry(group, book.system, value.raw, value.cells, "mapped", chosen, repairs)
    rest = (code for code in reading.options if code != reading.choice)
    candidates = (*chosen, *(target for code in rest for target in concepts.targets[code]), *others)
    if len(chosen) > 1:
        chosen = (chosen[0]._replace(cui=""),)  # the code is known, its concept is not
    known = candidates or flags.OTHER_SYSTEM in doubts
    status: Status = "flagged" if known else "unmapped"
    return Entry(group, book.system, value.raw, value.cells, status, chosen, doubts, candidates)


def _repairs(book: Codebook, value: Value, code: str) -> tuple[str, ...]:
    """Name what was mended to get from the raw value to its code. Adding the dot is no repair."""
    dotless = code.replace(".", "")
    if (value.raw == dotless or value.raw == code) and not book.verdict.clipped:
        return ()
    spelling, repairs = value.spelling, []
    if book.system in ICD9 and whole_number(spelling) and not code.endswith(spelling):
        spelling = whole_number(spelling)
        repairs.append(flags.FLOAT)
    added = len(dotless) - len(spelling.replace(".", ""))
    if added:
        zeros = flags.ZEROS_RESTORED if added > 0 else flags.ZEROS_REMOVED
        repairs.append(zeros if book.system in ICD9 else flags.FLOAT)
    if book.system in ICD and "," in value.raw.strip(", "):
        repairs.append(flags.DECIMAL_COMMA)
    if value.raw.replace(",", ".") != value.spelling and value.raw != code:
        repairs.append(flags.TIDIED)
    if book.verdict.clipped and may_be_clipped(code, book.codes):
        repairs.append(flags.CLIPPED)
    return tuple(repairs)
