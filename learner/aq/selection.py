"""Choose the final rules from a pool of candidates."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import prod

import numpy as np

from learner.aq.lef import Offer, best_offer, lef_of
from learner.aq.optimise import optimise
from learner.aq.search import MIN_SUPPORT, Candidate, Remainder, Search
from learner.coverage import kernels
from learner.coverage.kernels import Bits
from learner.data.schema import CountUnder
from learner.rules.conditions import (
    Condition,
    Conjunction,
    conjunction,
    has_kin,
    is_absence,
    is_empty,
)
from learner.threads import chunks

# How often the search for one more rule may come back empty before it ends.
PATIENCE = 3
BATCH = 32
# In positives: of two rule sets that are nearly as good, the shorter wins.
CONDITION_COST = 0.5
# What is left of a rule's merit for each absence or upper bound on a count, and for each other
# count or first-listed code. A concept that is simply present is easier to believe.
ABSENCE_DISCOUNT, DERIVED_DISCOUNT = 0.6, 0.95

Explore = Callable[[Bits, bool], None]
"""Adds candidates for the rows left, good by Q(w) if the flag is set and otherwise by gain."""


class Pool:
    """Candidates that keep to the user's limits, and the rules chosen from them so far.

    Further rows raise the F1 of a rule set only if their precision exceeds half that F1. This
    precision is `break_even`. A rule's gain is its new positives, less `break_even` times its new
    rows.
    """

    def __init__(self, search: Search) -> None:
        self.search, self.lef = search, lef_of(search)
        self.chosen: list[Candidate] = []
        self.candidates: list[Candidate] = []
        self._discounts: list[float] = []
        self._known: set[Conjunction] = set()
        self._batches: list[Bits] = []
        """The candidates' rows, so that one call counts many."""
        encoding = search.encoding
        # Half the F1 of calling every row positive. Half that of a perfect model is 0.5.
        self._least = encoding.positives / (2 * encoding.positives + encoding.negatives)
        self.break_even = 0.0 if search.consistent else (self._least + 0.5) / 2

    def add(self, rule: Candidate) -> None:
        search = self.search
        if (
            rule.premise in self._known
            or rule.p < search.min_support
            or any(map(is_empty, rule.premise))
            or not search.encoding.signs.permits(rule.premise)
            or not search.is_short_enough(rule.premise)
            or not (rule.q > 0 or search.consistent)
        ):
            return
        if not (place := len(self.candidates) % BATCH):
            self._batches.append(np.empty((BATCH, len(rule.bits)), np.uint64))
        self._batches[-1][place] = rule.bits
        self._known.add(rule.premise)
        self.candidates.append(replace(rule, bits=self._batches[-1][place]))
        self._discounts.append(
            1.0 if search.consistent else prod(map(self._discount, rule.premise))
        )

    def select(self, explore: Explore | None = None) -> None:
        """Choose rules once by Q(w) and once by gain, and keep the set with the better F1.

        Q(w) takes precise rules first, and gain takes wide ones. Neither is always better.
        """
        if self.search.consistent:
            self.fill(explore)
            return
        covers = []
        for by_quality in (True, False):
            self.chosen = []
            self.fill(explore, by_quality)
            self._revise()
            covers.append(self.chosen)
        self.chosen = max(covers, key=lambda rules: self._half_f1(rules, CONDITION_COST))
        for rule in self.chosen:
            for plainer in self._plainer(rule):
                self.add(plainer)
        self._revise()

    def best(self, within: Bits, by_quality: bool = False) -> Offer | None:
        """Return the candidate that the LEF prefers among those that gain on these rows."""
        if not self.candidates:
            return None
        search, split = self.search, self.search.encoding.split
        sizes = (part.stop - part.start for part in chunks(len(self.candidates), BATCH))
        filled = (batch[:size] for batch, size in zip(self._batches, sizes, strict=True))
        counts = np.concatenate([kernels.count_each(batch, within, split) for batch in filled])
        covered, (p, n) = counts.sum(axis=1), search.encoding.count(within)
        # The best of many small rules is overrated, so shrink precision toward the base rate.
        prior_rows = 0 if search.consistent else min(MIN_SUPPORT, search.min_support)
        trust = covered / np.maximum(covered + prior_rows, 1)
        shrunk = trust * (counts[:, 0] + prior_rows * p / max(p + n, 1))
        gains = shrunk - self.break_even * covered
        useful = (gains > 0) & (counts[:, 0] >= (1 if search.consistent else search.min_support))
        if not useful.any():
            return None
        qualities = kernels.qualities(counts, p, n, float(search.settings.w))
        if search.settings.lef:
            gains *= self._discounts
        else:
            merits = (qualities if by_quality else gains) * np.array(self._discounts)
            useful &= merits == merits[useful].max()
        offers = [
            Offer(self.candidates[i], int(counts[i, 0]), float(qualities[i]), float(gains[i]))
            for i in np.flatnonzero(useful).tolist()
        ]
        return best_offer(offers, self.lef, search)

    def fill(self, explore: Explore | None = None, by_quality: bool = False) -> None:
        """Add the best candidate until none has a positive gain, or `max_rules` are chosen."""
        within, misses = self.search.uncovered(self.chosen), 0
        while len(self.chosen) < self.search.max_rules and misses < (PATIENCE if explore else 1):
            if explore:
                explore(within, by_quality)
            if offer := self.best(within, by_quality):
                self.chosen.append(offer.rule)
                within = within & ~offer.rule.bits
            else:
                misses += 1

    def _discount(self, condition: Condition) -> float:
        attribute = self.search.encoding.schema[condition.attribute]
        count = isinstance(attribute.construction, CountUnder)
        if is_absence(condition) or (count and getattr(condition, "high", None) is not None):
            return ABSENCE_DISCOUNT
        return DERIVED_DISCOUNT if count or attribute.first_of else 1.0

    def _plainer(self, rule: Candidate) -> Iterator[Candidate]:
        """Yield the rule with the best present concept in the place of each discounted condition.

        The stars may never have met it, if the discounted one covered its rows first.
        """
        search, encoding = self.search, self.search.encoding
        within = search.uncovered([other for other in self.chosen if other is not rule])
        for condition in (c for c in rule.premise if self._discount(c) < 1):
            others = [other for other in rule.premise if other != condition]
            columns = search.concept_columns
            p, n = encoding.count_some(columns, encoding.cover_all(others) & within).T
            ranked = columns[np.argsort(self.break_even * (p + n) - p, kind="stable")]
            premises = (conjunction([*others, encoding.literals[column]]) for column in ranked)
            if premise := next((c for c in premises if not has_kin(c, search.hierarchy)), None):
                remainder = Remainder(within, encoding.split, self.break_even)
                yield optimise(search, search.candidate(premise), remainder)

    def _revise(self) -> None:
        """Replace each rule in turn by the best one given the others, then fill up."""
        self.break_even = max(self._least, self._half_f1(self.chosen))
        for rule in list(self.chosen):
            self.chosen.remove(rule)
            if offer := self.best(self.search.uncovered(self.chosen)):
                self.chosen.append(offer.rule)
        self.fill()

    def _half_f1(self, rules: list[Candidate], cost: float = 0.0) -> float:
        encoding = self.search.encoding
        p, n = encoding.count(encoding.everyone & ~self.search.uncovered(rules))
        conditions = sum(len(rule.premise) for rule in rules)
        return (p - cost * conditions) / (p + n + encoding.positives)
