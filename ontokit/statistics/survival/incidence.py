"""The cumulative incidence of an event (Aalen and Johansen 1978), at the horizon and over time."""

from dataclasses import dataclass

import numpy as np

from learner.data.examples import Floats
from ontokit.statistics.estimates import (
    Interval,
    Linearised,
    logit_interval,
    observed_risk,
    proportion,
    wilson,
)
from ontokit.statistics.metric import Count, Exact, Metric, Observed
from ontokit.statistics.sampling import Z95, Sampling
from ontokit.statistics.survival.follow_up import FollowUp, LifeTable, life_tables

CURVE_STEPS = 20


def incidence(follow_up: FollowUp, sampling: Sampling) -> Observed:
    """Return the risk by the horizon. `p` counts the events by then, and `n` all other rows.

    The interval is Wilson's at the effective size, or for a survey the logit interval, as it is
    without censoring.
    """
    if not follow_up.censored.any():
        return proportion(follow_up.event, sampling)
    counts = sampling.count(), sampling.count(follow_up.event), sampling.count(~follow_up.event)
    found = aalen_johansen(follow_up, sampling.weights)
    if found is None:
        return observed_risk(*counts, None, (None, None))
    if not np.ptp(follow_up.event[~follow_up.censored].astype(int)):  # no spread to go by
        risk, size = round(found.value), sampling.take(~follow_up.censored).effective_units
        return observed_risk(*counts, float(risk), wilson(risk, size))
    return observed_risk(*counts, found.value, _risk_interval(found, sampling))


def _risk_interval(risk: Linearised, sampling: Sampling) -> Interval:
    if sampling.strata is not None or (multiplier := sampling.multiplier) is None:
        return logit_interval(*risk, sampling)
    spread = risk.value * (1 - risk.value)
    size = spread / max(sampling.variance(risk.influence), spread / len(risk.influence))
    return wilson(risk.value, size * (Z95 / multiplier) ** 2)


def aalen_johansen(follow_up: FollowUp, weights: Floats) -> Linearised | None:
    """Return the incidence by the horizon, or None if follow-up stops short of it."""
    shares, (risks, slopes) = weights / weights.sum(), np.zeros((2, len(weights)))
    for rows, table in life_tables(follow_up, shares):
        if not table.reaches_horizon:
            return None
        risks[rows] = table.incidence[-1]
        slopes[rows] = table.at_risk[0] * _slopes(follow_up.take(rows), table)
    mean = min(float(shares @ risks), 1)
    return Linearised(mean, shares * (slopes + risks - mean))


def _slopes(follow_up: FollowUp, table: LifeTable) -> Floats:
    """Return the derivative of a table's last incidence by each row's weight."""
    # An event adds to the incidence now. One of either kind takes from all that is still to come.
    gain = table.event_free / table.at_risk
    to_come = table.incidence[-1] - table.incidence
    loss = to_come / np.maximum(1 - table.hazard, 1e-300) / table.at_risk
    expected = (gain * table.events / table.at_risk - loss * table.hazard).cumsum()
    place, ended = table.place, follow_up.event | follow_up.competing
    return np.asarray(gain[place] * follow_up.event - loss[place] * ended - expected[place])


@dataclass(frozen=True)
class CurvePoint:
    time: Exact[float]
    risk: Metric
    """The cumulative incidence by this time. It has no estimate once nobody is followed."""
    at_risk: Count | None
    """The rows that were followed to this time, with no event before it."""
    events: Count | None
    """The rows that had the event by this time."""

    def to_json(self) -> dict[str, object]:
        return vars(self) | {"risk": self.risk.estimate}


def incidence_curve(follow_up: FollowUp, sampling: Sampling) -> tuple[CurvePoint, ...]:
    """Return the incidence at even steps from 0 to the horizon."""
    if not (rows := sampling.count()):
        return ()
    times, points = np.linspace(0, follow_up.horizon, CURVE_STEPS + 1), []
    tables = [table for _, table in life_tables(follow_up, sampling.weights / rows.weight)]
    risks = sum(
        table.at_risk[0] * np.append(0, table.incidence)[table.times.searchsorted(times, "right")]
        for table in tables
    )
    for time, risk in zip(times.tolist(), np.minimum(risks, 1).tolist(), strict=True):
        at_risk = sampling.count(follow_up.time >= time)
        events = sampling.count(follow_up.event & (follow_up.time <= time))
        is_known = tables[0].reaches_horizon or (at_risk and time < follow_up.horizon)
        level = observed_risk(rows, events, rows, risk if is_known else None, (None, None)).level
        points.append(CurvePoint(time, level, at_risk, events))
    return tuple(points)
