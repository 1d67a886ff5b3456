"""Settle ambiguous examples: rows with equal values and different classes."""

import numpy as np
from numpy.typing import NDArray

from learner.data.examples import Examples, Indices, Mask, Sets


def settle(examples: Examples, positive: Mask, policy: str) -> tuple[Indices, Mask]:
    """Return the rows to learn from, and which of those count as positive."""
    _, group = np.unique(_fingerprints(examples), return_inverse=True)
    size, p = np.bincount(group)[group], np.bincount(group, positive)[group]
    if policy == "ignore":
        rows = np.flatnonzero((p == 0) | (p == size))
        return rows, positive[rows]
    settled = {"positive": p > 0, "negative": p == size, "majority": 2 * p > size}[policy]
    return np.arange(examples.size), settled


def _fingerprints(examples: Examples) -> NDArray[np.uint64]:
    """Return a sum of random 64-bit numbers for each row, equal only for equal rows."""
    random = np.random.default_rng(0)

    def draws(count: int) -> NDArray[np.uint64]:
        return random.integers(2**64, size=count, dtype=np.uint64)

    total = np.zeros(examples.size, np.uint64)
    for attribute in examples.schema.attributes:
        column = examples[attribute.name]
        total += draws(4)[column.state]
        if isinstance(column, Sets):
            for matrix in (column.present, column.unsure):
                if matrix is not None:
                    total += matrix.astype(bool).astype(np.uint64) @ draws(len(column.nodes))
        else:
            distinct, index = np.unique(column.values, return_inverse=True)
            total += draws(len(distinct))[index]
    return total
