"""Let a rare class among several be predicted."""

import numpy as np

from learner.data.examples import Floats, Indices


def emphases(risks: Floats, classes: Indices, counts: Floats) -> list[float]:
    """Return a factor for each class's risk, such that the largest product has the best mean F1.

    `risks` is rows by classes. A factor is the class's rarity to a power from 0 to 1.
    """
    size = risks.shape[1]
    totals = np.bincount(classes, counts, size)
    rarity = totals.max() / np.where(totals > 0, totals, totals.max())

    def summed_f1(factors: Floats) -> float:
        called = (risks * factors).argmax(axis=1)
        right = np.bincount(classes, counts * (called == classes), size)
        return float((right / (np.bincount(called, counts, size) + totals + 1e-9)).sum())

    best = max((np.round(rarity**power, 3) for power in np.linspace(0, 1, 11)), key=summed_f1)
    return list(map(float, best))
