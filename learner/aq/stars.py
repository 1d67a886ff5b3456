"""Grow the stars of several seeds side by side, so that one pass over the rows serves them all."""

from bisect import bisect_right
from functools import partial

import numpy as np

from learner.coverage import kernels
from learner.coverage.encoding import Encoding
from learner.coverage.kernels import BLOCK, Bits, Ints, Longs
from learner.coverage.star_kernels import Beam, Best, Extensions, best_merit, extend_stars
from learner.data.examples import Mask
from learner.threads import summed


def fewest_positives(beam: Beam) -> int:
    """Return the positives that a rule needs if it is to exceed the beam's bar."""
    counts = range(beam.positives + 1)
    return max(bisect_right(counts, beam.bar, key=partial(best_merit, beam=beam)), beam.min_support)


def grow_stars(encoding: Encoding, columns: Ints, held: Mask, within: Bits, beam: Beam) -> Best:
    """Grow conjunctions of each seed's literals, over the rows `within`.

    `held` is seeds by columns. The `maxstar` conjunctions with the highest Q(w) go on to the next
    length. Of all that were met, the `maxrule` with the highest merit are returned.
    """
    sides = [(0, encoding.split), (encoding.split, len(within))]
    sought, other = reversed(sides) if beam.inverted else sides
    used, fewest = held.any(axis=0), fewest_positives(beam)
    columns, held = columns[used], held.compress(used, axis=1)

    def count(premises: Ints, wanted: Mask, words: tuple[int, int]) -> Longs:
        part = partial(kernels.count_extensions, encoding.covers, premises, columns, wanted, within)
        return summed(part, *words, BLOCK // 2)

    kept = Best.empty(len(held), beam.maxrule, beam.depth, beam.bar)
    stars = Best.empty(len(held), 1, beam.depth)
    stars.counts[:] = beam.positives, beam.negatives
    for length in range(beam.depth):
        if not stars.counts.all(axis=2).any():
            break
        premises, premise_of = _premises(stars, length)
        owners = (premise_of[:, :, None] == np.arange(len(premises))).any(axis=1)
        wanted = owners.T.astype(np.float32) @ held > 0
        # Positives are few and come first: some literals never need their negatives.
        p = count(premises, wanted, sought)
        p[p < fewest] = 0
        found = Extensions(columns, held, premise_of, p, count(premises, p > 0, other))
        longer = Best.empty(len(held), beam.maxstar, beam.depth)
        extend_stars(stars, length, found, encoding.kinship, beam, longer, kept)
        stars = longer
    return kept


def _premises(stars: Best, length: int) -> tuple[Ints, Longs]:
    """Return the distinct members that cover both classes, and each member's place among them."""
    places: dict[tuple[int, ...], int] = {}
    premise_of, growing = np.full(stars.merits.shape, -1), stars.counts.all(axis=2)
    members = np.sort(stars.literals[growing][:, :length]).tolist()
    premise_of[growing] = [places.setdefault(tuple(each), len(places)) for each in members]
    return np.array(list(places), np.int32), premise_of
