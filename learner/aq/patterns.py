"""Pattern discovery: stars steered by Q(w), which cover the positives or describe exceptions."""

from collections.abc import Iterator
from itertools import filterfalse, islice

import numpy as np

from learner.aq.optimise import optimise
from learner.aq.search import MAX_CONDITIONS, Candidate, Remainder, Search
from learner.aq.selection import Pool
from learner.aq.stars import fewest_positives, grow_stars
from learner.coverage import kernels
from learner.coverage.kernels import Bits
from learner.coverage.star_kernels import Beam
from learner.progress import progress_bar
from learner.rules.conditions import Conjunction, conjunction, has_kin

# Seeds for each round. Stars over few rows cost little, so a small table gets more of them.
FEWEST_SEEDS, MOST_SEEDS, SEED_ROWS = 16, 32, 400_000
LONGEST_EXCEPTION, EXCEPTION_ROUNDS = 2, 4
# One star in this many may use absences. The others find the positive rules that they must beat.
ABSENCE_EVERY = 4


def discover_patterns(search: Search) -> Pool:
    settings, pool = search.settings, Pool(search)
    met: set[Conjunction] = set()

    def explore(within: Bits, by_quality: bool) -> None:
        # Optimisation may yet improve a rule, so it need only come near the best one known.
        rival = None if settings.lef else pool.best(within, by_quality)
        bar = 0.0 if rival is None else 0.8 * rival.new_q if by_quality else 0.5 * rival.gain
        remainder = Remainder(within, search.encoding.split, pool.break_even)
        stars = _draw_stars(search, remainder, by_quality=by_quality, bar=bar)
        for premise in islice(filterfalse(met.__contains__, stars), settings.maxrule):
            met.add(premise)
            pool.add(optimise(search, search.candidate(premise), remainder))
        progress.update()

    with progress_bar("Searching", 2 * search.max_rules, "round") as progress:
        pool.select(explore)
    return pool


def with_exceptions(pool: Pool) -> list[Candidate]:
    """Give each chosen rule the exception that gains most, if one does and Q(w) rises."""
    search, rules = pool.search, list(pool.chosen)
    for index, rule in enumerate(rules):
        within = rule.bits & search.uncovered(rules[:index] + rules[index + 1 :])
        remainder = Remainder(within, search.encoding.split, pool.break_even)
        excepted = (
            search.candidate(rule.premise, exception)
            for _ in range(EXCEPTION_ROUNDS)
            for exception in _draw_stars(search, remainder, inverted=True)
            if not has_kin(rule.premise + exception, search.hierarchy)
        )
        better = [other for other in excepted if other.q > rule.q and other.p >= search.min_support]
        gains = {other: remainder.gain(other.bits) for other in [rule, *better]}
        rules[index] = max(gains, key=gains.__getitem__)
    return rules


def _draw_stars(
    search: Search,
    remainder: Remainder,
    *,
    by_quality: bool = False,
    bar: float = 0.0,
    inverted: bool = False,
) -> Iterator[Conjunction]:
    """Draw seeds from the remainder, and yield their stars' conjunctions, best first."""
    encoding, settings, within = search.encoding, search.settings, remainder.rows
    sought, other = encoding.count(within)[:: -1 if inverted else 1]
    beam = Beam(
        positives=sought,
        negatives=other,
        w=float(settings.w),
        break_even=1 - remainder.break_even if inverted else remainder.break_even,
        by_quality=by_quality,
        bar=bar,
        min_support=search.min_support,
        critical=search.critical,
        maxstar=settings.maxstar,
        maxrule=settings.maxrule,
        depth=LONGEST_EXCEPTION if inverted else settings.max_conditions or MAX_CONDITIONS,
        inverted=inverted,
    )
    first, last = (encoding.split, len(within)) if inverted else (0, encoding.split)
    positions = kernels.positions_of(within[first:last])
    count = min(max(SEED_ROWS // encoding.examples.size, FEWEST_SEEDS), MOST_SEEDS, len(positions))
    seeds = search.random.choice(positions, count, replace=False) + 64 * first
    usable = (search.supports >= fewest_positives(beam)) & search.permitted
    columns = np.flatnonzero(usable[:, int(inverted)]).astype(np.int32)
    # A seed has every ancestor of its codes, so a group of rare codes can start a rule.
    held = kernels.holding(encoding.covers, columns, seeds)
    is_absence = (encoding.absences.start <= columns) & (columns < encoding.absences.stop)
    held[np.ix_(np.arange(1, count + 1) % ABSENCE_EVERY > 0, is_absence)] = False

    best = grow_stars(encoding, columns, held, within, beam)
    filled = best.counts[:, :, 0] > 0
    merits = {
        tuple(sorted(column for column in row if column >= 0)): merit
        for row, merit in zip(best.literals[filled].tolist(), best.merits[filled], strict=True)
    }
    for found in sorted(merits, key=lambda found: (-merits[found], len(found), found)):
        yield conjunction(encoding.literals[column] for column in found)
