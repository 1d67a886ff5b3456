"""Reduce OMOP's table of all ancestors to the few links that imply the rest.

Its levels of separation cannot tell which those are: a level may be 0 between two concepts, and
the concept between two others may not have been downloaded. Concepts are numbered from 0 here.
"""

from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learner.coverage.jit import kernel
from learner.data.examples import Mask

Numbers = NDArray[np.int32]
Starts = NDArray[np.int64]


class Pairs(NamedTuple):
    below: Numbers
    above: Numbers


def reduced(pairs: Iterable[Pairs], is_class: Mask) -> tuple[Pairs, Pairs]:
    """Return the links that hold for all below them, and those that hold for one concept alone.

    The second kind ties an ingredient to a drug class that only some of its products are in.
    """
    starts, ancestors = _by_descendant(pairs, len(is_class))
    partial = _partial(starts, ancestors, is_class)
    needed = np.flatnonzero(_needed(starts, ancestors, partial))
    whole, alone = (
        Pairs((np.searchsorted(starts, rows, "right") - 1).astype(np.int32), ancestors[rows])
        for rows in (needed[~partial[needed]], needed[partial[needed]])
    )
    return whole, alone


def _by_descendant(pairs: Iterable[Pairs], concepts: int) -> tuple[Starts, Numbers]:
    """Sort by counting. The pairs wait on disk, so that memory holds only their ancestors."""
    starts, batches = np.zeros(concepts + 1, np.int64), 0
    with TemporaryFile() as file:
        for batch in pairs:
            np.add.at(starts[1:], batch.below, 1)
            np.save(file, np.stack(batch))
            batches += 1
        np.cumsum(starts, out=starts)
        ancestors, free = np.empty(starts[-1], np.int32), starts.copy()
        file.seek(0)
        for _ in range(batches):
            below, above = np.load(file)
            _fill(below, above, free, ancestors)
    return starts, ancestors


@kernel
def _fill(below: Numbers, above: Numbers, free: Starts, ancestors: Numbers) -> None:
    for row in range(len(below)):
        ancestors[free[below[row]]] = above[row]
        free[below[row]] += 1


@kernel
def _partial(starts: Starts, ancestors: Numbers, is_class: Mask) -> Mask:
    """Mark each pair of a concept and a class that some descendant of the concept is not in."""
    partial = np.zeros(len(ancestors), np.bool_)
    is_classed = np.zeros(len(is_class), np.bool_)
    for concept in np.flatnonzero(~is_class):
        for row in range(starts[concept], starts[concept + 1]):
            is_classed[concept] |= is_class[ancestors[row]]
    last_seen = np.full(len(is_class), -1, np.int32)
    for concept in np.flatnonzero(~is_class):
        own = ancestors[starts[concept] : starts[concept + 1]]
        for above in own:
            last_seen[above] = concept
        for above in own:
            if is_classed[above]:
                for row in range(starts[above], starts[above + 1]):
                    partial[row] |= (
                        is_class[ancestors[row]] and last_seen[ancestors[row]] != concept
                    )
    return partial


@kernel
def _needed(starts: Starts, ancestors: Numbers, partial: Mask) -> Mask:
    """Mark the pairs that no other implies, taking each concept's lowest ancestors first."""
    concepts = len(starts) - 1
    depth = np.zeros(concepts, np.int32)
    for concept in range(concepts):
        for row in range(starts[concept], starts[concept + 1]):
            depth[concept] += not partial[row]
    needed = np.zeros(len(ancestors), np.bool_)
    implied_for = np.full(concepts, -1, np.int32)
    for concept in range(concepts):
        first, last = starts[concept], starts[concept + 1]
        order = np.argsort(partial[first:last] * concepts - depth[ancestors[first:last]])
        for row in first + order:
            above = ancestors[row]
            if implied_for[above] == concept:
                continue
            needed[row], implied_for[above] = True, concept
            # Two concepts that list each other must not each leave their ancestors to the other.
            if partial[row] or depth[above] < depth[concept]:
                for other in range(starts[above], starts[above + 1]):
                    if not partial[other]:
                        implied_for[ancestors[other]] = concept
    return needed
