"""Tell which kind of outcome the user means."""

from collections.abc import Sequence

import pandas as pd

from ontokit.dataset.spec import DataSpec
from ontokit.events.record import CohortRecord, find_outcomes
from ontokit.options import FollowUpOptions
from ontokit.outcomes.classes import Classes
from ontokit.outcomes.follow_up.cohort import (
    check_follow_up_kept,
    check_nobody_left,
    cohort_outcome,
)
from ontokit.outcomes.follow_up.kind import TimeToEvent
from ontokit.outcomes.follow_up.options import check_horizon, timed_outcome
from ontokit.outcomes.number import Number, number_of
from ontokit.outcomes.targets import classes_of

Outcome = Classes | Number | TimeToEvent
"""Every kind. model.json tells them apart by their field `kind`."""


def outcome_of(
    table: pd.DataFrame,
    targets: Sequence[str],
    spec: DataSpec | None = None,
    follow_up: FollowUpOptions | None = None,
    record: CohortRecord | None = None,
) -> Outcome:
    """Return the outcome that `--target` and the options of follow-up name in this table."""
    options = follow_up or FollowUpOptions()
    timed = cohort_outcome(table, targets, options, record) or timed_outcome(
        table, targets, options
    )
    if timed:
        check_horizon(timed, table)
        return timed
    outcome = number_of(table, targets, spec) or classes_of(table, targets, spec)
    check_nobody_left(table, outcome.columns)
    if record and not find_outcomes(table.columns):
        check_follow_up_kept(record, outcome.columns, spec.accept if spec else None)
    return outcome
