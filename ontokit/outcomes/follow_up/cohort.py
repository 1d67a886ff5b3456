"""Make the outcome from a cohort's columns NAME, NAME_days and NAME_status, with no flag."""

from collections.abc import Sequence

import pandas as pd

from learner.data.examples import Mask
from learner.errors import InputError
from learner.rules.parser import fold
from ontokit.dataset.parse_columns import categories
from ontokit.events.record import (
    CENSORED,
    DEATH,
    EVENT,
    STATUSES,
    CohortRecord,
    OutcomeColumns,
    find_outcomes,
    non_predictors,
)
from ontokit.options import FollowUpOptions
from ontokit.outcomes.classes import nominal_column
from ontokit.outcomes.follow_up.kind import TimeToEvent
from ontokit.outcomes.follow_up.options import column_and_value
from ontokit.outcomes.targets import target_of
from ontokit.tables import match_column, text_values
from ontokit.tables.checks import Accept, stop_unless_accepted


def reserved_columns(table: pd.DataFrame) -> list[str]:
    """Return a cohort's index date and the columns of its outcomes. Other tables have none."""
    return non_predictors(_without_lookalikes(table))


def cohort_outcome(
    table: pd.DataFrame,
    targets: Sequence[str],
    options: FollowUpOptions,
    record: CohortRecord | None,
) -> TimeToEvent | None:
    """Return the cohort's outcome that the target names or, with no target, its only one."""
    outcomes, (name, value) = _outcomes(table), column_and_value(table, targets)
    if targets or len(outcomes) > 1:
        target = name, fold(value)
        outcomes = [
            o for o in outcomes if target in ((o.name, ""), (o.name, "yes"), (o.status, EVENT))
        ]
    if not outcomes or options.censored:
        return None
    (columns,) = outcomes
    if options.time and match_column(table, options.time) != columns.days:
        return None
    outcome = TimeToEvent(
        target_of(columns.name, ("no", "yes"), ["yes"]),
        named=True,
        exhaustive=False,
        time=columns.days,
        status=columns.status,
        horizon=_horizon(columns, options.horizon, columns.horizon(table, record)),
        censored=(CENSORED,),
        events=(EVENT,),
        competing=(DEATH,),
    )
    if columns.name in table:
        differ = _is(table, columns.name, "yes") != _is(table, columns.status, EVENT)
        if differ.any():
            raise InputError(
                f"{columns.name} and {columns.status} disagree in record {differ.argmax() + 1:,}. "
                f"Edit both alike, or delete {columns.days} and {columns.status}."
            )
    return outcome


def check_nobody_left(table: pd.DataFrame, predicted: Sequence[str]) -> None:
    """Stop if a target uses a cohort's censored outcome in a way that ignores the censoring."""
    for each in _outcomes(table):
        is_whole = each.name in table and _is(table, each.name, "yes", "no").all()
        if not is_whole and {*each.names} & {*predicted}:
            raise InputError(
                f"Some patients left before {each.name} was known, so this target would give a "
                f"wrong risk. Use --target {each.name}=yes alone, which allows for them."
            )


def check_follow_up_kept(record: CohortRecord, predicted: Sequence[str], accept: Accept) -> None:
    """Stop if patients of a cohort left early, and its table does not say when."""
    for name in predicted:
        if name in record.outcomes and record.outcomes[name].empty:
            cause = (
                f"Some patients left before {name} was known, and without them its risk would be "
                f"too high. Run ontokit cohort again, which writes {OutcomeColumns(name).days}."
            )
            stop_unless_accepted("no-follow-up", cause, accept)


def _horizon(columns: OutcomeColumns, given: float | None, last_day: int | None) -> float:
    if given is not None and last_day is not None and given > last_day:
        raise InputError(
            f"The window of {columns.name} ends on day {last_day}. --horizon cannot be later."
        )
    if (horizon := last_day if given is None else given) is None:
        raise InputError(
            f"The table does not show on which day the window of {columns.name} ends. Give that "
            "day as --horizon."
        )
    return float(horizon)


def _outcomes(table: pd.DataFrame) -> list[OutcomeColumns]:
    return [*find_outcomes(_without_lookalikes(table)).values()]


def _without_lookalikes(table: pd.DataFrame) -> list[str]:
    """Return the column names, less any such as smoking_status whose values are no cohort's."""
    statuses = (each.status for each in find_outcomes(table.columns).values())
    values = {name: categories(*text_values(table[name])) for name in statuses}
    return [name for name in map(str, table) if {*map(fold, values.get(name, ()))} <= {*STATUSES}]


def _is(table: pd.DataFrame, name: str, *values: str) -> Mask:
    return nominal_column(name, values).read(table)[0].values >= 0
