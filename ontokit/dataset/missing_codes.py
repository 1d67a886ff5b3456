"""Numbers such as -9 and 999, which surveys and registries write for a missing value."""

import re
from collections.abc import Collection, Mapping
from math import inf

import numpy as np

from learner.data.examples import Floats

_NEGATIVE = re.compile(r"-([15-9]|[6-9]{2,}\d?|9{2,}\.9+)")
_POSITIVE = re.compile(r"9{2,}[5-8]?(\.9+)?|7{2,}|8{2,}")
_FEW_NUMBERS = 10
GAP = 3  # a positive code is over this many times the highest measurement


def is_missing_code(number: float) -> bool:
    """Return whether a number is written as such codes are. It may still be a measurement."""
    return bool((_NEGATIVE if number < 0 else _POSITIVE).fullmatch(f"{number:.15g}"))


def missing_codes(numbers: Floats) -> list[float]:
    """Return the codes in a column: its only negative numbers, and those far above all others."""
    known = numbers[~np.isnan(numbers)]
    return [*_negative_codes(known), *_high_codes(known)] if len(known) else []


def _negative_codes(known: Floats) -> list[float]:
    if not known.min() < 0 <= known.max() or not is_missing_code(known.min()):
        return []
    negative: list[float] = np.unique(known[known < 0]).tolist()
    is_scale = negative == [-1] and len(np.unique(known)) <= _FEW_NUMBERS  # -1, 0, 1
    return negative if all(map(is_missing_code, negative)) and not is_scale else []


def _high_codes(known: Floats) -> list[float]:
    rest, highest = known, inf
    while len(rest) and (top := rest.max()) > 0 and is_missing_code(top):
        rest = rest[rest < top]
        if top > GAP * rest.max(initial=0) > 0:
            highest = rest.max()
    high = known[known > highest]
    return np.unique(high).tolist() if len(high) > 1 else []  # one may be a true outlier


def listed_codes(found: Mapping[str, Collection[float]]) -> str:
    """Return the codes of all these columns as --missing takes them."""
    return ",".join(f"{code:.15g}" for code in sorted(set().union(*found.values())))
