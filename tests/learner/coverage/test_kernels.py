from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learner.coverage import encoding as encoding_module
from learner.coverage import kernels
from learner.coverage.quality import evidence, quality
from learner.features.preparation import encode
from learner.rules.conditions import are_kin
from learner.settings import Settings
from tests.learner.problems import TREE, random_problem

seeds = st.integers(0, 10_000)


def encoded(seed, sparse, **shape):
    """With `sparse`, every concept of under half the rows is a list and not a bitset."""
    problem = random_problem(seed, size=40 + seed % 150, **shape)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding_module, "SPARSE", 2 if sparse else 10**6)
        return problem, encode(problem.examples, np.array(problem.positive), Settings())


def random_rows(seed, problem):
    return np.random.default_rng(seed).random(len(problem.rows)) < 0.6


def naive_counts(mask, problem):
    positive = np.array(problem.positive)
    return [int((mask & positive).sum()), int((mask & ~positive).sum())]


@given(seeds, st.booleans(), st.sampled_from([0, 0.1]))
def test_every_column_holds_the_rows_that_meet_its_literal(seed, sparse, gaps):
    problem, encoding = encoded(seed, sparse, gaps=gaps)
    within = random_rows(seed, problem)
    counts = kernels.count_columns(encoding.covers, encoding.pack(within))
    for literal, found in zip(encoding.literals, counts.tolist(), strict=True):
        rows = np.array(problem.covered([literal]))
        assert sorted(encoding.rows(encoding.cover(literal))) == np.flatnonzero(rows).tolist()
        assert found == naive_counts(rows & within, problem)


def test_rare_concepts_cost_no_bitset():
    _, encoding = encoded(3, sparse=True, gaps=0)
    assert encoding.covers.slot[encoding.column("dx", "gout")] == -1
    assert encoding.covers.slot[encoding.column("dx", "disease")] >= 0


@given(seeds, st.booleans())
def test_holding_lists_the_literals_that_a_row_meets(seed, sparse):
    problem, encoding = encoded(seed, sparse, gaps=0)
    columns = np.arange(len(encoding.literals), dtype=np.int32)
    table = np.array([problem.covered([literal]) for literal in encoding.literals])
    for position in kernels.positions_of(encoding.everyone)[::7].tolist():
        found = kernels.holding(encoding.covers, columns, position)
        assert found.tolist() == np.flatnonzero(table[:, encoding.row_at[position]]).tolist()


@given(seeds)
def test_bitsets_count_and_list_as_masks_do(seed):
    problem, encoding = encoded(seed, sparse=False)
    masks = [random_rows(seed + step, problem) for step in range(3)]
    bits = np.array([encoding.pack(mask) for mask in masks])
    expected = [naive_counts(mask & masks[0], problem) for mask in masks]
    assert kernels.count_each(bits, bits[0], encoding.split).tolist() == expected
    positions = kernels.positions_of(bits[1])
    unpacked = np.unpackbits(bits[1].view(np.uint8), bitorder="little")
    assert positions.tolist() == np.flatnonzero(unpacked).tolist()
    assert (kernels.bits_of(positions, len(bits[1])) == bits[1]).all()

    bins = np.random.default_rng(seed).integers(-1, 4, len(problem.rows), dtype=np.int32)
    tallied = kernels.tally(bits[0], bins[encoding.row_at], 4, encoding.split)
    assert tallied.tolist() == [naive_counts(masks[0] & (bins == b), problem) for b in range(4)]


def test_kinship_is_being_at_or_above_in_one_attribute():
    _, encoding = encoded(1, sparse=False)
    literals = encoding.literals
    for one, other in np.ndindex(len(literals), len(literals)):
        found = kernels.is_kin(encoding.kinship, one, np.array([other], np.int32))
        assert found == are_kin(literals[one], literals[other], TREE)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 70)), min_size=1))
def test_the_compiled_measures_equal_the_plain_ones(pairs):
    counts = np.array(pairs)
    expected = [quality(p, n, 30, 70, 0.3) for p, n in pairs]
    assert kernels.qualities(counts, 30, 70, 0.3) == pytest.approx(expected)
    assert kernels.evidences(counts, 30, 70) == pytest.approx([evidence(*c, 30, 70) for c in pairs])


@given(seeds, st.booleans(), st.booleans())
def test_a_wide_star_finds_the_best_pair_that_exhaustive_search_does(seed, sparse, inverted):
    problem, encoding = encoded(seed, sparse, gaps=0)
    sought = np.array(problem.positive) != inverted
    position = int(np.flatnonzero(encoding.row_at == sought.argmax())[0])
    every = np.arange(len(encoding.literals), dtype=np.int32)
    columns = kernels.holding(encoding.covers, every, position)
    beam = kernels.Beam(0.3, 0.8, False, 0.0, 1, 0.0, 200, 1, 2, inverted)
    best = kernels.grow_star(encoding.covers, columns, encoding.kinship, encoding.everyone, beam)

    literals = [encoding.literals[column] for column in columns]
    masks = [np.array(problem.covered([literal])) for literal in literals]

    def gain(indices):
        rows = np.logical_and.reduce([masks[index] for index in indices])
        return (rows & sought).sum() - 0.8 * rows.sum()

    # A star goes on only from literals better than the base rate, and from one of equal counts.
    counts = [((mask & sought).sum(), mask.sum()) for mask in masks]
    first = {counts.index(c) for c in counts if c[0] / c[1] > sought.mean()}
    pairs = [p for p in combinations(range(len(columns)), 2) if first & {*p}]
    pairs = [(a, b) for a, b in pairs if not are_kin(literals[a], literals[b], TREE)]
    singles = [(index,) for index in range(len(columns)) if not masks[index].all()]
    assert best.merits[0] == pytest.approx(max(0, *map(gain, singles + pairs)))
    if best.counts[0, 0]:
        found = np.searchsorted(columns, best.literals[0][best.literals[0] >= 0])
        assert gain(found) == pytest.approx(best.merits[0])
