"""Compiled loops that carry each row up the hierarchy."""

import numpy as np

from learner.coverage.kernels import ONE, Covers, Ints, Lists, Longs, kernel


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
def supports(rows: Lists, lineage: Lists, columns: int) -> Longs:
    """Count for each column the rows that have a node whose lineage holds it."""
    counts = np.zeros(columns, np.int64)
    last = np.full(columns, -1, np.int64)
    for row in range(len(rows.starts) - 1):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            node = rows.items[entry]
            for link in range(lineage.starts[node], lineage.starts[node + 1]):
                column = lineage.items[link]
                counts[column] += last[column] != row
                last[column] = row
    return counts


@kernel
def roll_up(rows: Lists, lineage: Lists, row_at: Ints, first: int, covers: Covers) -> None:
    """Enter each row under the columns of its nodes' lineages, which are numbered from `first`."""
    cursor = covers.starts[:-1].copy()
    for position in range(len(row_at)):
        row = row_at[position]
        if row < 0:
            continue
        word, bit = position >> 6, ONE << np.uint64(position & 63)
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            node = rows.items[entry]
            for link in range(lineage.starts[node], lineage.starts[node + 1]):
                column = first + lineage.items[link]
                slot, end = covers.slot[column], cursor[column]
                if slot >= 0:
                    covers.dense[slot, word] |= bit
                elif end == covers.starts[column] or covers.positions[end - 1] != position:
                    covers.positions[end] = position
                    cursor[column] += 1


@kernel
def count_tallies(rows: Lists, lineage: Lists, columns: int, classes: Ints, most: int) -> Longs:
    """Return columns by k by classes: the rows with more than k nodes under each column."""
    tallies = np.zeros((columns, most, classes.max() + 1), np.int64)
    last, met = np.full(columns, -1, np.int64), np.zeros(columns, np.int64)
    for row in range(len(classes)):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            node = rows.items[entry]
            for link in range(lineage.starts[node], lineage.starts[node + 1]):
                column = lineage.items[link]
                met[column] = (met[column] + 1) * (last[column] == row)
                last[column] = row
                if met[column] < most:
                    tallies[column, met[column], classes[row]] += 1
    return tallies
