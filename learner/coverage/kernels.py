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

Bits = NDArray[np.uint64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]

ONE = np.uint64(1)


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

    starts: Longs
    items: Ints


def _ctpop(_typing: Any, word: Any) -> Any:
    return numba.int64(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


popcount = intrinsic(_ctpop)


@kernel
def has_bit(bits: Bits, position: int) -> bool:
    return bool((bits[position >> 6] >> np.uint64(position & 63)) & ONE)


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
def tally(bits: Bits, bins: Ints, size: int, split: int) -> Longs:
    """Return (p, n) for each bin, given the bin of each position. Bin -1 is not counted."""
    counts = np.zeros((size + 1, 2), np.int64)
    for index in range(len(bits)):
        word, side = bits[index], int(index >= split)
        while word:
            counts[bins[64 * index + popcount((word - ONE) & ~word)] + 1, side] += 1
            word &= word - ONE
    return counts[1:]


@kernel
def _first_at(covers: Covers, column: int, position: int) -> int:
    """Return the index in `positions` of a listed column's first row at or after `position`."""
    low, high, reach = covers.starts[column], covers.starts[column + 1], 8
    # Positives come first and are few, so the answer is mostly near the start.
    while low + reach < high and covers.positions[low + reach] < position:
        low, reach = low + reach, 2 * reach
    high = min(high, low + reach)
    while low < high:
        middle = (low + high) >> 1
        if covers.positions[middle] < position:
            low = middle + 1
        else:
            high = middle
    return int(low)


@kernel
def holding(covers: Covers, columns: Ints, position: int) -> Ints:
    """Return those of the columns that hold for the row at this position."""
    found, count = np.empty(len(columns), np.int32), 0
    for column in columns:
        if covers.slot[column] >= 0:
            held = has_bit(covers.dense[covers.slot[column]], position)
        else:
            place = _first_at(covers, column, position)
            held = place < covers.starts[column + 1] and covers.positions[place] == position
        if held:
            found[count] = column
            count += 1
    return found[:count]


@kernel
def count_class(covers: Covers, column: int, within: Bits, negatives: bool) -> int:
    """Count the positives, or else the negatives, that are in the column and in `within`."""
    split, slot, total = covers.split, covers.slot[column], 0
    if slot >= 0:
        start, end = (split, len(within)) if negatives else (0, split)
        # Unsigned, so that numba need not test for wrap-around, and the loop is vectorised.
        for word in range(np.uint64(start), np.uint64(end)):
            total += popcount(covers.dense[slot, word] & within[word])
    else:
        start, end = covers.starts[column], covers.starts[column + 1]
        middle = _first_at(covers, column, 64 * split)
        for index in range(middle if negatives else start, end if negatives else middle):
            total += has_bit(within, covers.positions[index])
    return total


@kernel
def count_some(covers: Covers, columns: Ints, within: Bits) -> Longs:
    """Return (p, n) for each of the columns, counting only inside `within`."""
    counts = np.empty((len(columns), 2), np.int64)
    for index, column in enumerate(columns):
        for side in range(2):
            counts[index, side] = count_class(covers, column, within, side == 1)
    return counts


def count_columns(covers: Covers, within: Bits) -> Longs:
    return count_some(covers, np.arange(len(covers.slot), dtype=np.int32), within)


@kernel
def _narrowed(covers: Covers, columns: Ints, bits: Bits) -> Bits:
    """Return the rows of the bitset that are in each of the columns."""
    for column in columns:
        slot, both = covers.slot[column], np.empty(len(bits), np.uint64)
        listed = covers.positions[covers.starts[column] : covers.starts[column + 1]]
        other = covers.dense[slot] if slot >= 0 else bits_of(listed, len(bits))
        for word in range(len(bits)):
            both[word] = bits[word] & other[word]
        bits = both
    return bits


class Beam(NamedTuple):
    """The settings of the beam search that grows a star."""

    w: float
    break_even: float
    """The precision at which covering more rows neither helps nor harms."""
    by_quality: bool
    """Whether the merit of a finished rule is its Q(w). Otherwise it is its gain."""
    bar: float
    """The merit that a rule must exceed to be kept."""
    min_support: int
    critical: float
    """The G statistic that a literal must reach on its own."""
    maxstar: int
    maxrule: int
    depth: int
    inverted: bool
    """Seek negatives, as an exception does. p then counts negatives, and n positives."""


class Best(NamedTuple):
    """The best conjunctions so far, each as its columns, padded with -1."""

    merits: NDArray[np.float64]
    counts: Longs
    literals: Ints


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


@kernel
def _merit(p: int, n: int, positives: int, negatives: int, beam: Beam) -> float:
    gain = p - beam.break_even * (p + n)
    return _quality(p, n, positives, negatives, beam.w) if beam.by_quality and gain > 0 else gain


@kernel
def _best(size: int, depth: int, bar: float) -> Best:
    literals = np.full((size, depth), -1, np.int32)
    return Best(np.full(size, bar), np.zeros((size, 2), np.int64), literals)


@kernel
def _offer(best: Best, merit: float, p: int, n: int, literals: Ints) -> float:
    """Keep the conjunction if it is among the best. Return the merit that the next must beat."""
    worst, again = 0, False
    for index in range(len(best.merits)):
        # Equal counts are almost surely the same rows, by a longer or reordered conjunction.
        again |= best.counts[index, 0] == p and best.counts[index, 1] == n
        if best.merits[index] < best.merits[worst]:
            worst = index
    if merit > best.merits[worst] and not again:
        best.merits[worst] = merit
        best.counts[worst, 0], best.counts[worst, 1] = p, n
        for place in range(len(literals)):
            best.literals[worst, place] = literals[place]
    least = best.merits[0]
    for other in best.merits:
        least = min(least, other)
    return float(least)


class Kinship(NamedTuple):
    """For each column its attribute, and its concept's node or -1; for each node its ancestors."""

    groups: Ints
    nodes: Ints
    ancestors: Lists


@kernel
def is_kin(kinship: Kinship, column: int, others: Ints) -> bool:
    """Say whether one of the others is of the column's attribute, and at, above or below it."""
    groups, nodes, (starts, items) = kinship
    found = False
    for other in others:
        if groups[column] == groups[other] and nodes[column] >= 0:
            for low, high in ((nodes[column], nodes[other]), (nodes[other], nodes[column])):
                for link in range(starts[low], starts[low + 1]):
                    found |= items[link] == high
    return found


@kernel
def promising(covers: Covers, columns: Ints, within: Bits, beam: Beam) -> Ints:
    """Return the columns with enough positives for a rule with them to exceed `beam.bar`."""
    positives, negatives = count_both(within, within, covers.split)
    if beam.inverted:
        positives, negatives = negatives, positives
    found, count = np.empty(len(columns), np.int32), 0
    for column in columns:
        p = count_class(covers, column, within, beam.inverted)
        found[count] = column
        count += p >= beam.min_support and _merit(p, 0, positives, negatives, beam) > beam.bar
    return found[:count]


@kernel
def grow_star(covers: Covers, columns: Ints, kinship: Kinship, within: Bits, beam: Beam) -> Best:
    """Grow conjunctions of a seed's literals, over the rows `within`.

    The `maxstar` with the highest Q(w) go on to the next length. Of all that were met, the
    `maxrule` with the highest merit are returned; an unfilled place has p = 0.
    """
    positives, negatives = count_both(within, within, covers.split)
    if beam.inverted:
        positives, negatives = negatives, positives
    kept, star = _best(beam.maxrule, beam.depth, beam.bar), _best(1, beam.depth, 0.0)
    star.counts[0, 0], star.counts[0, 1] = positives, negatives
    bar = beam.bar
    for length in range(beam.depth):
        longer, least = _best(beam.maxstar, beam.depth, 0.0), 0.0
        for member in range(len(star.merits)):
            literals = star.literals[member]
            parent_p, parent_n = star.counts[member, 0], star.counts[member, 1]
            if parent_p == 0 or parent_n == 0:
                continue
            cover = _narrowed(covers, literals[:length], within)
            for column in columns:
                # Positives are few and come first: most literals never need their negatives.
                p = count_class(covers, column, cover, beam.inverted)
                if p < beam.min_support or _merit(p, 0, positives, negatives, beam) <= bar:
                    continue
                n = count_class(covers, column, cover, not beam.inverted)
                step = _evidence(p, n, parent_p, parent_n)
                # A literal may prove its worth only with the next, so a weaker step may go on.
                if n == parent_n or step < beam.critical / 3:
                    continue
                merit = _merit(p, n, positives, negatives, beam)
                q = _quality(p, n, positives, negatives, beam.w)
                if (merit <= bar and q <= least) or is_kin(kinship, column, literals[:length]):
                    continue
                literals[length] = column
                # Far more conjunctions are tried than single literals, so they need more.
                if step >= beam.critical * (1.5 if length else 1):
                    bar = _offer(kept, merit, p, n, literals)
                least = _offer(longer, q, p, n, literals)
        star = longer
    return kept
