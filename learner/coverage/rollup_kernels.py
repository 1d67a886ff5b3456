"""Compiled loops that carry each row up the hierarchy."""

import numpy as np

from learner.coverage.kernels import ONE, Bits, Covers, Ints, Lists, Longs, kernel

_WORDS = 32


@kernel
def _climb(nodes: Ints, parents: Lists, stamp: int, seen: Ints, reached: Ints) -> int:
    """Put the nodes and their ancestors into `reached`, once each, and return how many."""
    count = 0
    for node in nodes:
        if seen[node] != stamp:
            seen[node] = stamp
            reached[count] = node
            count += 1
    visited = 0
    while visited < count:
        node = reached[visited]
        visited += 1
        for link in range(parents.starts[node], parents.starts[node + 1]):
            parent = parents.items[link]
            if seen[parent] != stamp:
                seen[parent] = stamp
                reached[count] = parent
                count += 1
    return count


@kernel
def lineages(nodes: Ints, parents: Lists, column_of: Ints) -> Lists:
    """Return for each node the distinct columns of itself and its ancestors."""
    size = len(parents.starts) - 1
    seen, reached = np.full(size, -1, np.int32), np.empty(size, np.int32)
    taken = np.full(size, -1, np.int32)
    starts = np.zeros(len(nodes) + 1, np.int64)
    items = np.empty(8 * len(nodes) + size, np.int32)
    filled = 0
    for index in range(len(nodes)):
        if filled + size > len(items):
            items = np.concatenate((items, items))
        for node in reached[: _climb(nodes[index : index + 1], parents, index, seen, reached)]:
            column = column_of[node]
            if column >= 0 and taken[column] != index:
                taken[column] = index
                items[filled] = column
                filled += 1
        starts[index + 1] = filled
    return Lists(starts, items[:filled])


@kernel
def supports(rows: Lists, lineage: Lists, columns: int, start: int, end: int) -> Longs:
    """Count for each column the rows from `start` to `end` with a node whose lineage holds it."""
    counts, last = np.zeros(columns, np.int64), np.full(columns, -1, np.int32)
    for row in range(start, end):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            node = rows.items[entry]
            for link in range(lineage.starts[node], lineage.starts[node + 1]):
                column = lineage.items[link]
                counts[column] += last[column] != row
                last[column] = row
    return counts


@kernel
def count_tallies(
    rows: Lists, lineage: Lists, classes: Ints, shape: tuple[int, int, int], start: int, end: int
) -> Longs:
    """Return columns by k by classes: the rows with more than k nodes under each column."""
    columns, most, class_count = shape
    tallies = np.zeros((columns, most + 1, class_count), np.int64)
    last, met = np.full(columns, -1, np.int32), np.zeros(columns, np.uint32)
    for row in range(start, end):
        own = np.uint32(classes[row])
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            node = rows.items[entry]
            for link in range(lineage.starts[node], lineage.starts[node + 1]):
                column = lineage.items[link]
                met[column] = min(met[column] + 1, most) * (last[column] == row)
                last[column] = row
                tallies[column, met[column], own] += 1
    return tallies[:, :most]


@kernel
def mark_rows(rows: Lists, slots: Lists, row_at: Ints, dense: Bits, start: int, end: int) -> None:
    """Set each row's bit in the bitsets of its nodes' `slots`, in the words `start` to `end`."""
    # The bitsets lie far apart in memory, so a few words of each are gathered before they go there.
    gathered = np.zeros((_WORDS, len(dense)), np.uint64)
    for first in range(start, end, _WORDS):
        size = min(_WORDS, end - first)
        for position in range(64 * size):
            row = row_at[64 * first + position]
            if row < 0:
                continue
            word, bit = position >> 6, ONE << np.uint64(position & 63)
            for entry in range(rows.starts[row], rows.starts[row + 1]):
                node = rows.items[entry]
                for link in range(slots.starts[node], slots.starts[node + 1]):
                    gathered[word, slots.items[link]] |= bit
        for slot in range(len(dense)):
            for word in range(size):
                dense[slot, first + word] = gathered[word, slot]
        gathered[:] = 0


@kernel
def list_rows(rows: Lists, columns: Lists, row_at: Ints, covers: Covers) -> None:
    """Add each row's position to the lists of its nodes' `columns`."""
    cursor, last = covers.starts[:-1].copy(), np.full(len(covers.slot), -1, np.int32)
    for position, row in enumerate(row_at):
        if row < 0:
            continue
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            node = rows.items[entry]
            for link in range(columns.starts[node], columns.starts[node + 1]):
                column = columns.items[link]
                if last[column] != position:
                    covers.positions[cursor[column]] = last[column] = position
                    cursor[column] += 1
