"""Read the spellings of one group as codes. Mapping and prediction both go through here."""

from collections.abc import Collection, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ontokit.mapping import flags
from ontokit.mapping.other_systems import Evidence, OtherSystem
from ontokit.mapping.systems import Code, CodeFormat, CodeSystem, code_system
from ontokit.mapping.systems.base import CodesOf, Counts, outweighs, weight

_COMMON = 11  # cells; a model names no rarer code just to recognise its system by


class Reading(NamedTuple):
    """The codes that a spelling may mean. With `doubts`, the `choice` is only a proposal."""

    options: tuple[Code, ...]
    choice: Code | None
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Codebook:
    """The declared system of a group, and how the group writes it."""

    system: CodeSystem
    rival: CodeSystem | None = None
    """A second system that the group evidently holds."""
    foreign: bool = False
    """The group is plainly not of the declared system, so no value is sure."""
    looks_like: OtherSystem | None = field(default=None, compare=False)
    """What a foreign group is instead. A model does not save it."""

    def read(self, spelling: str) -> Reading:
        own = _reading(self.system, spelling)
        if self.rival is None:
            return Reading(own.options, None, (flags.OTHER_SYSTEM,)) if self.foreign else own
        other = _reading(self.rival, spelling)
        if self.foreign and (own.options or other.options):
            return Reading(other.options + own.options, other.choice, (flags.OTHER_SYSTEM,))
        if other.options or (own.options and self.rival.may_hold(spelling)):
            choice = None if own.options else other.choice
            return Reading(own.options + other.options, choice, (flags.OTHER_SYSTEM,))
        return own

    def plain(self, spelling: str) -> str | None:
        """Return the code if the spelling is unambiguous: a fast path before `read`."""
        return None if self.rival or self.foreign else self.system.plain(spelling)

    def choice(self, spelling: str) -> Code | None:
        """Return the choice of `read`. A report asks this of every spelling, so it is quick."""
        if self.rival or self.foreign:
            return self.read(spelling).choice
        system = self.system
        code = system.plain(spelling) or system.choice(spelling, system.matches(spelling))
        return (system.name, code) if code else None

    def heading_of(self, spelling: str) -> str | None:
        """Return the heading of what may be a later edition's code, if it has no other reading."""
        heading = None if self.foreign else self.system.heading_of(spelling)
        return heading if heading and not self.read(spelling).options else None

    def describe(self) -> str:
        return f"looks like {self.looks_like.title}" if self.looks_like else self.system.describe()

    def invalid(self, spellings: Collection[str]) -> set[str]:
        return {s for s in spellings if not (self.plain(s) or self.read(s).options)}

    def misreadings(self, counts: Counts, decided: Set[str]) -> list[str]:
        """Return a message for each way in which a later table's codes would be misread."""
        system, undecided = self.system, counts.keys() - decided
        invalid = self.invalid(undecided)
        found = list(filter(None, [system.format_change(counts, decided)]))
        others = sorted(s for s in invalid if is_other_era(system, s))
        # One odd code is only unplaced, unless it casts doubt on a code that both eras have.
        is_shared = code_system(system.other_era).shape.fullmatch
        matters = len(others) > 1 or (others and any(map(is_shared, undecided - invalid)))
        if matters and outweighs(len(others), len(undecided - invalid)):
            found.append(
                f"some values, such as {others[0]}, look like {system.other_era} codes, but the "
                f"model reads {system.name}. Score the rows of each era apart, with --system."
            )
        return found


def _reading(system: CodeSystem, spelling: str) -> Reading:
    found = system.matches(spelling)
    code, options = system.choice(spelling, found), tuple([(system.name, code) for code in found])
    doubts = (flags.SEVERAL_READINGS,) * (len(found) > 1)
    return Reading(options, (system.name, code) if code else None, doubts)


def open_codebook(name: str, counts: Counts, codes_of: CodesOf) -> Codebook:
    """Infer a group's real system and its format. Other systems are fetched only if suspected."""
    system = _as_written(name, counts, codes_of)
    if not system.listed:
        system = replace(system, codes=_common_codes(system, counts))
    invalid = Codebook(system).invalid(counts)
    book = _with_rival(system, counts, sorted(invalid), codes_of)
    if book.rival and not book.foreign:
        return book
    if book.rival:
        invalid = Codebook(book.rival).invalid(counts)
    other = Evidence(book.rival or system, counts, invalid, codes_of).other_system()
    if book.rival and (other is None or other.name == name or not book.rival.codes):
        return replace(book, looks_like=OtherSystem.named(book.rival.name))
    return Codebook(system, None, bool(other), other)


def _as_written(name: str, counts: Counts, codes_of: CodesOf) -> CodeSystem:
    system = code_system(name, codes_of(name))
    return replace(system, format=system.infer_format(counts))


def _common_codes(system: CodeSystem, counts: Counts) -> frozenset[str]:
    """Return the commonest codes, if they fill most cells. A later file should have them too."""
    common = [
        s for s in sorted(counts, key=lambda s: (-counts[s], s))[:1000] if counts[s] >= _COMMON
    ]
    typical = 2 * sum(counts[s] for s in common) > sum(counts.values())
    return frozenset(code for s in common for code in system.matches(s) if typical)


def _with_rival(
    system: CodeSystem, counts: Counts, invalid: list[str], codes_of: CodesOf
) -> Codebook:
    valid = len(counts) - len(invalid)
    alike = weight([s for s in invalid if is_other_era(system, s)], counts)
    for name in system.suspects(invalid, valid) + [system.other_era] * outweighs(alike, valid):
        rival = _as_written(name, counts, codes_of)
        if system.format.dots == "dotted":  # then 486 is not the procedure 48.6
            rival = replace(rival, format=CodeFormat("strictly dotted"))
        theirs = weight([s for s in invalid if rival.may_hold(s)], counts)
        ours = sum(bool(system.matches(s)) and not rival.may_hold(s) for s in counts)
        if outweighs(theirs, ours):
            return Codebook(system, rival, foreign=theirs >= 9 * ours)
    return Codebook(system)


def is_other_era(system: CodeSystem, spelling: str) -> bool:
    """Say whether the spelling has the shape of the other ICD revision, and not of this one."""
    alike = system.other_era and code_system(system.other_era).shape.fullmatch(spelling)
    return bool(alike) and not system.shape.fullmatch(spelling)
