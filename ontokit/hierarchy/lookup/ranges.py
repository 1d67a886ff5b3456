"""Ranges of codes that a user writes, such as C00-C97. They need not be sections."""

import re
from collections.abc import Collection, Iterable
from string import ascii_uppercase, digits
from typing import NamedTuple

from learner.errors import InputError
from ontokit.mapping.reader import UNPLACED
from ontokit.mapping.systems import ICD, code_system
from ontokit.mapping.systems.icd import LETTERED, Icd, tabular_order
from ontokit.mirror import Mirror, code_node, split_node
from ontokit.mirror.codes import valid_codes

_RANGE = re.compile(r"(?:(\w+):)?([\w.]+)\*?\s*[-\u2013\u2014]\s*([\w.]+)\*?")
_NESTED = (*ICD, "icd10pcs", "prefix")  # a code of these lies under its first characters
_PREFIX_SHAPE = re.compile(r"[A-Z]?\d[0-9A-Z]*")


class CodeRange(NamedTuple):
    """All codes from `low` to `high`, and those under `high`. The ends need not be in use."""

    system: str
    low: str
    high: str

    def holds(self, node: str) -> bool:
        system, code = split_node(node.removesuffix(UNPLACED)) or ("", "")
        if system != self.system:
            return False
        if system not in _NESTED:
            return self._key(self.low) <= self._key(code) <= self._key(self.high)
        # A section stands for its first code: only E849-E849.9 is ever recorded.
        own, low, high = map(self._key, (code.partition("-")[0], self.low, self.high))
        stem, last = code.replace(".", ""), self.high.replace(".", "")
        if node.endswith(UNPLACED) and not self._is_later(code):
            return False
        if stem != last and last.startswith(stem):  # as I50 is wider than I48-I50.2
            return False
        return low <= own and (own <= high or stem.startswith(last))

    def _is_later(self, code: str) -> bool:
        """Say whether a value that the vocabulary lacks may still be a code, as C97 is."""
        shape = code_system(self.system).later_shape
        return bool(shape and shape.fullmatch(code))

    def codes(self, mirror: Mirror) -> list[str]:
        """Return candidates for `widest`: all the system's codes, or prefixes near the ends."""
        if self.system != "prefix":
            return [code_node(self.system, code) for code in valid_codes(mirror, self.system)]
        # Beside each character of an end stand the other digits, or the other letters.
        beside = {
            end[:place] + other
            for end in (self.low, self.high)
            for place, own in enumerate(end)
            for other in (digits if own.isdigit() else ascii_uppercase)
        }
        return [code_node(self.system, code) for code in {*beside, *LETTERED}]

    def widest(self, nodes: Iterable[str]) -> list[str]:
        """Return the nodes that it holds, without sections and those that lie under another."""
        held = {node for node in nodes if "-" not in node and self.holds(node)}
        if self.system in _NESTED:
            placed = (node for node in held if not node.endswith(UNPLACED))
            held -= {n for n in placed if any(n[:end] in held for end in range(len(n)))}
        return sorted(held)

    def _key(self, code: str) -> str:
        if self.system in ("icd10cm", "prefix"):
            return tabular_order(code)
        # Numbers of any length go by their size, and come before codes with letters.
        if self.system not in _NESTED:
            return code.zfill(20) if code.isdigit() else code.upper()
        return code.replace(".", "")


def is_range(text: str) -> bool:
    return bool(_RANGE.fullmatch(text.strip()))


def code_range(mirror: Mirror, text: str, systems: Collection[str]) -> CodeRange | None:
    """Read a range in the one of these systems that it fits, or return None if it fits none."""
    if not (match := _RANGE.fullmatch(text.strip())):
        return None
    named, *ends = match.groups()
    found = []
    for system in [named.lower()] if named else sorted(systems):
        low, high = (_end(system, end.upper(), systems) for end in ends)
        if low and high and low[0].isdigit() == high[0].isdigit():
            found.append(CodeRange(system, low, high))
    in_use = [r for r in found if {r.low, r.high} <= valid_codes(mirror, r.system)]
    if len(found := in_use or found) > 1:
        raise InputError(
            f"{text} is a range in two systems. Write it with one, as in "
            f"{code_node(found[0].system, text)}."
        )
    if found and not found[0].holds(code_node(found[0].system, found[0].high)):
        raise InputError(f"{text} is empty. Write a range from a code to a later one.")
    return found[0] if found else None


def _end(system: str, text: str, systems: Collection[str]) -> str:
    """Return an end as the system writes it, or nothing if it lacks the shape of a code."""
    rules = code_system(system)
    if system == "icd9cm" and "icd9proc" not in systems and re.fullmatch(r"\d\d?\.\d+", text):
        text = "0" * (3 - text.index(".")) + text  # 38.9 is 038.9
    if isinstance(rules, Icd):
        return rules.with_dot(text.replace(".", "")) if rules.shape.fullmatch(text) else ""
    if system == "icd10pcs":
        return text if rules.shape.fullmatch(text.ljust(7, "0")) else ""
    text = rules.normalise(text) if system == "prefix" else text
    return text if system not in ("omop", "cui", "text") and _PREFIX_SHAPE.match(text) else ""
