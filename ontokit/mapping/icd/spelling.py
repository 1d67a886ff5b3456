"""How codes are spelled. A *spelling* is a raw value after `normalise`."""

import re
import string
from functools import lru_cache

ICD9 = ("icd9cm", "icd9proc")
ICD = (*ICD9, "icd10cm")

LONGEST = {"icd9cm": 5, "icd9proc": 4, "icd10cm": 7}  # characters, without the dot
SHAPES = {
    "icd9cm": re.compile(r"(\d{3}|V\d\d|E\d{3})(\.?\d\d?)?"),
    "icd9proc": re.compile(r"\d\d(\.?\d\d?)?"),
    "icd10cm": re.compile(r"[A-Z]\d[0-9A-Z](\.?[0-9A-Z]{1,4})?"),
}

_BLANKS = " \t\r\n\u00a0"
_BEFORE = _BLANKS + "'\"="  # '0389 and ="0389" are how people keep zeros in a spreadsheet
_AFTER = _BLANKS + "'\"-."
# SQLite's UPPER knows ASCII only.
_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)


def normalise(system: str, raw: str) -> str:
    """Remove what never changes the meaning of a value. `normalise_sql` is its twin."""
    upper = raw.upper() if raw.isascii() else raw.translate(_UPPER)
    if system in ICD:
        return upper.replace(",", ".").lstrip(_BEFORE).rstrip(_AFTER)
    return upper.strip(_BLANKS)


def normalise_sql(system: str, column_sql: str) -> str:
    """Return `normalise` of an SQL expression, for SQLite and PostgreSQL alike."""
    upper = f"UPPER(CAST({column_sql} AS TEXT))"
    if system in ICD:
        return f"RTRIM(LTRIM(REPLACE({upper}, ',', '.'), {_literal(_BEFORE)}), {_literal(_AFTER)})"
    return f"RTRIM(LTRIM({upper}, {_literal(_BLANKS)}), {_literal(_BLANKS)})"


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def category_width(system: str, spelling: str) -> int:
    """Return the number of characters before the dot."""
    if system == "icd9proc":
        return 2
    return 4 if system == "icd9cm" and spelling.startswith("E") else 3


def with_dot(system: str, dotless: str) -> str:
    width = category_width(system, dotless)
    return f"{dotless[:width]}.{dotless[width:]}" if len(dotless) > width else dotless


@lru_cache(maxsize=4)
def without_dots(codes: frozenset[str]) -> frozenset[str]:
    """Return the dotless spellings of a system's codes. Ranges have none."""
    dotless = "\n".join([code for code in codes if "-" not in code]).replace(".", "")
    return frozenset(dotless.splitlines())


def with_zeros(system: str, dotted: str) -> str:
    """Put back the leading zeros of a dotted code: its dot shows how many there were."""
    head, dot, tail = dotted.partition(".")
    if system in ICD9 and (head.isdigit() or not head) and dotted:
        return head.zfill(category_width(system, head)) + dot + tail
    return dotted


def paddings(system: str, dotless: str) -> list[str]:
    """Return what a dotless value could have been before it lost zeros, fewest zeros first."""
    if system not in ICD9 or not dotless.isdigit():
        return [with_dot(system, dotless)]
    shortest = max(len(dotless), category_width(system, dotless))
    return [with_dot(system, dotless.zfill(n)) for n in range(shortest, LONGEST[system] + 1)]


def whole_number(spelling: str) -> str:
    """Return the integer that a float such as 4280.0 stands for, else nothing."""
    head, _, tail = spelling.partition(".")
    return head if tail == "0" and head.isdigit() and head[0] != "0" else ""


def as_number(text: str) -> str:
    """Return what a spreadsheet makes of a code: 38.9 of 038.9, and 428 of 428.0."""
    if not re.fullmatch(r"\d*[.,]?\d+", text):
        return text
    head, _, tail = text.replace(",", ".").partition(".")
    return f"{head.lstrip('0') or 0}.{tail.rstrip('0')}".removesuffix(".")


def category_of(code: str) -> str:
    """Return the category that a range spans alone, such as E849 for E849-E849.9, else the code."""
    first, _, last = code.partition("-")
    return first if last.startswith(f"{first}.") else code


def possible_spellings(system: str, code: str) -> set[str]:
    """Return every spelling that some verdict reads as `code`, and a few that none does."""
    if system not in ICD:
        return {normalise(system, code), f"{code}.0"}
    dotless = code.replace(".", "")
    found = {code, dotless, category_of(code)}
    if system in ICD9 and dotless.isdigit():
        number, dotted = dotless.lstrip("0"), code.lstrip("0")
        found.update(number.zfill(n) for n in range(1, LONGEST[system] + 1))
        found.update(dotted.zfill(n) for n in range(1, len(code)))
        found.add(f"{number}.0")
    return found
