"""Examples as one column of arrays for each attribute."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from learner.data.factorize import Factorized, factorize, looked_up
from learner.data.schema import Construction, CountAcross, CountUnder, Equality, Schema
from learner.threads import chunks, parallel

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indices = NDArray[np.integer[Any]]
Rows = Indices | slice

# The state of a cell. No condition holds for an unknown or inapplicable value; all hold for an
# irrelevant one. Unknown differs from not applicable in that it could have been any value.
KNOWN, UNKNOWN, NOT_APPLICABLE, IRRELEVANT = range(4)
# Sets are summed for so many rows at a time, which bounds the scratch memory.
_STEP = 32_768


@dataclass(frozen=True)
class Values:
    """A plain column: numbers, or indices into the domain (-1 if outside). NaN if unknown."""

    factorized: Factorized
    """The distinct values, some of which no row may have. A row's place among them is small."""
    state: NDArray[np.int8]

    @classmethod
    def of(cls, values: Floats, state: NDArray[np.int8] | None = None) -> "Values":
        """Return the column with these values. Unless its `state` says more, NaN is unknown."""
        state = np.isnan(values) * np.int8(UNKNOWN) if state is None else state
        distinct, places = factorize(values)
        places = places.astype(np.min_scalar_type(len(distinct)))
        return cls(Factorized(distinct + 0.0, places), state)  # adding 0 turns -0.0 into 0.0

    @property
    def values(self) -> Floats:
        """Each row's value, in a new array."""
        return looked_up(*self.factorized)

    def take(self, rows: Rows) -> "Values":
        distinct, places = self.factorized
        return Values(Factorized(distinct, places[rows]), self.state[rows])

    def recoded(self, distinct: Floats) -> "Values":
        """Return the column with each of its distinct values replaced."""
        values, places = Values.of(distinct).factorized
        return Values(Factorized(values, looked_up(places, self.factorized.places)), self.state)


@dataclass(frozen=True)
class Sets:
    """The hierarchy nodes of each row. A structured attribute has one node a row."""

    nodes: Sequence[str]
    present: csr_array
    """Rows by nodes. Only the positions of its entries count."""
    state: NDArray[np.int8]
    unsure: csr_array | None = None
    """Nodes that a row may or may not have, such as a question left unanswered."""

    def take(self, rows: Rows) -> "Sets":
        unsure = None if self.unsure is None else _taken(self.unsure, rows)
        return Sets(self.nodes, _taken(self.present, rows), self.state[rows], unsure)

    def of_row(self, row: int) -> list[str]:
        start, end = self.present.indptr[row : row + 2]
        return [self.nodes[node] for node in self.present.indices[start:end]]

    @property
    def sizes(self) -> Indices:
        return np.diff(np.asarray(self.present.indptr))

    def count(self, members: Collection[str]) -> NDArray[np.int32]:
        """Return how many of `members` each row has."""
        return row_sums(self.present, self._among(members).astype(np.int32))

    def have(self, groups: Sequence[Collection[str]]) -> Iterator[Mask]:
        """Yield for each group of nodes whether each row has one. One pass serves 64 groups."""
        for batch in chunks(len(groups), 64):
            kind = np.min_scalar_type(2 ** len(groups[batch]) - 1).type
            bits = [kind(1 << place) for place in range(len(groups[batch]))]
            marks = np.zeros(len(self.nodes), kind)
            for bit, members in zip(bits, groups[batch], strict=True):
                marks[self._among(members)] |= bit
            held = row_sums(self.present, marks, np.bitwise_or)
            yield from ((held & bit) > 0 for bit in bits)

    def may_have(self, members: Collection[str]) -> Mask:
        """Return for each row whether an unknown or unsure answer could be one of `members`."""
        unknown: Mask = self.state == UNKNOWN
        if self.unsure is None:
            return unknown
        unsure: Mask = row_sums(self.unsure, self._among(members))
        return unknown | unsure

    def _among(self, members: Collection[str]) -> Mask:
        return np.fromiter(map(members.__contains__, self.nodes), bool, len(self.nodes))


def row_sums(matrix: csr_array, amounts: NDArray[Any], add: np.ufunc = np.add) -> NDArray[Any]:
    """Return for each row the sum of the amounts of its entries' columns. Booleans give `any`."""
    sums = np.zeros(matrix.shape[0], amounts.dtype)

    def fill(rows: slice) -> None:
        starts = matrix.indptr[rows.start : rows.stop + 1]
        entries = amounts.take(matrix.indices[starts[0] : starts[-1]])
        filled = starts[:-1] < starts[1:]
        sums[rows][filled] = add.reduceat(
            entries, starts[:-1][filled] - starts[0], dtype=sums.dtype
        )

    parallel(fill, chunks(len(sums), _STEP))
    return sums


