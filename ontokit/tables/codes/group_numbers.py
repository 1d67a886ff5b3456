"""Columns of a grouper's numbers, such as DXCCS1, that a glob takes along with the diagnoses."""

import re
from collections.abc import Callable, Collection, Sequence

from learner.errors import InputError
from ontokit.tables.codes.spelling import is_negative
from ontokit.tables.values import is_placeholder

_GROUPER = re.compile(r"(?i)ccs|drg|mdc|hcc")
_GROUP_NUMBER = re.compile(r"(0|[1-9]\d{0,2}|26[0-2]\d)(\.0)?")  # CCS has 2601 to 2621 too
_LEVELS = re.compile(r"\d\d?(\.\d\d?)*\.?")  # of multi-level CCS
_TOO_SHORT = re.compile(r"\d\d?(\.0)?")


def check_group_numbers(
    columns: Sequence[str], system: str, texts_in: Callable[[list[str]], Collection[str]]
) -> None:
    """Refuse columns of group numbers among those of ICD codes: CCS 108 is not the code 010.8.

    Numbered columns are judged together, by the distinct texts that `texts_in` gives for them.
    They must hold only small numbers, and be named after a grouper or stand beside real codes.
    """
    series: dict[str, list[str]] = {}
    for name in columns:
        series.setdefault(re.sub(r"\d+", "", name.lower()), []).append(name)
    if not system.startswith("icd") or (len(series) == 1 and not _GROUPER.search(columns[0])):
        return
    texts = {
        stem: [t.strip() for t in texts_in(names) if not (is_placeholder(t) or is_negative(t))]
        for stem, names in series.items()
    }
    has_codes = not all(_GROUP_NUMBER.fullmatch(text) for own in texts.values() for text in own)
    found = [
        name
        for stem, own in texts.items()
        if _are_groups(stem, own, has_codes)
        for name in series[stem]
    ]
    if found:
        others = ",".join(name for name in columns if name not in found)
        raise InputError(
            f"The small numbers in {', '.join(found)} look like those of groups, such as CCS or "
            "DRG, and would be read as ICD codes of another meaning. Name only the columns of "
            f"codes{f', as in {others!r}' * bool(others)}. If these are codes, restore their "
            "leading zeros."
        )


def _are_groups(stem: str, texts: list[str], beside_codes: bool) -> bool:
    if _GROUPER.search(stem):
        return bool(texts) and all(
            _GROUP_NUMBER.fullmatch(t) or _LEVELS.fullmatch(t) for t in texts
        )
    are_small = all(map(_GROUP_NUMBER.fullmatch, texts))
    return beside_codes and are_small and any(map(_TOO_SHORT.fullmatch, texts))
