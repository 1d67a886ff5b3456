"""Judge how a group's codes were written, from all of its values together.

One value proves little: 389 is hearing loss, or septicaemia (038.9) without its zero. Other
values can only have been written in one way, and those are the witnesses.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from ontokit.mapping.icd.spelling import (
    ICD9,
    category_width,
    paddings,
    whole_number,
    with_zeros,
    without_dots,
)

Dots = Literal["dotted", "dotless", "mixed", "unknown"]
Zeros = Literal["kept", "lost", "mixed", "added", "unknown"]

_ONE_IN = 50  # fewer witnesses than one in this many are typing slips, not the group's habit
_MANY = 10  # this many values with no subcode among them were cut to their categories


@dataclass(frozen=True)
class CodeFormat:
    """How a group's codes are written.

    `zeros` is about the leading zeros of dotless values. `billable` means that the group avoids
    headings, and `clipped` that its dotted codes seem to have lost their trailing zeros.
    """

    dots: Dots = "unknown"
    zeros: Zeros = "unknown"
    floats: bool = False
    billable: bool = False
    clipped: bool = False

    def __str__(self) -> str:
        dots = {"mixed": "dotted and dotless", "unknown": ""}.get(self.dots, self.dots)
        zeros = {
            "mixed": "leading zeros partly lost",
            "added": "filled with leading zeros",
            "unknown": "no sign of whether leading zeros were kept" * (self.dots == "dotless"),
        }.get(self.zeros, f"leading zeros {self.zeros}")
        habits = ["saved as floats" * self.floats, "no trailing zeros" * self.clipped]
        return ", ".join(filter(None, [dots, zeros, *habits]))


def outweighs(witnesses: int, against: int) -> bool:
    return witnesses > against // _ONE_IN


def is_heading(code: str, codes: frozenset[str]) -> bool:
    """Say whether an ICD-9 code has subcodes."""
    stem = code if "." in code else f"{code}."
    return any(stem + digit in codes for digit in "0918234567")


def infer_format(system: str, spellings: Collection[str], codes: frozenset[str]) -> CodeFormat:
    """Return the verdict on distinct spellings. Only ICD-9 codes can be taken for numbers."""
    if system not in ICD9:
        return CodeFormat()
    dotted = [spelling for spelling in spellings if "." in spelling]
    dotless = [spelling for spelling in spellings if "." not in spelling]
    numbers = [number for number in map(whole_number, dotted) if number]
    proofs = sum(_is_float(system, number, codes) for number in numbers)
    floats = outweighs(proofs, len(dotted))
    if floats:
        dotted = [spelling for spelling in dotted if not whole_number(spelling)]
        dotless += numbers if len(numbers) > 2 * len(dotted) else []
    dots = _dots(system, dotted, dotless, codes)
    if floats and dots == "dotted" and len(numbers) > 2 * len(dotted):
        dots = "mixed"  # 428.0 may be itself, or the category 428
    if dots == "dotted":
        written = [with_zeros(system, spelling) for spelling in spellings]
        billable = _billable([[code] for code in _sample(written)], codes)
        return CodeFormat(dots, "unknown", floats, billable, _clipped(written, codes))
    billable = _billable([paddings(system, spelling) for spelling in _sample(dotless)], codes)
    return CodeFormat(dots, _zeros(system, dotless, codes), floats, billable)


def _is_float(system: str, number: str, codes: frozenset[str]) -> bool:
    if with_zeros(system, f"{number}.0") in codes:
        return False
    return not codes.isdisjoint(paddings(system, number))


def _dots(system: str, dotted: list[str], dotless: list[str], codes: frozenset[str]) -> Dots:
    with_dots = sum(with_zeros(system, spelling) in codes for spelling in dotted)
    width, valid = category_width(system, "0"), without_dots(codes)
    longer = [spelling for spelling in dotless if len(spelling) > width and spelling not in codes]
    without = sum([spelling in valid or spelling.isdigit() for spelling in longer])
    if not without and (with_dots or sum(map(str.isdigit, dotless)) >= _MANY):
        return "dotted"
    if not with_dots:
        return "dotless" if without else "unknown"
    if not outweighs(without, with_dots):
        return "dotted"
    return "mixed" if outweighs(with_dots, without) else "dotless"


def _zeros(system: str, dotless: list[str], codes: frozenset[str]) -> Zeros:
    seen: Counter[str] = Counter()
    valid = without_dots(codes)
    seen["kept"] = sum([spelling[0] == "0" for spelling in valid.intersection(dotless)])
    for digits in filter(str.isdigit, set(dotless) - valid):
        if digits.strip("0") and not codes.isdisjoint(paddings(system, digits.lstrip("0"))):
            seen["added" if digits[0] == "0" else "lost"] += 1
    if outweighs(seen["added"], len(dotless)) and seen["added"] > seen["lost"]:
        return "added"
    # One column of many may have lost its zeros, so no more than one witness is taken for a slip.
    if seen["lost"] > 1 or outweighs(seen["lost"], seen["kept"]):
        return "lost" if seen["lost"] > seen["kept"] else "mixed"
    return "kept" if seen["kept"] else "unknown"


def _sample(spellings: list[str]) -> list[str]:
    return sorted(spellings)[:: len(spellings) // 200 + 1]


def _billable(readings: list[list[str]], codes: frozenset[str]) -> bool:
    """Say whether nine in ten of the values that have one reading are codes with no subcodes."""
    valid = ([code for code in reading if code in codes] for reading in readings)
    headings = [is_heading(found[0], codes) for found in valid if len(found) == 1]
    return bool(headings) and sum(headings) * 10 <= len(headings)


def _clipped(written: list[str], codes: frozenset[str]) -> bool:
    numbers = [code for code in written if code[:1].isdigit()]
    if any("." in code and code.endswith("0") for code in numbers):
        return False
    return any(may_be_clipped(code, codes) for code in numbers)


def may_be_clipped(code: str, codes: frozenset[str]) -> bool:
    """Say whether this heading is what one of its subcodes becomes as a number: 428 for 428.0."""
    return code[:1].isdigit() and (f"{code}0" if "." in code else f"{code}.0") in codes
