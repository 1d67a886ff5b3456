"""Stars of pattern discovery: the best conjunctions of what holds for a seed."""

from concurrent.futures import Executor

from learner import kernels
from learner.aq.search import Search
from learner.conditions import Conjunction, conjunction
from learner.kernels import Beam, Bits, Ints
from learner.rollup_kernels import kinship

# Seeds for each round. Stars over few rows cost little, so a small table gets more of them.
FEWEST_SEEDS, MOST_SEEDS, SEED_ROWS = 8, 32, 200_000


def draw_stars(
    search: Search, literals: Ints, within: Bits, beam: Beam, threads: Executor
) -> list[Conjunction]:
    """Draw seeds from the rows `within`, and return the conjunctions of their stars."""
    encoding = search.encoding
    sought = within.copy()
    sought[slice(0, encoding.split) if beam.inverted else slice(encoding.split, None)] = 0
    positions = kernels.positions_of(sought)
    count = min(max(SEED_ROWS // encoding.examples.size, FEWEST_SEEDS), MOST_SEEDS)
    seeds = search.random.choice(positions, min(count, len(positions)), replace=False)

    def star(seed: int) -> list[list[int]]:
        # A seed has every ancestor of its codes, so a group of rare codes can start a rule.
        columns = kernels.holding(encoding.covers, literals, seed)
        kin = kinship(encoding.nodes[columns], encoding.graph.parents)
        found = kernels.grow_star(encoding.covers, columns, kin, within, beam).literals
        return [sorted(columns[row[row >= 0]].tolist()) for row in found if row[0] >= 0]

    distinct = dict.fromkeys(tuple(c) for found in threads.map(star, seeds.tolist()) for c in found)
    return [conjunction(encoding.literals[c] for c in columns) for columns in distinct]
