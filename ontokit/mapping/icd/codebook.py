"""Read spellings as codes under a verdict. Mapping and prediction both go through here."""

from __future__ import annotations

from collections.abc import Callable, Collection, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ontokit.mapping import flags
from ontokit.mapping.icd.code_format import CodeFormat, infer_format, is_heading, outweighs
from ontokit.mapping.icd.spelling import (
    ICD,
    ICD9,
    LONGEST,
    SHAPES,
    category_width,
    normalise,
    paddings,
    whole_number,
    with_dot,
    with_zeros,
)

Code = tuple[str, str]  # a system and one of its codes
_KEPT_READINGS = 100_000


class Reading(NamedTuple):
    """What a spelling may mean, and the code to use for it: sure, or a proposal if in doubt."""

    options: tuple[Code, ...]
    choice: Code | None
    doubt: str = ""


@dataclass(frozen=True)
class Codebook:
    """A system's valid codes, and the verdict on one group.

    `rival` is a second system that the group evidently holds; `foreign`, that it holds little else.
    """

    system: str
    codes: frozenset[str]
    verdict: CodeFormat
    rival: Codebook | None = None
    foreign: bool = False

    def read(self, spelling: str) -> Reading:
        """Each chunk of a stream holds much the same values, so their readings are kept."""
        reading = self._readings.get(spelling) or self._read(spelling)
        if len(self._readings) < _KEPT_READINGS:
            self._readings[spelling] = reading
        return reading

    @cached_property
    def _readings(self) -> dict[str, Reading]:
        return {}

    def _read(self, spelling: str) -> Reading:
        own = self._read_as_declared(spelling)
        if self.rival is None:
            return own
        other = self.rival.read(spelling)
        # Without the rival's codes in the mirror, its shape is all there is to go by.
        alike = not self.rival.codes and SHAPES[self.rival.system].fullmatch(spelling)
        if self.foreign and (own.options or other.options):
            return Reading(other.options + own.options, other.choice, flags.OTHER_SYSTEM)
        if other.options or (alike and own.options):
            choice = None if own.options else other.choice
            return Reading(own.options + other.options, choice, flags.OTHER_SYSTEM)
        return own

    def unclear(self, spellings: Set[str]) -> Set[str]:
        """Set aside, quickly, spellings that are plainly one code. The rest have to be read."""
        return {spelling for spelling in spellings if not self.plain(spelling)}

    def plain(self, spelling: str) -> str | None:
        """Return the code if the spelling is plainly that one, as nearly all are."""
        if self.rival or self.verdict.floats or self.system not in ICD:
            return None
        if "." not in spelling:
            if "-" in spelling or (self.verdict.zeros != "kept" and self.system in ICD9):
                return None
            spelling = with_dot(self.system, spelling)
        return spelling if spelling in self.codes else None

    def _read_as_declared(self, spelling: str) -> Reading:
        found = self.matches(spelling)
        options = tuple([(self.system, code) for code in found])
        if len(found) < 2:
            return Reading(options, options[0] if found else None)
        likely = self._likeliest(spelling, found)
        return Reading(options, (self.system, likely) if likely else None, flags.SEVERAL_READINGS)

    def matches(self, spelling: str) -> list[str]:
        """Return the valid codes that would be spelled this way under the verdict."""
        if self.system not in ICD:
            code = self._by_spelling.get(spelling) or self._by_spelling.get(whole_number(spelling))
            return [code] if code else []
        written = self._dotted(spelling) if "." in spelling else self._dotless(spelling)
        found = [code for code in written if code in self.codes]
        if not found and (as_range := f"{spelling}-{spelling}.9") in self.codes:
            return [as_range]  # the only form in which ICD-9-CM has E849
        return found

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {normalise(self.system, code): code for code in sorted(self.codes)}

    def _dotted(self, spelling: str) -> list[str]:
        code = with_zeros(self.system, spelling)
        number = whole_number(spelling)
        if not number or self.system not in ICD9:
            return [code]
        if len(number) > category_width(self.system, number):
            return paddings(self.system, number)  # no code has its dot there
        if not self.verdict.floats:
            return [code]
        if self.verdict.dots == "dotted":
            return [code if code in self.codes else with_zeros(self.system, number)]
        as_number = paddings(self.system, number)
        return (
            list(dict.fromkeys([*as_number, code])) if self.verdict.dots == "mixed" else as_number
        )

    def _dotless(self, spelling: str) -> list[str]:
        system, verdict = self.system, self.verdict
        if verdict.zeros == "kept" or system not in ICD9 or not spelling.isdigit():
            return [spelling if "-" in spelling else with_dot(system, spelling)]
        if verdict.dots == "dotted" and len(spelling) <= category_width(system, spelling):
            return [with_zeros(system, spelling)]
        if spelling[0] != "0":
            return paddings(system, spelling)
        if verdict.zeros == "added" and len(spelling) <= LONGEST[system]:
            return paddings(system, spelling.lstrip("0"))
        return [with_dot(system, spelling)]

    def _likeliest(self, spelling: str, found: list[str]) -> str | None:
        """Propose one of several codes only when something speaks for it."""
        if all(code.startswith(found[0]) for code in found):
            return found[0]  # a heading above the others is true whichever was meant
        if self.verdict.billable:
            found = [code for code in found if not is_heading(code, self.codes)]
        if len(found) == 1:
            return found[0]
        intact = self.verdict.zeros in ("unknown", "mixed") and not self.verdict.floats
        as_written = with_dot(self.system, spelling)
        return as_written if intact and as_written in found else None


