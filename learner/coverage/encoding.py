"""Encode the examples once, as the rows for which each simple condition holds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial, reduce
from itertools import repeat
from operator import call

import numpy as np
from scipy.sparse import csr_array

from learner.constraints import NO_CONSTRAINTS, Constraints, Signs
from learner.coverage import kernels
from learner.coverage.binning import Cut
from learner.coverage.kernels import Bits, Covers, Ints, Kinship, Lists, Longs
from learner.coverage.rollup import rollups_of, unsigned
from learner.coverage.rollup_kernels import list_rows, mark_rows
from learner.data.examples import IRRELEVANT, KNOWN, Examples, Indices, Mask, row_sums
from learner.data.factorize import Factorized
from learner.data.schema import Attribute, Schema
from learner.rules.conditions import (
    Among,
    Between,
    Condition,
    Conjunction,
    Has,
    HasAny,
    holds,
    value_holds,
)
from learner.threads import chunks, parallel

# Below one row in this many, a list of rows is quicker to count than a bitset, and far smaller.
SPARSE = 256
# In a table of so many rows the bitsets fill most of the memory, and lists take over sooner.
MANY_ROWS, SPARSE_IF_MANY = 500_000, 64
# The absence of a concept or value is worth searching only if this share of the rows has it.
COMMON = 0.05
CACHE_BYTES = 200_000_000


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
        constraints: Constraints = NO_CONSTRAINTS,
    ) -> None:
        self.examples, self.schema = examples, examples.schema
        self.positive, self.cuts = positive, cuts
        self.signs = Signs(constraints, self.schema)
        self.positives, self.negatives = int(positive.sum()), int((~positive).sum())
        self.split = -(-self.positives // 64)
        self.row_at: Ints = np.full(64 * (self.split - -self.negatives // 64), -1, np.int32)
        """The row at each bit position; -1 pads each class to a whole word."""
        self.row_at[: self.positives] = np.flatnonzero(positive)
        self.row_at[64 * self.split :][: self.negatives] = np.flatnonzero(~positive)
        self.everyone = _packed(self.row_at >= 0)

        self.graph, self._rollups = rollups_of(examples, min_depth)
        self._first: dict[str, int] = {}
        self._known = {name: self.pack(examples[name].state == KNOWN) for name in self._rollups}
        self._irrelevant = {
            a.name: self.pack(examples[a.name].state == IRRELEVANT) for a in self.schema.attributes
        }
        self._by_position: dict[str, Factorized] = {}
        self._columns: dict[Condition, int] = {}
        """The column of each literal that names no concept as present."""
        self._cache: dict[Condition, Bits] = {}
        self.literals: list[Condition] = []
        self._fill()

    @cached_property
    def position_of(self) -> Ints:
        """The bit position of each row."""
        positions = np.empty(self.examples.size, np.int32)
        positions[self.rows(self.everyone)] = kernels.positions_of(self.everyone)
        return positions

    def pack(self, mask: Mask) -> Bits:
        if not mask.any():  # as for the cells that are irrelevant, in nearly every table
            return np.zeros_like(self.everyone)
        return _packed(mask.take(self.row_at)) & self.everyone

    def rows(self, bits: Bits) -> Ints:
        """Return the rows of a bitset: the positives in order, then the negatives."""
        return self.row_at[kernels.positions_of(bits)]

    def count(self, bits: Bits, within: Bits | None = None) -> tuple[int, int]:
        """Return the positives and negatives of a bitset."""
        return kernels.count_both(bits, bits if within is None else within, self.split)

    def count_some(self, columns: Ints, within: Bits) -> Longs:
        """Return `kernels.count_some` for many columns, of which each thread takes a part."""
        parts = (columns[part] for part in chunks(len(columns), 512))
        return np.concatenate(
            parallel(partial(kernels.count_some, self.covers, within=within), parts)
        )

    def column(self, attribute: str, concept: str) -> int:
        """Return the concept's column, or -1 if no row has it or rules may not use it."""
        node = self.graph.number.get(concept)
        if node is None or attribute not in self._rollups:
            return -1
        own = int(self._rollups[attribute].column_of[node])
        return own if own < 0 else self._first[attribute] + own

    def values_under(self, attribute: str, concept: str) -> Mask:
        """Say for each recorded value of the attribute whether it lies at or under the concept."""
        return self.graph.under(concept)[self._rollups[attribute].values]

    def members(self, attribute: str, concepts: Sequence[str]) -> csr_array:
        """Return the attribute's recorded values by these concepts: 1 where one lies under one."""
        starts, items = self.graph.ancestors
        above = csr_array((np.ones(len(items), np.int32), items, starts), (len(starts) - 1,) * 2)
        return above[self._rollups[attribute].values][:, [self.graph.number[c] for c in concepts]]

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
        name = condition.attribute
        if condition in self._columns:
            return self._stored(self._columns[condition])
        match condition:
            case HasAny(_, concepts):
                return reduce(np.bitwise_or, (self.cover(Has(name, each)) for each in concepts))
            case Has(_, concept, True) if (column := self.column(name, concept)) >= 0:
                return self._stored(column)
            case Has(_, concept, True):
                met = row_sums(self.examples.sets(name).present, self.values_under(name, concept))
                return self.pack(met) | self._irrelevant[name]
            case Has(_, concept) if self.examples.sets(name).unsure is None:
                return self._known[name] & ~self.cover(Has(name, concept)) | self._irrelevant[name]
            case Between() | Among():
                values, places = self.by_position(name)
                met = _lookup(value_holds(condition, values, self.schema), places)
                return _packed(met) & self.everyone | self._irrelevant[name]
        return self.pack(holds(condition, self.examples))

    def by_position(self, name: str) -> Factorized:
        """Return a plain attribute's distinct values, and which is at each bit position."""
        if name not in self._by_position:
            values, places = self.examples.values(name).factorized
            self._by_position[name] = Factorized(values, places.take(self.row_at))
        return self._by_position[name]

    def _stored(self, column: int) -> Bits:
        dense, slot, starts, positions, _ = self.covers
        if slot[column] >= 0:
            bits: Bits = dense[slot[column]]
            return bits
        return kernels.bits_of(positions[starts[column] : starts[column + 1]], len(self.everyone))

    def _fill(self) -> None:
        """Lay out the columns: the concepts, then the literals that are always bitsets."""
        size = self.examples.size
        sparse = SPARSE if size < MANY_ROWS else SPARSE_IF_MANY
        sizes, nodes = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
        others: list[Condition] = []
        # By name, so that ties are not broken by the order of the table's columns.
        for name, rollup in sorted(self._rollups.items()):
            self._first[name] = len(self.literals)
            concepts = [self.graph.nodes[head] for head in rollup.heads.tolist()]
            self.literals += map(Has, repeat(name), concepts)
            rare = (rollup.support * sparse < size) & ~self._irrelevant[name].any()
            sizes.append(np.where(rare, rollup.support, 0))
            nodes.append(rollup.heads)
            common = np.flatnonzero(rollup.support >= COMMON * size)
            if not self.schema[name].first_of:
                others += [Has(name, concepts[column], present=False) for column in common]
        self.absences = slice(len(self.literals), len(self.literals) + len(others))
        """Where the absences are among the literals."""
        for attribute in sorted(self.schema.attributes, key=lambda each: each.name):
            others += self._value_literals(attribute)

        absent = [self.graph.number[c.concept] if isinstance(c, Has) else -1 for c in others]
        nodes.append(np.array(absent, np.int32))
        listed = np.concatenate([*sizes, np.zeros(len(others), np.int64)])
        slot = np.where(listed == 0, np.cumsum(listed == 0) - 1, -1).astype(np.int32)
        self.covers = Covers(
            np.zeros(((listed == 0).sum(), len(self.everyone)), np.uint64),
            slot,
            np.concatenate([[0], np.cumsum(listed)]),
            np.empty(listed.sum(), np.int32),
            self.split,
        )
        self._roll_up()
        for literal in others:
            self.covers.dense[slot[len(self.literals)]] = self._compute(literal)
            self._columns[literal] = len(self.literals)
            self.literals.append(literal)
        place = {attribute.name: index for index, attribute in enumerate(self.schema.attributes)}
        groups = np.array([place[literal.attribute] for literal in self.literals], np.int32)
        self.kinship = Kinship(groups, np.concatenate(nodes), self.graph.ancestors)

    def _roll_up(self) -> None:
        """Enter each row under all the concepts above its values."""
        covers, tasks, bitsets = self.covers, [], {}
        for name, rollup in self._rollups.items():
            rows, lineage, first = rollup.rows, rollup.lineage, self._first[name]
            slot = covers.slot[first : first + len(rollup.heads)]
            offset = np.count_nonzero(covers.slot[:first] >= 0)
            dense = bitsets[name] = covers.dense[offset : offset + np.count_nonzero(slot >= 0)]
            is_listed = slot[lineage.items] < 0
            columns = _only(lineage, is_listed, lineage.items + first)
            slots = _only(lineage, ~is_listed, slot[lineage.items] - offset)
            tasks.append(partial(list_rows, rows, columns, self.row_at, covers))
            for words in chunks(len(self.everyone), kernels.BLOCK):
                tasks.append(
                    partial(mark_rows, rows, slots, self.row_at, dense, words.start, words.stop)
                )
        parallel(call, tasks)
        for name, dense in bitsets.items():
            if self._irrelevant[name].any():
                dense |= self._irrelevant[name]

    def _value_literals(self, attribute: Attribute) -> Iterator[Condition]:
        name, domain = attribute.name, attribute.domain
        if attribute.kind == "numeric":
            sides = (side for cut in self.cuts[name] for side in cut.sides(name))
            yield from (side for side in sides if not is_redundant_count(side, self.schema))
        elif attribute.kind == "ordinal":
            for cut_at in range(1, len(domain)):
                yield from (Among(name, domain[:cut_at]), Among(name, domain[cut_at:]))
        elif attribute.kind == "nominal":
            for value, rows in zip(domain, self.examples.frequencies(name), strict=True):
                if rows > 1 or (rows and len(domain) <= 1 / COMMON):
                    yield Among(name, (value,))
                if len(domain) > 2 and rows >= COMMON * self.examples.size:
                    yield Among(name, tuple(other for other in domain if other != value))


def is_redundant_count(condition: Condition, schema: Schema) -> bool:
    """Say whether a bound on a count under a concept only restates an absence or a presence."""
    if not (isinstance(condition, Between) and schema[condition.attribute].counts_concept):
        return False
    return condition.high is not None or (condition.low or 0) <= 1


def _only(lists: Lists, kept: Mask, items: Indices) -> Lists:
    """Return the lists with these items in the place of their own, and of those the `kept`."""
    return unsigned(np.append(0, kept.cumsum())[lists.starts], items[kept])


def _lookup(table: Mask, places: Indices) -> Mask:
    """Return `table[places]`. One run of true values, as a range has, needs only comparisons."""
    true = np.flatnonzero(table).tolist()
    if true and true[-1] - true[0] == len(true) - 1:
        return (places >= true[0]) & (places <= true[-1])
    return table.take(places)


def _packed(by_position: Mask) -> Bits:
    return np.packbits(by_position, bitorder="little").view(np.uint64)
