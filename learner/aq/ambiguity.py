"""Settle ambiguous examples: rows with equal values and different classes."""

from itertools import count

import numpy as np
from numpy.typing import NDArray

from learner.data.examples import Examples, Indices, Mask, Sets, row_sums
from learner.data.factorize import random_keys


def settle(examples: Examples, positive: Mask, policy: str) -> tuple[Indices, Mask]:
    """Return the rows to learn from, and which of those count as positive."""
    _, group = np.unique(_fingerprints(examples), return_inverse=True)
    size, p = np.bincount(group)[group], np.bincount(group, positive)[group]
    if policy == "ignore":
        rows = np.flatnonzero((p == 0) | (p == size))
        return rows, positive[rows]
    settled = {"positive": p > 0, "negative": p == size, "majority": 2 * p > size}[policy]
    return np.arange(examples.size), settled


def _fingerprints(examples: Examples) -> NDArray[np.int64]:
    """Return a sum of random 64-bit numbers for each row, equal only for equal rows."""
    total, seeds = np.zeros(examples.size, np.int64), count()
    for attribute in examples.schema.attributes:
        column = examples[attribute.name]
        total += random_keys(4, next(seeds))[column.state]
        if isinstance(column, Sets):
            for matrix in (column.present, column.unsure):
                if matrix is not None:
                    total += row_sums(matrix, random_keys(len(column.nodes), next(seeds)))
        else:
            distinct, places = column.factorized
            total += random_keys(len(distinct), next(seeds))[places]
    return total
