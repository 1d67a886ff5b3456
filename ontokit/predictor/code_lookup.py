"""A model's reading of codes: in another system, and as look-up tables for the SQL and the form."""

from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass, replace
from functools import cache

from learner.data.schema import CountUnder
from learner.errors import InputError
from learner.progress import log
from learner.rules.conditions import concepts_of
from learner.rules.model import Model
from ontokit.dataset.table_encoder import Codes
from ontokit.hierarchy.codes import code_ranges
from ontokit.mapping import CodeReader
from ontokit.mapping.reader import UNPLACED, Nodes
from ontokit.mapping.systems import ICD, CodeSystem, code_system
from ontokit.mapping.systems.unlisted import PREFIX, heading_in
from ontokit.mirror import code_node, split_node, system_named
from ontokit.predictor.predictor import Predictor

_ERAS = ("icd9cm", "icd9proc"), ("icd10cm", "icd10pcs")
_MOST_CODES = 150_000


def tested_concepts(model: Model, attribute: str) -> list[str]:
    """Return the concepts that the rules look for, or count, in a set or structured attribute."""
    conditions = [each for each in model.conditions() if each.attribute == attribute]
    named = [concept for condition in conditions for concept in concepts_of(condition)]
    return list(dict.fromkeys(filter(None, [*named, *counted_concepts(model, attribute)])))


def counted_concepts(model: Model, attribute: str) -> list[str]:
    """Return the concepts whose codes the model counts. "" stands for all of the set's codes."""
    made = (each.construction for each in model.schema.attributes)
    return [c.concept for c in made if isinstance(c, CountUnder) and c.attribute == attribute]


def code_summary(predictor: Predictor, attribute: str, concept: str) -> dict[str, list[str]]:
    """Return a concept's codes as ranges, by the title of each system that has any."""
    books = predictor.encoder.codes[attribute].reader.codebooks
    members = predictor.concepts[concept].members
    found = {name: code_ranges(members, name, book.system.codes) for name, book in books.items()}
    return {system_named(name).title: ranges for name, ranges in found.items() if ranges}


def with_system(predictor: Predictor, name: str | None) -> Predictor:
    """Return the model for a table whose codes are of this system.

    An ICD system stands for its era: with icd10cm, procedures are read as icd10pcs.
    """
    if not (name and predictor.encoder.codes):
        return predictor
    system, codes = system_named(name).name, dict(predictor.encoder.codes)
    era = next((era for era in _ERAS if system in era), (system,))
    concerned: dict[str, list[str]] = {}  # the attributes that each system is to be read in
    for attribute, own in codes.items():
        known = {own.group.system, code_system(own.group.system).other_era}
        if system in own.reader.codebooks and system not in known and len(era) == 1:
            known = {system}
        for wanted in known.intersection(era) if own.group.shape == "cells" else ():
            concerned.setdefault(wanted, []).append(attribute)
    if not concerned and not any(system == c.group.system for c in codes.values()):
        trained = " and ".join(sorted({own.group.system for own in codes.values()}))
        raise InputError(f"The model reads {trained} codes, and cannot read {system} instead.")
    for wanted, attributes in concerned.items():
        if any(codes[attribute].group.system != wanted for attribute in attributes):
            _check_members(predictor, attributes, wanted)
        for attribute in attributes:
            group = replace(codes[attribute].group, system=wanted, system_column=None)
            codes[attribute] = Codes(group, replace(codes[attribute].reader, either_era=False))
    return replace(predictor, encoder=replace(predictor.encoder, codes=codes))


def _check_members(predictor: Predictor, attributes: list[str], system: str) -> None:
    """Stop if no rule could hold for a code of this system, and warn of those that cannot."""
    tested = {c for attribute in attributes for c in tested_concepts(predictor.model, attribute)}
    lacking = [
        predictor.concepts[concept].name
        for concept in sorted(tested)
        if not any(node.startswith(f"{system}:") for node in predictor.concepts[concept].members)
    ]
    readable = all(system in predictor.encoder.codes[a].reader.codebooks for a in attributes)
    title = system_named(system).title
    if not readable or (tested and len(lacking) == len(tested)):
        raise InputError(
            f"The model holds no codes of {title} for {attributes[0]}. For a model of both eras, "
            "learn it with --only CCS (CCS_BUNDLED if you loaded UMLS's own CCS)."
        )
    if lacking:
        log.warning(
            f"{len(lacking)} of the model's {len(tested)} concepts have no code in {title}, so no "
            f"row of this table has them: {'; '.join(lacking[:5])}."
        )


def systems_of(codes: Codes) -> list[str]:
    """Return the systems in which a group's values can mean something."""
    return sorted({codes.group.system, *codes.reader.codebooks, *codes.reader.settled})


