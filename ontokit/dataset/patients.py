"""Which rows belong to one patient."""

import re
import shlex

import numpy as np
import pandas as pd

from learner.data.examples import Indices
from learner.progress import log
from ontokit.dataset.spec import DataSpec, listed
from ontokit.tables import has_column, match_column, match_columns
from ontokit.tables.checks import stop_unless_accepted
from ontokit.tables.values import key_numbers

_PATIENT = re.compile(
    r"(?i)mrn|(patient|pat|pt|u?subj(ect)?|person|member|bene(ficiary)?|participant)[_ .]?"
    r"(id|nbr|no|num(ber)?|key)"
)


def patients_of(table: pd.DataFrame, identifier: str | None) -> Indices:
    """Number the patients in the order of their ids. A row without one is a patient of its own."""
    own = np.arange(len(table), dtype=np.int32)
    if identifier is None:
        return own
    if not has_column(table, [identifier]):
        log.warning(f"The rows tested on have no {identifier}, so each counts as a new patient.")
        return own
    ids = key_numbers(table[match_column(table, identifier)])
    return np.where(ids < 0, ids.max(initial=-1) + 1 + own, ids)


def repeated_rows(ids: pd.Series) -> int:
    """Return how many rows have the id of an earlier one."""
    places = key_numbers(ids)
    return int(np.count_nonzero(places >= 0) - places.max(initial=-1) - 1)


def check_patient_column(table: pd.DataFrame, spec: DataSpec) -> None:
    """Stop a study without --id if a column such as patient_id shows that patients repeat."""
    ignored = {name for pattern in listed(spec.ignore) for name in match_columns(table, pattern)}
    for name in () if spec.id else filter(_PATIENT.fullmatch, map(str, table)):
        if name not in ignored and (repeats := repeated_rows(table[name])):
            stop_unless_accepted(
                "repeated-ids",
                f"{repeats:,} of {len(table):,} rows repeat another's {name}, so the model would "
                f"be tested on patients that it learned from. Add --id {shlex.quote(name)}.",
                spec.accept,
            )


def one_row_each(patients: Indices) -> Indices:
    """Return a random row of each patient. First rows would miss the deaths, which come last."""
    order = np.random.default_rng(0).permutation(len(patients))
    first = np.full(patients.max(initial=-1) + 1, len(order))
    np.minimum.at(first, patients[order], np.arange(len(order)))
    return order[first[first < len(order)]]
