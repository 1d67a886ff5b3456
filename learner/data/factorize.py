"""Find the distinct values of a column, so that work is done once for each and not for each row."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from learner.threads import chunks

_PROBE = 4096
_STEP = 65_536


class Factorized(NamedTuple):
    values: NDArray[Any]
    """The distinct values, rising. Any NaN comes last, once."""
    places: NDArray[np.integer[Any]]
    """Each row's index into `values`."""

    def sums(self, amounts: NDArray[Any] | None = None) -> NDArray[Any]:
        """Return for each value the sum of its rows' amounts, or else how many rows have it."""
        return np.bincount(self.places, amounts, len(self.values))

    def representatives(self) -> NDArray[np.int32]:
        """Return for each value a row that has it."""
        rows = np.empty(len(self.values), np.int32)
        rows[self.places] = np.arange(len(self.places), dtype=np.int32)
        return rows


def factorize(column: NDArray[Any]) -> Factorized:
    """Return what `np.unique` does with `return_inverse`. Hashing spares it a long sort."""
    probe = column[:: len(column) // _PROBE + 1]
    if len(np.unique(probe)) > 0.995 * len(probe):  # a hash table would be as long as the column
        return Factorized(*np.unique(column, return_inverse=True))
    found = pa.array(column).dictionary_encode()
    values, order = np.unique(found.dictionary.to_numpy(zero_copy_only=False), return_inverse=True)
    return Factorized(values, looked_up(order.astype(np.int32), found.indices.to_numpy()))


def looked_up(table: NDArray[Any], places: NDArray[np.integer[Any]]) -> NDArray[Any]:
    """Return `table[places]`. In chunks it is twice as fast, as numpy widens the places first."""
    found = np.empty(len(places), table.dtype)
    for rows in chunks(len(places), _STEP):
        found[rows] = table.take(places[rows])
    return found


def random_keys(count: int, seed: int = 0) -> NDArray[np.int64]:
    """Return 64-bit numbers whose sums are equal only for equal sets of them, all but surely."""
    return np.random.default_rng(seed).integers(-(2**63), 2**63, count)
