"""Read codes with no database, exactly as the mapping did. A saved model holds one per group."""

from __future__ import annotations

import base64
import re
import zlib
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from learner.errors import InputError
from ontokit.mapping.codebook import Codebook
from ontokit.mapping.systems import CodeFormat, code_system, normalise
from ontokit.mirror.systems import code_node

if TYPE_CHECKING:
    from ontokit.tables import Cells

FORMAT = 1
UNPLACED = "?"  # keeps an unplaced 389 apart from the code 389, and so from its ancestors
_CUI = re.compile(r"[A-Z]+[:_]?\d+")
_MOST_BYTES = 200_000_000


@dataclass(frozen=True)
class CodeReader:
    """Turns raw values into hierarchy nodes: `normalise`, then a look-up.

    `settled[system][spelling]` holds what the codebooks alone would not give: decisions,
    proposals for invalid codes, and names. It is empty for a rejected value, None for an
    unplaced one.
    """

    group: str
    system: str
    codebooks: dict[str, Codebook]
    settled: dict[str, dict[str, tuple[str, ...] | None]]

    def nodes(self, system: str, value: str) -> tuple[str, ...]:
        """Return a value's nodes: none if it is rejected, and one of its own if it is unplaced."""
        spelling = normalise(system, value)
        nodes = self._placed_nodes(system, spelling)
        return (code_node(system, spelling + UNPLACED),) if nodes is None else nodes

    def placed(self, system: str, value: str) -> bool:
        """Say whether the value has a reading or a proposal, or was rejected."""
        return self._placed_nodes(system, normalise(system, value)) is not None

    def doubts(self, cells: Cells) -> list[str]:
        """Return a warning for each way in which a file is written unlike the training file."""
        found = []
        for system in sorted({system for system, _ in cells.values}):
            spellings = {normalise(system, raw) for name, raw in cells.values if name == system}
            if system in self.codebooks:
                decided = self.settled.get(system, {})
                found += self.codebooks[system].warnings(spellings, decided.keys())
            elif system != self.system:
                found.append(f"it holds {system} codes, and the training data held none.")
        return [f"In {self.group}, {doubt}" for doubt in found]

    def _placed_nodes(self, system: str, spelling: str) -> tuple[str, ...] | None:
        settled = self.settled.get(system)
        if settled and spelling in settled:
            return settled[spelling]
        if system == "cui":
            return (spelling,) if _CUI.fullmatch(spelling) else None
        book = self.codebooks.get(system)
        choice = book.choice(spelling) if book else None
        return (code_node(*choice),) if choice else None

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
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> CodeReader:
        try:
            newer = saved["format"] > FORMAT
            if not newer:
                books = {book["system"]: _book_from_json(book) for book in saved["codebooks"]}
                settled = {
                    system: {s: None if to is None else tuple(to) for s, to in found.items()}
                    for system, found in saved["settled"].items()
                }
                return cls(saved["group"], saved["system"], books, settled)
        except (AttributeError, KeyError, TypeError, ValueError, zlib.error) as error:
            raise InputError("The model's list of codes is damaged. Learn it again.") from error
        raise InputError("The model was saved by a newer ontokit. Upgrade ontokit.")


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
