"""Choose the probability from which a class is predicted."""

import numpy as np

from learner.data.examples import Floats, Indices
from learner.data.factorize import factorize


def best_threshold(
    risks: Floats, positives: Floats | Indices, negatives: Floats | Indices
) -> float:
    """Return the threshold with the highest F1 on these groups of training rows.

    It lies well between two risks, so rounding cannot change a prediction, and it is 0.5 where
    that does as well. Rows at the lowest risk are never called positive.
    """
    levels, group = factorize(-np.round(risks, 12))
    levels = -levels
    if len(levels) == 1:
        return 0.5
    p, n = (np.cumsum(np.bincount(group, counts)) for counts in (positives, negatives))
    f1 = 2 * p / (p + n + p[-1])
    best = int(f1[:-1].argmax())
    low, high = levels[best + 1], levels[best]
    return 0.5 if low + 1e-9 < 0.5 < high - 1e-9 else float((low + high) / 2)
