"""Examples as one column of arrays for each attribute."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from learner.data.schema import Construction, CountAcross, CountUnder, Equality, Schema

Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indices = NDArray[np.integer[Any]]

# The state of a cell. No condition holds for an unknown or inapplicable value; all hold for an
# irrelevant one. Unknown differs from not applicable in that it could have been any value.
KNOWN, UNKNOWN, NOT_APPLICABLE, IRRELEVANT = range(4)


@dataclass(frozen=True)
class Values:
    """A plain column: numbers, or indices into the domain (-1 if outside). NaN if unknown."""

    values: Floats
    state: NDArray[np.int8]

    @classmethod
    def of(cls, values: Floats) -> "Values":
        return cls(values, np.isnan(values).astype(np.int8) * np.int8(UNKNOWN))

    def take(self, rows: Indices) -> "Values":
        return Values(self.values[rows], self.state[rows])


@dataclass(frozen=True)
class Sets:
    """The hierarchy nodes of each row. A structured attribute has one node a row."""

    nodes: Sequence[str]
    present: csr_array
    """Rows by nodes. Only the positions of its entries count."""
    state: NDArray[np.int8]
    unsure: csr_array | None = None
    """Nodes that a row may or may not have, such as a question left unanswered."""

    def take(self, rows: Indices) -> "Sets":
        unsure = None if self.unsure is None else self.unsure[rows]
        return Sets(self.nodes, self.present[rows], self.state[rows], unsure)

    def of_row(self, row: int) -> list[str]:
        start, end = self.present.indptr[row : row + 2]
        return [self.nodes[node] for node in self.present.indices[start:end]]

    @property
    def sizes(self) -> Indices:
        return np.diff(np.asarray(self.present.indptr))

    def count(self, members: Collection[str]) -> NDArray[np.int32]:
        """Return how many of `members` each row has."""
        return self._count(self.present, members)

    def may_have(self, members: Collection[str]) -> Mask:
        """Return for each row whether an unknown or unsure answer could be one of `members`."""
        unknown: Mask = self.state == UNKNOWN
        if self.unsure is None:
            return unknown
        return unknown | (self._count(self.unsure, members) > 0)

    def _count(self, matrix: csr_array, members: Collection[str]) -> NDArray[np.int32]:
        wanted = np.fromiter(map(members.__contains__, self.nodes), np.int32, len(self.nodes))
        counts: NDArray[np.int32] = matrix.astype(bool, copy=False) @ wanted
        return counts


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

    def take(self, rows: Indices) -> "Examples":
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Examples(self.schema, columns, len(rows))

    def under(self, schema: Schema) -> "Examples":
        """Return the same rows, seen through other attributes or another hierarchy."""
        renumbered = {}
        for attribute in schema.attributes:
            name = attribute.name
            if name in self.columns and attribute.domain != self.schema[name].domain:
                values = self._renumbered(name, attribute.domain)
                renumbered[name] = Values(values, self.columns[name].state)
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
                kept = (taken.frequencies(attribute.name) > 0) | (
                    self.frequencies(attribute.name) == 0
                )
                attribute = replace(attribute, domain=tuple(compress(attribute.domain, kept)))
            attributes.append(attribute)
        return taken.under(replace(self.schema, attributes=tuple(attributes)))

    def frequencies(self, name: str) -> Indices:
        """Return how many rows have each value of an attribute's domain."""
        values, size = self.values(name).values, len(self.schema[name].domain)
        return np.bincount(values[values >= 0].astype(np.intp), minlength=size)

    def _renumbered(self, name: str, domain: Sequence[str]) -> Floats:
        values, place = self.values(name).values, {value: i for i, value in enumerate(domain)}
        places = np.array([*(place.get(value, -1) for value in self.schema[name].domain), -1.0])
        return np.where(np.isnan(values), np.nan, places[np.nan_to_num(values).astype(np.intp)])

    def construct(self, construction: Construction) -> Values:
        """Return a constructed attribute's values. A count takes a missing answer as no."""
        match construction:
            case CountUnder(attribute, concept):
                sets = self.sets(attribute)
                counts = sets.count(self.schema.hierarchy.below(concept)) if concept else sets.sizes
                return Values(np.where(sets.state == KNOWN, counts, np.nan), sets.state)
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
        return np.where(values < 0, np.nan, self._renumbered(name, domain)) if domain else values