@dataclass(frozen=True)
class Lookup:
    """A `CodeReader` for one system as look-up tables, for the SQL and the patient form."""

    read: dict[str, Nodes | None]
    """The nodes of each spelling that was decided or asked about."""
    members: dict[str, list[str]]
    """The spellings that read to some of the wanted nodes, with those nodes."""
    prefixes: dict[str, list[str]]
    """For the system `prefix`, what any other spelling falls under. The longest come first."""
    headings: dict[str, Nodes]
    """The node of each code, without its dot, under which later codes count. An excluded code has
    none. A spelling of the `later_shape` that is not in `read` goes by the longest it starts with.
    """

    @property
    def placed(self) -> list[str]:
        return [spelling for spelling, nodes in self.read.items() if nodes is not None]

    @property
    def rejected(self) -> list[str]:
        return [spelling for spelling, nodes in self.read.items() if nodes == ()]

    def identities(self, system: str) -> dict[str, list[str]]:
        """Return the codes that each spelling counts as, where they differ from its `identity`."""
        found, identity_of = {}, cache(lambda node: identity(*split_node(node) or ("cui", node)))
        for spelling, nodes in self.read.items():
            if nodes is None:
                counted = [identity(system, spelling + UNPLACED)]
            else:
                counted = [*map(identity_of, nodes)]
            if counted != [identity(system, spelling)]:
                found[spelling] = counted
        return found


def identity(system: str, spelling: str) -> str:
    """Return a text that is the same for 428.0, 4280 and 4280.0, to count a row's codes by."""
    if system not in ICD:
        return f"{system}:{spelling}"
    if system == "icd10cm" and spelling[3:] in ("X", ".X"):  # a filler
        return f"{system}:{spelling[:3]}"
    # No code has its dot after the fourth character, unless it starts with a letter.
    is_float = spelling[:1].isdigit() and spelling[4:].endswith(".0")
    return f"{system}:{spelling[: -2 if is_float else None].replace('.', '')}"


def lookup(
    reader: CodeReader,
    system: str,
    wanted: Set[str],
    concepts: Collection[str] = (),
    *,
    whole: bool = False,
    compact: bool = False,
) -> Lookup:
    """Return how the spellings of the `wanted` nodes are read or, with `whole`, of all codes.

    `wanted` are the nodes at or under the `concepts`. With `compact`, `read` and `members` leave
    out the spellings that `headings` alone reads the same.
    """
    headings = _headings(reader, system, wanted, whole)
    spellings = {*_spellings(reader, system, wanted, whole)}
    shape = code_system(system).later_shape
    if compact and headings and shape and not reader.codebooks[system].rival:
        spellings = {
            s for s in spellings if not (s.replace(".", "") in headings and shape.fullmatch(s))
        }
    spellings.update(reader.settled.get(system, ()))
    read, members = {}, {}
    for spelling in sorted(spellings):
        nodes = reader.placed_nodes(system, spelling)
        if nodes and heading_in(nodes[0]):
            continue
        read[spelling] = nodes
        held = (f"{system}:{spelling}{UNPLACED}",) if nodes is None else nodes
        if not wanted.isdisjoint(held):
            members[spelling] = [node for node in held if node in wanted]
    tops = [node for node in reader.excluded if node[:-1] not in reader.excluded]
    starts = [node for node in (*concepts, *tops) if node.startswith(PREFIX) and system == "prefix"]
    starts.sort(key=lambda node: (-len(node), node))
    prefixes = {node.removeprefix(PREFIX): [node] * (node in concepts) for node in starts}
    return Lookup(read, members, prefixes, headings)


def _headings(
    reader: CodeReader, system: str, wanted: Collection[str], whole: bool
) -> dict[str, Nodes]:
    """Return the codes that start like a wanted or excluded one or, if `whole`, all of them."""
    book = reader.codebooks.get(system)
    if not (book and book.system.later_shape and reader.reads_later) or book.foreign:
        return {}
    own = filter(None, map(split_node, (*wanted, *reader.excluded)))
    starts = {code[:2] for name, code in own if name == system}
    near = (code for code in sorted(book.system.codes) if whole or code[:2] in starts)
    nodes = {code.replace(".", ""): code_node(system, code) for code in near if "-" not in code}
    return {
        stem: () if node in reader.excluded else (node,)
        for stem, node in nodes.items()
        if book.system.heading(stem)
    }


def _spellings(
    reader: CodeReader, system: str, wanted: Collection[str], whole: bool
) -> Iterator[str]:
    """Yield what may read to the wanted or excluded nodes or, if `whole`, to any listed code."""
    book = reader.codebooks.get(system)
    systems = {each.name: each for each in (book and book.system, book and book.rival) if each}
    for each in systems.values():
        for code in each.codes if whole and is_enumerable(each) else ():
            yield from each.spellings(code)
    for node in (*wanted, *reader.excluded):
        name, code = split_node(node) or ("cui", node)
        if name == system and (name == "cui" or code.endswith(UNPLACED)):
            yield code.removesuffix(UNPLACED)
        elif name in systems and name != "prefix":
            yield from systems[name].spellings(code)


def is_enumerable(system: CodeSystem) -> bool:
    """Say whether a query or a page can hold all of a system's codes. NDC has over a million."""
    return system.listed and len(system.codes) <= _MOST_CODES
