"""Find rules whose rows the model so far gets wrong, by a beam search on sums of residuals."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from learner.coverage import kernels
from learner.coverage.kernels import Bits
from learner.data.examples import Floats
from learner.regression.fits import TrainingSet
from learner.regression.kernels import histogram, row_lists
from learner.regression.steps import RANGES, Span
from learner.regression.terms import FEWEST_ROWS, Term, TermFactory
from learner.rules.conditions import (
    Among,
    Condition,
    Conjunction,
    Has,
    HasAny,
    concepts_of,
    conjunction,
    is_absence,
    length,
)

# The extensions kept for each rule, and the most values that one condition groups.
OFFSPRING = 3
MOST_VALUES = 8
# Values are grouped only for this many attributes: those whose single values gain the most.
MOST_GROUPED = 4
# An absent concept is tried only if it gains this share more than the other conditions.
ABSENCE_DISCOUNT = 0.5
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
        if encoding.signs.any:
            usable &= [encoding.signs.of((literal,)) is not None for literal in encoding.literals]
        columns = np.flatnonzero(usable & (counts[:, 0] >= factory.min_support)).astype(np.int32)
        self.conditions = [encoding.literals[column] for column in columns]
        flipped = (2 * support[columns] > size) & (covers.slot[columns] >= 0)
        numbers: dict[int | bytes, int] = {}
        keys: list[int | bytes] = [*columns.tolist()]
        for index in np.flatnonzero(covers.slot[columns] >= 0).tolist():
            bits = covers.dense[covers.slot[columns[index]]]
            keys[index] = (everyone & ~bits if flipped[index] else bits).tobytes()
        lists = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
        _, first = np.unique(lists, return_index=True)
        self._size = len(first)
        self._lists = row_lists(covers, columns[first], flipped[first], everyone)
        self._source = lists + flipped * (self._size + 1)
        # Of a literal and its complement, which gain alike, the rarer or present one goes first.
        absent = np.array([is_absence(condition) for condition in self.conditions], bool)
        self.preference = 1 - 1e-6 * flipped - ABSENCE_DISCOUNT * absent
        concepts: dict[str, list[int]] = {}
        self.categories: dict[str, dict[int, str]] = {}
        """For each nominal attribute of over three values, the value that each literal names."""
        for index, c in enumerate(self.conditions):
            if isinstance(c, Has) and c.present:
                concepts.setdefault(c.attribute, []).append(index)
            attribute = encoding.schema[c.attribute]
            many = attribute.kind == "nominal" and len(attribute.domain) > 3
            if many and isinstance(c, Among) and len(c.values) == 1:
                self.categories.setdefault(c.attribute, {})[index] = c.values[0]
        self.concepts = {name: np.array(indices) for name, indices in concepts.items()}
        """For each attribute, the literals that ask for one of its concepts."""
        places = [(i, place) for place, own in enumerate(self.categories.values()) for i in own]
        self.category_literals, self.category_places = np.array(places, np.intp).reshape(-1, 2).T
        """The literals of all `categories`, and the place of each one's attribute there."""

    def matrix(self) -> csr_array:
        """Return a sparse 0/1 matrix of rows, in bit order, by literals, less complements."""
        starts, items = self._lists
        return csr_array((np.ones(len(items)), items, starts), (len(starts) - 1, self._size))

    def sums(self, within: Bits, residuals: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """Return (residual, variance) summed over the rows `within`: by literal, and in all."""
        listed = histogram(self._lists, within, residuals, variances, self._size)
        return np.concatenate([listed, listed[-1] - listed]).take(self._source, axis=0), listed[-1]


class Extension(NamedTuple):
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
        self._known_sums: dict[Conjunction, tuple[Floats, Floats]] = {}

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

    def stepped(self, most: int) -> list[Term | None]:
        """Return up to `most` terms in steps, one a number or count, by falling score statistic."""
        steps = self.factory.steps
        residual, variance, square = steps.sums(self.sample.bits, self._residuals, self._variances)
        spread = square - variance**2 / self._variance + self.sample.penalty.ridge
        gains = residual**2 / spread * steps.allowed
        best = np.argsort(-gains.max(axis=1), kind="stable")[:most].tolist()
        spans = [Span(i, *RANGES[gains[i].argmax()]) for i in best if gains[i].max() > TINY]
        return list(map(self.factory.stepped, spans))

    def variants(self, term: Term, coef: float) -> Iterator[Term | None]:
        """Yield the term with a condition added, dropped or exchanged, or with other steps."""
        factory, own = self.factory, term.conditions
        if term.span:
            yield from map(factory.stepped, factory.steps.neighbours(term.span))
            counted = (c for c, scale in factory.steps.counts.items() if scale == term.span.scale)
            yield factory.rule(counted)
            return
        if len(own) == 1 and isinstance(own[0], Has) and own[0] in factory.steps.counts:
            scale = factory.steps.counts[own[0]]
            yield factory.stepped(Span(scale, 0, int(factory.steps.tops[scale])))
        if own:
            yield from (each.term for each in self._extensions(own, OFFSPRING))
        for index, condition in enumerate(own):
            rest = own[:index] + own[index + 1 :]
            if rest:
                yield factory.rule(rest)
                yield from (each.term for each in self._extensions(rest, OFFSPRING))
            if concepts_of(condition) and not is_absence(condition):
                others = list(self._other_levels(condition, term.bits))
                if length(own) < factory.max_conditions:
                    others += self._alternatives(condition, rest, coef)
                yield from (factory.rule([*rest, other]) for other in others)

    def gains(self, residual: Floats, variance: Floats, ridge: Floats | float) -> Floats:
        """Return the score statistic of rules with these sums, were each to enter alone."""
        gains: Floats = residual**2 / (variance * (1 - variance / self._variance) + ridge)
        return gains

    def _other_levels(self, condition: Condition, rows: Bits) -> Iterator[Condition]:
        """Yield a concept's parents and its largest child, or an `or` without each concept."""
        encoding, name = self.factory.encoding, condition.attribute
        if isinstance(condition, Has):
            parents = encoding.schema.hierarchy.parents.get(condition.concept, ())
            yield from (Has(name, p) for p in sorted(parents) if encoding.column(name, p) >= 0)
            children = [Has(name, c) for c in self.factory.children(name, condition.concept)]
            children.sort(key=lambda child: -sum(encoding.count(encoding.cover(child), rows)))
            yield from children[:1]
        elif isinstance(condition, HasAny):
            for fewer in combinations(condition.concepts, len(condition.concepts) - 1):
                yield HasAny(name, fewer) if len(fewer) > 1 else Has(name, fewer[0])

    def _alternatives(self, own: Condition, rest: Conjunction, coef: float) -> list[HasAny]:
        """Return `own or another concept`, for those whose rows would gain most from the rule."""
        columns = self.literals.concepts.get(own.attribute, np.zeros(0, np.intp))
        without = self._sums(rest)[0] - self._sums(conjunction([*rest, own]))[0]
        residual, variance = without.take(columns, axis=0).T
        # Rounding must not break ties, since a concept and its parent often add the same rows.
        gains = np.round(2 * coef * residual - coef**2 * variance, 8)
        gaining = np.flatnonzero(gains > TINY)
        best = gaining[np.argsort(-gains[gaining], kind="stable")[:OFFSPRING]]
        joined = (self.factory.either(own, self.literals.conditions[columns[i]]) for i in best)
        return [condition for condition in joined if condition]

    def _sums(self, premise: Conjunction) -> tuple[Floats, Floats]:
        """Return `Literals.sums` over the training rows that meet the premise."""
        if premise not in self._known_sums:
            within = self.factory.encoding.cover_all(premise) & self.sample.bits
            self._known_sums[premise] = self.literals.sums(within, self._residuals, self._variances)
        return self._known_sums[premise]

    def _extensions(self, parent: Conjunction, most: int) -> list[Extension]:
        if parent in self._extended or length(parent) >= self.factory.max_conditions:
            return []
        self._extended.add(parent)
        sums, total = self._sums(parent)
        ridge = self.sample.penalty.ridge * (len(parent) + 1)
        gains = self._gains_within(sums, total, ridge) * self.literals.preference
        # More are tried than wanted, since some prove to be kin, duplicates or redundant.
        tried = min(4 * most, len(gains))
        best = np.argpartition(-gains, tried - 1)[:tried].tolist() if tried else []
        options = [(gains[index], self.literals.conditions[index]) for index in sorted(best)]
        options += self._groups(sums, total, ridge, gains)
        found: dict[int, Extension] = {}
        for gain, condition in sorted(options, key=lambda option: -option[0]):
            if len(found) == most or gain < TINY:
                break
            term = self.factory.rule((*parent, condition))
            if term and term.conditions != parent:
                found.setdefault(term.key, Extension(gain, term))
        return list(found.values())

    def _gains_within(self, sums: Floats, total: Floats, ridge: float) -> Floats:
        """Return each subset's score statistic: within its parent or overall, the lesser."""
        residual, variance = sums.T
        share = variance / (total[1] + TINY)
        contrast = (residual - share * total[0]) ** 2 / (variance * (1 - share) + ridge)
        gains: Floats = np.minimum(contrast, self.gains(residual, variance, ridge))
        return gains

    def _groups(
        self, sums: Floats, total: Floats, ridge: float, alone: Floats
    ) -> Iterator[tuple[float, Among]]:
        """Yield groups of nominal values whose residuals are largest in one direction."""
        categories = list(self.literals.categories.items())
        # A value gains about 1 by chance.
        excess = (alone[self.literals.category_literals] - 1).clip(0)
        promise = np.bincount(self.literals.category_places, excess, len(categories))
        for place in np.argsort(-promise, kind="stable")[:MOST_GROUPED]:
            name, values = categories[place]
            own, names = sums[list(values)], list(values.values())
            ranked = np.argsort(own[:, 0] / (own[:, 1] + ridge), kind="stable")
            for order in (ranked[:MOST_VALUES], ranked[::-1][:MOST_VALUES]):
                gains = self._gains_within(np.cumsum(own[order], axis=0), total, ridge)
                gains -= self.sample.penalty.cost * np.arange(len(order))
                if last := int(gains.argmax()):
                    group = tuple(names[i] for i in sorted(order[: last + 1]))
                    yield gains[last], Among(name, group)