def open_codebook(
    system: str, spellings: Set[str], codes_of: Callable[[str], frozenset[str]]
) -> Codebook:
    """Judge a group's distinct spellings. Another system's codes are fetched only on suspicion."""
    book = Codebook(system, codes_of(system), infer_format(system, spellings, codes_of(system)))
    if system not in ICD:
        return book
    strangers = [spelling for spelling in book.unclear(spellings) if not book.matches(spelling)]
    for name in _suspects(system, strangers, len(spellings) - len(strangers)):
        rival = Codebook(name, codes_of(name), infer_format(name, spellings, codes_of(name)))
        theirs = sum(bool(rival.matches(s)) for s in strangers) if rival.codes else len(strangers)
        ours = sum(bool(book.matches(s)) and not _may_hold(rival, s) for s in spellings)
        if outweighs(theirs, ours):
            return replace(book, rival=rival, foreign=theirs >= 9 * ours)
    return book


def _may_hold(book: Codebook, spelling: str) -> bool:
    return bool(book.matches(spelling) if book.codes else SHAPES[book.system].fullmatch(spelling))


def other_era(system: str, strangers: Collection[str], known: int) -> str | None:
    """Name the other ICD revision if values that are not this system's have its shape."""
    other = "icd9cm" if system == "icd10cm" else "icd10cm"
    # E and V start codes of both revisions, so only ICD-10's dot or last letter tells them apart.
    alike = sum(
        bool(SHAPES[other].fullmatch(spelling)) and not SHAPES[system].fullmatch(spelling)
        for spelling in strangers
    )
    return other if outweighs(alike, known) else None


def _suspects(system: str, strangers: list[str], known: int) -> list[str]:
    era = other_era(system, strangers, known)
    suspects = [era] if era else []
    if (
        system == "icd9cm"
        and not era
        and outweighs(sum(s[:1] in ("E", "V") for s in strangers), known)
    ):
        suspects.append("icd10cm")
    # Most numbers are some code, so it takes more than a few to suspect the other half of ICD-9.
    if system in ICD9 and sum(s[:1].isdigit() for s in strangers) >= max(3, known // 10):
        suspects.insert(0, "icd9proc" if system == "icd9cm" else "icd9cm")
    return suspects
