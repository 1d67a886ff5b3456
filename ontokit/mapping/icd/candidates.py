"""Candidates for a value that is not a valid code as it stands."""

import re
from collections.abc import Callable, Iterator

from ontokit.mapping import flags
from ontokit.mapping.icd.code_format import CodeFormat
from ontokit.mapping.icd.codebook import Code, Codebook, Reading
from ontokit.mapping.icd.spelling import (
    ICD,
    ICD9,
    LONGEST,
    SHAPES,
    category_width,
    paddings,
    whole_number,
    with_dot,
    with_zeros,
)

_DIGITS = str.maketrans("OILS", "0115")
_LETTERS = str.maketrans("0152", "OISZ")
_MONTHS = "JAN|FEB|M[AÄ]R|MRZ|APR|MA[YI]|JUN|JUL|AUG|SEP|O[CK]T|NOV|DE[CZ]"
_DATE_OR_NUMBER = re.compile(
    rf"\d(\.\d+)?E[+-]?\d+|\d+([-/.])\d\d?\2\d+([ T][\d:]+)?"
    rf"|\d+[-. ]+({_MONTHS})|({_MONTHS})[-. ]+\d+"
)


def is_date_or_number(spelling: str) -> bool:
    """Whether this is what a spreadsheet makes of 8.11 or 1E10."""
    return bool(_DATE_OR_NUMBER.fullmatch(spelling))


def resemblances(
    book: Codebook, spelling: str, codes_of: Callable[[str], frozenset[str]]
) -> tuple[Reading, tuple[str, ...]]:
    """Return the codes that an invalid spelling resembles, and why. A lone one is proposed."""
    if is_date_or_number(spelling):
        return Reading((), None), (flags.SPREADSHEET,)
    options: dict[Code, str] = {}
    for flag, system, codes in _guesses(book, spelling, codes_of):
        for code in codes:
            options.setdefault((system, code), flag)
    reasons = tuple(dict.fromkeys(options.values()))
    if not options and book.system in ICD and _is_other_era(book.system, spelling):
        reasons = (flags.OTHER_SYSTEM,)
    choice = next(iter(options)) if len(options) == 1 else None
    if reasons == (flags.OTHER_SYSTEM,) and SHAPES[book.system].fullmatch(spelling):
        choice = None  # it could as well be a slip within the declared system
    return Reading(tuple(options), choice), reasons or (flags.NOT_FOUND,)


def _is_other_era(system: str, spelling: str) -> bool:
    other = "icd9cm" if system == "icd10cm" else "icd10cm"
    return bool(SHAPES[other].fullmatch(spelling)) and not SHAPES[system].fullmatch(spelling)


def _guesses(
    book: Codebook, spelling: str, codes_of: Callable[[str], frozenset[str]]
) -> Iterator[tuple[str, str, list[str]]]:
    system = book.system
    words = [word.strip(".") for word in re.findall(r"[A-Z0-9.]+", spelling)]
    if re.search("[A-Z]{2}", spelling):  # in prose, a bare number is seldom a code
        words[1:] = [word for word in words[1:] if len(word) > 3 or not word.isdigit()]
    within = [
        code for word in words if 2 < len(word) < len(spelling) for code in book.matches(word)
    ]
    if system not in ICD:
        yield flags.WITHIN_TEXT, system, within
        return
    lenient = Codebook(system, book.codes, CodeFormat(floats=book.verdict.floats))
    dotless = re.sub(r"[.\s_/-]", "", spelling)
    yield flags.ZERO_MISSING, system, lenient.matches(spelling)
    moved = lenient.matches(dotless) if dotless != spelling else []
    yield flags.MISPLACED_DOT, system, moved
    others = [
        (other, Codebook(other, codes_of(other), CodeFormat(zeros="kept")).matches(spelling))
        for other in ICD
        if other != system and SHAPES[other].fullmatch(spelling)
    ]
    foreign = any(codes for _, codes in others) or _is_other_era(system, spelling)
    if not moved:
        yield flags.NO_SUCH_CODE, system, _headings(book, spelling)
        yield flags.WITHIN_TEXT, system, within
    for other, codes in others:
        yield flags.OTHER_SYSTEM, other, codes
    if not foreign or system == "icd10cm":
        yield flags.MISTYPED, system, book.matches(_retyped(system, spelling))


def _retyped(system: str, spelling: str) -> str:
    first, rest = spelling[:1], spelling[1:]
    if system in ICD9:
        return spelling.translate(_DIGITS)
    return first.translate(_LETTERS) + rest[:2].translate(_DIGITS) + rest[2:]


def _headings(book: Codebook, spelling: str) -> list[str]:
    """Return the nearest heading above each code that the spelling could have been meant for."""
    system = book.system
    spelling = (book.verdict.floats and whole_number(spelling)) or spelling
    if not re.fullmatch(r"[A-Z0-9]*\.?[A-Z0-9*%]*", spelling):
        return []
    if "." in spelling:
        meant = [with_zeros(system, spelling)]
    elif len(spelling) > LONGEST[system]:
        meant = []
    elif book.verdict.zeros in ("lost", "mixed") and not spelling.startswith("0"):
        meant = paddings(system, spelling)
    else:
        meant = [with_dot(system, spelling)]
    found = []
    for code in meant:
        width = len(code.partition(".")[0])
        if width == category_width(system, code):
            above = (code[:end] for end in range(len(code) - 1, width - 1, -1))
            found += [heading for heading in above if heading in book.codes][:1]
    return found
