"""Tell which kind of outcome the user means."""

from collections.abc import Sequence

import pandas as pd

from ontokit.dataset.spec import DataSpec
from ontokit.events.record import CohortRecord
from ontokit.options import FollowUpOptions
from ontokit.outcomes.classes import Classes
from ontokit.outcomes.number import Number, number_of
from ontokit.outcomes.targets import classes_of

Outcome = Classes | Number
"""Every kind. model.json tells them apart by their field `kind`."""


def outcome_of(
    table: pd.DataFrame,
    targets: Sequence[str],
    spec: DataSpec | None = None,
    follow_up: FollowUpOptions | None = None,
    record: CohortRecord | None = None,
) -> Outcome:
    """Return the outcome that `--target` and the options of follow-up name in this table."""
    return number_of(table, targets, spec) or classes_of(table, targets, spec)
