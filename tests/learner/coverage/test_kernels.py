from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learner.aq.stars import grow_stars
from learner.coverage import encoding as encoding_module
from learner.coverage import kernels
from learner.coverage.quality import evidence, quality
from learner.coverage.star_kernels import Beam, Best, is_kin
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
    positions = np.random.default_rng(seed).permutation(kernels.positions_of(encoding.everyone))[:9]
    found = kernels.holding(encoding.covers, columns, positions)
    assert found.tolist() == table[:, encoding.row_at[positions]].T.tolist()


@pytest.mark.parametrize("sparse", [False, True])
def test_extensions_are_counted_as_masks_do_over_several_blocks(sparse):
    problem = random_problem(5, size=150, gaps=0)
    random = np.random.default_rng(0)
    rows = random.integers(150, size=150 * kernels.BLOCK)
    positive, within = np.array(problem.positive)[rows], random.random(len(rows)) < 0.6
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoding_module, "SPARSE", 2 if sparse else 10**6)
        encoding = encode(problem.examples.take(rows), positive, Settings())
    table = np.array([problem.covered([literal]) for literal in encoding.literals])[:, rows]
    columns = np.arange(len(table), dtype=np.int32)
    premises = random.choice(columns, (6, 2))
    wanted, bits = random.random((6, len(columns))) < 0.8, encoding.pack(within)
    sides = (0, encoding.split, positive), (encoding.split, len(bits), ~positive)
    for start, end, side in sides:
        found = kernels.count_extensions(
            encoding.covers, premises, columns, wanted, bits, start, end
        )
        met = table[premises].all(axis=1) & within & side
        assert found.any()
        assert (found == wanted * (met.astype(int) @ table.T)).all()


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
        found = is_kin(encoding.kinship, one, np.array([other], np.int32))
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
    position = np.flatnonzero(encoding.row_at == sought.argmax()).astype(np.int32)
    every = np.arange(len(encoding.literals), dtype=np.int32)
    held = kernels.holding(encoding.covers, every, position)
    beam = Beam(sought.sum(), (~sought).sum(), 0.3, 0.8, False, 0.0, 1, 0.0, 200, 1, 2, inverted)
    stars = grow_stars(encoding, every, held, encoding.everyone, beam)
    best, columns = Best(*(each[0] for each in stars)), every[held[0]]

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


@given(seeds, st.booleans())
def test_stars_that_grow_side_by_side_are_those_that_grow_alone(seed, sparse):
    _, encoding = encoded(seed, sparse, gaps=0)
    every = np.arange(len(encoding.literals), dtype=np.int32)
    positions = kernels.positions_of(encoding.everyone[: encoding.split])[:5]
    held = kernels.holding(encoding.covers, every, positions)
    beam = Beam(
        encoding.positives, encoding.negatives, 0.3, 0.5, False, 0.0, 2, 1.0, 3, 2, 3, False
    )
    together = grow_stars(encoding, every, held, encoding.everyone, beam)
    for index in range(len(held)):
        alone = grow_stars(encoding, every, held[[index]], encoding.everyone, beam)
        assert [each[index].tolist() for each in together] == [each[0].tolist() for each in alone]


def test_a_table_of_many_rows_lists_more_of_its_concepts_and_covers_the_same(monkeypatch):
    problem = random_problem(3, size=150, gaps=0)
    usual = encode(problem.examples, np.array(problem.positive), Settings())
    monkeypatch.setattr(encoding_module, "MANY_ROWS", 150)
    monkeypatch.setattr(encoding_module, "SPARSE_IF_MANY", 2)
    listed = encode(problem.examples, np.array(problem.positive), Settings())
    assert len(listed.covers.dense) < len(usual.covers.dense)
    assert all((listed.cover(each) == usual.cover(each)).all() for each in usual.literals)
