"""Numbers such as -9 and 999, which surveys and registries write for a missing value."""

import re
from collections.abc import Collection, Mapping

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
    distinct = np.unique(numbers[~np.isnan(numbers)]).tolist()
    low = [number for number in distinct if number < 0]
    is_scale = low == [-1] and len(distinct) <= _FEW_NUMBERS  # -1, 0, 1
    if is_scale or not all(map(is_missing_code, low)) or len(low) == len(distinct):
        low = []
    high = []
    for place in range(len(distinct) - 1, 0, -1):
        if distinct[place] < 0 or not is_missing_code(distinct[place]):
            break
        if distinct[place] > GAP * distinct[place - 1] > 0:
            high = distinct[place:]
    # One high value may be a true outlier.
    return low + high * (np.count_nonzero(np.isin(numbers, high)) > 1)


def listed_codes(found: Mapping[str, Collection[float]]) -> str:
    """Return the codes of all these columns as --missing takes them."""
    return ",".join(f"{code:.15g}" for code in sorted(set().union(*found.values())))
