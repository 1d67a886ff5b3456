"""Warn where observation reaches beyond the days that a table of events covers."""

from datetime import date

from learner.progress import log
from ontokit.events.design import CohortDesign
from ontokit.events.sources import Sources

_QUIET_DAYS = 90
_USUAL_EVENTS = 50  # in that many days; at this rate, a stretch with none is not chance


def check_extent(sources: Sources, design: CohortDesign, cohort: str) -> None:
    """Warn if a look-back starts before a table's events, or an outcome runs past them."""
    bind, row = sources.engine.bind, sources.engine.row
    if dates := _extent(sources, design.index.events):
        first = dates[0]
        (early,) = row(
            f"SELECT count(*) FROM {cohort} "
            f"WHERE day - {bind(first)} < {bind(design.index.observed_before)} "
            f"AND days_observed - (day - {bind(first)}) > {_QUIET_DAYS}"
        )
        if early:
            log.warning(
                f"The events {design.index.events} start on {first}, long after observation. For "
                f"{early:,} index dates, observed_before counts earlier days. If the data does not "
                "cover those, start observation later, or set dates in [index]."
            )
    for heading, outcome in design.windows("outcome"):
        if not (dates := _extent(sources, outcome.events)):
            continue
        last = dates[1]
        (late,) = row(
            f"SELECT count(*) FROM {cohort} WHERE {bind(last)} - day < {bind(outcome.days[1])} "
            f"AND id IN (SELECT id FROM {sources.population.periods} "
            f"WHERE stop - {bind(last)} > {_QUIET_DAYS})"
        )
        if late:
            log.warning(
                f"The events {outcome.events} end on {last}, long before observation. For "
                f"{late:,} index dates, {heading} runs past that day and can count as no. If the "
                f"data ends there, add [observation] until = {last}."
            )


def _extent(sources: Sources, name: str) -> tuple[date, date] | None:
    """Return a table's first and last date, if its events are frequent enough to mark its ends."""
    _, dated, first, last = sources.events[name].extent
    if first is None or last is None:
        return None
    days = max((last - first).days, _QUIET_DAYS)
    return (first, last) if dated * _QUIET_DAYS >= _USUAL_EVENTS * days else None
