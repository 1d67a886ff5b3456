"""Tell whether a later table has patients that a model learned from, without keeping their ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.special import pdtrc

from learner.data.examples import Indices, Mask
from learner.threads import chunks, parallel
from ontokit.tables import has_column, match_column
from ontokit.tables.values import in_two_steps, key_values, whole_ids

Hashes = NDArray[np.uint64]

_UNLIKELY = 1e-6
_FEWEST_PATTERNS = 10


@dataclass(frozen=True)
class Fingerprints:
    """A hash of each row's id, and one of its values. Anyone who can guess an id can test it."""

    columns: tuple[str, ...]
    """The predictors and the outcome."""
    values: Hashes
    ids: Hashes
    """0 for a row without one."""

    @classmethod
    def of(cls, table: pd.DataFrame, columns: Sequence[str], id: str | None) -> "Fingerprints":
        """Hash a table. If it lacks one of the columns, no row's values can match."""
        found = columns if all(has_column(table, [name]) for name in columns) else ()
        cells = parallel(_cell_hashes, (table[match_column(table, name)] for name in found))
        values = np.zeros(len(table), np.uint64)

        def fill(rows: slice) -> None:
            for hashes, codes in cells:
                values[rows] = values[rows] * np.uint64(1_000_003) + hashes.take(codes[rows])

        parallel(fill, chunks(len(table), 65_536))
        has_id = id is not None and has_column(table, [id])
        ids = _id_hashes(table[match_column(table, id or "")]) if has_id else 0 * values
        return cls(tuple(columns), values, ids)

    def take(self, rows: Indices) -> "Fingerprints":
        return Fingerprints(self.columns, self.values[rows], self.ids[rows])

    def seen_in(self, other: "Fingerprints", by_id: bool = True) -> Mask:
        """Say which of the other table's rows were learned from, or are of such patients."""
        seen = _among(other.ids, self.ids[self.ids > 0]) & by_id
        if self._repeats_beyond_chance(other.values):
            seen |= _among(other.values, self.values)
        return seen

    def _repeats_beyond_chance(self, others: Hashes) -> bool:
        """Return whether more rows match training rows than new patients would by chance."""
        patterns, counts = np.unique(self.values, return_counts=True)
        place = np.searchsorted(patterns, others).clip(max=len(patterns) - 1)
        matches = np.bincount(place[patterns[place] == others], minlength=len(patterns))
        # Good-Turing: a new row repeats one that training had once at the rate 2 * N2 / N.
        expected = len(others) * 2 * (np.count_nonzero(counts == 2) + 1) / len(self.values)
        repeats = matches[counts == 1].sum()
        if repeats and pdtrc(repeats - 1, 2 * expected) < _UNLIKELY:
            return True
        # Two independent tables differ in each count by about its square root.
        difference = abs(counts - matches).sum() + len(others) - matches.sum()
        return len(patterns) >= _FEWEST_PATTERNS and bool(difference < np.sqrt(counts).sum() / 5)

    def save(self, path: Path) -> None:
        """Write the hashes, each list sorted so that an id cannot be joined to its values."""
        with path.open("wb") as stream:
            for array in (np.array(self.columns, str), np.sort(self.values), np.sort(self.ids)):
                np.save(stream, array)

    @classmethod
    def load(cls, path: Path) -> "Fingerprints":
        with path.open("rb") as stream:
            return cls(tuple(np.load(stream).tolist()), np.load(stream), np.load(stream))


def _among(hashes: Hashes, known: Hashes) -> Mask:
    """Return `np.isin`, which is slow for millions of distinct numbers."""
    return pd.Index(hashes).isin(known)


def _cell_hashes(column: pd.Series) -> tuple[Hashes, Indices]:
    """Return the hashes of a column's distinct cells, and each row's index into them."""
    (places, codes), texts = in_two_steps(column)
    return _hashes(texts)[places], codes


def _id_hashes(ids: pd.Series) -> Hashes:
    if (numbers := whole_ids(ids)) is None:
        places, texts = key_values(ids)
        return _hashes(texts)[places]
    zero = _hashes(pa.array(["0"]))[0]
    return np.where(numbers == 0, zero, pd.util.hash_array(numbers))


def _hashes(texts: pa.Array) -> Hashes:
    """Return each text's hash, then 0 for an empty cell. A whole number is hashed as a number."""
    distinct = np.zeros(len(texts) + 1, np.uint64)
    is_whole = pc.match_substring_regex(texts, r"^[1-9]\d{0,17}$")
    for kept, kind in ((is_whole, pa.int64()), (pc.invert(is_whole), texts.type)):
        values = texts.filter(kept).cast(kind).to_numpy(zero_copy_only=False)
        distinct[np.flatnonzero(kept)] = pd.util.hash_array(values, categorize=False)
    return distinct
