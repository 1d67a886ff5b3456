"""Bands of numbers, such as [70-80), 18 to 44 and 85+."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import inf

_N = r"[$€£]?(-?\d+(?:[.,]\d+)?)"
_UNIT = r" ?(%|(?!(?:and|or|to)\b)[a-zµ][a-z/²2]*(?: old)?)?"
_BANDS = {
    rf"[\[(]? ?{_N}%? ?(?:-|\u2013|to|, |,(?=.*[\])])|;|\.\.) ?<? ?{_N} ?[\])]?{_UNIT}": "between",
    rf"(?:<=?|≤|under|below|less than|up to) ?{_N}{_UNIT}": "below",
    rf"{_N}{_UNIT} (?:and|or) (?:under|below|less|younger|fewer)": "below",
    rf"(?:>=?|≥|over|above|more than) ?{_N}{_UNIT}": "above",
    rf"{_N} ?\+{_UNIT}": "above",
    rf"{_N}{_UNIT} (?:and|or) (?:over|above|more|older|up)": "above",
    rf"{_N}( ?%| [a-z]+)?": "between",
}


def in_order(values: Sequence[str]) -> list[str] | None:
    """Return bands from low to high, or None unless all are bands of one unit, and none overlap."""
    bands = {value: band for value in values if (band := _band(value))}
    if len(bands) < len(values) or len({unit for _, _, unit in bands.values()} - {""}) > 1:
        return None
    ordered = sorted(bands, key=bands.__getitem__)
    apart = all(bands[one][1] <= bands[other][0] for one, other in pairwise(ordered))
    return ordered if apart and any(low < high for low, high, _ in bands.values()) else None


def is_band(value: str) -> bool:
    return _band(value) is not None


def _band(value: str) -> tuple[float, float, str] | None:
    text = re.sub(r"^aged? |(?<=\d),(?=000\b|999\b)", "", value.lower())
    for pattern, kind in _BANDS.items():
        if found := re.fullmatch(pattern, text):
            *ends, unit = found.groups("")
            low, high = (float(ends[side].replace(",", ".")) for side in (0, -1))
            low, high = -inf if kind == "below" else low, inf if kind == "above" else high
            return (
                (low, high, unit.strip().removesuffix(" old").rstrip("s")) if low <= high else None
            )
    return None
