"""How long each row was followed and how that ended, and the life table made from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from learner.data.examples import Floats, Indices, Mask
from learner.data.factorize import factorize

CENSORED, EVENT, COMPETING = range(3)
# A risk needs this many rows followed to the horizon, or this chance of being followed to the end.
_ENOUGH_ROWS, _ENOUGH_SHARE = 10, 0.2


@dataclass(frozen=True)
class FollowUp:
    """Each row's follow-up time and status, and the horizon at which risk is estimated."""

    time: Floats
    status: Indices
    """`CENSORED`, `EVENT` or `COMPETING`."""
    horizon: float
    bands: Indices | None = None
    """Each row's band of predicted risk, if censoring differs between them."""

    def take(self, rows: Indices | Mask) -> "FollowUp":
        bands = None if self.bands is None else self.bands[rows]
        return FollowUp(self.time[rows], self.status[rows], self.horizon, bands)

    @cached_property
    def event(self) -> Mask:
        """The rows that had the event by the horizon."""
        return np.asarray((self.status == EVENT) & (self.time <= self.horizon))

    @cached_property
    def competing(self) -> Mask:
        """The rows that had a competing event by the horizon."""
        return np.asarray((self.status == COMPETING) & (self.time <= self.horizon))

    @cached_property
    def censored(self) -> Mask:
        """The rows that left before the horizon, so that their outcome is not known."""
        return np.asarray((self.status == CENSORED) & (self.time < self.horizon))


@dataclass(frozen=True)
class LifeTable:
    """The weight of the rows at each distinct time up to the horizon.

    At one time, events come before censoring: a row censored then was still at risk.
    """

    times: Floats
    place: Indices
    """Each row's index into `times`."""
    at_risk: Floats
    events: Floats
    competing: Floats
    censored: Floats
    rows_at_horizon: int

    @classmethod
    def of(cls, follow_up: FollowUp, weights: Floats) -> "LifeTable":
        times, place = factorize(np.minimum(follow_up.time, follow_up.horizon))
        leaving, events, competing, censored = (
            np.bincount(place, weights * rows).astype(float)
            for rows in (True, follow_up.event, follow_up.competing, follow_up.censored)
        )
        at_risk, lasting = leaving[::-1].cumsum()[::-1], follow_up.time >= follow_up.horizon
        return cls(times, place, at_risk, events, competing, censored, int(lasting.sum()))

    @property
    def reaches_horizon(self) -> bool:
        """Whether follow-up is long enough to give a risk by the horizon."""
        enough = self.rows_at_horizon >= _ENOUGH_ROWS or self.followed[-1] >= _ENOUGH_SHARE
        return bool(enough and not self.censored[-1])

    @cached_property
    def hazard(self) -> Floats:
        """The share of those at risk who have an event of either kind at each time."""
        return np.minimum((self.events + self.competing) / self.at_risk, 1)

    @cached_property
    def event_free(self) -> Floats:
        """The Kaplan-Meier chance of reaching each time with no event of either kind."""
        return _chance_of_reaching(self.hazard)

    @cached_property
    def incidence(self) -> Floats:
        """The Aalen-Johansen cumulative incidence of the event, up to and including each time."""
        return np.asarray((self.event_free * self.events / self.at_risk).cumsum().clip(max=1))

    @cached_property
    def followed(self) -> Floats:
        """The reverse Kaplan-Meier chance of not being censored before each time."""
        staying = np.append(self.at_risk[1:], 0)
        return _chance_of_reaching(self.censored / np.maximum(self.censored + staying, 1e-300))


def _chance_of_reaching(hazards: Floats) -> Floats:
    return np.cumprod(np.append(1.0, 1 - hazards[:-1]))


def life_tables(follow_up: FollowUp, weights: Floats) -> Sequence[tuple[Indices, LifeTable]]:
    """Return the rows and the table of each band if all reach the horizon, or else of all rows."""
    if (bands := follow_up.bands) is not None:
        parts = (np.flatnonzero(bands == band) for band in np.flatnonzero(np.bincount(bands)))
        tables = [(rows, LifeTable.of(follow_up.take(rows), weights[rows])) for rows in parts]
        if all(table.reaches_horizon for _, table in tables):
            return tables
    return [(np.arange(len(weights)), LifeTable.of(follow_up, weights))]


def reaches_horizon(follow_up: FollowUp, weights: Floats) -> bool:
    """Say whether these rows give a risk by the horizon."""
    return all(table.reaches_horizon for _, table in life_tables(follow_up, weights))


def censoring_weights(follow_up: FollowUp, weights: Floats) -> Floats:
    """Return `weights` times the inverse probability of censoring weights (IPCW).

    The censored get 0. Under these weights, the share with the event is Aalen-Johansen's.
    """
    chances = np.ones(len(weights))
    for rows, table in life_tables(follow_up, weights):
        chances[rows] = table.followed[table.place]
    return np.where(follow_up.censored, 0.0, weights / chances)


def median_follow_up(follow_up: FollowUp, weights: Floats) -> float | None:
    """Return the reverse Kaplan-Meier median, or None if too few were censored to reach it."""
    table = LifeTable.of(FollowUp(follow_up.time, follow_up.status, np.inf), weights)
    after = np.append(table.followed[1:], 0 if table.censored[-1] else table.followed[-1])
    times = table.times[after <= 0.5 + 1e-12]
    return float(times[0]) if len(times) else None
