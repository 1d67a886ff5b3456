"""The terms that a model may hold, each in its most readable form."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from weakref import proxy

import numpy as np
from scipy.sparse import csr_array, vstack

from learner.coverage.binning import roundest
from learner.coverage.encoding import Encoding, is_redundant_count
from learner.coverage.kernels import ONE, Bits
from learner.data.examples import Examples, Floats
from learner.errors import InputError
from learner.regression.kernels import TermMatrix
from learner.regression.steps import Span, Steps
from learner.rules.conditions import (
    Between,
    Condition,
    Conjunction,
    HasAny,
    concepts_of,
    conjunction,
    has_kin,
    holds,
    is_absence,
    is_empty,
    length,
)
from learner.rules.model import Linear, Rule
from learner.rules.prediction import linear_values
from learner.settings import Settings

MAX_CONDITIONS = 3
MOST_ALTERNATIVES = 4
FEWEST_ROWS = 3
CACHE_BYTES = 100_000_000
# A linear term is clipped at these quantiles and scaled like a typical rule, as in RuleFit.
CLIP = 0.025
LINEAR_SPREAD = 0.4
# What an absent concept costs beyond a present one, and steps beyond a threshold, in conditions.
ABSENCE, STEPS = 1.5, 0.1


@dataclass(frozen=True, eq=False)
class Term:
    conditions: Conjunction
    bits: Bits
    key: int
    """Equal for two terms that cover the same rows, or complementary rows."""
    complexity: float = 1.0
    linear: Linear | None = None
    values: Floats | None = None
    """A linear term's value at each position, times `unit`."""
    unit: float = 1.0
    """The factor that makes a linear term about as large as a rule, for the ridge penalty."""
    span: Span | None = None
    sign: int = 0
    """1 or -1 if the coefficient may not have the other sign."""


