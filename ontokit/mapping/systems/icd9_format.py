"""Infer how a group's ICD-9 codes were written, from all of its values together.

One value proves little: 389 is hearing loss, or septicaemia (038.9) without its zero. Other
values can only have been written in one way, and those are the evidence.
"""

from collections.abc import Set
from dataclasses import replace
from functools import cached_property

from ontokit.mapping.systems.base import (
    CodeFormat,
    Counts,
    Dots,
    Zeros,
    outweighs,
    weight,
    whole_number,
)
from ontokit.mapping.systems.icd import Icd

_MANY = 10  # this many values with no subcode among them were cut to their categories
_FIX = "Write the codes as in the training data, or with their dots."


class NumberLike(Icd):
    """An ICD system whose codes look like numbers, and so may have lost zeros."""

    def with_zeros(self, dotted: str) -> str:
        """Put back the leading zeros of a dotted code: its dot shows how many there were."""
        head, dot, tail = dotted.partition(".")
        if (head.isdigit() or not head) and dotted:
            return head.zfill(self.category_width(head)) + dot + tail
        return dotted

    def paddings(self, dotless: str) -> list[str]:
        """Return what a dotless value could have been before it lost zeros, fewest zeros first."""
        if not dotless.isdigit():
            return [self.with_dot(dotless)]
        shortest = max(len(dotless), self.category_width(dotless))
        return [self.with_dot(dotless.zfill(n)) for n in range(shortest, self.longest + 1)]

    @cached_property
    def dotless_codes(self) -> frozenset[str]:
        return frozenset([code.replace(".", "") for code in self.codes if "-" not in code])

    def is_heading(self, code: str) -> bool:
        stem = code if "." in code else f"{code}."
        return any(stem + digit in self.codes for digit in "0918234567")

    def may_be_clipped(self, code: str) -> bool:
        """Say whether this heading is what a subcode becomes as a number: 428 for 428.0."""
        return code[:1].isdigit() and (f"{code}0" if "." in code else f"{code}.0") in self.codes

    def infer_format(self, counts: Counts) -> CodeFormat:
        spellings = counts.keys()
        dotted = [spelling for spelling in spellings if "." in spelling]
        dotless = [spelling for spelling in spellings if "." not in spelling]
        numbers = [number for number in map(whole_number, dotted) if number]
        proofs = [f"{number}.0" for number in numbers if _is_float(self, number)]
        floats = outweighs(weight(proofs, counts), len(dotted))
        if floats:
            dotted = [spelling for spelling in dotted if not whole_number(spelling)]
            dotless += numbers if len(numbers) > 2 * len(dotted) else []
        dots = _dots(self, dotted, dotless, counts)
        if floats and dots == "dotted" and len(numbers) > 2 * len(dotted):
            dots = "mixed"  # 428.0 may be itself, or the category 428
        if dots == "dotted":
            written = [self.with_zeros(spelling) for spelling in spellings]
            billable = _billable(self, [[code] for code in _sample(written)])
            return CodeFormat(dots, "unknown", floats, billable, _clipped(self, written))
        billable = _billable(self, [self.paddings(spelling) for spelling in _sample(dotless)])
        return CodeFormat(dots, _zeros(self, dotless, counts), floats, billable)

    def format_change(self, counts: Counts, decided: Set[str]) -> str | None:
        then, now, spellings = self.format, self.infer_format(counts), counts.keys()
        # A file too small to show its format is taken to have that of the training data.
        dots = then.dots if now.dots == "unknown" else now.dots
        zeros = then.zeros if now.zeros == "unknown" and now.dots != "dotted" else now.zeros
        fresh = replace(self, format=replace(now, dots=dots, zeros=zeros))
        changed = (then.dots, then.zeros, then.floats) != (dots, zeros, now.floats)
        misread = [s for s in spellings if changed and _differs(self, fresh, s, s in decided)]
        if misread:
            return (
                f"the codes are written differently ({fresh.format}) from the training data's "
                f"({str(then) or 'format unknown'}), so {_some(misread)} may be misread. {_FIX}"
            )
        if then.billable and now.clipped and not then.clipped:
            headings = [s for s in spellings if self.may_be_clipped(self.with_zeros(s))]
            return (
                f"trailing zeros may have been lost: {_some(headings)} can only be read as "
                "headings, and miss rules about their subcodes. Export the codes as text."
            )
        if then.billable and then.zeros == "kept" and now.zeros != "kept":
            short = [s for s in spellings - decided if _may_lack_a_zero(self, s)]
            if short:
                return f"leading zeros may have been lost, so {_some(short)} may be misread. {_FIX}"
        return None


