"""Tell when a group's values are plainly of another system than the declared one.

Most short values are valid in several systems, so the evidence is in the invalid ones.
"""

import re
import string
from collections.abc import Callable, Collection, Set
from dataclasses import dataclass
from typing import NamedTuple

from ontokit.mapping.systems import ICD, CodeFormat, CodeSystem, code_system
from ontokit.mapping.systems.base import CodesOf, Counts
from ontokit.mirror.systems import system_named


class OtherSystem(NamedTuple):
    title: str
    name: str  # the system that reads such values
    remedy: str = ""  # a better way than that, if there is one

    @classmethod
    def named(cls, name: str) -> "OtherSystem":
        return cls(system_named(name).title, name)


_WHO = OtherSystem("WHO's ICD-10 (the same codes with other meanings)", "prefix")
_WHO_SHAPE = re.compile(r"[A-TV-Z]\d\d(\.?\d|X)?")
_CPT_SHAPE = re.compile(r"\d{4}[\dFTU]|[A-V]\d{4}")
_BY_SHAPE = {
    r"[A-Z]\d\d[A-W]([A-Z](\d\d)?)?": OtherSystem("ATC", "prefix"),
    r"[89]\d{3}/\d": OtherSystem("ICD-O morphologies", "prefix"),
    r"CL?\d{7}": OtherSystem("UMLS concept identifiers", "cui"),
    r"\d{4,5}-\d{3,4}-\d\d?|\d{11}": OtherSystem("NDC", "plain"),
    r"[1-9]\d{4,17}(\.0)?": OtherSystem("OMOP concept ids, or SNOMED CT", "omop"),
    r"[^\W\d_]{3}\D*(\d\D*)?": OtherSystem("names", "text"),
}
_UNKNOWN = OtherSystem("codes of some other system", "prefix")


@dataclass(frozen=True)
class Evidence:
    """A group's spellings with their counts, and those that are invalid in the declared system."""

    system: CodeSystem
    counts: Counts
    invalid: Set[str]
    codes_of: CodesOf

    def other_system(self) -> OtherSystem | None:
        if not self.invalid:
            return None
        tests = self._behind_a_letter, self._cpt, self._by_shape, self._neighbour, self._who
        return next(filter(None, (test() for test in (*tests, self._unknown))), None)

    def _share(self, spellings: Collection[str]) -> float:
        """Return their share of the values or of the cells, whichever is less."""
        cells = sum(self.counts[spelling] for spelling in spellings)
        return min(len(spellings) / len(self.counts), cells / max(sum(self.counts.values()), 1))

    def _shown(
        self, fits: Callable[[str], object], proves: Callable[[str], object] = bool, least: int = 3
    ) -> bool:
        """Say whether nearly all values fit another system, and enough invalid ones prove it."""
        if self._share(self.invalid) < 0.25:
            return False
        witnesses = [s for s in self.invalid if fits(s) and proves(s)]
        enough = len(witnesses) >= least and self._share(witnesses) >= 0.25
        return enough and self._share([s for s in self.counts if fits(s)]) >= 0.8

    def _intact(self, name: str) -> CodeSystem:
        return code_system(name, self.codes_of(name), CodeFormat(zeros="kept"))

    def _behind_a_letter(self) -> OtherSystem | None:
        """Detect codes with a letter in front: D4280 and P3995, or the Danish DI500."""
        letters = {spelling[:1] for spelling in self.invalid}
        if len(letters) > 3 or not all(map(str.isalpha, letters)):
            return None
        diagnoses, procedures, tenth = map(self._intact, ICD)
        if not tenth.codes and letters - {"D", "P"}:
            return None
        eras: dict[str, Callable[[str], object]] = {
            "ICD-9-CM": lambda s: diagnoses.may_hold(s[1:]) or procedures.may_hold(s[1:]),
            "ICD-10": lambda s: tenth.shape.fullmatch(s[1:]),
        }

        def proves(s: str) -> bool:
            stem = s.replace(".", "")
            # A later edition splits a code into longer ones, as I42.0 into I42.00 and I42.01.
            is_split = tenth.heading(stem[:-1]) and not any(
                tenth.heading(stem[:-1] + last) for last in string.digits
            )
            return len(stem) > 4 and not tenth.matches(s) and not (is_split and s[0] not in "DP")

        for era, fits in eras.items():
            if self._shown(fits, proves, 2):
                remedy = "Remove that letter, and keep procedures in columns of their own"
                return OtherSystem(f"{era} behind a letter", "prefix", remedy)
        return None

    def _cpt(self) -> OtherSystem | None:
        if not self._shown(_CPT_SHAPE.fullmatch, least=2):
            return None
        diagnoses = self._intact("icd9cm")

        def proves(s: str) -> bool:  # 42800 may be 428.0, filled to five places
            padded = s, s.removesuffix("0"), s.removesuffix("00")
            return s[0].isdigit() and not any(map(diagnoses.matches, padded))

        # Without ICD-9's codes, it takes more values of five digits to rule those out.
        shown = self._shown(_CPT_SHAPE.fullmatch, proves, 2 if diagnoses.codes else 8)
        return OtherSystem("CPT or HCPCS", "plain") if shown else None

    def _neighbour(self) -> OtherSystem | None:
        era = self.system.other_era
        if era and self._mostly(code_system(era).shape):
            return OtherSystem.named(era)
        if self._share(self.invalid) < 0.25:
            return None
        others = (name for name in self.system.neighbours if name != self.system.name)
        found = (name for name in others if self._shown(self._intact(name).may_hold))
        return next(map(OtherSystem.named, found), None)

    def _mostly(self, shape: re.Pattern[str]) -> bool:
        """Say whether invalid values of this shape outnumber the valid ones of any other."""
        theirs = [self.counts[s] for s in self.invalid if shape.fullmatch(s)]
        ours = [n for s, n in self.counts.items() if not (s in self.invalid or shape.fullmatch(s))]
        outnumber = len(theirs) > len(ours) and sum(theirs) > sum(ours)
        several = len(theirs) > 1 or sum(theirs) >= 10
        return outnumber and several and 2 * len(theirs) >= len(self.invalid)

    def _by_shape(self) -> OtherSystem | None:
        def proves(spelling: str) -> bool:
            return not _CPT_SHAPE.fullmatch(spelling.removesuffix(".0"))  # or ICD-9's five digits

        found = (
            s for shape, s in _BY_SHAPE.items() if self._shown(re.compile(shape).fullmatch, proves)
        )
        return next(found, None)

    def _who(self) -> OtherSystem | None:
        """Detect WHO's ICD-10: codes that ICD-10-CM lacks, such as I64, and few long ones."""
        if self.system.name != "icd10cm":
            return None
        witnesses = [s for s in self.invalid if _WHO_SHAPE.fullmatch(s)]
        longer = sum(len(s.replace(".", "")) > 4 for s in self.counts if s not in self.invalid)
        least = 0.05 if len(witnesses) > 2 else 0.25
        enough = len(witnesses) > max(1, longer) and len(witnesses) >= least * len(self.counts)
        return _WHO if enough and self._share(witnesses) >= 0.01 else None

    def _unknown(self) -> OtherSystem | None:
        def unexplained(s: str) -> bool:  # "428.0 Heart failure" and 250.xx have good proposals
            is_odd = s in self.invalid and " " not in s and not self.system.heading_of(s)
            return is_odd and not any(self.system.slips(s).values())

        return _UNKNOWN if self._shown(unexplained, least=5) else None
