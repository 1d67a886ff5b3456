"""Stop where observation reaches beyond the days that a table of events covers.

Enrolment often starts before the claims that a researcher was given, and ends after them.
"""

from datetime import date
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ontokit.events.design import CohortDesign
from ontokit.events.sources import Sources

_BUSY_DAYS = 30  # with events, from which their usual spacing is taken
_SPACINGS = 10  # by chance, one gap in 20,000 is so many times the usual one
_LEAST_GAP = 31  # days, since some tables give only the month
_STRAY_SHARE = 0.02  # of the events may be misdated
_COVERED = "If it covers all of observation"


class Edge(NamedTuple):
    """A table's first or last day, and the longest gap in its events that could be chance."""

    day: date
    lull: int


def check_extent(sources: Sources, design: CohortDesign, cohort: str) -> None:
    """Stop if a look-back starts before a table's events, or an outcome runs past them."""

    def overrun(edge: Edge, needed: int, distance: str, observed: str) -> bool:
        bind = sources.engine.bind
        distance = distance.format(bind(edge.day))
        return bool(
            sources.engine.row(
                f"SELECT 1 FROM {cohort} WHERE {bind(needed)} - ({distance}) > {bind(edge.lull)} "
                f"AND {observed} - ({distance}) > {_LEAST_GAP} LIMIT 1"
            )
        )

    observed_before = design.index.observed_before
    look_backs = [(design.index.events, observed_before)] + [
        (window.events, min(observed_before, -window.days[0]))
        for _, window in design.windows("require", "exclude", "history", "count")
    ]
    for name, days in look_backs:
        first = _edge(sources.events[name].daily_counts, -1)
        if first and days > 0 and overrun(first, days, "day - {}", "days_before"):
            design.stop_unless_accepted(
                "data_range",
                f"The events {name} start on {first.day}, long after observation does, so "
                "observed_before would count days with no data. If the data starts there, add "
                f"[observation] since = {first.day}.",
                _COVERED,
            )
    for heading, outcome in design.outcomes():
        for name in outcome.events:
            last = _edge(sources.events[name].daily_counts, 1)
            if last and overrun(last, outcome.days[1], "{} - day", "days_after"):
                design.stop_unless_accepted(
                    "data_range",
                    f"The events {name} end on {last.day}, long before observation does, so "
                    f"unfinished windows of {heading} would count as no. If the data ends there, "
                    f"add [observation] until = {last.day}.",
                    _COVERED,
                )


def _edge(daily_counts: dict[date, int], direction: int) -> Edge | None:
    """Return where a table's events end (1) or start (-1), ignoring stray dates.

    It is None if they fall on too few days to tell.
    """
    if len(daily_counts) < _BUSY_DAYS:
        return None
    dates = sorted(daily_counts, reverse=direction < 0)
    counts = np.array([daily_counts[day] for day in dates])
    days: NDArray[np.int64] = direction * np.array([day.toordinal() for day in dates])
    # The median event's day is a usual one, however many days have a stray event.
    usual = np.sort(counts)[np.searchsorted(np.sort(counts).cumsum(), counts.sum() / 2)]
    busy = counts >= min(usual, np.sort(counts)[-_BUSY_DAYS]) * _STRAY_SHARE
    days, counts = days[busy], counts[busy]
    strays = max(counts.sum() * _STRAY_SHARE, 3)
    inner = int(np.searchsorted(counts.cumsum(), counts.sum() - strays))
    recent = days[: inner + 1][-_BUSY_DAYS:]
    if len(recent) < _BUSY_DAYS / 2:
        return None
    lull = round(_SPACINGS * np.diff(recent).mean())
    gaps = np.diff(days[inner:], append=np.inf) > max(lull, _LEAST_GAP)
    return Edge(date.fromordinal(abs(days[inner + gaps.argmax()])), lull)
