"""Examples as a matrix of numbers, for models other than rules."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from learner.data.examples import KNOWN, Examples, Floats, Indices, Sets, Values
from learner.data.hierarchy import Hierarchy


def indicators(sets: Sets, hierarchy: Hierarchy, concepts: Sequence[str]) -> csr_array:
    """Return rows by concepts: whether the row has a code at or under the concept."""
    place = {concept: column for column, concept in enumerate(concepts)}
    above = [[place[a] for a in hierarchy.above(node) if a in place] for node in sets.nodes]
    columns = np.array([column for each in above for column in each], np.int32)
    starts = np.cumsum([0, *map(len, above)], dtype=np.int32)
    under = csr_array((np.ones(len(columns), bool), columns, starts), (len(above), len(place)))
    return (sets.present.astype(bool) @ under).sorted_indices()


def plain_columns(
    examples: Examples, train: Indices, only: Sequence[str] | None = None
) -> Iterator[csr_array]:
    """Yield for each plain attribute whether it is unknown, and its categories or its number."""
    # By name, so that the order of the table's columns changes no result.
    for attribute in sorted(examples.schema.attributes, key=lambda each: each.name.lower()):
        if attribute.holds_concepts or (only is not None and attribute.name not in only):
            continue
        column = examples.values(attribute.name)
        yield csr_array((column.state != KNOWN)[:, None])
        if attribute.kind == "nominal":
            rows = np.flatnonzero(column.values >= 0)
            cells = rows, column.values[rows].astype(np.intp)
            yield csr_array(
                (np.ones(len(rows), bool), cells), (examples.size, len(attribute.domain))
            )
        else:
            yield csr_array(_scaled(column, train)[:, None])


def _scaled(column: Values, train: Indices) -> Floats:
    """Centre on the median, which stands in for unknowns, at the spread of a yes/no column."""
    known = column.values[train][~np.isnan(column.values[train])]
    if not len(known) or not known.std():
        return np.zeros(len(column.values))
    return np.nan_to_num((column.values - float(np.median(known))) / float(2 * known.std()))
