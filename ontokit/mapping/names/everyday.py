"""The everyday names and abbreviations of common conditions, and the wording of surveys."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ontokit.mirror.words import normal_words

# What a questionnaire or a column's name puts around a condition. No word here denies the
# condition, doubts it, or gives it to someone else, so "family history of" stays.
_AROUND = """
    ever currently current previous previously prior past known self reported report history hx
    diagnosis diagnosed dx comorbidity comorbid baseline flag indicator status
"""
_BEFORE = r"""
    or\sother has have had having do does did are is was were
    you your a an any the that with of from or by
    been be told said say suffer suffers suffered suffering treated for patient respondent doctor
    physician nurse health care professional provider medical personal h/o pmh
"""
_QUESTION_NUMBER = r"(?:q\d+|[a-z]{3}\d{3})\w?\W+"
_OPENING = re.compile(
    rf"^(?:{_QUESTION_NUMBER})?(?:(?:{'|'.join((_AROUND + _BEFORE).split())})\W+)*", re.IGNORECASE
)
_ASIDE = r"yes\W+no|y\W?n|at baseline|(?:also called|excluding|except|other than) .*"
_CLOSING = re.compile(rf"(?:\W+(?:{'|'.join(_AROUND.split())}|{_ASIDE}))+[\s?:)]*$", re.IGNORECASE)
# These also open names, as in "A fib" and "self harm", so alone they are no survey's wording.
_WEAK = "a an the of or with from by for health care medical professional do self"
_LONGEST = 300  # characters of a question


class Condition(NamedTuple):
    """A common condition: its code by system, its clinical name, and other names."""

    codes: dict[str, str]
    title: str
    names: tuple[str, ...]
    ambiguous: tuple[str, ...]


@cache
def common_conditions() -> list[Condition]:
    """Return the conditions of common_conditions.csv."""
    text = files(__package__).joinpath("common_conditions.csv").read_text(encoding="utf-8")
    found = []
    for line in text.splitlines():
        if line and not line.startswith("#"):
            icd10, icd9, listed = line.split(",")
            written = listed.split("; ")
            names = tuple(name.removesuffix("?") for name in written)
            ambiguous = tuple(name for name in names if name not in written)
            found.append(Condition({"icd10cm": icd10, "icd9cm": icd9}, names[0], names, ambiguous))
    return found


def condition_named(name: str) -> tuple[Condition, bool] | None:
    """Return the common condition with this name, and whether the name has no other meaning."""
    return _by_words().get(_words(name))


@cache
def _by_words() -> dict[tuple[str, ...], tuple[Condition, bool]]:
    return {
        _words(name): (condition, name not in condition.ambiguous)
        for condition in common_conditions()
        for name in condition.names
    }


def _words(name: str) -> tuple[str, ...]:
    return tuple(normal_words(name))


def without_survey_wording(label: str) -> str:
    """Return the condition that a label asks about: "asthma" for "Ever had asthma?"."""
    if len(label) > _LONGEST:
        return label
    rest = _OPENING.sub("", label, count=1)
    if set(re.findall(r"\w+", label.removesuffix(rest).lower())) <= set(_WEAK.split()):
        rest = label
    return _CLOSING.sub("", rest, count=1) or label
