"""Choose the final rules from a pool of candidates."""

from collections.abc import Callable

import numpy as np

from learner import kernels
from learner.aq.lef import Offer, best_offer, lef_of
from learner.aq.search import MIN_SUPPORT, Candidate, Search
from learner.conditions import Conjunction
from learner.kernels import Bits

# How often the search for one more rule may come back empty before it ends.
PATIENCE = 3


class Pool:
    """Candidates that keep to the user's limits, and the rules chosen from them so far.

    Covering more rows raises F1 exactly when their precision is above half the F1 reached. That
    precision is `break_even`, and a rule's gain is its new positives beyond it.
    """

    def __init__(self, search: Search) -> None:
        self.search, self.lef = search, lef_of(search)
        self.chosen: list[Candidate] = []
        self.candidates: list[Candidate] = []
        self._known: set[Conjunction] = set()
        self._bits = np.empty((16, len(search.encoding.everyone)), np.uint64)
        encoding = search.encoding
        # Half the F1 of calling every row positive, and half that of a perfect model.
        self._least = encoding.positives / (2 * encoding.positives + encoding.negatives)
        self.break_even = 0.0 if search.consistent else (self._least + 0.5) / 2

    def add(self, rule: Candidate) -> None:
        search = self.search
        if (
            rule.premise in self._known
            or rule.p < search.min_support
            or len(rule.premise) > (search.settings.max_conditions or len(rule.premise))
            or not (rule.q > 0 or search.consistent)
        ):
            return
        if len(self.candidates) == len(self._bits):
            self._bits = np.concatenate([self._bits, np.empty_like(self._bits)])
        self._bits[len(self.candidates)] = rule.bits
        self._known.add(rule.premise)
        self.candidates.append(rule)

    def best(self, within: Bits) -> Offer | None:
        """Return the candidate that the LEF prefers among those that gain on these rows."""
        search, split = self.search, self.search.encoding.split
        counts = kernels.count_each(self._bits[: len(self.candidates)], within, split)
        covered, (p, n) = counts.sum(axis=1), search.encoding.count(within)
        # The best of many small rules is lucky, so precision is drawn toward that of the rest.
        imagined = 0 if search.consistent else min(MIN_SUPPORT, search.min_support)
        trust = covered / np.maximum(covered + imagined, 1)
        gains = trust * (counts[:, 0] + imagined * p / max(p + n, 1)) - self.break_even * covered
        useful = (gains > 0) & (counts[:, 0] >= (1 if search.consistent else search.min_support))
        if not useful.any():
            return None
        if not search.settings.lef:
            useful &= gains == gains[useful].max()  # the first criterion of either default
        offers = [
            Offer(self.candidates[i], int(counts[i, 0]), int(counts[i, 1]), float(gains[i]))
            for i in np.flatnonzero(useful).tolist()
        ]
        return best_offer(offers, self.lef, search)

    def fill(self, explore: Callable[[Bits], None] | None = None) -> None:
        """Add rules while they gain. `explore` may first find candidates for the rows left."""
        within, misses = self.search.uncovered(self.chosen), 0
        while len(self.chosen) < self.search.max_rules and misses < (PATIENCE if explore else 1):
            if explore:
                explore(within)
            if offer := self.best(within):
                self.chosen.append(offer.rule)
                within = within & ~offer.rule.bits
            else:
                misses += 1

    def revise(self, explore: Callable[[Bits], None] | None = None) -> None:
        """Replace each rule in turn by the best one given the others, then fill up."""
        encoding = self.search.encoding
        p, n = encoding.count(encoding.everyone & ~self.search.uncovered(self.chosen))
        self.break_even = max(self._least, p / (p + n + encoding.positives))
        for rule in list(self.chosen):
            self.chosen.remove(rule)
            within = self.search.uncovered(self.chosen)
            if explore:
                explore(within)
            if offer := self.best(within):
                self.chosen.append(offer.rule)
        self.fill(explore)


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
