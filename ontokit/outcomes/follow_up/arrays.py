"""Make the outcome from an estimator's `y`, in the form that scikit-survival uses."""

from typing import Any

import numpy as np
import pandas as pd

from learner.errors import InputError
from ontokit.outcomes.follow_up.kind import TimeToEvent
from ontokit.outcomes.targets import MAX_CLASSES, target_of
from ontokit.tables.values import cell_text

_FORM = (
    "With a horizon, y is a structured array or a DataFrame of two fields: the status, and then "
    "the time. The status is True or 1 for the event, False or 0 for censored, and 2 or more for "
    "a competing event."
)


def is_survival_target(y: Any) -> bool:
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def survival_target(y: Any, horizon: float | None) -> tuple[TimeToEvent, pd.DataFrame]:
    """Return the outcome, and `y` as a table that it can read."""
    if horizon is None:
        raise InputError(
            "y holds follow-up times. Give `horizon`, the time to predict the risk by."
        )
    if not (isinstance(y, pd.DataFrame) or is_survival_target(y)):
        raise InputError(_FORM)
    table = pd.DataFrame(y).rename(columns=str).reset_index(drop=True)
    if table.shape[1] != 2 or not table.iloc[:, 0].astype(object).isin(range(MAX_CLASSES)).all():
        raise InputError(_FORM)
    status, time = table.columns
    values = [cell_text(each) for each in np.unique(table[status]).tolist()]
    no, yes = map(cell_text, (False, True) if table[status].dtype.kind == "b" else (0, 1))
    outcome = TimeToEvent(
        target_of(status, (no, yes), [yes]),
        named=True,
        exhaustive=False,
        time=time,
        status=status,
        horizon=float(horizon),
        censored=(no,),
        events=(yes,),
        competing=tuple(each for each in values if each not in (no, yes)),
    )
    return outcome, table
