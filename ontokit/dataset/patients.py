"""Which rows belong to one patient."""

import numpy as np
import pandas as pd

from learner.data.examples import Indices
from learner.progress import log
from ontokit.tables import has_column, match_column
from ontokit.tables.values import key_values


def patients_of(table: pd.DataFrame, identifier: str | None) -> Indices:
    """Number the patients in the order of their ids. A row without one is a patient of its own."""
    own = np.arange(len(table))
    if identifier is None:
        return own
    if not has_column(table, [identifier]):
        log.warning(f"The rows tested on have no {identifier}, so each counts as a new patient.")
        return own
    ids, distinct = key_values(table[match_column(table, identifier)])
    return np.where(ids < 0, len(distinct) + own, ids)


def one_row_each(patients: Indices) -> Indices:
    """Return a random row of each patient. First rows would miss the deaths, which come last."""
    order = np.random.default_rng(0).permutation(len(patients))
    return order[np.unique(patients[order], return_index=True)[1]]
