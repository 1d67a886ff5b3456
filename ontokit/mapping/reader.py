"""Read codes with no database, exactly as the mapping did. A saved model holds one per group."""

from __future__ import annotations

import base64
import re
import zlib
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from ontokit.mapping.codebook import Codebook
from ontokit.mapping.other_systems import Evidence, OtherSystem
from ontokit.mapping.systems import CodeFormat, code_system, normalise
from ontokit.mapping.systems.base import Counts
from ontokit.mapping.systems.unlisted import LATER, heading_in, under_prefixes
from ontokit.mirror.systems import ERAS, code_node, grouper_of, split_node, system_named

if TYPE_CHECKING:
    from ontokit.tables import Cells

FORMAT = 3
UNPLACED = "?"  # keeps an unplaced 389 apart from the code 389, and so from its ancestors
CUI = re.compile(r"[A-Z]+[:_]?\d+")
_MOST_BYTES = 200_000_000
_UNREACHED = "unreached-concepts"
_FEW_CELLS = 0.02
_SEVERAL = 3  # values. One patient with an odd code or two is still scored.


Nodes = tuple[str, ...]


@dataclass(frozen=True)
class CodeReader:
    """Turns raw values into hierarchy nodes: `normalise`, then a look-up."""

    group: str
    system: str
    codebooks: dict[str, Codebook]
    settled: dict[str, dict[str, Nodes | None]]
    """By system and spelling, what the codebooks alone would not give: decisions, proposals for
    invalid codes, and names. It is empty for a rejected value, and None for an unplaced one."""
    either_era: bool = False
    """The model is meant for tables of the other ICD revision too."""
    excluded: frozenset[str] = frozenset()
    """The nodes that --exclude took out of the study."""
    reads_later: bool = True
    """A code of a later edition counts under its heading. It did not before format 3."""
    trained: tuple[str, ...] = ()
    """The systems that the training data held, from format 3 on."""

    def nodes(self, system: str, value: str) -> Nodes:
        """Return a value's hierarchy nodes: none if rejected, a placeholder if not recognised."""
        spelling = normalise(system, value)
        nodes = self.placed_nodes(system, spelling)
        return (code_node(system, spelling + UNPLACED),) if nodes is None else nodes

    def placed(self, system: str, value: str) -> bool:
        """Return whether the value is recognised: it is mapped, proposed or rejected."""
        return self.placed_nodes(system, normalise(system, value)) is not None

    def placed_nodes(self, system: str, spelling: str) -> Nodes | None:
        key, placed = (system, spelling), self._placed
        if key not in placed:
            nodes = self._read(system, spelling)
            placed[key] = self._without_excluded(nodes) if nodes and self.excluded else nodes
        return placed[key]

    @cached_property
    def _placed(self) -> dict[tuple[str, str], Nodes | None]:
        """What was read before. Each chunk of a table, and each export, asks for the same."""
        return {}

    def _without_excluded(self, nodes: Nodes) -> Nodes:
        known = zip(nodes, under_prefixes(nodes, self.excluded), strict=True)
        return tuple(node for node, nearest in known if nearest not in self.excluded)

    def _read(self, system: str, spelling: str) -> Nodes | None:
        settled = self.settled.get(system)
        if settled and spelling in settled:
            return settled[spelling]
        if system == "cui":
            return (spelling,) if CUI.fullmatch(spelling) else None
        if (book := self.codebooks.get(system)) is None:
            return None
        if choice := book.choice(spelling):
            return (code_node(*choice),)
        if self.reads_later and (heading := book.heading_of(spelling)):
            return (code_node(system, heading + LATER + spelling.replace(".", "")),)
        return None

    def later_codes(self, cells: Cells) -> set[str]:
        """List the codes of later editions with their headings, each like `I4200 as I42.0`."""
        found = ((value[1], node) for value in cells.values for node in self.nodes(*value))
        headings = ((raw, heading_in(node).partition(":")[2]) for raw, node in found)
        return {f"{raw} as {heading}" for raw, heading in headings if heading}

    def other_system(self, cells: Cells) -> str | None:
        """Return a message if a later table's codes are plainly of another system, else None."""
        for system, counts in _counts(cells).items():
            if other := self._other_system(system, counts):
                return (
                    f"{self.group} seems to hold {other.title}, but the model reads it as "
                    f"{system_named(system).title}. {self._remedy(system, other)}."
                )
        return None

    def _other_system(self, system: str, counts: Counts) -> OtherSystem | None:
        def codes_of(name: str) -> frozenset[str]:
            return self.codebooks[name].system.codes if name in self.codebooks else frozenset()

        book, settled = self.codebooks.get(system), self.settled.get(system, {})
        if book is None:
            return None
        invalid = book.invalid(counts.keys() - settled.keys())
        other = Evidence(book.system, counts, invalid, codes_of).other_system()
        if other is None or 2 * sum(counts[s] for s in invalid) > sum(counts.values()):
            return other
        # The first release learned from proposals, so the model may be of that very system.
        trained = Evidence(book.system, dict.fromkeys(settled, 1), book.invalid(settled), codes_of)
        return None if other == trained.other_system() else other

    def _remedy(self, system: str, other: OtherSystem) -> str:
        if other.name != code_system(system).other_era:
            return other.remedy or f"Learn a model from such codes: --codes 'COLUMNS:{other.name}'"
        if other.name in self.codebooks:
            return f"If so, add --system {other.name}"
        return f"For a model of both eras, learn with --only CCS, then add --system {other.name}"

    def faults(self, cells: Cells, concepts: Hierarchy) -> dict[str, str]:
        """Return, by the name of each failed check, why a later table would be predicted wrongly.

        `concepts` has the model's concepts, each with its codes as its children.
        """
        found, by_system = {}, _counts(cells)
        total = sum(counts.total() for counts in by_system.values())
        for system, counts in by_system.items():
            book, decided = self.codebooks.get(system), self.settled.get(system, {}).keys()
            for fault in book.misreadings(counts, decided) if book else ():
                found["code-format" if code_system(system).listed else _UNREACHED] = fault
            # An old model does not say which of the systems that it reads were in training.
            is_new = system not in (self.trained or [self.system]) and (
                counts.total() > _FEW_CELLS * total if self.trained else counts.total() == total
            )
            if is_new and (lacking := self._lacking(system, concepts)):
                found[_UNREACHED] = (
                    f"{counts.total():,} of {total:,} codes are of {system_named(system).title}, "
                    f"and none of those can reach {lacking}. Learn from such codes too"
                    f"{', or with --only CCS for both ICD eras' * (system in ERAS)}."
                )
        values = [(system, spelling) for system in by_system for spelling in by_system[system]]
        if len(values) >= _SEVERAL and all(self.placed_nodes(*value) is None for value in values):
            found.setdefault(
                _UNREACHED,
                f"none of the {len(values):,} distinct values, such as {min(values)[1][:40]}, can "
                "be placed under a concept. Write them as the training data does.",
            )
        return {check: f"In {self.group}, {fault}" for check, fault in found.items()}

    def _lacking(self, system: str, concepts: Hierarchy) -> str:
        """Name a concept that has codes of the training data's systems, and none of this one."""
        if system not in (self.system, *self.codebooks, *self.settled):
            return "any concept"
        # Without an ontology, the concepts are codes.
        tested = concepts.children or filter(split_node, concepts.names)
        systems = {c: {node.partition(":")[0] for node in concepts.below(c)} for c in tested}
        trained = self.trained or [self.system]
        own = [concept for concept in systems if not systems[concept].isdisjoint(trained)]
        lacking = [concept for concept in own if system not in systems[concept]]
        # A group that has no code in one era is a fact about that era.
        lacking = lacking if lacking == own else [c for c in lacking if not grouper_of(c)]
        return concepts.name(lacking[0]) if lacking else ""

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "group": self.group,
            "system": self.system,
            "codebooks": [_book_to_json(book) for book in self.codebooks.values()],
            "settled": {
                system: {s: None if nodes is None else list(nodes) for s, nodes in found.items()}
                for system, found in self.settled.items()
            },
            "either_era": self.either_era,
            "excluded": sorted(self.excluded),
            "reads_later": self.reads_later,
            "trained": list(self.trained),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> CodeReader:
        try:
            newer = saved["format"] > FORMAT
            if not newer:
                books = {book["system"]: _book_from_json(book) for book in saved["codebooks"]}
                settled = {
                    system: {
                        normalise(system, spelling): None if nodes is None else tuple(nodes)
                        for spelling, nodes in found.items()
                    }
                    for system, found in saved["settled"].items()
                }
                either_era = saved.get("either_era", False)
                excluded = frozenset(saved.get("excluded", ()))
                trained = tuple(saved.get("trained", ()))
                options = either_era, excluded, saved.get("reads_later", False), trained
                return cls(saved["group"], saved["system"], books, settled, *options)
        except (AttributeError, KeyError, TypeError, ValueError, zlib.error) as error:
            raise InputError("The model's list of codes is damaged. Learn it again.") from error
        raise InputError("The model was saved by a newer ontokit. Upgrade ontokit.")


def _counts(cells: Cells) -> dict[str, Counter[str]]:
    """Return the cells that hold each spelling of each system."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (system, raw), count in cells.tally().items():
        counts[system][normalise(system, raw)] += count
    return counts


def _book_to_json(book: Codebook) -> dict[str, Any]:
    packed = zlib.compress("\n".join(sorted(book.system.codes)).encode())
    return {
        "system": book.system.name,
        "verdict": asdict(book.system.format),
        "codes": base64.b64encode(packed).decode(),
        "rival": _book_to_json(Codebook(book.rival)) if book.rival else None,
        "foreign": book.foreign,
    }


def _book_from_json(saved: dict[str, Any]) -> Codebook:
    unpacker = zlib.decompressobj()
    text = unpacker.decompress(base64.b64decode(saved["codes"]), _MOST_BYTES).decode()
    if not unpacker.eof:
        raise ValueError("the list is cut short, or far too long")
    codes, format = frozenset(text.splitlines()), CodeFormat(**saved["verdict"])
    rival = _book_from_json(saved["rival"]).system if saved["rival"] else None
    return Codebook(code_system(saved["system"], codes, format), rival, saved["foreign"])
