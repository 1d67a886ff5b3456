"""Find rules whose rows the model so far gets wrong, by a beam search on sums of residuals."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from learner.coverage import kernels
from learner.coverage.kernels import Bits
from learner.data.examples import Floats
from learner.regression.fits import TrainingSet
from learner.regression.kernels import histogram, row_lists
from learner.regression.terms import FEWEST_ROWS, Term, TermFactory, distinct, is_absence
from learner.rules.conditions import Among, Conjunction

# The extensions kept for each rule, and the most values that one condition groups.
OFFSPRING = 3
MOST_VALUES = 8
TINY = 1e-9


class Literals:
    """The encoding's literals, listed row by row, so that one pass sums over them all.

    A literal and its complement share a list, which holds the rarer of the two.
    """

    def __init__(self, factory: TermFactory) -> None:
        encoding = factory.encoding
        covers, everyone, size = encoding.covers, encoding.everyone, encoding.examples.size
        counts = kernels.count_columns(covers, everyone)
        support = counts.sum(axis=1)
        usable = (support >= FEWEST_ROWS) & (support < size)
        columns = np.flatnonzero(usable & (counts[:, 0] >= factory.min_support)).astype(np.int32)
        self.conditions = [encoding.literals[column] for column in columns]
        self._flipped = (2 * support[columns] > size) & (covers.slot[columns] >= 0)
        numbers: dict[int | bytes, int] = {}
        keys: list[int | bytes] = [*columns.tolist()]
        for index in np.flatnonzero(covers.slot[columns] >= 0).tolist():
            bits = covers.dense[covers.slot[columns[index]]]
            keys[index] = (everyone & ~bits if self._flipped[index] else bits).tobytes()
        self._list = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
        _, first = np.unique(self._list, return_index=True)
        self._size = len(first)
        self._lists = row_lists(covers, columns[first], self._flipped[first], everyone)
        # Of a literal and its complement, which gain alike, the rarer or present one goes first.
        absent = np.array([is_absence(condition) for condition in self.conditions], bool)
        self.preference = 1 - 1e-6 * self._flipped - 1e-3 * absent
        self.categories: dict[str, dict[int, str]] = {}
        """For each nominal attribute of over three values, the value that each literal names."""
        for index, c in enumerate(self.conditions):
            attribute = encoding.schema[c.attribute]
            many = attribute.kind == "nominal" and len(attribute.domain) > 3
            if many and isinstance(c, Among) and len(c.values) == 1:
                self.categories.setdefault(c.attribute, {})[index] = c.values[0]

    def sums(self, within: Bits, residuals: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """Return (residual, variance) summed over the rows `within`: by literal, and in all."""
        listed = histogram(self._lists, within, residuals, variances, self._size)
        sums = listed[self._list]
        sums[self._flipped] = listed[-1] - sums[self._flipped]
        return sums, listed[-1]


class Found(NamedTuple):
    gain: float
    term: Term


class ResidualSearch:
    """One search, against the residuals of one fit."""

    def __init__(
        self, sample: TrainingSet, literals: Literals, residuals: Floats, variances: Floats
    ) -> None:
        self.sample, self.factory, self.literals = sample, sample.factory, literals
        self._variances, self._variance = variances, variances.sum() + TINY
        self._residuals = residuals - variances * (residuals.sum() / self._variance)
        self._extended: set[Conjunction] = set()

    def beam(self, width: int, singles: int) -> list[Term]:
        """Return the best single conditions, and the best extensions of the best at each length."""
        level = self._extensions((), singles)
        found = list(level)
        for _ in range(1, self.factory.max_conditions):
            level.sort(key=lambda each: -each.gain)
            parents = [each.term.conditions for each in level]
            parents = [parent for parent in parents if parent not in self._extended][:width]
            level = [each for parent in parents for each in self._extensions(parent, OFFSPRING)]
            found += level
        return [each.term for each in found]

    def variants(self, rules: Iterable[Term]) -> list[Term]:
        """Return the rules with a condition added, dropped or exchanged."""
        found: list[Term | None] = []
        for rule in rules:
            own = rule.conditions
            shorter = [own[:i] + own[i + 1 :] for i in range(len(own))] if len(own) > 1 else []
            found += map(self.factory.rule, shorter)
            for parent in [own, *shorter]:
                found += [each.term for each in self._extensions(parent, OFFSPRING)]
        return distinct(found)

    def gains(self, residual: Floats, variance: Floats, ridge: Floats | float) -> Floats:
        """Return the score statistic of rules with these sums, were each to enter alone."""
        gains: Floats = residual**2 / (variance * (1 - variance / self._variance) + ridge)
        return gains

    def _extensions(self, parent: Conjunction, most: int) -> list[Found]:
        if parent in self._extended or len(parent) >= self.factory.max_conditions:
            return []
        self._extended.add(parent)
        within = self.factory.encoding.cover_all(parent) & self.sample.bits
        sums, total = self.literals.sums(within, self._residuals, self._variances)
        ridge = self.sample.penalty.ridge * (len(parent) + 1)
        gains = self._gains_within(sums, total, ridge) * self.literals.preference
        # More are tried than wanted, since some prove to be kin, duplicates or idle.
        tried = min(4 * most, len(gains))
        best = np.argpartition(-gains, tried - 1)[:tried].tolist() if tried else []
        options = [(gains[index], self.literals.conditions[index]) for index in sorted(best)]
        options += self._groups(sums, total, ridge)
        found: dict[int, Found] = {}
        for gain, condition in sorted(options, key=lambda option: -option[0]):
            if len(found) == most or gain < TINY:
                break
            term = self.factory.rule((*parent, condition))
            if term and term.conditions != parent:
                found.setdefault(term.key, Found(gain, term))
        return list(found.values())

    def _gains_within(self, sums: Floats, total: Floats, ridge: float) -> Floats:
        """A part must differ both from the rest of its parent and from what the model expects."""
        residual, variance = sums.T
        share = variance / (total[1] + TINY)
        contrast = (residual - share * total[0]) ** 2 / (variance * (1 - share) + ridge)
        gains: Floats = np.minimum(contrast, self.gains(residual, variance, ridge))
        return gains

    def _groups(self, sums: Floats, total: Floats, ridge: float) -> Iterator[tuple[float, Among]]:
        """Group the values of each nominal attribute that err the most in one direction."""
        for name, values in self.literals.categories.items():
            own, names = sums[list(values)], list(values.values())
            ranked = np.argsort(own[:, 0] / (own[:, 1] + ridge), kind="stable")
            for order in (ranked[:MOST_VALUES], ranked[::-1][:MOST_VALUES]):
                gains = self._gains_within(np.cumsum(own[order], axis=0), total, ridge)
                gains -= self.sample.penalty.cost * np.arange(len(order))
                if last := int(gains.argmax()):
                    group = tuple(names[i] for i in sorted(order[: last + 1]))
                    yield gains[last], Among(name, group)
