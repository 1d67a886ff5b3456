"""Terms that rise in whole steps: each decade of age, or each code under a concept."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from math import floor, log10
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from learner.coverage import kernels
from learner.coverage.encoding import Encoding
from learner.coverage.kernels import Bits, Lists
from learner.data.examples import Examples, Floats
from learner.data.schema import Attribute, CountUnder
from learner.regression.kernels import histogram
from learner.rules.conditions import Has
from learner.rules.model import Linear
from learner.rules.prediction import linear_values

MOST_STEPS = 12
# A number's steps leave out this share of its values at each end, and a count's at the top.
TAIL = 0.005
# Codes under a concept are counted only if this many rows, and this share, have several.
FEWEST_SEVERAL, LEAST_SHARE = 10, 0.002
MOST_COUNTS = 150

RANGES = list(combinations(range(MOST_STEPS + 1), 2))
"""The first and last step of each range that a term may span."""
SHAPES = np.array([np.clip(np.arange(MOST_STEPS + 1), low, high) - low for low, high in RANGES])
"""For each range, the term's value at each step."""


class Span(NamedTuple):
    """A range of the steps of one of `Steps.scales`."""

    scale: int
    first: int
    last: int


class Steps:
    """Each row's step on every number and count, listed so that one pass sums over them all."""

    def __init__(self, encoding: Encoding, *, numbers: bool) -> None:
        examples, attributes = encoding.examples, encoding.schema.attributes
        numeric = sorted(a.name for a in attributes if numbers and _is_quantity(a))
        self.scales = [scale for name in numeric if (scale := round_steps(name, examples))]
        """For each number, then each count, the term that spans all its steps."""
        blocks = [csr_array((examples.size, 0), dtype=np.int8)]
        for scale in self.scales:
            blocks.append(csr_array(linear_values(scale, examples)[:, None].astype(np.int8)))
        self.counts: dict[Has, int] = {}
        """The scale that counts the codes under each concept."""
        for name in sorted(a.name for a in attributes if a.is_countable):
            concepts, counts = _counts(encoding, name)
            blocks.append(counts)
            for concept, column in zip(concepts, counts.T.tocsr(), strict=True):
                count = CountUnder(name, concept).as_attribute()
                top = max(round(np.quantile(column.data, 1 - TAIL)), 2)
                self.counts[Has(name, concept)] = len(self.scales)
                self.scales.append(Linear(count.name, 0.0, float(top), 0.0, step=1.0))
                attributes += (count,)
        schema = replace(encoding.schema, attributes=tuple(dict.fromkeys(attributes)))
        self.examples = examples.under(schema)
        """The examples with the counts, which the encoding does not know, as attributes."""

        steps = hstack(blocks, "csr")[encoding.row_at]
        items = steps.indices * (MOST_STEPS + 1) + steps.data
        self._lists = Lists(steps.indptr.astype(np.int64), items.astype(np.int32))
        self.tops = np.array([round((s.high - s.low) / s.step) for s in self.scales], np.intp)
        first, last = np.transpose(RANGES)
        counted = np.isin(np.arange(len(self.scales)), list(self.counts.values()))[:, None]
        # The encoding has its own conditions for one step of a number, or the first of a count.
        single = (last == first + 1) & ~(counted & (first > 0))
        late = counted & (first > 0) & (last > first + 1)
        named = [encoding.signs.of_slope(schema[s.attribute]) is not None for s in self.scales]
        self.allowed = (last <= self.tops[:, None]) & ~single & ~late & np.c_[named].astype(bool)
        """Scales by `RANGES`. A count starts from the first code, unless it is a threshold."""

    def sums(self, within: Bits, residuals: Floats, variances: Floats) -> tuple[Floats, ...]:
        """Return sums of residual * x, variance * x and variance * x^2, by scale and range of x."""
        size = len(self.scales) * (MOST_STEPS + 1)
        sums = histogram(self._lists, within, residuals, variances, size)[:-1]
        residual, variance = sums.T.reshape(2, -1, MOST_STEPS + 1)
        return residual @ SHAPES.T, variance @ SHAPES.T, variance @ SHAPES.T**2

    def linear(self, span: Span) -> Linear:
        scale = self.scales[span.scale]
        low, high = (_tidy(scale.low + end * scale.step) for end in (span.first, span.last))
        return replace(scale, low=low, high=high, centre=low)

    def neighbours(self, span: Span) -> Iterator[Span]:
        """Yield the spans that start or end one step away."""
        scale, first, last = span
        for ends in ((first - 1, last), (first + 1, last), (first, last - 1), (first, last + 1)):
            if ends in RANGES and self.allowed[scale, RANGES.index(ends)]:
                yield Span(scale, *ends)


def _is_quantity(attribute: Attribute) -> bool:
    """Say whether a number gets steps. Dates do not, and counts under concepts get their own."""
    return attribute.kind == "numeric" and not attribute.is_date and not attribute.counts_concept


def round_steps(name: str, examples: Examples) -> Linear | None:
    """Return a linear term in at most MOST_STEPS round steps, or None if the number has none."""
    values = examples.values(name).values
    known = values[np.isfinite(values)]
    if not len(known):
        return None
    low, high = np.quantile(known, [TAIL, 1 - TAIL], method="nearest").tolist()
    # With two values it is a condition, and steps too fine for a float would not count rightly.
    if not ((low < known) & (known < high)).any() or not 1e-9 * abs(low) < high - low < 1e300:
        return None
    power = 10.0 ** floor(log10((high - low) / MOST_STEPS))
    least = float((known == np.floor(known)).all())
    sizes = (_tidy(max(power * digit, least)) for digit in (1, 2, 5, 10, 20))
    step = next(size for size in sizes if high / size - floor(low / size) <= MOST_STEPS)
    low, high = (_tidy(floor(end / step) * step) for end in (low, high))
    return Linear(name, low, high, low, step=step)


def _tidy(number: float) -> float:
    return float(f"{number:.12g}")


def _counts(encoding: Encoding, attribute: str) -> tuple[list[str], csr_array]:
    """Return the concepts under which rows most often have several codes, and each row's counts."""
    sets = encoding.examples.sets(attribute)
    fewest = max(FEWEST_SEVERAL, LEAST_SHARE * encoding.examples.size)
    support = kernels.count_columns(encoding.covers, encoding.everyone).sum(axis=1)
    common = [encoding.literals[column] for column in np.flatnonzero(support >= fewest)]
    concepts = [
        c.concept for c in common if isinstance(c, Has) and c.present and c.attribute == attribute
    ]
    members = encoding.members(attribute, concepts)
    counts = sets.present.astype(bool) @ members
    several = np.bincount(counts.indices[counts.data > 1], minlength=len(concepts))
    kept = np.argsort(-several, kind="stable")[: min(MOST_COUNTS, (several >= fewest).sum())]
    counts.data = np.minimum(counts.data, MOST_STEPS).astype(np.int8)
    return [concepts[index] for index in kept], counts[:, kept]
