"""Examples as a matrix of numbers, for models other than rules."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from learner.data.examples import KNOWN, Examples, Floats, Indices, Rows, Sets
from learner.data.factorize import factorize, random_keys
from learner.data.hierarchy import Hierarchy
from learner.data.schema import Attribute


def indicators(sets: Sets, hierarchy: Hierarchy, concepts: Sequence[str]) -> csr_array:
    """Return rows by concepts: whether the row has a code at or under the concept."""
    place = {concept: column for column, concept in enumerate(concepts)}
    above = [[place[a] for a in hierarchy.above(node) if a in place] for node in sets.nodes]
    columns = np.array([column for each in above for column in each], np.int32)
    starts = np.cumsum([0, *map(len, above)], dtype=np.int32)
    under = csr_array((np.ones(len(columns), bool), columns, starts), (len(above), len(place)))
    return (sets.present.astype(bool) @ under).sorted_indices()


class Patterns(NamedTuple):
    """A matrix with a row for each row of a table, in which equal rows stand only once."""

    matrix: csr_array
    places: Indices
    """The row of `matrix` that each row of the table has."""

    def beside(self, other: "Patterns") -> "Patterns":
        """Return these columns, and then the other's."""
        width = other.matrix.shape[0]
        pairs, places = factorize(self.places.astype(np.int64) * width + other.places)
        blocks = [self.matrix[pairs // width], other.matrix[pairs % width]]
        return Patterns(hstack(blocks, "csr", np.float64), places)


def plain_patterns(
    examples: Examples, train: Indices, only: Sequence[str] | None = None
) -> Patterns:
    """Return the `plain_columns` side by side."""
    keys = np.zeros(examples.size, np.int64)
    for seed, attribute in enumerate(_plain(examples, only)):
        column = examples.values(attribute.name).factorized
        keys += random_keys(len(column.values), seed)[column.places]
    patterns = factorize(keys)
    blocks = plain_columns(examples, train, only, patterns.representatives())
    empty = csr_array((len(patterns.values), 0))
    return Patterns(hstack([empty, *blocks], "csr", np.float64), patterns.places)


def plain_columns(
    examples: Examples, train: Indices, only: Sequence[str] | None = None, rows: Rows = slice(None)
) -> Iterator[csr_array]:
    """Yield for each plain attribute whether it is unknown, and its categories or its number."""
    for attribute in _plain(examples, only):
        whole = examples.values(attribute.name)
        column = whole.take(rows)
        values = column.values
        yield csr_array((column.state != KNOWN)[:, None])
        if attribute.kind == "nominal":
            known = np.flatnonzero(values >= 0)
            cells = known, values[known].astype(np.intp)
            shape = len(values), len(attribute.domain)
            yield csr_array((np.ones(len(known), bool), cells), shape)
        else:
            yield csr_array(_scaled(values, whole.take(train).values)[:, None])


def _plain(examples: Examples, only: Sequence[str] | None) -> list[Attribute]:
    plain = (each for each in examples.schema.attributes if not each.holds_concepts)
    wanted = (each for each in plain if only is None or each.name in only)
    # By name, so that the order of the table's columns changes no result.
    return sorted(wanted, key=lambda each: each.name.lower())


def _scaled(values: Floats, training: Floats) -> Floats:
    """Centre on the median, which stands in for unknowns, at the spread of a yes/no column."""
    known = training[~np.isnan(training)]
    if not len(known) or not (spread := known.std()):
        return np.zeros(len(values))
    return np.nan_to_num((values - float(np.median(known))) / float(2 * spread))
