"""The National Drug Code. Vocabularies list its 11 digits, and labels print 10 with hyphens."""

import re
from itertools import product

from ontokit.mapping import flags
from ontokit.mapping.systems.base import CodeFormat, CodeSystem, Counts, whole_number

_WIDTHS = (5, 4, 2)  # of the labeler, the product and the package
_HYPHENATED = re.compile(r"\d{4,5}-\d{3,4}(-\d\d?)?")


class Ndc(CodeSystem):
    def infer_format(self, counts: Counts) -> CodeFormat:
        return CodeFormat(hyphens=True)

    def matches(self, spelling: str) -> list[str]:
        found = super().matches(spelling)
        if not found and self.format.hyphens and (code := without_hyphens(spelling)):
            return super().matches(code)
        return found

    def spellings(self, code: str) -> set[str]:
        if not (code.isdigit() and len(code) in (9, 11)):
            return super().spellings(code)
        parts = filter(None, (code[:5], code[5:9], code[9:]))
        forms = product(*({part, part.removeprefix("0")} for part in parts))
        return super().spellings(code) | set(map("-".join, forms))

    def repairs(self, raw: str, spelling: str, code: str) -> list[str]:
        if "-" in spelling and "-" not in code:
            return [flags.HYPHENS]
        return super().repairs(raw, spelling, code)

    def slips(self, spelling: str) -> dict[str, list[str]]:
        """Return the codes made by restoring a lost zero at the start of any of the 3 parts."""
        number = whole_number(spelling) or spelling
        places = (0, 5, 9) if len(number) == 10 else (0,) if 5 < len(number) < 10 else ()
        codes = {f"{number[:place]}0{number[place:]}".zfill(11) for place in places}
        return {flags.ZERO_MISSING: sorted(codes & self.codes)}


def without_hyphens(text: str) -> str:
    """Return 00002143380 for 0002-1433-80, and nothing for a text of another shape."""
    if not _HYPHENATED.fullmatch(text):
        return ""
    return "".join(part.zfill(width) for part, width in zip(text.split("-"), _WIDTHS, strict=False))
