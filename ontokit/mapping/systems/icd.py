"""ICD-10-CM, and what it shares with ICD-9-CM: a dot after the category, which may be left out."""

import re
from collections.abc import Set
from dataclasses import replace
from typing import ClassVar

from ontokit.mapping import flags
from ontokit.mapping.systems.base import BLANKS, CodeFormat, CodeSystem, Counts, weight

ICD = ("icd9cm", "icd9proc", "icd10cm")
DIGITS = str.maketrans("OILS", "0115")
_LETTERS = str.maketrans("0152", "OISZ")
_MARKS = "†‡*+"  # the dagger of a cause, and the asterisk of its manifestation
# ICD-10-CM's categories that end in a letter, each with the one that it follows.
LETTERED = {
    "C4A": "C43",
    "C7A": "C75",
    "C7B": "C75",
    "D3A": "D36",
    "I1A": "I16",
    "I5A": "I52",
    "J4A": "J44",
    "M1A": "M08",
    "O9A": "O99",
    "Z3A": "Z36",
}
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
    # ICD-9's V and E codes have that shape too, and other meanings.
    later_shape = re.compile(r"(?!V\d\d\.?\d\d?$|E(0[0-2]|[89]\d)\d\d?$)" + shape.pattern)
    other_era = "icd9cm"
    longest = 7

    def infer_format(self, counts: Counts) -> CodeFormat:
        """Infer WHO's format if codes filled with X, like I10X, outnumber ICD-10-CM's own."""
        # W19X may be no filler, but what is left of W19.XXXA.
        fillers = [s for s in counts if self._is_filled(s) and f"{s[:3]}.XXXA" not in self.codes]
        own = [
            s for s in counts if len(s.replace(".", "")) > 5 and self.written_as(s)[0] in self.codes
        ]
        return CodeFormat(filled=weight(fillers, counts) > weight(own, counts))

    def format_change(self, counts: Counts, decided: Set[str]) -> str | None:
        if self.format.filled or not self.infer_format(counts).filled:
            return None
        longer = (s for s in sorted(counts.keys() - decided) if len(s.replace(".", "")) > 4)
        if misread := next((s for s in longer if self.matches(s) and not self._is_filled(s)), None):
            return (
                f"a filler X shows the codes to be WHO's ICD-10, so {misread} and others of five "
                "characters would be misread as ICD-10-CM. Cut the codes to four characters."
            )
        return None

    def _is_filled(self, spelling: str) -> bool:
        return spelling[3:] in ("X", ".X") and spelling[:3] in self.codes

    def is_subdivided(self, spelling: str) -> bool:
        """Say whether this is WHO's ICD-10 with a fifth character, whose meaning is not CM's."""
        return self.format.filled and spelling.replace(".", "")[4:] not in ("", "X")

    def plain(self, spelling: str) -> str | None:
        return None if self.is_subdivided(spelling) else super().plain(spelling)

    def heading(self, stem: str) -> str | None:
        return self.plain(stem)

    def slips(self, spelling: str) -> dict[str, list[str]]:
        if self.is_subdivided(spelling) and self.shape.fullmatch(spelling):
            return {flags.FIFTH_CHARACTER: self.matches(spelling.replace(".", "")[:4])}
        return super().slips(spelling)

    def matches(self, spelling: str) -> list[str]:
        """Also read a category that is filled to four places with an X, as the UK writes I10X."""
        found = (
            []
            if self.is_subdivided(spelling) and "-" not in spelling
            else super().matches(spelling)
        )
        return [spelling[:3]] if self._is_filled(spelling) and not found else found

    def spellings(self, code: str) -> set[str]:
        return super().spellings(code) | ({f"{code}X", f"{code}.X"} if len(code) == 3 else set())

    def repairs(self, raw: str, spelling: str, code: str) -> list[str]:
        filled = len(code) == 3 and spelling[3:].endswith("X")
        return [flags.FILLER] * filled + super().repairs(raw, spelling, code)

    def retyped(self, spelling: str) -> str:
        return spelling[:1].translate(_LETTERS) + spelling[1:3].translate(DIGITS) + spelling[3:]


def tabular_order(code: str) -> str:
    """Return a key that sorts codes as the tabular list does: C7A comes between C75 and C76."""
    stem = code.replace(".", "")
    return f"{LETTERED[stem[:3]]}~{stem}" if stem[:3] in LETTERED else stem


def category_of(code: str) -> str:
    """Return the category that a range spans alone, such as E849 for E849-E849.9, else the code."""
    first, _, last = code.partition("-")
    return first if last.startswith(f"{first}.") else code
