"""Compiled steps of the beam search that grows stars. They work on counts, and see no rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learner.coverage.jit import kernel
from learner.coverage.kernels import Ints, Kinship, Longs
from learner.coverage.quality import evidence, quality

_quality = kernel(quality)
_evidence = kernel(evidence)


class Beam(NamedTuple):
    """The settings of the beam search, and the rows that it works on."""

    positives: int
    negatives: int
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
    """For each seed, the best conjunctions so far. An unfilled place has p = 0."""

    merits: NDArray[np.float64]
    counts: Longs
    literals: Ints
    """Each conjunction's columns, padded with -1."""

    @classmethod
    def empty(cls, seeds: int, places: int, depth: int, bar: float = 0.0) -> "Best":
        literals = np.full((seeds, places, depth), -1, np.int32)
        return cls(np.full((seeds, places), bar), np.zeros((seeds, places, 2), np.int64), literals)


class Extensions(NamedTuple):
    """What the members of the stars would cover with one more literal."""

    columns: Ints
    held: NDArray[np.bool_]
    """Seeds by columns: whether the seed meets the literal."""
    premise_of: Longs
    """Seeds by members: the member's row in `p` and `n`, or -1 if it cannot grow."""
    p: Longs
    """Premises by columns. It is 0 where no rule with so few positives could be kept."""
    n: Longs


@kernel
def _merit(p: int, n: int, q: float, beam: Beam) -> float:
    gain = p - beam.break_even * (p + n)
    return q if beam.by_quality and gain > 0 else gain


@kernel
def best_merit(p: int, beam: Beam) -> float:
    """Return the merit of a rule with these positives and no negative."""
    return _merit(p, 0, _quality(p, 0, beam.positives, beam.negatives, beam.w), beam)


@kernel
def _offer(best: Best, seed: int, merit: float, p: int, n: int, literals: Ints) -> float:
    """Keep the conjunction if it is among the best. Return the merit that the next must beat."""
    merits, counts = best.merits[seed], best.counts[seed]
    worst, again = merits.argmin(), False
    for place in range(len(merits)):
        # Equal counts are almost surely the same rows, by a longer or reordered conjunction.
        again |= counts[place, 0] == p and counts[place, 1] == n
    if merit > merits[worst] and not again:
        merits[worst], counts[worst, 0], counts[worst, 1] = merit, p, n
        for place in range(len(literals)):
            best.literals[seed, worst, place] = literals[place]
    return float(merits.min())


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
def extend_stars(
    stars: Best,
    length: int,
    found: Extensions,
    kinship: Kinship,
    beam: Beam,
    longer: Best,
    kept: Best,
) -> None:
    """Add each of a seed's literals to each member of its star, which have `length` so far.

    Those with the highest Q(w) go into `longer`, and those with the highest merit into `kept`.
    """
    for seed in range(len(stars.merits)):
        bar, least, held = kept.merits[seed].min(), 0.0, np.flatnonzero(found.held[seed])
        for member, premise in enumerate(found.premise_of[seed]):
            literals = stars.literals[seed, member]
            parent_p, parent_n = stars.counts[seed, member, 0], stars.counts[seed, member, 1]
            for index in held[: len(held) if premise >= 0 else 0]:
                column = found.columns[index]
                p, n = found.p[premise, index], found.n[premise, index]
                is_richer = p * parent_n > n * parent_p  # else the step has no evidence
                if not ((p > 0) & (is_richer | (beam.critical == 0))):
                    continue
                q = _quality(p, n, beam.positives, beam.negatives, beam.w)
                merit = _merit(p, n, q, beam)
                if (merit <= bar and q <= least) or n == parent_n or best_merit(p, beam) <= bar:
                    continue
                step = _evidence(p, n, parent_p, parent_n)
                # A literal may prove its worth only with the next, so a weaker step may go on.
                if step < beam.critical / 3 or is_kin(kinship, column, literals[:length]):
                    continue
                literals[length] = column
                # Far more conjunctions are tried than single literals, so they need more.
                if step >= beam.critical * (1.5 if length else 1):
                    bar = _offer(kept, seed, merit, p, n, literals)
                least = _offer(longer, seed, q, p, n, literals)
