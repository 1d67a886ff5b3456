"""Follow each index date to the outcome's event, to death, or to the end of observation."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from learner.progress import log
from ontokit.events.design import DEATH, CohortDesign, Outcome
from ontokit.events.record import OutcomeCounts
from ontokit.statistics.survival.follow_up import CENSORED, COMPETING, EVENT, FollowUp, LifeTable


@dataclass(frozen=True)
class TimeObserved:
    """How long each row of the cohort is observed after its index date, without a gap."""

    days: NDArray[np.int64]
    ends_in_death: NDArray[np.bool_]

    def follow(self, outcome: Outcome, event_days: NDArray[np.int64]) -> FollowUp:
        """Return each row's follow-up, given the day of its first event, or -1 for none."""
        opens, closes = outcome.days
        died = self.ends_in_death & (self.days <= closes)
        happened = event_days >= 0
        days = np.where(happened, event_days, np.minimum(self.days, closes))
        if DEATH in outcome.events and opens == 1:  # or a death on day 0 would count as survival
            happened |= died
        status = np.select([happened, died], [EVENT, COMPETING], CENSORED)
        return FollowUp(days.astype(float), status, closes)

    def check_early_deaths(self, design: CohortDesign) -> None:
        """Warn of deaths on day 0. Stop if deaths before a window would count as no death."""
        deaths = self.days[self.ends_in_death]
        for heading, outcome in design.outcomes():
            opens = outcome.days[0]
            if DEATH in outcome.events and opens > 1 and (deaths < opens).any():
                design.stop_unless_accepted(
                    "early_deaths",
                    f"Some patients die before {heading} opens, and would count as no. Start its "
                    f"days at 0, or leave them out: {_exclusion(opens - 1)}.",
                )
        on_day_0 = np.count_nonzero(deaths == 0)
        if on_day_0 and design.outcome and all(each.days[0] for each in design.outcome.values()):
            log.warning(
                f"Patients who died on day 0: {on_day_0:,}. They count as yes for an outcome of "
                f"death, and as no for others. To leave them out, add {_exclusion(0)}."
            )


def _exclusion(last_day: int) -> str:
    return f'[exclude.death] with events = "death" and days = [0, {last_day}]'


def outcome_counts(follow_up: FollowUp) -> OutcomeCounts:
    """Return the rows with each answer, and the Aalen-Johansen risk by the window's end."""
    rows, yes, empty = len(follow_up.time), follow_up.event.sum(), follow_up.censored.sum()
    table = LifeTable.of(follow_up, np.ones(rows))
    risk = float(table.incidence[-1]) if table.reaches_horizon else None
    return OutcomeCounts(int(yes), int(rows - yes - empty), int(empty), risk)
