"""One order for rows and attributes, so that ties and random draws ignore the order of the file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pandas.util import hash_array

from learner.data.examples import Examples, Sets
from learner.data.labels import Labels

Hashes = NDArray[np.uint64]


def in_standard_order(examples: Examples, labels: Labels) -> tuple[Examples, Labels]:
    """Sort the attributes by name, and the patients and their rows by a hash of their contents."""
    attributes = tuple(sorted(examples.schema.attributes, key=lambda each: each.name))
    rows = hash_array(labels.classes.astype(np.int64))
    if labels.values is not None:  # by rank, which does not depend on the unit
        rows = hash_array(np.unique(labels.values, return_inverse=True)[1].astype(np.int64))
    if labels.weights is not None:
        rows = hash_array(rows + hash_array(labels.weights))
    for attribute in attributes:
        if not attribute.construction:
            rows = hash_array(rows + _cells(examples, attribute.name))
    patients = np.zeros(labels.patients.max() + 1, np.uint64)
    np.add.at(patients, labels.patients, rows)
    order = np.lexsort((rows, labels.patients, patients[labels.patients]))
    numbers = np.cumsum(np.diff(labels.patients[order], prepend=-1) != 0) - 1
    examples = examples.take(order).under(replace(examples.schema, attributes=attributes))
    return examples, replace(labels.take(order), patients=numbers)


def _cells(examples: Examples, name: str) -> Hashes:
    column = examples[name]
    hashes: Hashes
    if isinstance(column, Sets):
        nodes = _texts(column.nodes)
        hashes = column.present.astype(bool) @ nodes
        if column.unsure is not None:
            hashes += column.unsure.astype(bool) @ hash_array(nodes)
    else:
        hashes = hash_array(np.nan_to_num(column.values) + 0.0)  # adding 0 turns -0.0 into 0.0
    return hashes + column.state.astype(np.uint64)


def _texts(texts: Sequence[str]) -> Hashes:
    hashes: Hashes = hash_array(np.array(texts, object), categorize=False)
    return hashes
