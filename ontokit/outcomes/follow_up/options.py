"""Make the outcome from --target, --time, --horizon and --censored."""

from collections.abc import Sequence
from math import isfinite

import numpy as np
import pandas as pd

from learner.errors import InputError
from learner.rules.parser import fold
from learner.rules.syntax import unquoted
from ontokit.dataset.parse_columns import categories
from ontokit.dataset.spec import listed
from ontokit.options import FollowUpOptions
from ontokit.outcomes.classes import some_values
from ontokit.outcomes.follow_up.kind import TimeToEvent
from ontokit.outcomes.targets import MAX_CLASSES, target_of
from ontokit.statistics.survival.follow_up import LifeTable
from ontokit.tables import has_column, match_column, text_values

# The least chance of being followed to the horizon.
_FEWEST_FOLLOWED = 0.02


def timed_outcome(
    table: pd.DataFrame, targets: Sequence[str], options: FollowUpOptions
) -> TimeToEvent | None:
    """Return the outcome, or None without --time."""
    if options.time is None:
        if options.horizon is not None or options.censored:
            raise InputError("--horizon and --censored need --time, the column of follow-up times.")
        return None
    time = match_column(table, options.time)
    name, value = column_and_value(table, targets)
    if name is None or name == time:
        raise InputError(
            "With --time, --target names one other column and its value for the event, as in "
            f"--target status=died. The columns are {some_values([*map(str, table)])}."
        )
    if options.horizon is None:
        raise InputError(
            f"--time needs --horizon: the time, in the unit of {time}, to predict for."
        )
    values = tuple(categories(*text_values(table[name])))
    if len(values) > MAX_CLASSES:
        raise InputError(
            f"{name} has {len(values):,} values. With --time, --target is the column that says "
            "how follow-up ended, as in --target status=died."
        )
    censored = _named(listed(options.censored), name, values, "--censored")
    events = (
        _named([value], name, values, "--target") if value else _only_event(name, values, censored)
    )
    if both := [each for each in events if each in censored]:
        raise InputError(f"{name} = {both[0]} cannot be both the event and --censored.")
    others = tuple(each for each in values if each not in events)
    if not censored and len(others) > 1:
        raise InputError(
            f"Besides the event, {name} holds {some_values(others)}. Say with --censored which "
            "mean that follow-up just ended. The rest compete with the event, as death does."
        )
    censored, label = censored or others, " or ".join(events)
    return TimeToEvent(
        target_of(name, (others[0] if len(others) == 1 else f"not {label}", label), [label]),
        True,
        False,
        time=time,
        status=name,
        horizon=float(options.horizon),
        censored=censored,
        events=events,
        competing=tuple(each for each in others if each not in censored),
    )


def column_and_value(table: pd.DataFrame, targets: Sequence[str]) -> tuple[str | None, str]:
    """Split a single COLUMN[=VALUE]. Any other target has no column."""
    if len(targets) != 1:
        return None, ""
    name, _, value = (targets[0], "", "") if targets[0] in table else targets[0].partition("=")
    name = unquoted(name.strip())
    return match_column(table, name) if has_column(table, [name]) else None, value.strip()


def _named(texts: Sequence[str], name: str, values: Sequence[str], flag: str) -> tuple[str, ...]:
    """Return the values that these texts list, as the table spells them."""
    spelled = {fold(value): value for value in values}
    parts = [
        part for text in texts for part in ([text] if fold(text) in spelled else text.split(","))
    ]
    keys = [fold(unquoted(part.strip())) for part in parts]
    for part, key in zip(parts, keys, strict=True):
        if key not in spelled:
            raise InputError(
                f"No row has {name} = {part.strip()!r}, which {flag} names. "
                f"{name} holds {some_values(values) or 'no known value'}."
            )
    return tuple(dict.fromkeys(spelled[key] for key in keys))


def _only_event(name: str, values: Sequence[str], censored: Sequence[str]) -> tuple[str, ...]:
    """Return the event of a target that names none. The rarer value would often be wrong."""
    left = tuple(each for each in values if each not in (censored or ["0"]))
    if len(left) != 1 or not (censored or left == ("1",)):
        raise InputError(
            f"Say which value of {name} is the event, as in --target {name}=VALUE. "
            f"It holds {some_values(values) or 'no known value'}."
        )
    return left


def check_horizon(outcome: TimeToEvent, table: pd.DataFrame) -> None:
    """Stop unless some have the event by the horizon, and enough are followed that long."""
    if not (isfinite(outcome.horizon) and outcome.horizon > 0):
        raise InputError(f"--horizon is a time above 0, and cannot be {outcome.horizon:g}.")
    follow_up, known = outcome.follow_up(table)
    follow_up, horizon, time = follow_up.take(known), outcome.horizon, outcome.time
    if not follow_up.event.any():
        raise InputError(
            f"No row has {outcome.status} = {' or '.join(outcome.events)} by {time} = {horizon:g}. "
            f"Check the target, and that --horizon is in the unit of {time}."
        )
    life = LifeTable.of(follow_up, np.ones(len(follow_up.time)))
    if follow_up.event.all() or not life.reaches_horizon or life.followed[-1] < _FEWEST_FOLLOWED:
        raise InputError(
            f"A horizon of {horizon:g} is beyond nearly all follow-up: nine in ten of the times in "
            f"{time} are {np.quantile(follow_up.time, 0.9, method='lower'):g} or less. Give a "
            "shorter --horizon, in the same unit."
        )
