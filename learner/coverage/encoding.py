"""Encode the examples once, as the rows for which each simple condition holds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce

import numpy as np

from learner.coverage import kernels
from learner.coverage.binning import Cut
from learner.coverage.kernels import Bits, Covers, Ints
from learner.coverage.rollup import Graph, Rollup
from learner.coverage.rollup_kernels import roll_up
from learner.data.examples import IRRELEVANT, KNOWN, Examples, Mask, Sets
from learner.data.schema import Attribute
from learner.rules.conditions import Among, Condition, Conjunction, Has, holds

# Below one row in this many, a list of rows is quicker to count than a bitset, and far smaller.
SPARSE = 256
# The absence of a concept or value is worth searching only if this share of the rows has it.
COMMON = 0.05
CACHE_BYTES = 500_000_000


class Encoding:
    """The examples for one class against the rest.

    `literals[i]` holds for the rows of column i of `covers`. Any other condition can be turned
    into a bitset too, by `cover`.
    """

    def __init__(
        self,
        examples: Examples,
        positive: Mask,
        cuts: Mapping[str, Sequence[Cut]],
        min_depth: int = 0,
    ) -> None:
        self.examples, self.schema = examples, examples.schema
        self.positive, self.cuts = positive, cuts
        self.positives, self.negatives = int(positive.sum()), int((~positive).sum())
        self.split = -(-self.positives // 64)
        self.row_at: Ints = np.full(64 * (self.split - -self.negatives // 64), -1, np.int32)
        """The row at each bit position; -1 pads each class to a whole word."""
        self.row_at[: self.positives] = np.flatnonzero(positive)
        self.row_at[64 * self.split :][: self.negatives] = np.flatnonzero(~positive)
        self.everyone = np.packbits(self.row_at >= 0, bitorder="little").view(np.uint64)

        sets = {a.name: examples.sets(a.name) for a in self.schema.attributes if a.holds_concepts}
        self.graph = Graph.above([n for s in sets.values() for n in s.nodes], self.schema.hierarchy)
        self._rollups = {name: Rollup.of(s, self.graph, min_depth) for name, s in sets.items()}
        self._first: dict[str, int] = {}
        self._irrelevant = {name: self.pack(s.state == IRRELEVANT) for name, s in sets.items()}
        self._cache: dict[Condition, Bits] = {}
        self.literals: list[Condition] = []
        self._fill()

    def pack(self, mask: Mask) -> Bits:
        return np.packbits(mask[self.row_at], bitorder="little").view(np.uint64) & self.everyone

    def rows(self, bits: Bits) -> Ints:
        """Return the rows of a bitset: the positives in order, then the negatives."""
        return self.row_at[kernels.positions_of(bits)]

    def count(self, bits: Bits, within: Bits | None = None) -> tuple[int, int]:
        """Return the positives and negatives of a bitset."""
        return kernels.count_both(bits, bits if within is None else within, self.split)

    def column(self, attribute: str, concept: str) -> int:
        """Return the concept's column, or -1 if no row has it or rules may not use it."""
        node = self.graph.number.get(concept)
        own = -1 if node is None else int(self._rollups[attribute].column_of[node])
        return own if own < 0 else self._first[attribute] + own

    def cover(self, condition: Condition) -> Bits:
        """Return the rows that meet a condition. The caller must not change the bitset."""
        bits = self._cache.get(condition)
        if bits is None:
            if len(self._cache) * self.everyone.nbytes > CACHE_BYTES:
                self._cache.clear()
            bits = self._cache[condition] = self._compute(condition)
        return bits

    def cover_all(self, conditions: Iterable[Condition], exception: Conjunction = ()) -> Bits:
        """Return the rows that meet all the conditions, and not all of the exception."""
        bits = reduce(np.bitwise_and, map(self.cover, conditions), self.everyone)
        return bits & ~self.cover_all(exception) if exception else bits

    def _compute(self, condition: Condition) -> Bits:
        if isinstance(condition, Has):
            column = self.column(condition.attribute, condition.concept)
            if column >= 0 and condition.present:
                return self._stored(column)
            if column >= 0 and _is_complete(self.examples.sets(condition.attribute)):
                return self.everyone & ~self._stored(column)
        return self.pack(holds(condition, self.examples))

    def _stored(self, column: int) -> Bits:
        dense, slot, starts, positions, _ = self.covers
        if slot[column] >= 0:
            bits: Bits = dense[slot[column]]
            return bits
        return kernels.bits_of(positions[starts[column] : starts[column + 1]], len(self.everyone))

    def _fill(self) -> None:
        """Lay out the columns: the concepts, then the literals that are always bitsets."""
        size = self.examples.size
        sizes, nodes = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
        others: list[Condition] = []
        for name, rollup in self._rollups.items():
            self._first[name] = len(self.literals)
            concepts = [self.graph.nodes[head] for head in rollup.heads.tolist()]
            self.literals += [Has(name, concept) for concept in concepts]
            rare = (rollup.support * SPARSE < size) & ~self._irrelevant[name].any()
            sizes.append(np.where(rare, rollup.support, 0))
            nodes.append(rollup.heads)
            common = np.flatnonzero(rollup.support >= COMMON * size)
            others += [Has(name, concepts[column], present=False) for column in common]
        for attribute in self.schema.attributes:
            others += self._value_literals(attribute)

        absent = [self.graph.number[c.concept] if isinstance(c, Has) else -1 for c in others]
        self.nodes: Ints = np.concatenate([*nodes, np.array(absent, np.int32)])
        """For each column its concept's number in `graph`, or -1."""
        listed = np.concatenate([*sizes, np.zeros(len(others), np.int64)])
        slot = np.where(listed == 0, np.cumsum(listed == 0) - 1, -1).astype(np.int32)
        self.covers = Covers(
            np.zeros(((listed == 0).sum(), len(self.everyone)), np.uint64),
            slot,
            np.concatenate([[0], np.cumsum(listed)]),
            np.empty(listed.sum(), np.int32),
            self.split,
        )
        for name, rollup in self._rollups.items():
            first = self._first[name]
            roll_up(rollup.rows, rollup.lineage, self.row_at, first, self.covers)
            if self._irrelevant[name].any():
                self.covers.dense[slot[first : first + len(rollup.heads)]] |= self._irrelevant[name]
        for literal in others:
            stored = self.covers.dense[slot[len(self.literals)]]
            stored[:] = self._compute(literal)
            self._cache[literal] = stored
            self.literals.append(literal)
        place = {attribute.name: index for index, attribute in enumerate(self.schema.attributes)}
        self.groups: Ints = np.array([place[c.attribute] for c in self.literals], np.int32)
        """For each column the number of its attribute."""

    def _value_literals(self, attribute: Attribute) -> Iterator[Condition]:
        name, domain = attribute.name, attribute.domain
        if attribute.kind == "numeric":
            for cut in self.cuts[name]:
                yield from cut.sides(name)
        elif attribute.kind == "ordinal":
            for cut_at in range(1, len(domain)):
                yield from (Among(name, domain[:cut_at]), Among(name, domain[cut_at:]))
        elif attribute.kind == "nominal":
            for value, count in zip(domain, self.examples.frequencies(name), strict=True):
                if count > 1 or (count and len(domain) <= 1 / COMMON):
                    yield Among(name, (value,))
                if len(domain) > 2 and count >= COMMON * self.examples.size:
                    yield Among(name, tuple(other for other in domain if other != value))


def _is_complete(sets: Sets) -> bool:
    return sets.unsure is None and not (sets.state != KNOWN).any()
