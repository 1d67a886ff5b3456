"""Find rules whose rows the model so far gets wrong, by a beam search on sums of residuals."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from learner import kernels
from learner.conditions import Among, Conjunction
from learner.ensemble.kernels import histogram, row_lists
from learner.ensemble.logistic import CONDITION_COST
from learner.ensemble.terms import FEWEST_ROWS, Term, Vocabulary, distinct, is_absence
from learner.examples import Floats
from learner.kernels import Bits

OFFSPRING = 3
MOST_VALUES = 8


class Literals:
    """The encoding's literals, listed row by row, so that one pass sums over them all.

    A literal and its complement share a list, which holds the rarer of the two.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        encoding = vocabulary.encoding
        covers, everyone, size = encoding.covers, encoding.everyone, encoding.examples.size
        counts = kernels.count_columns(covers, everyone)
        support = counts.sum(axis=1)
        usable = (support >= FEWEST_ROWS) & (support < size)
        columns = np.flatnonzero(usable & (counts[:, 0] >= vocabulary.min_support))
        self.conditions = [encoding.literals[column] for column in columns]
        self._flipped = (2 * support[columns] > size) & (covers.slot[columns] >= 0)
        numbers: dict[int | bytes, int] = {}
        keys: list[int | bytes] = columns.tolist()
        for index in np.flatnonzero(covers.slot[columns] >= 0):
            bits = covers.dense[covers.slot[columns[index]]]
            keys[index] = (everyone & ~bits if self._flipped[index] else bits).tobytes()
        self._list = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
        _, first = np.unique(self._list, return_index=True)
        self._size = len(first)
        self._lists = row_lists(covers, columns[first], self._flipped[first], everyone)
        # Of a literal and its complement, which gain alike, the rarer or present one goes first.
        absent = np.array([is_absence(condition) for condition in self.conditions], bool)
        self.preference = 1 - 1e-6 * self._flipped - 1e-3 * absent
        self.categories: dict[str, list[int]] = {}
        """For each nominal attribute of over three values, the literals that name one value."""
        for index, c in enumerate(self.conditions):
            attribute = encoding.schema[c.attribute]
            many = attribute.kind == "nominal" and len(attribute.domain) > 3
            if many and isinstance(c, Among) and len(c.values) == 1:
                self.categories.setdefault(c.attribute, []).append(index)

    def sums(self, within: Bits, residuals: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """Return (residual, variance) summed over the rows `within`: by literal, and in all."""
        listed = histogram(self._lists, within, residuals, variances, self._size)
        sums = listed[self._list]
        sums[self._flipped] = listed[-1] - sums[self._flipped]
        return sums, listed[-1]


class Found(NamedTuple):
    gain: float
    term: Term


class Search:
    """One search, against the residuals of one fit."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        literals: Literals,
        rows: Bits,
        residuals: tuple[Floats, Floats],
        ridge: float,
    ) -> None:
        self.vocabulary, self.literals, self.rows = vocabulary, literals, rows
        self.residuals, self.ridge = residuals, ridge
        self._variance = residuals[1].sum()
        self._extended: set[Conjunction] = set()

    def beam(self, width: int, singles: int) -> list[Term]:
        """Return the best single conditions, and the best extensions of the best at each length."""
        level = self._extensions((), singles)
        found = list(level)
        for _ in range(1, self.vocabulary.max_conditions):
            level.sort(key=lambda each: -each.gain)
            parents = [each.term.conditions for each in level]
            parents = [parent for parent in parents if parent not in self._extended][:width]
            level = [each for parent in parents for each in self._extensions(parent, OFFSPRING)]
            found += level
        return [each.term for each in found]

    def variants(self, terms: Iterable[Term], most: int) -> list[Term]:
        """Return the terms with a condition added, dropped or exchanged."""
        found: list[Term | None] = []
        for term in terms:
            own = term.conditions
            shorter = [own[:i] + own[i + 1 :] for i in range(len(own))] if len(own) > 1 else []
            found += map(self.vocabulary.rule, shorter)
            for parent in [own, *shorter]:
                found += [each.term for each in self._extensions(parent, most)]
        return distinct(found)

    def _extensions(self, parent: Conjunction, most: int) -> list[Found]:
        if parent in self._extended or len(parent) >= self.vocabulary.max_conditions:
            return []
        self._extended.add(parent)
        within = self.vocabulary.encoding.cover_all(parent) & self.rows
        sums, total = self.literals.sums(within, *self.residuals)
        ridge = self.ridge * (len(parent) + 1)
        gains = self._gains(sums, total, ridge) * self.literals.preference
        # More are tried than wanted, since some prove to be kin, duplicates or idle.
        tried = min(4 * most, len(gains))
        best = np.argpartition(-gains, tried - 1)[:tried] if tried else []
        options = [(gains[index], self.literals.conditions[index]) for index in sorted(best)]
        options += self._groups(sums, total, ridge)
        found: dict[int, Found] = {}
        for gain, condition in sorted(options, key=lambda option: -option[0]):
            if len(found) == most or gain <= 0:
                break
            term = self.vocabulary.rule((*parent, condition))
            if term and term.conditions != parent:
                found.setdefault(term.key, Found(gain, term))
        return list(found.values())

    def _gains(self, sums: Floats, total: Floats, ridge: float) -> Floats:
        """Return the score statistic for setting each part apart from the rest of its parent."""
        residual, variance = sums.T
        share = variance / (total[1] + 1e-12)
        gains: Floats = (residual - share * total[0]) ** 2 / (variance * (1 - share) + ridge)
        return np.where(abs(residual) >= abs(total[0] - residual) - 1e-6, gains, gains * 0.5)

    def _groups(self, sums: Floats, total: Floats, ridge: float) -> Iterator[tuple[float, Among]]:
        """Group the values of each nominal attribute that err the most in one direction."""
        for name, indices in self.literals.categories.items():
            own = sums[indices]
            ranked = np.argsort(own[:, 0] / (own[:, 1] + ridge), kind="stable")
            for order in (ranked[:MOST_VALUES], ranked[::-1][:MOST_VALUES]):
                gains = self._gains(np.cumsum(own[order], axis=0), total, ridge)
                gains -= CONDITION_COST * np.arange(len(order))
                count = int(gains.argmax()) + 1
                if count > 1:
                    yield gains[count - 1], self._among(name, [indices[i] for i in order[:count]])

    def _among(self, name: str, indices: list[int]) -> Among:
        named = (self.literals.conditions[index] for index in sorted(indices))
        return Among(name, tuple(c.values[0] for c in named if isinstance(c, Among)))
