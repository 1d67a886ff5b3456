"""A design in words: for the attrition, and for a methods paragraph."""

from collections.abc import Iterator

from ontokit.events.design import DEATH, FOREVER, CohortDesign, CountWindow, EventFilter, Limits

_PICKS = {"first": "each patient's first", "last": "each patient's last", "all": "every"}


def event(design: CohortDesign, selection: EventFilter) -> str:
    if selection.events == DEATH:
        return "a death"
    codes = f" that has {' or '.join(selection.has)}" if selection.has else ""
    kind = "episode" if design.has_episodes(selection.events) else "event"
    return f"an {kind} in {selection.events}{codes}"


def ages(span: Limits) -> str:
    low, high = span
    if high == FOREVER:
        return f"{low} or older"
    return f"{high} or younger" if low == -FOREVER else f"{low} to {high}"


def days(span: Limits) -> str:
    low, high = span
    if low == -FOREVER:
        return "at any time" if high == FOREVER else f"at any time up to day {high}"
    if high == FOREVER:
        return f"from day {low} on"
    return f"on day {low}" if low == high else f"in days {low} to {high}"


def methods(design: CohortDesign) -> tuple[str, ...]:
    return (*_index_date(design), *_selection(design), *_columns(design))


def _index_date(design: CohortDesign) -> Iterator[str]:
    index = design.index
    source = "OMOP's common data model" if design.omop else "tables of patients and dated events"
    yield f"The cohort was built from {source}."
    used = dict.fromkeys(design.dated_from(part.events) for _, part in design.filters())
    if joined := [name for name in used if design.has_episodes(name)]:
        yield (
            f"Records of {' and of '.join(joined)} that overlapped or met were joined into "
            "episodes, each counted by its first day."
        )
    day = f"{_PICKS[index.pick]} day with {event(design, index)}"
    if design.has_episodes(index.events):
        episode = f"{_PICKS[index.pick]} {event(design, index).removeprefix('an ')}"
        day = f"the {'last' if design.index_at_end else 'first'} day of {episode}"
    yield f"The index date (day 0) was {day}."
    if index.as_day_0 and design.index_at_end:
        yield "The index episode itself counted on day 0."
    if index.washout:
        yield f"Dates under {index.washout} days after a patient's last index date were skipped."


def _selection(design: CohortDesign) -> Iterator[str]:
    index = design.index
    needs = ["to be observed on that day"]
    if index.observed_before:
        needs[0] += f" and for the {index.observed_before} days before it"
    if index.age:
        needs.append(f"to be aged {ages(index.age)}")
    if index.dates:
        needs.append("to have that day from {} to {}".format(*index.dates))
    yield f"Patients then had {', and '.join(needs)}."
    if gap := design.observation.gap:
        yield f"Gaps in observation of up to {gap} days counted as observed."
    if since := design.observation.since:
        yield f"Observation started on {since} at the earliest."
    if until := design.observation.until:
        yield f"Observation ended on {until} at the latest."
    for need in design.require.values():
        yield f"They needed {need.at_least} or more {_counted(design, need)} {days(need.days)}."
    for window in design.exclude.values():
        yield f"Those with {event(design, window)} {days(window.days)} were excluded."


def _columns(design: CohortDesign) -> Iterator[str]:
    for name, window in design.history.items():
        under = f" under {' or '.join(window.has)}" if window.has else ""
        yield f"The predictor {name} held the codes{under} of {window.events} {days(window.days)}."
    for name, count in design.count.items():
        yield f"The predictor {name} counted the {_counted(design, count)} {days(count.days)}."
    for name, outcome in design.outcome.items():
        either = " or ".join(event(design, part) for part in outcome.parts())
        early = " A death on day 0 counted too." * (
            DEATH in outcome.events and outcome.days[0] == 1
        )
        yield f"The outcome {name} was {either} {days(outcome.days)}.{early}"
    if design.outcome:
        yield (
            "Follow-up ended at the outcome, at death, at the end of unbroken observation, or at "
            "the end of the outcome's window."
        )


def _counted(design: CohortDesign, count: CountWindow) -> str:
    codes = f" with {' or '.join(count.has)}" if count.has else ""
    return f"{design.unit_of(count)} in {count.events}{codes}"
