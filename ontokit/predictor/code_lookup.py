"""A model's reading of codes as plain look-up tables, for the SQL and the patient form."""

from collections.abc import Collection
from dataclasses import dataclass

from learner.data.schema import CountUnder
from learner.rules.conditions import concepts_of
from learner.rules.model import Model
from ontokit.dataset.table_encoder import Codes
from ontokit.mapping import CodeReader
from ontokit.mapping.codebook import Codebook
from ontokit.mapping.reader import UNPLACED
from ontokit.mapping.systems import ICD, code_system
from ontokit.mirror import code_node


def tested_concepts(model: Model, attribute: str) -> list[str]:
    """Return the concepts that the rules look for, or count, in a set or structured attribute."""
    conditions = [each for each in model.conditions() if each.attribute == attribute]
    named = [concept for condition in conditions for concept in concepts_of(condition)]
    return list(dict.fromkeys(filter(None, [*named, *counted_concepts(model, attribute)])))


def counted_concepts(model: Model, attribute: str) -> list[str]:
    """Return the concepts whose codes the model counts. "" stands for all of the set's codes."""
    made = (each.construction for each in model.schema.attributes)
    return [c.concept for c in made if isinstance(c, CountUnder) and c.attribute == attribute]


def systems_of(codes: Codes) -> list[str]:
    """Return the systems in which a group's values can mean something."""
    if not codes.group.system_column:
        return [codes.group.system]
    reader = codes.reader
    return sorted({*reader.codebooks, *reader.settled}) or [codes.group.system]


@dataclass(frozen=True)
class Lookup:
    """How a reader takes each spelling of one system."""

    members: dict[str, list[str]]
    """The spellings that read to some of the wanted nodes, with those nodes."""
    placed: list[str]
    """Every spelling that has a reading, or was rejected. Any well-formed CUI has one besides."""
    rejected: list[str]


def lookup(reader: CodeReader, system: str, wanted: Collection[str]) -> Lookup:
    book, settled = reader.codebooks.get(system), reader.settled.get(system, {})
    read = (_read_by(book) if book else {}) | settled
    members = {
        spelling: [node for node in nodes if node in wanted]
        for spelling, nodes in read.items()
        if nodes and any(map(wanted.__contains__, nodes))
    }
    # CUIs, and values that were never placed, are nodes of their own that no codebook lists.
    for node in wanted:
        spelling = node.removeprefix(f"{system}:").removesuffix(UNPLACED)
        if (system == "cui" or node.endswith(UNPLACED)) and node in reader.nodes(system, spelling):
            members.setdefault(spelling, [node])
    return Lookup(
        dict(sorted(members.items())),
        sorted(spelling for spelling, nodes in read.items() if nodes is not None),
        sorted(spelling for spelling, nodes in settled.items() if nodes == ()),
    )


def _read_by(book: Codebook) -> dict[str, tuple[str, ...] | None]:
    systems = filter(None, [book.system, book.rival])
    guesses = {s for system in systems for code in system.codes for s in system.spellings(code)}
    return {s: (code_node(*choice),) for s in guesses if (choice := book.choice(s))}


def spelling_rules(name: str) -> dict[str, object]:
    """Return what `codes.js` needs to normalise a system's values."""
    system = code_system(name)
    rules = {part: getattr(system, part) for part in ("replaced", "before", "after")}
    return rules | {"dotted": name in ICD}
