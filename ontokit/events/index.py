"""Pick the index dates, and apply the checks to them one by one."""

from collections.abc import Iterator

from learner.errors import InputError
from learner.progress import log
from ontokit.events import wording
from ontokit.events.design import CohortDesign, Window
from ontokit.events.patients import date_number
from ontokit.events.record import Step
from ontokit.events.sources import Sources

_PICKS = {"first": "min(e.day)", "last": "max(e.day)", "all": "e.day"}


def select_cohort(sources: Sources, design: CohortDesign) -> tuple[str, tuple[Step, ...]]:
    """Return a table of the index dates that pass, numbered by `n`, and the attrition."""
    engine, size = sources.engine, sources.population.size
    cohort = _candidates(sources, design)
    patients = "count(DISTINCT id)" if design.index.pick == "all" else "count(*)"
    steps = [Step("Patients", size, size)]
    for label, failing in _checks(sources, design, cohort):
        engine.run(f"DELETE FROM {cohort} WHERE {failing}", "Selecting the cohort")
        left = engine.row(f"SELECT {patients} AS patients, count(*) FROM {cohort}")
        if not left[0]:
            raise InputError(
                f"The cohort is empty: {steps[-1].patients:,} patients came to the step "
                f'"{label}", and none passed it. Check that part of the design.'
            )
        steps.append(Step(label, *left))
    return cohort, tuple(steps)


def in_window(sources: Sources, cohort: str, window: Window) -> str:
    """Return the FROM and WHERE that pair each row `c` with its events `e` in a window."""
    events = sources.events[window.events]
    low, high = map(sources.engine.bind, window.days)
    return (
        f"FROM {events.rows} AS e JOIN {cohort} AS c ON c.id = e.id "
        f"WHERE e.day - c.day BETWEEN {low} AND {high} AND {events.condition(window.has)}"
    )


def _candidates(sources: Sources, design: CohortDesign) -> str:
    index, population = design.index, sources.population
    events = sources.events[index.events]
    lived = f"{date_number('i.day')} - p.birth"
    cohort = sources.engine.store(
        f"""
        SELECT CAST(row_number() OVER () AS INTEGER) AS n, i.id, i.day,
            i.day - o.start AS days_observed,
            CASE WHEN {lived} >= 0 THEN CAST(floor(({lived}) / 10000.0) AS INTEGER) END AS age,
            {lived} < 0 AS is_unborn
            {"".join(f", p.k{place}" for place in range(len(population.kept)))}
        FROM (
            SELECT e.id, {_PICKS[index.pick]} AS day FROM {events.rows} AS e
            WHERE e.day IS NOT NULL AND {events.condition(index.has)}
            GROUP BY e.id{", e.day" if index.pick == "all" else ""}
        ) AS i
        JOIN {population.people} AS p ON p.id = i.id
        LEFT JOIN {population.periods} AS o ON o.id = i.id AND i.day BETWEEN o.start AND o.stop
        """,
        "Finding the index dates",
    )
    (unborn,) = sources.engine.row(f"SELECT count(*) FROM {cohort} WHERE is_unborn")
    if unborn:
        log.warning(f"Index dates before the patient's birth, whose age is left empty: {unborn:,}.")
    return cohort


def _checks(sources: Sources, design: CohortDesign, cohort: str) -> Iterator[tuple[str, str]]:
    """Yield each step's label, and the SQL that is true of the rows that it leaves out."""
    index, bind = design.index, sources.engine.bind
    yield f"With {wording.event(index)}", "false"
    if index.dates:
        first, last = index.dates
        yield (
            f"Index date from {first} to {last}",
            f"day NOT BETWEEN {bind(first)} AND {bind(last)}",
        )
    yield "Observed on the index date", "days_observed IS NULL"
    if days := index.observed_before:
        yield f"Observed for {days} days before it", f"days_observed < {bind(days)}"
    if index.age:
        low, high = map(bind, index.age)
        yield f"Aged {wording.ages(index.age)}", f"age IS NULL OR age NOT BETWEEN {low} AND {high}"
    for name, window in design.exclude.items():
        yield f"Not excluded for {name}", f"n IN (SELECT c.n {in_window(sources, cohort, window)})"
