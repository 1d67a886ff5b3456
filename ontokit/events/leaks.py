"""Stop a design that lets the future into the study. These checks need no data."""

from learner.progress import log
from ontokit.events.design import DEATH, CohortDesign, Outcome, Window


def check_leaks(design: CohortDesign) -> None:
    for target, outcome in design.outcomes():
        first = max(outcome.days[0], 1)  # what is known on day 0 may select patients
        for heading, window in design.windows("history", "count"):
            opens = outcome.days[0] if _shares_day_0(design, outcome) else first
            if window.days[1] >= opens:
                how = "overlaps" if window.days[0] <= outcome.days[1] else "lies after"
                design.stop_unless_accepted(
                    "look_ahead",
                    f"The window of {heading} {how} that of {target}, so the outcome can leak "
                    f"into the predictors. End it before day {opens}.",
                )
        for heading, window in design.windows("exclude", "require"):
            if window.days[1] >= first:
                design.stop_unless_accepted(
                    "look_ahead",
                    f"The window of {heading} reaches that of {target}, so it selects patients by "
                    f"their future. End it before day {first}.",
                )
        if design.index.pick == "last" and outcome.days[1] and _repeats_index(design, outcome):
            design.stop_unless_accepted(
                "look_ahead",
                f'pick = "last" chooses an index date that no such event follows, which biases '
                f'{target}. Pick "first" or "all".',
            )
    for heading, window in design.windows("exclude", "require", "history", "count"):
        if _splits_index_episodes(design, window):
            log.warning(
                f"An episode counts by its first day, so {heading} takes in some index episodes "
                "and not others. To count each on day 0, add as_day_0 = true to [index]."
            )


def _shares_day_0(design: CohortDesign, outcome: Outcome) -> bool:
    """Return whether a record of day 0 can be both a predictor and the outcome's event."""
    return not all(
        name == DEATH or (design.dated_like_index(name) and design.has_episodes(name))
        for name in outcome.events
    )


def _repeats_index(design: CohortDesign, outcome: Outcome) -> bool:
    has = design.index.has
    same_codes = has is None or outcome.has is None or not set(has).isdisjoint(outcome.has)
    return same_codes and any(map(design.dated_like_index, outcome.events))


def _splits_index_episodes(design: CohortDesign, window: Window) -> bool:
    """Return whether a window holds the index episode or not by the length of the stay."""
    low, high = window.days
    undecided = design.index_at_end and design.index.as_day_0 is None
    return undecided and design.dated_like_index(window.events) and (low == 0 or high == -1)
