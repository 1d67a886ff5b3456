"""Candidates for a value that is not a valid code as it stands."""

import re
from collections.abc import Iterator

from ontokit.mapping import flags
from ontokit.mapping.codebook import Reading, is_other_era
from ontokit.mapping.spreadsheets import is_date_or_number
from ontokit.mapping.systems import Code, CodeFormat, CodeSystem, code_system
from ontokit.mapping.systems.base import CodesOf
from ontokit.tables.codes.spelling import is_negative


def resemblances(system: CodeSystem, spelling: str, codes_of: CodesOf) -> Reading:
    """Return the codes that an invalid spelling resembles, and why. It may propose one."""
    if is_date_or_number(spelling):
        return Reading((), None, (flags.SPREADSHEET,))
    if is_negative(spelling):  # '-9, which a spreadsheet kept as text
        return Reading((), None, (flags.NOT_FOUND,))
    options: dict[Code, str] = {}
    for flag, name, codes in _guesses(system, spelling, codes_of):
        for code in codes:
            options.setdefault((name, code), flag)
    heading = system.heading_of(spelling)
    if heading:
        options.setdefault((system.name, heading), flags.NO_SUCH_CODE)
    otherwise = flags.OTHER_SYSTEM if is_other_era(system, spelling) else flags.NOT_FOUND
    reasons = tuple(dict.fromkeys(options.values())) or (otherwise,)
    choice = next(iter(options)) if len(options) == 1 else None
    if reasons == (flags.OTHER_SYSTEM,) and system.shape.fullmatch(spelling):
        choice = None  # it could as well be a slip within the declared system
    # A model that never saw the value would read it so too.
    return Reading(tuple(options), (system.name, heading) if heading else choice, reasons)


def _guesses(
    system: CodeSystem, spelling: str, codes_of: CodesOf
) -> Iterator[tuple[str, str, list[str]]]:
    slips = system.slips(spelling)
    yield from ((flag, system.name, codes) for flag, codes in slips.items())
    words = [word.strip(".") for word in re.findall(r"[A-Z0-9.]+", spelling)]
    if re.search("[A-Z]{2}", spelling):  # in prose, a bare number is seldom a code
        words[1:] = [word for word in words[1:] if len(word) > 3 or not word.isdigit()]
    for word in words:
        if 2 < len(word) < len(spelling) and not slips.get(flags.MISPLACED_DOT):
            yield flags.WITHIN_TEXT, system.name, system.matches(word)
    foreign = is_other_era(system, spelling)
    for name in system.neighbours:
        if name != system.name and code_system(name).shape.fullmatch(spelling):
            codes = code_system(name, codes_of(name), CodeFormat(zeros="kept")).matches(spelling)
            foreign |= bool(codes)
            yield flags.OTHER_SYSTEM, name, codes
    retyped = system.retyped(spelling)
    if not (foreign and retyped[:1].isdigit()):  # I10 is no slip for 110
        yield flags.MISTYPED, system.name, system.matches(retyped)
