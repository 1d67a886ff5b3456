"""ICD-9-CM. Its codes look like numbers, so they lose zeros and gain a `.0`."""

import re

from ontokit.mapping import flags
from ontokit.mapping.systems.base import outweighs, whole_number
from ontokit.mapping.systems.icd import DIGITS
from ontokit.mapping.systems.icd9_format import NumberLike


class Icd9(NumberLike):
    shape = re.compile(r"(\d{3}|V\d\d|E\d{3})(\.?\d\d?)?")
    other_era = "icd10cm"
    longest = 5

    def category_width(self, spelling: str) -> int:
        return 4 if spelling.startswith("E") else 3

    def plain(self, spelling: str) -> str | None:
        sure = not self.format.floats and ("." in spelling or self.format.zeros == "kept")
        return super().plain(spelling) if sure else None

    def written_as(self, spelling: str) -> list[str]:
        if self.format.dots == "strictly dotted":
            return [self.with_zeros(spelling)]
        if "." in spelling:
            return self._dotted(spelling)
        if self.format.zeros == "kept" or not spelling.isdigit():
            return super().written_as(spelling)
        if self.format.dots == "dotted" and len(spelling) <= self.category_width(spelling):
            return [self.with_zeros(spelling)]
        if spelling[0] != "0" or (self.format.zeros == "added" and len(spelling) <= self.longest):
            return self.paddings(spelling.lstrip("0"))
        return [self.with_dot(spelling)]

    def _dotted(self, spelling: str) -> list[str]:
        code, number = self.with_zeros(spelling), whole_number(spelling)
        if len(number) > self.category_width(number):
            return self.paddings(number)  # no code has its dot there
        if not (number and self.format.floats):
            return [code]
        if self.format.dots == "dotted":
            return [code if code in self.codes else self.with_zeros(number)]
        return list(dict.fromkeys(self.paddings(number) + [code] * (self.format.dots == "mixed")))

    def choice(self, spelling: str, matches: list[str]) -> str | None:
        if matches and all(code.startswith(matches[0]) for code in matches):
            return matches[0]  # a heading above the others is true whichever was meant
        if self.format.billable:
            matches = [code for code in matches if not self.is_heading(code)]
        if len(matches) == 1:
            return matches[0]
        intact = self.format.zeros in ("unknown", "mixed") and not self.format.floats
        return self.with_dot(spelling) if intact and self.with_dot(spelling) in matches else None

    def suspects(self, invalid: list[str], valid: int) -> list[str]:
        # Most numbers are some code, so it takes more than a few to suspect the other volume.
        numbers = sum(spelling[:1].isdigit() for spelling in invalid) >= max(3, valid // 10)
        letters = outweighs(sum(s[:1] in ("E", "V") for s in invalid), valid)
        return ["icd9proc"] * numbers + ["icd10cm"] * letters

    def spellings(self, code: str) -> set[str]:
        found, dotless = super().spellings(code), code.replace(".", "")
        if dotless.isdigit():
            number, short = dotless.lstrip("0"), code.lstrip("0")
            found.add(f"{number}.0")
            widest = self.longest if self.format.zeros == "added" else len(dotless)
            found.update(map(number.zfill, range(len(number) or 1, widest + 1)))
            found.update(map(short.zfill, range(len(short) or 1, len(code))))
        return found

    def repairs(self, raw: str, spelling: str, code: str) -> list[str]:
        number = "" if code.endswith(spelling) else whole_number(spelling)
        added = len(code.replace(".", "")) - len((number or spelling).replace(".", ""))
        return [
            *[flags.FLOAT] * bool(number),
            *[flags.ZEROS_RESTORED if added > 0 else flags.ZEROS_REMOVED] * bool(added),
            *super().repairs(raw, spelling, code),
            *[flags.CLIPPED] * (self.format.clipped and self.may_be_clipped(code)),
        ]

    def meant_as(self, spelling: str) -> list[str]:
        spelling = (self.format.floats and whole_number(spelling)) or spelling
        if "." in spelling:
            return [self.with_zeros(spelling)]
        if self.format.zeros in ("lost", "mixed") and spelling.isdigit() and spelling[0] != "0":
            return self.paddings(spelling)
        return [self.with_dot(spelling)] * (len(spelling) <= self.longest)

    def retyped(self, spelling: str) -> str:
        return spelling.translate(DIGITS)


class Icd9Procedures(Icd9):
    shape = re.compile(r"\d\d(\.?\d\d?)?")
    other_era = "icd10pcs"
    longest = 4

    def category_width(self, spelling: str) -> int:
        return 2

    def suspects(self, invalid: list[str], valid: int) -> list[str]:
        return ["icd9cm"] * ("icd9proc" in super().suspects(invalid, valid))
