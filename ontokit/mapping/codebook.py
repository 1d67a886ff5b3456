"""Read the spellings of one group as codes. Mapping and prediction both go through here."""

from collections.abc import Callable, Collection, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from ontokit.mapping import flags
from ontokit.mapping.systems import Code, CodeSystem, code_system
from ontokit.mapping.systems.base import outweighs

CodesOf = Callable[[str], frozenset[str]]  # the valid codes of a system


class Reading(NamedTuple):
    """What a spelling may mean, and the code to use for it: sure, or a proposal if in doubt."""

    options: tuple[Code, ...]
    choice: Code | None
    doubts: tuple[str, ...] = ()


@dataclass(frozen=True)
class Codebook:
    """The declared system of a group, and how the group writes it.

    `rival` is a second system that the group evidently holds; `foreign`, that it holds little else.
    """

    system: CodeSystem
    rival: CodeSystem | None = None
    foreign: bool = False

    def read(self, spelling: str) -> Reading:
        own = _reading(self.system, spelling)
        if self.rival is None:
            return own
        other = _reading(self.rival, spelling)
        if self.foreign and (own.options or other.options):
            return Reading(other.options + own.options, other.choice, (flags.OTHER_SYSTEM,))
        if other.options or (own.options and _may_hold(self.rival, spelling)):
            choice = None if own.options else other.choice
            return Reading(own.options + other.options, choice, (flags.OTHER_SYSTEM,))
        return own

    def plain(self, spelling: str) -> str | None:
        """Return the code if the spelling is plainly that one, as nearly all are."""
        return None if self.rival else self.system.plain(spelling)

    def choice(self, spelling: str) -> Code | None:
        code = self.plain(spelling)
        return (self.system.name, code) if code else self.read(spelling).choice

    def warnings(self, spellings: Set[str], decided: Set[str]) -> list[str]:
        """Say how a later file's spellings differ from those that the format was inferred from."""
        system, undecided = self.system, spellings - decided
        invalid = [s for s in undecided if not (self.plain(s) or self.read(s).options)]
        found = list(filter(None, [system.format_change(spellings, decided)]))
        if _holds_other_era(system, invalid, len(undecided) - len(invalid)):
            found.append(
                f"some values look like {system.other_era} codes, but the model reads "
                f"{system.name}: those that both systems have, such as E871, may be misread."
            )
        return found


def _reading(system: CodeSystem, spelling: str) -> Reading:
    found = system.matches(spelling)
    code, options = system.choice(spelling, found), tuple([(system.name, code) for code in found])
    doubts = (flags.SEVERAL_READINGS,) * (len(found) > 1)
    return Reading(options, (system.name, code) if code else None, doubts)


def open_codebook(name: str, spellings: Set[str], codes_of: CodesOf) -> Codebook:
    """Judge a group's distinct spellings. Another system's codes are fetched only on suspicion."""

    def as_written(name: str) -> CodeSystem:
        system = code_system(name, codes_of(name))
        return replace(system, format=system.infer_format(spellings))

    system = as_written(name)
    invalid = [s for s in spellings if not (system.plain(s) or system.matches(s))]
    valid = len(spellings) - len(invalid)
    era = [system.other_era] * _holds_other_era(system, invalid, valid)
    for rival in map(as_written, system.suspects(invalid, valid) + era):
        theirs = sum(bool(rival.matches(s)) for s in invalid) if rival.codes else len(invalid)
        ours = sum(bool(system.matches(s)) and not _may_hold(rival, s) for s in spellings)
        if outweighs(theirs, ours):
            return Codebook(system, rival, foreign=theirs >= 9 * ours)
    return Codebook(system)


def _may_hold(system: CodeSystem, spelling: str) -> bool:
    """Without the system's codes in the mirror, its shape is all there is to go by."""
    return bool(system.matches(spelling) if system.codes else system.shape.fullmatch(spelling))


def is_other_era(system: CodeSystem, spelling: str) -> bool:
    """E and V start codes of both revisions, so only a dot or a last letter tells those apart."""
    alike = system.other_era and code_system(system.other_era).shape.fullmatch(spelling)
    return bool(alike) and not system.shape.fullmatch(spelling)


def _holds_other_era(system: CodeSystem, invalid: Collection[str], valid: int) -> bool:
    return outweighs(sum(is_other_era(system, spelling) for spelling in invalid), valid)
