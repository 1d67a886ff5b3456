"""Compiled sums over the rows of terms. Rows are bits, as in `learner.coverage.kernels`."""

from functools import partial
from typing import NamedTuple

import numpy as np

from learner.coverage.kernels import ONE, Bits, Covers, Ints, Lists, kernel, popcount
from learner.data.examples import Floats
from learner.threads import summed

# Fewer are not worth a thread.
_FEWEST_WORDS = 200


class TermMatrix(NamedTuple):
    """A sparse matrix with a column for each term: 1 on a rule's rows, or a linear term's value."""

    bits: Bits
    slot: Ints
    """The term's row in `values`, or -1 for a rule."""
    values: Floats


@kernel
def _lowest(word: np.uint64) -> int:
    return int(popcount((word - ONE) & ~word))


@kernel
def weighted_sum(matrix: TermMatrix, coefs: Floats) -> Floats:
    """Return X b: for each row the sum of its weighted terms."""
    totals = np.zeros(64 * matrix.bits.shape[1])
    for term in range(len(coefs)):
        coef, slot = coefs[term], matrix.slot[term]
        for index, word in enumerate(matrix.bits[term]):
            while word:
                row = 64 * index + _lowest(word)
                totals[row] += coef if slot < 0 else coef * matrix.values[slot, row]
                word &= word - ONE
    return totals


@kernel
def term_sums(matrix: TermMatrix, amounts: Floats) -> Floats:
    """Return X'a: for each term the sum of the amounts over its rows."""
    sums = np.zeros(len(matrix.slot))
    for term, slot in enumerate(matrix.slot):
        total = 0.0
        for index, word in enumerate(matrix.bits[term]):
            while word:
                row = 64 * index + _lowest(word)
                total += amounts[row] if slot < 0 else amounts[row] * matrix.values[slot, row]
                word &= word - ONE
        sums[term] = total
    return sums


def gram(matrix: TermMatrix, amounts: Floats) -> Floats:
    """Return X' diag(a) X."""
    return summed(partial(_gram, matrix, amounts), 0, matrix.bits.shape[1], _FEWEST_WORDS)


@kernel
def _gram(matrix: TermMatrix, amounts: Floats, start: int, end: int) -> Floats:
    bits, slots, values = matrix
    size, rows = len(slots), np.zeros(len(slots), np.int64)
    for term in range(size):
        for word in bits[term, start:end]:
            rows[term] += popcount(word)
    order = np.argsort(-rows)  # a term is paired with those before it, so the common ones go first
    lower, block = np.zeros((size, size)), np.empty((64, size))
    for index in range(start, end):
        block[:] = 0
        for place, term in enumerate(order):
            word, slot = bits[term, index], slots[term]
            while word:
                bit = _lowest(word)
                block[bit, place] = 1.0 if slot < 0 else values[slot, 64 * index + bit]
                amount = amounts[64 * index + bit] * block[bit, place]
                for other in range(place + 1):
                    lower[place, other] += amount * block[bit, other]
                word &= word - ONE
    full = np.empty((size, size))
    for place, term in enumerate(order):
        for other in range(place + 1):
            full[term, order[other]] = full[order[other], term] = lower[place, other]
    return full


@kernel
def _members(covers: Covers, column: int, flipped: bool, everyone: Bits, found: Ints) -> Ints:
    slot = covers.slot[column]
    if slot < 0:
        return covers.positions[covers.starts[column] : covers.starts[column + 1]]
    count = 0
    for index, stored in enumerate(covers.dense[slot]):
        word = everyone[index] & ~stored if flipped else stored
        while word:
            found[count] = 64 * index + _lowest(word)
            count += 1
            word &= word - ONE
    return found[:count]


@kernel
def row_lists(covers: Covers, columns: Ints, flipped: Ints, everyone: Bits) -> Lists:
    """List for each row the indices of the columns that it is in or, if flipped, is not in."""
    found = np.empty(64 * len(everyone), np.int32)
    counts = np.zeros(len(found) + 1, np.int64)
    for index, column in enumerate(columns):
        for row in _members(covers, column, flipped[index], everyone, found):
            counts[row + 1] += 1
    starts = np.cumsum(counts)
    cursor, items = starts.copy(), np.empty(starts[-1], np.int32)
    for index, column in enumerate(columns):
        for row in _members(covers, column, flipped[index], everyone, found):
            items[cursor[row]] = index
            cursor[row] += 1
    return Lists(starts, items)


def histogram(
    lists: Lists, within: Bits, residuals: Floats, variances: Floats, size: int
) -> Floats:
    """Sum (residual, variance) over the rows `within`: for each listed column, then for all."""
    part = partial(_histogram, lists, within, residuals, variances, size)
    return summed(part, 0, len(within), _FEWEST_WORDS)


@kernel
def _histogram(
    lists: Lists,
    within: Bits,
    residuals: Floats,
    variances: Floats,
    size: int,
    start: int,
    end: int,
) -> Floats:
    sums = np.zeros((size + 1, 2))
    for index in range(start, end):
        word = within[index]
        while word:
            row = 64 * index + _lowest(word)
            residual, variance = residuals[row], variances[row]
            for item in lists.items[lists.starts[row] : lists.starts[row + 1]]:
                column = np.uint32(item)  # unsigned, so that numba need not test for wrap-around
                sums[column, 0] += residual
                sums[column, 1] += variance
            sums[size, 0] += residual
            sums[size, 1] += variance
            word &= word - ONE
    return sums
