"""How a group's cells are written: lists of codes, yes and no, and the names of systems."""

import re
from collections.abc import Collection, Sequence

from ontokit.tables.values import is_placeholder

YES = frozenset({"yes", "y", "true", "t", "1", "1.0", "x", "checked", "present"})
NO = frozenset({"no", "n", "false", "f", "0", "0.0", "unchecked", "absent"})
UNANSWERED = frozenset({"unknown", "unk", "u", "unsure", "not known", "don't know", "missing"})

LIST_PADDING = " \t\n[]{}'\""  # as in ['4280', '25000'] or {4280,25000}
NUMERALS = "0123456789.,"
# A value may name one of these as its own system, in any letter case.
BUILT_IN = ("icd9cm", "icd9proc", "icd10cm", "icd10pcs", "omop", "prefix", "plain", "cui")

_DECIMAL_COMMA = re.compile(r"(?i)[VE]?\d{1,3},\d{0,2}|[A-Z]\d\w,[\dX]\w{0,3}|\d{4,5},0+")
_CODE = re.compile(r"(?i)(\w+:)?[A-Z]*\d[\w.,-]+[†‡*+]?|-\d+")
_REVISION = re.compile(r"(?:icd)?0?(9|10|0)(cm|dx|proc|pcs)?")  # CMS writes 0 for ICD-10


def is_tick(text: str) -> bool:
    return text.lower() in YES or text.lower() in NO or is_unsure(text)


def is_unsure(text: str) -> bool:
    return is_placeholder(text) or text.lower() in UNANSWERED


def is_negative(text: str) -> bool:
    """Return whether this is a number such as -9, which surveys write for a blank."""
    return text[:1] == "-" and not text[1:].strip(NUMERALS)


def own_system(text: str, system: str, named: Collection[str]) -> tuple[str, str]:
    """Return a value's system and text: icd10cm:I50.9 names its own, if that is one of `named`."""
    head, colon, rest = text.partition(":")
    head = head.lower() if head.lower() in BUILT_IN else head
    return (head, rest.strip(" ")) if colon and head in named else (system, text)


def split_cell(text: str, separator: str | None, others: Sequence[str] = ()) -> list[str]:
    """Return the values that a cell holds."""
    parts = [text]
    if separator and not is_placeholder(text):
        for each in (separator, *others):
            parts = [piece for part in parts for piece in part.split(each)]
        parts = [part.strip(LIST_PADDING) for part in parts]
    return [part for part in parts if not is_placeholder(part)]


def separators_of(texts: Collection[str], system: str) -> tuple[str, ...]:
    """Return every separator that the cells use between values, such as a bar and a comma."""
    found: list[str] = []
    while (separator := separator_of(texts, system)) and separator not in found:
        found.append(separator)
        texts = {part for text in texts for part in split_cell(text, separator)}
    return tuple(found)


def separator_of(texts: Collection[str], system: str) -> str | None:
    """Return what stands between several values in a cell, if any cell has several."""
    together = "".join(texts)
    for separator in ";|":
        if separator in together:
            return separator
    if system == "text":
        return None  # names hold commas, spaces and slashes
    if "[" in together and all(text[0] == "[" or is_placeholder(text) for text in texts):
        return ","
    if "," in together and (comma := _comma(texts)):
        return comma
    for separator in "\n /":
        if separator in together and _lists_codes(texts, separator):
            return separator
    return None


def _comma(texts: Collection[str]) -> str | None:
    """Return the separator among commas: 428,250 is two codes, 428,0 one, 428,0, 250,01 two."""
    spaced = [separator for separator in (", ", " ") if any(separator in text for text in texts)]
    for separator in (*spaced[:1], None):
        parts = [part for text in texts for part in split_cell(text, separator) if "," in part]
        if 2 * sum(bool(_DECIMAL_COMMA.fullmatch(part)) for part in parts) > len(parts):
            return separator if separator and _lists_codes(texts, separator) else None
    return "," if _lists_codes(texts, ",") else None


def _lists_codes(texts: Collection[str], separator: str) -> bool:
    """Return whether the separator mostly stands between codes, unlike in "428 Heart failure"."""
    lists = [parts for text in texts if len(parts := split_cell(text, separator)) > 1]
    sound = [all(map(_CODE.fullmatch, parts)) and _ends_list(parts[-1]) for parts in lists]
    return 2 * sum(sound) > len(lists)


def _ends_list(part: str) -> bool:
    return len(part) > 2 or is_negative(part)


def system_meant(text: str, declared: str) -> str | None:
    """Return the system that a cell such as `9` or `ICD-10` names.

    The group's `declared` system says whether its codes are diagnoses or procedures.
    """
    match = _REVISION.fullmatch(re.sub(r"[\s_-]|\.0$", "", text.lower()))
    if not match:
        return None
    revision, kind = match.groups()
    if kind in ("proc", "pcs") or (kind != "dx" and declared in ("icd9proc", "icd10pcs")):
        return "icd9proc" if revision == "9" else "icd10pcs"
    return "icd9cm" if revision == "9" else "icd10cm"
