"""Which rows belong to one patient."""

import numpy as np
import pandas as pd

from learner.data.examples import Indices
from learner.errors import InputError
from learner.progress import log
from ontokit.tables import has_column, match_column
from ontokit.tables.codes.keys import shared_keys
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


def new_patients(
    tested: pd.DataFrame, trained: pd.DataFrame, identifier: str | None
) -> pd.DataFrame:
    """Leave out of a test file the patients who are trained on: they would flatter the model."""
    if identifier is None or not has_column(tested, [identifier]):
        return tested
    known = shared_keys(tested, trained, identifier)[0] >= 0
    if known.all():
        raise InputError(f"Every {identifier} of the --test file is trained on. Test on others.")
    if known.any():
        log.warning(f"Rows left out of the test, as their patient is trained on: {known.sum():,}.")
    return tested[~known].reset_index(drop=True)


def one_row_each(patients: Indices) -> Indices:
    """Draw a row for each patient. Their first would miss a death, which is in their last."""
    order = np.random.default_rng(0).permutation(len(patients))
    return order[np.unique(patients[order], return_index=True)[1]]
