"""The terms that a model may hold, each in its most readable form."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from learner.coverage.binning import roundest
from learner.coverage.encoding import Encoding
from learner.coverage.kernels import ONE, Bits
from learner.data.examples import Floats
from learner.regression.kernels import Design
from learner.rules.conditions import Condition, Conjunction, Has, conjunction, has_kin, is_empty
from learner.rules.model import Linear
from learner.rules.prediction import linear_values
from learner.settings import Settings

MAX_CONDITIONS = 3
FEWEST_ROWS = 3
CACHE_BYTES = 100_000_000
# A linear term is clipped at these quantiles and scaled like a typical rule, as in RuleFit.
CLIP = 0.025
LINEAR_SPREAD = 0.4
# What an absent concept costs beyond a present one, in conditions.
ABSENCE = 0.5


@dataclass(frozen=True, eq=False)
class Term:
    conditions: Conjunction
    bits: Bits
    key: int
    """Equal for two terms that cover the same rows, or each the rows that the other leaves."""
    complexity: float = 1.0
    linear: Linear | None = None
    values: Floats | None = None
    """A linear term's value at each position, scaled to LINEAR_SPREAD."""


class TermFactory:
    """Makes the terms for one class."""

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        self.encoding = encoding
        self.max_conditions = settings.max_conditions or MAX_CONDITIONS
        self.min_support = settings.min_support or 0
        self.bias = Term((), encoding.everyone, 0, complexity=0)
        self.linear = list(self._linear_terms()) if settings.linear else []
        self._cached = lru_cache(CACHE_BYTES // (encoding.everyone.nbytes + 1000))(self._rule)

    def rule(self, conditions: Iterable[Condition]) -> Term | None:
        """Return the rule without its idle conditions, or None if no model may hold it."""
        return self._cached(conjunction(conditions))

    def _rule(self, conditions: Conjunction) -> Term | None:
        encoding = self.encoding
        bits = encoding.cover_all(conditions)
        p, n = encoding.count(bits)
        if p < self.min_support or not FEWEST_ROWS <= p + n < encoding.examples.size:
            return None
        for condition in conditions if len(conditions) > 1 else ():
            others = tuple(other for other in conditions if other != condition)
            if encoding.count(encoding.cover_all(others)) == (p, n):
                return self._cached(others)
        absent = sum(map(is_absence, conditions))
        if absent > 1 or has_kin(conditions, encoding.schema.hierarchy):
            return None
        if any(map(is_empty, conditions)):
            return None
        side = encoding.everyone & ~bits if bits[0] & ONE else bits
        return Term(conditions, bits, hash(side.tobytes()), len(conditions) + ABSENCE * absent)

    def _linear_terms(self) -> Iterator[Term]:
        examples = self.encoding.examples
        for attribute in examples.schema.attributes:
            if attribute.kind != "numeric":
                continue
            values = examples.values(attribute.name).values
            known = values[np.isfinite(values)]
            if not len(known):
                continue
            low, high = np.quantile(known, [CLIP, 1 - CLIP], method="nearest").tolist()
            if not ((low < known) & (known < high)).any():
                continue  # with two values it is a rule
            mean, slack = np.clip(known, low, high).mean(), (high - low) / 100
            centre = roundest(mean - slack, mean + slack)
            column = linear_values(Linear(attribute.name, low, high, centre), examples)
            linear = Linear(attribute.name, low, high, centre, float(column.std()))
            scaled = column[self.encoding.row_at] * (LINEAR_SPREAD / linear.spread)
            bits = self.encoding.pack(~np.isnan(values))
            yield Term((), bits, hash(scaled.tobytes()), linear=linear, values=scaled)


def is_absence(condition: Condition) -> bool:
    return isinstance(condition, Has) and not condition.present


def distinct(terms: Iterable[Term | None], besides: Iterable[Term] = ()) -> list[Term]:
    """Keep the simplest of each set of duplicates and complements, and the first among equals."""
    taken = {term.key for term in besides}
    kept: dict[int, Term] = {}
    for term in terms:
        if term is None or term.key in taken:
            continue
        if term.key not in kept or term.complexity < kept[term.key].complexity:
            kept[term.key] = term
    return list(kept.values())


def design_of(terms: Sequence[Term]) -> Design:
    values = [term.values for term in terms if term.values is not None]
    linear = np.array([term.values is not None for term in terms])
    slot = np.where(linear, np.cumsum(linear) - 1, -1).astype(np.int32)
    bits = np.array([term.bits for term in terms])
    return Design(bits, slot, np.array(values).reshape(len(values), 64 * bits.shape[1]))
