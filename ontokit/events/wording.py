"""A design in words: for the attrition, for a methods paragraph, and for warnings of leaks."""

from collections.abc import Iterator

from ontokit.events.design import DEATH, FOREVER, CohortDesign, EventFilter, Limits

_PICKS = {"first": "each patient's first", "last": "each patient's last", "all": "every"}


def event(selection: EventFilter) -> str:
    if selection.events == DEATH:
        return "a death"
    codes = f" that has {' or '.join(selection.has)}" if selection.has else ""
    return f"an event in {selection.events}{codes}"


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
    return (*_selection(design), *_columns(design))


def _selection(design: CohortDesign) -> Iterator[str]:
    index = design.index
    source = "OMOP's common data model" if design.omop else "tables of patients and dated events"
    yield f"The cohort was built from {source}."
    yield f"The index date (day 0) was {_PICKS[index.pick]} day with {event(index)}."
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
    if until := design.observation.until:
        yield f"Observation ended on {until} at the latest."
    for window in design.exclude.values():
        yield f"Those with {event(window)} {days(window.days)} were excluded."


def _columns(design: CohortDesign) -> Iterator[str]:
    for name, window in design.history.items():
        under = f" under {' or '.join(window.has)}" if window.has else ""
        yield f"The predictor {name} held the codes{under} of {window.events} {days(window.days)}."
    for name, count in design.count.items():
        unit = "days" if count.per == "day" else "records"
        yield f"The predictor {name} counted the {unit} with {event(count)} {days(count.days)}."
    for name, window in design.outcome.items():
        yield f"The outcome {name} was {event(window)} {days(window.days)}, while observed."
    if design.outcome:
        yield (
            "Without such an event, an outcome was absent if the patient was observed to the end "
            "of its window or to their death in it, and otherwise unknown."
        )


def leaks(design: CohortDesign) -> Iterator[str]:
    """Yield a warning for each way in which the design lets the future into the study."""
    index = design.index
    for target, outcome in design.windows("outcome"):
        low, high = outcome.days
        for heading, window in design.windows("history", "count"):
            if window.days[1] >= low:
                how = "overlaps" if window.days[0] <= high else "lies after"
                yield (
                    f"The window of {heading} {how} that of {target}, so the outcome can leak "
                    f"into the predictors. End it before day {low}."
                )
        same = outcome.events == index.events and outcome.has in (None, index.has)
        if same and low <= 0 <= high:
            yield f"The index event itself counts as {target}. Start its days at 1."
        if same and index.pick == "last" and high > 0:
            yield f'pick = "last" chooses the index date by what follows it, which biases {target}.'
    for heading, window in design.windows("exclude"):
        if window.days[1] > 0:
            yield f"{heading} looks past the index date, so it selects patients by their future."
