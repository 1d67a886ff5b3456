"""The positives that a rule alone covers, and dropping the rules that have too few."""

import numpy as np

from learner.aq.search import Candidate, Search
from learner.coverage import kernels
from learner.coverage.kernels import Bits


def unique_positives(rules: list[Bits], split: int) -> list[int]:
    """Return for each cover the positives that no other has."""
    once, twice = np.zeros((2, split), np.uint64)
    for bits in rules:
        twice |= once & bits[:split]
        once |= bits[:split]
    return [int(np.bitwise_count(bits[:split] & ~twice).sum()) for bits in rules]


def truncate(search: Search, rules: list[Candidate]) -> list[Candidate]:
    """Drop, weakest first, the rules that alone cover fewer than `min_unique` positives."""
    split = search.encoding.split
    covered = [kernels.positions_of(rule.bits[:split]) for rule in rules]
    times = np.zeros(64 * split, np.int64)
    for positions in covered:
        times[positions] += 1
    dropped = set()
    for index in sorted(range(len(rules)), key=lambda index: (rules[index].p, -index)):
        if np.count_nonzero(times[covered[index]] == 1) < search.settings.min_unique:
            times[covered[index]] -= 1
            dropped.add(index)
    return [rule for index, rule in enumerate(rules) if index not in dropped]
