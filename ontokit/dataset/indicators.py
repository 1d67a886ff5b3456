"""Sets of codes as columns of 0 and 1."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from learner.data.examples import Sets
from learner.data.hierarchy import Hierarchy


def indicators(sets: Sets, hierarchy: Hierarchy, concepts: Sequence[str]) -> csr_array:
    """Return rows by concepts: whether the row has a code at or under the concept."""
    place = {concept: column for column, concept in enumerate(concepts)}
    above = [[place[a] for a in hierarchy.above(node) if a in place] for node in sets.nodes]
    columns = np.array([column for each in above for column in each], np.int32)
    starts = np.cumsum([0, *map(len, above)], dtype=np.int32)
    under = csr_array((np.ones(len(columns), bool), columns, starts), (len(above), len(place)))
    return (sets.present.astype(bool) @ under).sorted_indices()
