"""Measures of a rule that covers p of P positives and n of N negatives.

The kernels compile these too. numba's cache does not see a change here: change theirs as well.
"""

from math import log


def quality(p: int, n: int, positives: int, negatives: int, w: float) -> float:
    """Return Q(w) = coverage^w * consistency gain^(1 - w).

    A rule no better than the base rate, or one that covers nothing, scores 0. Without negatives
    every rule is consistent, so the gain is 1.
    """
    if p == 0:
        return 0.0
    total = positives + negatives
    gain = (p / (p + n) - positives / total) * total / negatives if negatives else 1.0
    return float((p / positives) ** w * gain ** (1 - w)) if gain > 0 else 0.0


def evidence(p: int, n: int, positives: int, negatives: int) -> float:
    """Return the G statistic for the covered rows being richer in positives than the others.

    It is chi-squared with one degree of freedom under chance, and 0 if they are not richer.
    """
    if p * negatives <= n * positives:
        return 0.0
    total, covered = positives + negatives, p + n
    statistic = 0.0
    for observed, row, column in (
        (p, covered, positives),
        (n, covered, negatives),
        (positives - p, total - covered, positives),
        (negatives - n, total - covered, negatives),
    ):
        if observed:
            statistic += 2 * observed * log(observed * total / (row * column))
    return statistic
