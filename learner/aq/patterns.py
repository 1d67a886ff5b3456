"""Pattern discovery: cover the positives with rules whose stars are steered by Q(w)."""

from concurrent.futures import Executor

from learner.aq.optimise import optimise
from learner.aq.search import MAX_CONDITIONS, Remainder, Search
from learner.aq.selection import Pool
from learner.aq.stars import draw_stars
from learner.conditions import Conjunction
from learner.kernels import Beam, Bits
from learner.progress import progress_bar


def discover_patterns(search: Search, threads: Executor) -> Pool:
    settings, pool = search.settings, Pool(search)
    met: set[Conjunction] = set()

    def explore(within: Bits) -> None:
        rival = pool.best(within)
        beam = Beam(
            w=float(settings.w),
            break_even=pool.break_even,
            # Optimisation may yet improve a rule, so it need only come near the best one known.
            least_gain=rival.gain / 2 if rival and not settings.lef else 0.0,
            min_support=search.min_support,
            critical=search.critical,
            maxstar=settings.maxstar,
            maxrule=settings.maxrule,
            depth=settings.max_conditions or MAX_CONDITIONS,
            inverted=False,
        )
        remainder = Remainder(within, search.encoding.split, pool.break_even)
        for premise in draw_stars(search, search.literals, within, beam, threads):
            if premise not in met:
                met.add(premise)
                pool.add(optimise(search, search.candidate(premise), remainder))
        bar.update()

    with progress_bar("Searching", 2 * search.max_rules, "round") as bar:
        pool.fill(explore)
        pool.revise(explore)
    return pool
