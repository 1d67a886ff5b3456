"""What every code system can do. A *spelling* is a raw value after `normalise`."""

import re
import string
from collections.abc import Callable, Collection, Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal

from ontokit.mapping import flags

Code = tuple[str, str]  # a system and one of its codes
CodesOf = Callable[[str], frozenset[str]]  # gives a system's valid codes
Counts = Mapping[str, int]  # the cells that hold each distinct value
Dots = Literal["dotted", "strictly dotted", "dotless", "mixed", "unknown"]
Zeros = Literal["kept", "lost", "mixed", "added", "unknown"]

BLANKS = " \t\r\n\u00a0"
_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)  # as SQLite's UPPER
_ONE_IN = 50  # values rarer than one in this many are typing slips, not the group's format
_LONG_COLUMN = 30  # cells, among which a single one says nothing of the format


@dataclass(frozen=True)
class CodeFormat:
    """How a group's codes are written.

    `zeros` is about the leading zeros of dotless values. `billable` means that the group avoids
    headings, and `clipped` that its dotted codes seem to have lost their trailing zeros. `filled`
    means WHO's ICD-10 with a filler X, and `hyphens` that an NDC may be written with them.
    """

    dots: Dots = "unknown"
    zeros: Zeros = "unknown"
    floats: bool = False
    billable: bool = False
    clipped: bool = False
    filled: bool = False
    hyphens: bool = False

    def __str__(self) -> str:
        dots = {"mixed": "dotted and dotless", "unknown": ""}.get(self.dots, self.dots)
        zeros = {
            "mixed": "leading zeros partly lost",
            "added": "filled with leading zeros",
            "unknown": "no sign of whether leading zeros were kept" * (self.dots == "dotless"),
        }.get(self.zeros, f"leading zeros {self.zeros}")
        damage = ["saved as floats" * self.floats, "no trailing zeros" * self.clipped]
        who = "WHO's ICD-10, filled with X" * self.filled
        return ", ".join(filter(None, [dots, zeros, *damage, who]))


NO_FORMAT = CodeFormat()


@dataclass(frozen=True)
class CodeSystem:
    """A system's valid `codes`, as one group writes them. As it is, it serves any loaded source."""

    name: str
    codes: frozenset[str]
    format: CodeFormat

    # Spelling. It is data, so that the SQL export and the patient form can do the same.
    replaced: ClassVar[dict[str, str]] = {}
    before: ClassVar[str] = BLANKS
    after: ClassVar[str] = BLANKS
    folds_case: ClassVar[bool] = True
    shape: ClassVar[re.Pattern[str]] = re.compile(".+")
    # In a system that gains codes every year, what a code of a later edition may look like.
    later_shape: ClassVar[re.Pattern[str] | None] = None
    # The systems that it gets mixed up with, and the one that took or left its place.
    neighbours: ClassVar[tuple[str, ...]] = ()
    other_era: ClassVar[str] = ""
    # Look-up: whether `codes` has all that are valid, and whether the mirror has their concepts.
    listed: ClassVar[bool] = True
    has_concepts: ClassVar[bool] = True
    no_code: ClassVar[tuple[str, ...]] = ()  # its own values for "none"

    @classmethod
    def normalise(cls, raw: str) -> str:
        """Remove what never changes the meaning of a value."""
        text = raw
        if cls.folds_case:
            text = raw.upper() if raw.isascii() else raw.translate(_UPPER)
        for old, new in cls.replaced.items():
            text = text.replace(old, new)
        return text.lstrip(cls.before).rstrip(cls.after)

    def infer_format(self, counts: Counts) -> CodeFormat:
        return NO_FORMAT

    def describe(self) -> str:
        return str(self.format)

    def format_change(self, counts: Counts, decided: Set[str]) -> str | None:
        """Return a message if a later table writes codes differently, so that some are misread."""
        return None

    def plain(self, spelling: str) -> str | None:
        """Return the code if the spelling can only be that one: a short cut to `matches`."""
        return None

    def matches(self, spelling: str) -> list[str]:
        """Return the valid codes that would be spelled this way."""
        code = self._by_spelling.get(spelling) or self._by_spelling.get(whole_number(spelling))
        return [code] if code else []

    def heading_of(self, spelling: str) -> str | None:
        """Return the nearest known heading above what may be a code of a later edition."""
        if not (self.later_shape and self.later_shape.fullmatch(spelling)):
            return None
        stem = spelling.replace(".", "")
        return next(
            filter(None, map(self.heading, (stem[:n] for n in range(len(stem), 0, -1)))), None
        )

    def heading(self, stem: str) -> str | None:
        """Return the code for this dotless stem, if later editions may add codes under it."""
        return None

    def may_hold(self, spelling: str) -> bool:
        """Say whether the spelling is a code or, if the codes are not at hand, has their shape."""
        return bool(self.matches(spelling) if self.codes else self.shape.fullmatch(spelling))

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {self.normalise(code): code for code in sorted(self.codes)}

    def choice(self, spelling: str, matches: list[str]) -> str | None:
        """Return the only match, or the likeliest of several, or None."""
        return matches[0] if len(matches) == 1 else None

    def suspects(self, invalid: list[str], valid: int) -> list[str]:
        """Return the names of similar systems that the invalid values may belong to."""
        return []

    def spellings(self, code: str) -> set[str]:
        """Return every spelling that this format reads as `code`, and maybe a few more."""
        return {self.normalise(code), f"{code}.0"}

    def ranges(self) -> list[str]:
        """Return the codes that span several categories."""
        return []

    def repairs(self, raw: str, spelling: str, code: str) -> list[str]:
        """Name what was mended to get from a raw value to its code."""
        floated = [flags.FLOAT] * (len(spelling) > len(code))
        return floated + [flags.TIDIED] * (raw not in (spelling, code))

    def slips(self, spelling: str) -> dict[str, list[str]]:
        """Return, by flag, the codes that an invalid spelling may have been meant for."""
        return {}

    def retyped(self, spelling: str) -> str:
        """Change look-alike characters, such as O for 0."""
        return spelling


def weight(witnesses: Collection[str], counts: Counts) -> int:
    """Count the distinct spellings that are evidence of a format, ignoring one stray cell."""
    lone = len(witnesses) == 1 and sum(counts.get(spelling, 1) for spelling in witnesses) == 1
    return 0 if lone and sum(counts.values()) >= _LONG_COLUMN else len(witnesses)


def outweighs(witnesses: int, against: int) -> bool:
    """Return whether so many `witnesses`, beside those `against`, are too many to be typos."""
    return witnesses > against // _ONE_IN


def whole_number(spelling: str) -> str:
    """Return the integer that a float such as 4280.0 stands for, else nothing."""
    head, _, tail = spelling.partition(".")
    return head if tail == "0" and head.isdigit() and head[0] != "0" else ""
