"""Stars of pattern discovery: the best conjunctions of what holds for a seed."""

from learner.aq.search import Search
from learner.coverage import kernels
from learner.coverage.kernels import Beam, Bits, Ints
from learner.coverage.rollup_kernels import kinship
from learner.coverage.threads import Threads
from learner.rules.conditions import Conjunction, conjunction

# Seeds for each round. Stars over few rows cost little, so a small table gets more of them.
FEWEST_SEEDS, MOST_SEEDS, SEED_ROWS = 16, 32, 400_000


def draw_stars(
    search: Search, literals: Ints, within: Bits, beam: Beam, threads: Threads
) -> list[Conjunction]:
    """Draw seeds from the rows `within`, and return their stars' conjunctions, best first."""
    encoding = search.encoding
    first, last = (encoding.split, len(within)) if beam.inverted else (0, encoding.split)
    positions = kernels.positions_of(within[first:last])
    count = min(max(SEED_ROWS // encoding.examples.size, FEWEST_SEEDS), MOST_SEEDS, len(positions))
    seeds = search.random.choice(positions, count, replace=False) + 64 * first

    def star(seed: int) -> tuple[Ints, kernels.Best]:
        # A seed has every ancestor of its codes, so a group of rare codes can start a rule.
        columns = kernels.holding(encoding.covers, literals, seed)
        kin = kinship(encoding.nodes[columns], encoding.groups[columns], encoding.graph.parents)
        return columns, kernels.grow_star(encoding.covers, columns, kin, within, beam)

    merits = {}
    for columns, best in threads.map(star, seeds.tolist()):
        for row, merit in zip(best.literals.tolist(), best.scores.tolist(), strict=True):
            if row[0] >= 0:
                merits[tuple(sorted(columns[literal] for literal in row if literal >= 0))] = merit
    ranked = sorted(merits, key=lambda found: (-merits[found], len(found), found))
    return [conjunction(encoding.literals[column] for column in found) for found in ranked]
