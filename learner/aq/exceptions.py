"""Find a conjunction that describes the negatives a premise covers."""

import numpy as np

from learner.aq.search import Candidate, Remainder, Search
from learner.aq.selection import Pool
from learner.aq.stars import draw_stars
from learner.coverage.kernels import Beam
from learner.coverage.threads import Threads
from learner.rules.conditions import has_kin

LONGEST = 2
DRAWS = 4


def with_exceptions(pool: Pool, threads: Threads) -> list[Candidate]:
    search, rules = pool.search, list(pool.chosen)
    for index, rule in enumerate(rules):
        others = rules[:index] + rules[index + 1 :]
        rules[index] = _with_exception(search, rule, others, pool.break_even, threads)
    return rules


def _with_exception(
    search: Search, rule: Candidate, others: list[Candidate], break_even: float, threads: Threads
) -> Candidate:
    """Return the rule with the exception that gains most, if one does and Q(w) rises."""
    encoding, settings = search.encoding, search.settings
    within = rule.bits & search.uncovered(others)
    literals = np.flatnonzero(search.supports[:, 1] >= search.min_support).astype(np.int32)
    beam = Beam(
        w=float(settings.w),
        break_even=1 - break_even,
        by_quality=False,
        bar=0.0,
        min_support=search.min_support,
        critical=search.critical,
        maxstar=settings.maxstar,
        maxrule=settings.maxrule,
        depth=LONGEST,
        inverted=True,
    )
    excepted = (
        search.candidate(rule.premise, exception)
        for _ in range(DRAWS)
        for exception in draw_stars(search, literals, within, beam, threads)
        if not has_kin(rule.premise + exception, search.hierarchy)
    )
    better = [other for other in excepted if other.q > rule.q and other.p >= search.min_support]
    remainder = Remainder(within, encoding.split, break_even)
    return max([rule, *better], key=lambda candidate: remainder.gain(candidate.bits))
