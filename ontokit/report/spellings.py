"""A model's reading of codes as plain look-up tables, for the SQL and the patient form."""

from collections.abc import Collection

from learner.conditions import Has
from learner.model import Model
from learner.schema import CountUnder
from ontokit.mapping import CodeReader
from ontokit.mapping.spelling import possible_spellings
from ontokit.study.reading import Codes


def tested_concepts(model: Model, attribute: str) -> list[str]:
    """Return the concepts that the rules look for, or count, in a set or structured attribute."""
    parts = [*model.conditions(), *(each.construction for each in model.schema.attributes)]
    own = (p for p in parts if isinstance(p, Has | CountUnder) and p.attribute == attribute)
    return list(dict.fromkeys(part.concept for part in own))


def reader_of(codes: Codes) -> CodeReader:
    assert codes.reader, "every study reads its codes through the mapping"
    return codes.reader


def systems_of(codes: Codes) -> list[str]:
    """Return the systems in which a group's values can mean something."""
    if not codes.group.system_column:
        return [codes.group.system]
    reader = reader_of(codes)
    return sorted({*reader.codebooks, *reader.settled}) or [codes.group.system]


def member_spellings(
    reader: CodeReader, system: str, members: Collection[str]
) -> dict[str, list[str]]:
    """Return each spelling that reads to some of these nodes, with those nodes."""
    return {
        spelling: [node for node in reader.nodes(system, spelling) if node in members]
        for spelling in sorted(reader.spellings(system, members))
    }


def rejected_spellings(reader: CodeReader, system: str) -> list[str]:
    return sorted(s for s, nodes in reader.settled.get(system, {}).items() if nodes == ())


def placed_spellings(reader: CodeReader, system: str) -> set[str]:
    """Return every spelling that has a reading. Any well-formed CUI has one besides."""
    settled = reader.settled.get(system, {})
    placed = {spelling for spelling, nodes in settled.items() if nodes is not None}
    if book := reader.codebooks.get(system):
        books = [book, book.rival] if book.rival else [book]
        guesses = {s for b in books for code in b.codes for s in possible_spellings(b.system, code)}
        guesses -= settled.keys()
        unclear = book.unclear(guesses)
        placed |= (guesses - unclear) | {guess for guess in unclear if book.read(guess).choice}
    return placed