def _taken(matrix: csr_array, rows: Rows) -> csr_array:
    if not isinstance(rows, slice):
        return matrix[rows]
    starts = matrix.indptr[rows.start : rows.stop + 1]  # scipy would test each entry's column
    entries = slice(starts[0], starts[-1])
    parts = matrix.data[entries], matrix.indices[entries], starts - starts[0]
    return csr_array(parts, (len(starts) - 1, matrix.shape[1]))


Column = Values | Sets


@dataclass(frozen=True)
class Examples:
    schema: Schema
    columns: Mapping[str, Column]
    """One for each attribute that is read. Constructed ones are computed when asked for."""
    size: int
    derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    """What was computed from these rows and this hierarchy, so that it is computed once."""

    def __getitem__(self, name: str) -> Column:
        construction = self.schema[name].construction
        if construction is None:
            return self.columns[name]
        if construction not in self.derived:
            self.derived[construction] = self.construct(construction)
        column: Values = self.derived[construction]
        return column

    def values(self, name: str) -> Values:
        column = self[name]
        assert isinstance(column, Values)
        return column

    def sets(self, name: str) -> Sets:
        column = self[name]
        assert isinstance(column, Sets)
        return column

    def take(self, rows: Rows) -> "Examples":
        taken = parallel(lambda column: column.take(rows), self.columns.values())
        size = rows.stop - rows.start if isinstance(rows, slice) else len(rows)
        return Examples(self.schema, dict(zip(self.columns, taken, strict=True)), size)

    def under(self, schema: Schema) -> "Examples":
        """Return the same rows, seen through other attributes or another hierarchy."""
        renumbered = {}
        for attribute in schema.attributes:
            name = attribute.name
            if name in self.columns and attribute.domain != self.schema[name].domain:
                renumbered[name] = self._renumbered(name, attribute.domain)
        seen = Examples(schema, {**self.columns, **renumbered}, self.size)
        if schema.hierarchy is self.schema.hierarchy and not renumbered:
            seen.derived.update(self.derived)
        return seen

    def alone(self, rows: Indices) -> "Examples":
        """Return these rows, dropping from each domain the categories that only other rows have."""
        if len(rows) == self.size:
            return self
        taken, attributes = self.take(rows), []
        for attribute in self.schema.attributes:
            if attribute.kind == "nominal":
                kept = taken.frequencies(attribute.name) > 0
                if not kept.all():
                    kept |= self.frequencies(attribute.name) == 0
                attribute = replace(attribute, domain=tuple(compress(attribute.domain, kept)))
            attributes.append(attribute)
        return taken.under(replace(self.schema, attributes=tuple(attributes)))

    def frequencies(self, name: str) -> Indices:
        """Return how many rows have each value of an attribute's domain."""
        column, size = self.values(name).factorized, len(self.schema[name].domain)
        counts, inside = np.zeros(size, np.intp), column.values >= 0
        counts[column.values[inside].astype(np.intp)] = column.sums()[inside]
        return counts

    def _renumbered(self, name: str, domain: Sequence[str]) -> Values:
        column, place = self.values(name), {value: i for i, value in enumerate(domain)}
        places = np.array([*(place.get(value, -1) for value in self.schema[name].domain), -1.0])
        old = column.factorized.values
        new = places[np.nan_to_num(old).astype(np.intp)]
        return column.recoded(np.where(np.isnan(old), np.nan, new))

    def construct(self, construction: Construction) -> Values:
        """Return a constructed attribute's values. A count takes a missing answer as no."""
        match construction:
            case CountUnder(attribute, concept):
                sets = self.sets(attribute)
                counts = sets.count(self.schema.hierarchy.below(concept)) if concept else sets.sizes
                every = Values.of(np.append(np.arange(counts.max(initial=0) + 1), np.nan))
                found = every.take(np.where(sets.state == KNOWN, counts, -1))
                return replace(found, state=sets.state)
            case CountAcross(attributes, value):
                hits = [self.values(a).values == self._number(a, value) for a in attributes]
                return Values.of(np.sum(hits, axis=0, dtype=np.float64))
            case Equality(left, right):
                one, other = self._comparable(left, right), self._comparable(right, right)
                return Values.of(np.where(np.isnan(one + other), np.nan, one == other))

    def _number(self, name: str, value: str) -> float:
        domain = self.schema[name].domain
        return domain.index(value) if domain else float(value)

    def _comparable(self, name: str, like: str) -> Floats:
        """Return the column numbered as in the domain of `like`. An unseen value is unknown."""
        values, domain = self.values(name).values, self.schema[like].domain
        if not domain:
            return values
        return np.where(values < 0, np.nan, self._renumbered(name, domain).values)