def _is_float(system: NumberLike, number: str) -> bool:
    as_written = system.with_zeros(f"{number}.0") in system.codes
    return not as_written and not system.codes.isdisjoint(system.paddings(number))


def _dots(system: NumberLike, dotted: list[str], dotless: list[str], counts: Counts) -> Dots:
    valid = [spelling for spelling in dotted if system.with_zeros(spelling) in system.codes]
    width = system.category_width("0")
    longer = [s for s in dotless if len(s) > width and s not in system.codes]
    longer = [s for s in longer if s in system.dotless_codes or s.isdigit()]
    with_dots, without = weight(valid, counts), weight(longer, counts)
    if not without and (with_dots or sum(map(str.isdigit, dotless)) >= _MANY):
        return "dotted"
    if not with_dots:
        return "dotless" if without else "unknown"
    if not outweighs(without, with_dots):
        return "dotted"
    return "mixed" if outweighs(with_dots, without) else "dotless"


def _zeros(system: NumberLike, dotless: list[str], counts: Counts) -> Zeros:
    kept = sum([s[0] == "0" for s in system.dotless_codes.intersection(dotless)])
    numbers = [s for s in set(dotless) - system.dotless_codes if s.isdigit() and s.strip("0")]
    mendable = [s for s in numbers if not system.codes.isdisjoint(system.paddings(s.lstrip("0")))]
    added = weight([s for s in mendable if s[0] == "0"], counts)
    lost = weight([s for s in mendable if s[0] != "0"], counts)
    if outweighs(added, len(dotless)) and added > lost:
        return "added"
    # One column of many may have lost its zeros, so only a single value can be a typing slip.
    if lost > 1 or outweighs(lost, kept):
        return "lost" if lost > kept else "mixed"
    return "kept" if kept else "unknown"


def _sample(spellings: list[str]) -> list[str]:
    return sorted(spellings)[:: len(spellings) // 200 + 1]


def _billable(system: NumberLike, readings: list[list[str]]) -> bool:
    """Say whether nine in ten of the values that have one reading are codes with no subcodes."""
    valid = ([code for code in reading if code in system.codes] for reading in readings)
    headings = [system.is_heading(found[0]) for found in valid if len(found) == 1]
    return bool(headings) and sum(headings) * 10 <= len(headings)


def _clipped(system: NumberLike, written: list[str]) -> bool:
    zero_ends = any(code[:1].isdigit() and "." in code and code[-1] == "0" for code in written)
    return not zero_ends and any(map(system.may_be_clipped, written))


def _differs(system: NumberLike, fresh: NumberLike, spelling: str, decided: bool) -> bool:
    then, now = system.matches(spelling), fresh.matches(spelling)
    chosen = system.choice(spelling, then) != fresh.choice(spelling, now)
    return set(then) != set(now) and (decided or chosen or len(now) > len(then))


def _may_lack_a_zero(system: NumberLike, spelling: str) -> bool:
    """Say whether this reads as a heading, and as a billable code with a leading zero added."""
    codes = [code for code in system.paddings(spelling) if code in system.codes]
    if "." in spelling or spelling.startswith("0") or len(codes) < 2:
        return False
    return system.is_heading(codes[0]) and not system.is_heading(codes[-1])


def _some(spellings: list[str]) -> str:
    rest = f" and {len(spellings) - 3:,} more" if len(spellings) > 3 else ""
    return ", ".join(sorted(spellings)[:3]) + rest
