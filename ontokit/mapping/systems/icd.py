"""ICD-10-CM, and what it shares with ICD-9-CM: a dot after the category, which may be left out."""

import re
from dataclasses import replace
from typing import ClassVar

from ontokit.mapping import flags
from ontokit.mapping.systems.base import BLANKS, CodeFormat, CodeSystem

ICD = ("icd9cm", "icd9proc", "icd10cm")
DIGITS = str.maketrans("OILS", "0115")
_LETTERS = str.maketrans("0152", "OISZ")
_MARKS = "†‡*+"  # the dagger of a cause, and the asterisk of its manifestation
_CODE_LIKE = re.compile(r"[A-Z0-9]*\.?[A-Z0-9*%]*")


class Icd(CodeSystem):
    replaced: ClassVar = {",": "."}
    before = BLANKS + "'\"="  # '0389 and ="0389" are how people keep zeros in a spreadsheet
    after = BLANKS + "'\"-."
    neighbours = (*ICD, "icd10pcs")
    longest: ClassVar[int]  # characters, without the dot

    def category_width(self, spelling: str) -> int:
        return 3

    def with_dot(self, dotless: str) -> str:
        width = self.category_width(dotless)
        return f"{dotless[:width]}.{dotless[width:]}" if len(dotless) > width else dotless

    def written_as(self, spelling: str) -> list[str]:
        """Return what the spelling may stand for, valid or not."""
        return [spelling if "." in spelling or "-" in spelling else self.with_dot(spelling)]

    def plain(self, spelling: str) -> str | None:
        code = spelling if "." in spelling else self.with_dot(spelling)
        return code if code in self.codes else None

    def matches(self, spelling: str) -> list[str]:
        found = [code for code in self.written_as(spelling) if code in self.codes]
        if not found and (as_range := f"{spelling}-{spelling}.9") in self.codes:
            return [as_range]  # the only form in which ICD-9-CM has E849
        return found

    def spellings(self, code: str) -> set[str]:
        return {code, code.replace(".", ""), category_of(code)}

    def ranges(self) -> list[str]:
        return sorted(code for code in self.codes if "-" in code and category_of(code) == code)

    def repairs(self, raw: str, spelling: str, code: str) -> list[str]:
        """Name the repairs. Adding the dot is not one."""
        comma = [flags.DECIMAL_COMMA] * ("," in raw.strip(", "))
        return comma + [flags.TIDIED] * (raw.replace(",", ".") != spelling and raw != code)

    def slips(self, spelling: str) -> dict[str, list[str]]:
        lenient = replace(self, format=CodeFormat(floats=self.format.floats))
        dotless = re.sub(r"[.\s_/-]", "", spelling)
        moved = lenient.matches(dotless) if dotless != spelling else []
        return {
            flags.ZERO_MISSING: lenient.matches(spelling),
            flags.MISPLACED_DOT: moved,
            flags.NO_SUCH_CODE: [] if moved else self._headings(spelling),
        }

    def _headings(self, spelling: str) -> list[str]:
        """Return the nearest heading above each code that the spelling may have been meant for."""
        found = []
        for code in self.meant_as(spelling):
            width = len(code.partition(".")[0])
            if _CODE_LIKE.fullmatch(code) and width == self.category_width(code):
                above = (code[:end] for end in range(len(code) - 1, width - 1, -1))
                found += [heading for heading in above if heading in self.codes][:1]
        return found

    def meant_as(self, spelling: str) -> list[str]:
        """Return the dotted codes that an invalid spelling may have been meant for."""
        return self.written_as(spelling) if "." in spelling or len(spelling) <= self.longest else []


class Icd10(Icd):
    before = Icd.before + _MARKS
    after = Icd.after + _MARKS
    shape = re.compile(r"[A-Z]\d[0-9A-Z](\.?[0-9A-Z]{1,4})?")
    other_era = "icd9cm"
    longest = 7

    def matches(self, spelling: str) -> list[str]:
        """Also read a category that is filled to four places with an X, as the UK writes I10X."""
        found = super().matches(spelling)
        filled = spelling[3:] in ("X", ".X") and spelling[:3] in self.codes
        return [spelling[:3]] if filled and not found else found

    def spellings(self, code: str) -> set[str]:
        return super().spellings(code) | ({f"{code}X", f"{code}.X"} if len(code) == 3 else set())

    def repairs(self, raw: str, spelling: str, code: str) -> list[str]:
        filled = len(code) == 3 and spelling[3:].endswith("X")
        return [flags.FILLER] * filled + super().repairs(raw, spelling, code)

    def retyped(self, spelling: str) -> str:
        return spelling[:1].translate(_LETTERS) + spelling[1:3].translate(DIGITS) + spelling[3:]


def category_of(code: str) -> str:
    """Return the category that a range spans alone, such as E849 for E849-E849.9, else the code."""
    first, _, last = code.partition("-")
    return first if last.startswith(f"{first}.") else code
