"""Compiled loops over bitsets.

A bitset has one bit for each row: the positives fill its first `split` words, and the negatives
the rest. Kernels that call each other share this file, since numba's cache does not notice a
change in another one.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from learner.coverage.jit import kernel as kernel
from learner.coverage.quality import evidence, quality
from learner.data.examples import Indices, Mask

Bits = NDArray[np.uint64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]

ONE = np.uint64(1)
# In words. So many of each of a few dozen premises stay in the processor's cache.
BLOCK = 1024


class Covers(NamedTuple):
    """The rows of each column: a bitset if it is common, else a sorted list of bit positions."""

    dense: Bits
    slot: Ints
    """The column's row in `dense`, or -1."""
    starts: Longs
    positions: Ints
    split: int


class Lists(NamedTuple):
    """List i is `items[starts[i]:starts[i + 1]]`."""

    starts: Indices
    items: Indices


class Kinship(NamedTuple):
    """For each column its attribute, and its concept's node or -1; for each node its ancestors."""

    groups: Ints
    nodes: Ints
    ancestors: Lists


def _ctpop(_typing: Any, word: Any) -> Any:
    return numba.int64(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


popcount = intrinsic(_ctpop)


@kernel
def _bit(word: np.uint64, position: int) -> bool:
    return bool((word >> np.uint64(position & 63)) & ONE)


@kernel
def has_bit(bits: Bits, position: int) -> bool:
    return _bit(bits[position >> 6], position)


@kernel
def _set_bit(bits: Bits, position: int) -> None:
    bits[position >> 6] |= ONE << np.uint64(position & 63)


@kernel
def _overlap(one: Bits, other: Bits) -> int:
    total = 0
    for word in range(len(one)):
        total += popcount(one[word] & other[word])
    return total


@kernel
def count_both(one: Bits, other: Bits, split: int) -> tuple[int, int]:
    """Return the positives and negatives that are in both bitsets."""
    return _overlap(one[:split], other[:split]), _overlap(one[split:], other[split:])


@kernel
def count_each(many: Bits, within: Bits, split: int) -> Longs:
    """Return (p, n) for each row of `many`, counting only inside `within`."""
    counts = np.empty((len(many), 2), np.int64)
    for index in range(len(many)):
        counts[index, 0], counts[index, 1] = count_both(many[index], within, split)
    return counts


@kernel
def positions_of(bits: Bits) -> Ints:
    """Return the positions of the set bits, in order."""
    positions = np.empty(_overlap(bits, bits), np.int32)
    filled = 0
    for index in range(len(bits)):
        word = bits[index]
        while word:
            positions[filled] = 64 * index + popcount((word - ONE) & ~word)
            word &= word - ONE
            filled += 1
    return positions


@kernel
def bits_of(positions: Ints, words: int) -> Bits:
    bits = np.zeros(words, np.uint64)
    for position in positions:
        _set_bit(bits, position)
    return bits


@kernel
def tally(bits: Bits, bins: Indices, size: int, split: int) -> Longs:
    """Return (p, n) for each bin, given the bin of each position. Bin -1 is not counted."""
    counts = np.zeros((size + 1, 2), np.int64)
    for index in range(len(bits)):
        word, side = bits[index], int(index >= split)
        while word:
            counts[bins[64 * index + popcount((word - ONE) & ~word)] + 1, side] += 1
            word &= word - ONE
    return counts[1:]


@kernel
def holding(covers: Covers, columns: Ints, positions: Ints) -> Mask:
    """Return positions by columns: whether the column holds for the row at that position."""
    dense, slots, starts, listed, _ = covers
    held, last = np.zeros((len(positions), len(columns)), np.bool_), -1
    for position in positions:
        last = max(last, position)
    chosen = bits_of(positions, dense.shape[1])
    for index, column in enumerate(columns):
        for row in range(len(positions) if slots[column] >= 0 else 0):
            held[row, index] = _bit(dense[slots[column], positions[row] >> 6], positions[row])
        for place in range(starts[column], starts[column + 1]):
            if listed[place] > last:
                break
            if _bit(chosen[listed[place] >> 6], listed[place]):
                for row in range(len(positions)):
                    held[row, index] |= positions[row] == listed[place]
    return held


@kernel
def count_some(covers: Covers, columns: Ints, within: Bits) -> Longs:
    """Return (p, n) for each of the columns, counting only inside `within`."""
    dense, slots, starts, listed, split = covers
    counts = np.empty((len(columns), 2), np.int64)
    for index, column in enumerate(columns):
        p, rows = 0, 0
        if slots[column] >= 0:
            p, n = count_both(dense[slots[column]], within, split)
            rows = p + n
        for place in range(starts[column], starts[column + 1]):
            word = np.uint32(listed[place] >> 6)  # unsigned, so that no wrap-around is tested for
            is_inside = _bit(within[word], listed[place])
            p, rows = p + (is_inside & bool(word < split)), rows + is_inside
        counts[index, 0], counts[index, 1] = p, rows - p
    return counts


def count_columns(covers: Covers, within: Bits) -> Longs:
    return count_some(covers, np.arange(len(covers.slot), dtype=np.int32), within)


@kernel
def _words(covers: Covers, column: int, start: int, scratch: Bits) -> Bits:
    """Return as many words of a column as `scratch` has, from word `start` on."""
    if covers.slot[column] >= 0:
        stored: Bits = covers.dense[covers.slot[column]][start : start + len(scratch)]
        return stored
    listed = covers.positions[covers.starts[column] : covers.starts[column + 1]]
    scratch[:] = 0
    for position in listed[np.searchsorted(listed, 64 * start) :]:
        if position >= 64 * (start + len(scratch)):
            break
        _set_bit(scratch, position - 64 * start)
    return scratch


@kernel
def count_extensions(
    covers: Covers, premises: Ints, columns: Ints, wanted: Mask, within: Bits, start: int, end: int
) -> Longs:
    """Return premises by columns: the rows `within` that meet both, in the words `start` to `end`.

    A premise is a row of columns, and only `wanted` pairs are counted. This goes block by block,
    so that a column is fetched from memory once for all the premises.
    """
    counts = np.zeros(wanted.shape, np.int64)
    met, buffer = np.empty((len(premises), BLOCK), np.uint64), np.empty(BLOCK, np.uint64)
    for first in range(start, end, BLOCK):
        scratch = buffer[: min(BLOCK, end - first)]
        for premise in range(len(premises)):
            own = within[first : first + len(scratch)]
            for word in range(len(own)):
                met[premise, word] = own[word]
            for column in premises[premise]:
                own = _words(covers, column, first, scratch)
                for word in range(len(own)):
                    met[premise, word] &= own[word]
        for index, column in enumerate(columns):
            own = _words(covers, column, first, scratch)
            for premise in range(len(premises)):
                if wanted[premise, index]:
                    total = 0
                    for word in range(len(own)):
                        total += popcount(met[premise, word] & own[word])
                    counts[premise, index] += total
    return counts


_quality = kernel(quality)
_evidence = kernel(evidence)


@kernel
def evidences(counts: Longs, positives: int, negatives: int) -> NDArray[np.float64]:
    """Return the G statistic of each (p, n)."""
    values = np.empty(len(counts))
    for index in range(len(counts)):
        values[index] = _evidence(counts[index, 0], counts[index, 1], positives, negatives)
    return values


@kernel
def qualities(counts: Longs, positives: int, negatives: int, w: float) -> NDArray[np.float64]:
    """Return the Q(w) of each (p, n)."""
    values = np.empty(len(counts))
    for index in range(len(counts)):
        values[index] = _quality(counts[index, 0], counts[index, 1], positives, negatives, w)
    return values
