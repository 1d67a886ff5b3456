"""Where to cut a numeric attribute. Bounds are short numbers, printed exactly as applied."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor, log10
from sys import float_info

import numpy as np

from learner.data.examples import Floats, Mask, Values
from learner.rules.conditions import Between

COARSE_CUTS = 16
FINE_CUTS = 254


@dataclass(frozen=True)
class Cut:
    """A boundary between neighbouring values: `<= below` and `>= above` part the examples."""

    below: float
    above: float

    def sides(self, attribute: str) -> tuple[Between, Between]:
        return Between(attribute, None, self.below), Between(attribute, self.above, None)


def roundest(low: float, high: float) -> float:
    """Return the roundest number in [low, high]: 20 before 25, and 25 before 23."""
    if low <= 0 <= high:
        return 0.0
    first = min(ceil(log10(max(abs(low), abs(high)))), float_info.max_10_exp)
    for exponent in range(first, first - 16, -1):
        for step in (10.0**exponent, 10.0**exponent / 2):
            number = float(f"{round((low / 2 + high / 2) / step) * step:.15g}")
            if low <= number <= high:
                return number
    return high


def cut_between(low: float, high: float, share: float = 0.5) -> Cut:
    """Cut the gap between two values near `share` of its width."""
    point = low + (high / 2 - low / 2) * share * 2
    if low.is_integer() and high.is_integer():
        above = float(min(max(ceil(point), low + 1), high))
        return Cut(above - 1, above)
    slack = (high - low) * min(share, 1 - share) / 2
    number = roundest(point - slack, point + slack)
    return Cut(number if number < high else low, number if number > low else high)


def quantile_cuts(column: Values, most: int) -> list[Cut]:
    """Return up to about `most` cuts at round numbers that spread the rows evenly."""
    distinct, counts = column.factorized.values, column.factorized.sums()
    held = ~np.isnan(distinct) & (counts > 0)
    distinct, counts = distinct[held], counts[held]
    if len(distinct) <= most + 1:
        return [cut_between(low, high) for low, high in pairwise(distinct.tolist())]
    # Where values are tied, as in a count that is mostly 0, the long tail keeps its own cuts.
    mass = np.cumsum(np.minimum(counts, counts.sum() / most))
    shares = [0.0, 0.01, *np.linspace(0, 1, most - 1)[1:-1], 0.99, 1.0]
    marks = np.unique(distinct[np.searchsorted(mass, np.multiply(shares, mass[-1]))])
    whole = bool(np.all(distinct == np.floor(distinct)))
    cuts = {}
    for low, high in pairwise(marks.tolist()):
        number = roundest(floor(low) + 1 if whole else np.nextafter(low, high), high)
        gap = int(np.searchsorted(distinct, number))
        below = number if number < distinct[gap] else float(distinct[gap - 1])
        cuts[gap] = Cut(number - 1 if whole else below, number)
    return list(cuts.values())


def binned(values: Floats, cuts: list[Cut]) -> Floats:
    """Return how many of the cuts lie below each value, or NaN where it is not known."""
    bins = np.searchsorted([cut.above for cut in cuts], values, side="right")
    return np.where(np.isnan(values), np.nan, bins)


def chimerge_cuts(column: Values, positive: Mask, intervals: int) -> list[Cut]:
    """Merge the neighbouring intervals whose classes differ least (ChiMerge, Kerber 1992)."""
    values, cuts = column.values, quantile_cuts(column, FINE_CUTS)
    known = ~np.isnan(values)
    bins = binned(values[known], cuts).astype(np.intp)
    table = np.bincount(2 * bins + positive[known], minlength=2 * len(cuts) + 2).reshape(-1, 2)
    while len(table) > intervals:
        (a, b), (c, d) = table[:-1].T.astype(float), table[1:].T.astype(float)
        margins = (a + b) * (c + d) * (a + c) * (b + d)
        chi_squared = (a + b + c + d) * (a * d - b * c) ** 2 / np.maximum(margins, 1)
        least = int(chi_squared.argmin())
        table[least] += table[least + 1]
        table = np.delete(table, least + 1, axis=0)
        del cuts[least]
    return cuts
