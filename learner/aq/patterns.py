"""Pattern discovery: cover the positives with rules whose stars are steered by Q(w)."""

from learner.aq.optimise import optimise
from learner.aq.search import MAX_CONDITIONS, Remainder, Search
from learner.aq.selection import Pool
from learner.aq.stars import draw_stars
from learner.coverage.kernels import Beam, Bits
from learner.coverage.threads import Threads
from learner.progress import progress_bar
from learner.rules.conditions import Conjunction


def discover_patterns(search: Search, threads: Threads) -> Pool:
    settings, pool = search.settings, Pool(search)
    met: set[Conjunction] = set()

    def explore(within: Bits, by_quality: bool) -> None:
        # Optimisation may yet improve a rule, so it need only come near the best one known.
        rival = None if settings.lef else pool.best(within, by_quality)
        bar = 0.0 if rival is None else 0.8 * rival.new_q if by_quality else 0.5 * rival.gain
        beam = Beam(
            w=float(settings.w),
            break_even=pool.break_even,
            by_quality=by_quality,
            bar=bar,
            min_support=search.min_support,
            critical=search.critical,
            maxstar=settings.maxstar,
            maxrule=settings.maxrule,
            depth=settings.max_conditions or MAX_CONDITIONS,
            inverted=False,
        )
        remainder = Remainder(within, search.encoding.split, pool.break_even)
        stars = draw_stars(search, search.literals, within, beam, threads)
        for premise in [premise for premise in stars if premise not in met][: settings.maxrule]:
            met.add(premise)
            pool.add(optimise(search, search.candidate(premise), remainder))
        progress.update()

    with progress_bar("Searching", 2 * search.max_rules, "round") as progress:
        pool.select(explore)
    return pool