class TermFactory:
    """Makes the terms for one class."""

    def __init__(self, encoding: Encoding, settings: Settings, fixed: Sequence[Rule] = ()) -> None:
        self.encoding = encoding
        self.max_conditions = settings.max_conditions or MAX_CONDITIONS
        self.min_support = settings.min_support or 0
        bias = Term((), encoding.everyone, 0, complexity=0)
        self.fixed = (bias, *(replace(self.given(rule), complexity=0, sign=0) for rule in fixed))
        """The terms of every model, the bias first. They have no cost."""
        self.linear = list(self._linear_terms()) if settings.linear else []
        # A cache of bound methods would be a reference cycle, which keeps the encoding alive.
        own, size = proxy(self), encoding.everyone.nbytes
        self._cached = lru_cache(CACHE_BYTES // (size + 1000))(partial(TermFactory._rule, own))
        self.stepped = lru_cache(CACHE_BYTES // (64 * size))(partial(TermFactory._stepped, own))

    @cached_property
    def steps(self) -> Steps:
        return Steps(self.encoding, numbers=not self.linear)

    def rule(self, conditions: Iterable[Condition]) -> Term | None:
        """Return the rule without its redundant conditions, or None if no model may hold it."""
        return self._cached(conjunction(conditions))

    def either(self, one: Condition, other: Condition) -> HasAny | None:
        """Return `one or other`, if both ask for concepts, none of which lies under another."""
        if not all(concepts_of(c) and not is_absence(c) for c in (one, other)):
            return None
        concepts = tuple(sorted((*concepts_of(one), *concepts_of(other))))
        if one.attribute != other.attribute or len(concepts) > MOST_ALTERNATIVES:
            return None
        kin = has_kin((one, other), self.encoding.schema.hierarchy)
        return None if kin else HasAny(one.attribute, concepts)

    def children(self, attribute: str, concept: str) -> list[str]:
        """Return the concepts one level down that a rule may name."""
        children = self.encoding.schema.hierarchy.children.get(concept, ())
        return sorted(child for child in children if self.encoding.column(attribute, child) >= 0)

    def given(self, rule: Rule) -> Term:
        """Return the term of a rule that the user wrote, however few rows it covers."""
        encoding, linear = self.encoding, rule.linear
        if linear:
            term = self._linear(linear if linear.step else self._centred(linear), encoding.examples)
        else:
            bits = encoding.cover_all(rule.conditions, rule.exception)
            # A rule that always holds would share the bias. With values of 0 it gets no weight.
            constant = np.zeros(64 * len(bits)) if (bits == encoding.everyone).all() else None
            term = Term(rule.conditions, bits, self._key(bits), values=constant)
        return replace(term, sign=given_sign(rule, encoding))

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
        # An absence alone is the same model as the presence with the opposite sign.
        if absent > (len(conditions) > 1) or has_kin(conditions, encoding.schema.hierarchy):
            return None
        if any(is_empty(c) or is_redundant_count(c, encoding.schema) for c in conditions):
            return None
        if (sign := encoding.signs.of(conditions)) is None:
            return None
        complexity = length(conditions) + ABSENCE * absent
        return Term(conditions, bits, self._key(bits), complexity, sign=sign)

    def _key(self, bits: Bits) -> int:
        # Where terms may only rise, a rule cannot stand for its complement.
        flipped = bits[0] & ONE and not self.encoding.signs.constraints.additive
        return hash((self.encoding.everyone & ~bits if flipped else bits).tobytes())

    def _stepped(self, span: Span) -> Term | None:
        linear, examples = self.steps.linear(span), self.steps.examples
        if span.last == span.first + 1:
            condition = Between(linear.attribute, linear.high, None)
            bits = self.encoding.pack(holds(condition, examples))
            term = Term((condition,), bits, self._key(bits))
        else:
            term = self._linear(linear, examples)
        p, n = self.encoding.count(term.bits)
        sign = self.encoding.signs.of_slope(examples.schema[linear.attribute])
        if p < self.min_support or p + n < FEWEST_ROWS or sign is None:
            return None
        return replace(term, span=span, complexity=1 + STEPS, sign=sign)

    def _linear_terms(self) -> Iterator[Term]:
        examples = self.encoding.examples
        for attribute in examples.schema.attributes:
            sign = self.encoding.signs.of_slope(attribute)
            if attribute.kind != "numeric" or attribute.is_date or sign is None:
                continue
            values = examples.values(attribute.name).values
            known = values[np.isfinite(values)]
            if not len(known):
                continue
            low, high = np.quantile(known, [CLIP, 1 - CLIP], method="nearest").tolist()
            if not ((low < known) & (known < high)).any():
                continue  # with two values it is a rule
            linear = self._centred(Linear(attribute.name, low, high, low))
            yield replace(self._linear(linear, examples), sign=sign)

    def _centred(self, linear: Linear) -> Linear:
        """Move the centre to a round number near the mean, which unknown values then stand for."""
        values = self.encoding.examples.values(linear.attribute).values
        known = np.clip(values[~np.isnan(values)], linear.low, linear.high)
        mean, slack = known.mean() if len(known) else linear.low, (linear.high - linear.low) / 100
        return replace(linear, centre=roundest(mean - slack, mean + slack))

    def _linear(self, linear: Linear, examples: Examples) -> Term:
        encoding = self.encoding
        column = linear_values(linear, examples)
        spread = float(column.std()) if np.ptp(column) else 0.0
        if linear.step:
            unit, counted = 1 / max(np.ptp(column), 1) ** 0.5, column != 0
        else:
            unit = LINEAR_SPREAD / (spread or 1)
            counted = ~np.isnan(examples.values(linear.attribute).values)
        values = column[encoding.row_at] * (unit if spread else 0)
        linear, key = replace(linear, spread=spread), hash(values.tobytes())
        return Term((), encoding.pack(counted), key, linear=linear, values=values, unit=unit)


def given_sign(rule: Rule, encoding: Encoding) -> int:
    """Return the sign to which a given rule is held, and refuse one that is ruled out."""
    signs, linear = encoding.signs, rule.linear
    if linear:
        sign = signs.of_slope(encoding.schema[linear.attribute])
    else:
        sign = signs.of(rule.conditions, rule.exception)
    if sign is None:
        names = [linear.attribute] if linear else [c.attribute for c in rule.every_condition]
        raise InputError(
            f"A given rule on {', '.join(dict.fromkeys(names))} names what --ban forbids, or is "
            "held both ways by --raises and --lowers. Change the rule or the flag."
        )
    return sign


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


def sparse_columns(terms: Sequence[Term], size: int) -> csr_array:
    """Return the terms as a sparse matrix: `size` rows in bit order, and a column for each."""
    columns = [csr_array((0, size))]
    for term in terms:
        met = np.unpackbits(term.bits.view(np.uint8), bitorder="little").astype(float)
        columns.append(csr_array((met if term.values is None else term.values * met)[None]))
    return vstack(columns).T.tocsr()


def matrix_of(terms: Sequence[Term]) -> TermMatrix:
    """Return the matrix that has a column for each term."""
    values = [term.values for term in terms if term.values is not None]
    linear = np.array([term.values is not None for term in terms])
    slot = np.where(linear, np.cumsum(linear) - 1, -1).astype(np.int32)
    bits = np.array([term.bits for term in terms])
    return TermMatrix(bits, slot, np.array(values).reshape(len(values), 64 * bits.shape[1]))
