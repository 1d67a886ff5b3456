"""What the spelling of a table's codes shows: their ICD era, and whether letter case counts."""

import re
from collections import Counter
from collections.abc import Callable, Collection

from learner.errors import InputError
from ontokit.events.design import Events
from ontokit.mapping.systems import code_system, normalise

WrittenCode = tuple[str, str]  # system, and the code as the table writes it

_STRAY_SHARE = 0.01  # of the cells. One rarer code of the other era is taken for a slip.


def of_other_era(
    values: Counter[WrittenCode], codes_of: Callable[[str], Collection[str]]
) -> WrittenCode | None:
    """Return the commonest code that is valid only in the other ICD era. Ignore a single typo."""
    strays: Counter[WrittenCode] = Counter()
    for name in {system for system, _ in values}:
        own = code_system(name)
        if not own.other_era:
            continue
        spellings = {value: normalise(*value) for value in values if value[0] == name}
        odd = {value: text for value, text in spellings.items() if not own.shape.fullmatch(text)}
        shape = code_system(own.other_era).shape
        if odd := {value: text for value, text in odd.items() if shape.fullmatch(text)}:
            valid = {code.replace(".", "") for code in codes_of(own.other_era)}
            strays.update(
                {v: values[v] for v, text in odd.items() if text.replace(".", "") in valid}
            )
    if len(strays) > 1 or strays.total() > values.total() * _STRAY_SHARE:
        return min(strays, key=lambda value: (-strays[value], value))
    return None


def names_era(terms: list[str], system: str) -> bool:
    """Return whether any term may select codes of this ICD system: as its code, or as a group."""
    for term in terms:
        prefix, _, code = term.lower().rpartition(":")
        if prefix and (prefix == system or not prefix.startswith("icd")):
            return True
        first = normalise(system, re.split(r"[-\u2013]", code)[0].strip())
        if not prefix and code_system(system).shape.fullmatch(first):
            return True
    return False


def in_letter_case(
    matched: set[WrittenCode], term: str, values: Collection[WrittenCode], events: Events, name: str
) -> set[WrittenCode]:
    """Return the codes that a term matches, given those that it matches in any letter case.

    In Read codes, bd3j. is a drug and BD3j. another thing. Elsewhere, case is mostly a typist's.
    """
    if events.case_sensitive is False:
        return matched
    exact = {value for value in values if _covers(term, *value)}
    folded = {value for value in values if _covers(term.upper(), value[0], value[1].upper())}
    if events.case_sensitive:
        return matched - folded | exact
    codes = {code for _, code in values}
    has_twins = len({code.upper() for code in codes}) < len(codes)
    has_mixed = any(re.match(r"(?=.*[a-z])(?=.*[A-Z])(?=.*\d)\S+$", code) for code in codes)
    if exact != folded and (has_twins or has_mixed):
        raise InputError(
            f"Whether has = {term} takes in {min(exact ^ folded)[1]} depends on letter case. Add "
            f"to [events.{name}] case_sensitive = true, as for Read codes, or else false."
        )
    return matched


def _covers(term: str, system: str, code: str) -> bool:
    """Return whether a term takes in a code, letter for letter."""
    if system == "plain":
        return code == term.removesuffix("*")
    ends = [end.strip("* ").replace(".", "") for end in re.split(r"[-\u2013]", term)]
    code = code.replace(".", "")
    return ends[0] <= code and code[: len(ends[-1])] <= ends[-1]
