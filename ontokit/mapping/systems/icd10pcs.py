"""ICD-10-PCS: seven characters and no dot. Its headings are their first characters."""

import re

from ontokit.mapping import flags
from ontokit.mapping.systems.base import CodeSystem, whole_number
from ontokit.mapping.systems.icd import Icd

_DIGITS = str.maketrans("OI", "01")  # it has neither letter


class Icd10Pcs(CodeSystem):
    before = Icd.before
    after = Icd.after
    shape = re.compile(r"[0-9BCDFGHX][0-9A-HJ-NP-Z]{6}")
    later_shape = shape
    neighbours = ("icd9proc", "icd10cm")
    other_era = "icd9proc"

    def matches(self, spelling: str) -> list[str]:
        """Return the code or heading, unless it is a heading of digits: 0210 may be ICD-9's."""
        code = whole_number(spelling) or spelling
        return [code] * (code in self.codes and (len(code) == 7 or not code.isdigit()))

    def heading(self, stem: str) -> str | None:
        return stem if len(stem) > 1 and stem in self.codes else None  # a section says too little

    def slips(self, spelling: str) -> dict[str, list[str]]:
        number = whole_number(spelling) or spelling
        return {
            flags.ZERO_MISSING: self.matches(number.zfill(7)) if len(number) > 4 else [],
            flags.MISPLACED_DOT: self.matches(re.sub(r"[.\s]", "", spelling)),
        }

    def retyped(self, spelling: str) -> str:
        return spelling.translate(_DIGITS)
