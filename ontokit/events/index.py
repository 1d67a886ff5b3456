"""Pick the index dates, and apply the checks to them one by one."""

from collections.abc import Iterator

from learner.errors import InputError
from learner.progress import log
from ontokit.events import wording
from ontokit.events.design import CohortDesign, CountWindow, Window
from ontokit.events.patients import date_number
from ontokit.events.record import Step
from ontokit.events.sources import Sources

_OLDEST = 120  # years. MIMIC-III, for one, moves the births of those over 89 back by 300.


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
                f'The cohort is empty: no patient passed the step "{label}". Check that part of '
                "the design."
            )
        steps.append(Step(label, *left))
    return cohort, tuple(steps)


def in_window(sources: Sources, cohort: str, window: Window) -> str:
    """Return the FROM and WHERE that pair each row `c` with its events `e` in a window."""
    design, day = sources.design, "e.day - c.day"
    if design.index.as_day_0 and design.dated_like_index(window.events):
        day = f"CASE WHEN e.day BETWEEN c.first_day AND c.last_day THEN 0 ELSE {day} END"
    low, high = map(sources.engine.bind, window.days)
    return (
        f"FROM {sources.events[window.events].having(window.has)} AS e "
        f"JOIN {cohort} AS c ON c.id = e.id WHERE {day} BETWEEN {low} AND {high}"
    )


def counts_in_window(sources: Sources, cohort: str, window: CountWindow) -> str:
    """Return a query of each `n` that has events in a window, and the number of those `events`."""
    counted = "*" if sources.design.unit_of(window) == "records" else "DISTINCT e.day"
    return (
        f"SELECT c.n, count({counted}) AS events {in_window(sources, cohort, window)} GROUP BY c.n"
    )


def _candidates(sources: Sources, design: CohortDesign) -> str:
    index, population = design.index, sources.population
    pick = "max" if index.pick == "last" else "min"
    day = "i.last_day" if design.index_at_end else "i.first_day"
    # Without episodes, each further aggregate would only cost time.
    ends = f"{pick}(e.day) AS last_day, true AS has_end"
    if design.has_episodes(index.events):
        last = f"{pick}(e.last_day)"
        ends = f"{last} AS last_day, {last} = {pick}(e.last_day) FILTER (WHERE has_end) AS has_end"
    years = f"CAST(floor(({date_number(day)} - p.birth) / 10000.0) AS INTEGER)"
    return sources.engine.store(
        f"""
        SELECT CAST(row_number() OVER () AS INTEGER) AS n, i.*, {day} AS day,
            {day} - o.start AS days_before, o.stop - {day} AS days_after,
            coalesce(o.stop = p.death, false) AS ends_in_death,
            CASE WHEN {years} BETWEEN 0 AND {_OLDEST} THEN {years} END AS age,
            p.birth IS NOT NULL AS has_birth
            {"".join(f", p.k{place}" for place in range(len(population.kept)))}
        FROM (
            SELECT e.id, {pick}(e.day) AS first_day, {ends}
            FROM {sources.events[index.events].having(index.has)} AS e WHERE e.day IS NOT NULL
            GROUP BY e.id{", e.day" if index.pick == "all" else ""}
        ) AS i
        JOIN {population.people} AS p ON p.id = i.id
        LEFT JOIN {population.periods} AS o ON o.id = i.id AND {day} BETWEEN o.start AND o.stop
        """,
        "Finding the index dates",
    )


def _checks(sources: Sources, design: CohortDesign, cohort: str) -> Iterator[tuple[str, str]]:
    """Yield each step's label, and the SQL that is true of the rows that it leaves out."""
    index, bind = design.index, sources.engine.bind
    yield f"With {wording.event(design, index)}", "false"
    endless = f"SELECT 1 FROM {cohort} WHERE has_end IS NOT TRUE LIMIT 1"
    if design.index_at_end and sources.engine.row(endless):
        yield "With a known end", "has_end IS NOT TRUE"
    if days := index.washout:
        yield f"At least {days} days apart", f"n IN ({_washed_out(cohort, bind(days))})"
    if index.dates:
        first, last = index.dates
        yield (
            f"Index date from {first} to {last}",
            f"day NOT BETWEEN {bind(first)} AND {bind(last)}",
        )
    yield "Observed on the index date", "days_before IS NULL"
    if days := index.observed_before:
        yield f"Observed for {days} days before it", f"days_before < {bind(days)}"
    _check_ages(sources, design, cohort)
    if index.age:
        low, high = map(bind, index.age)
        yield f"Aged {wording.ages(index.age)}", f"age IS NULL OR age NOT BETWEEN {low} AND {high}"
    for name, required in design.require.items():
        counts = counts_in_window(sources, cohort, required)
        met = f"SELECT n FROM ({counts}) AS m WHERE events >= {bind(required.at_least)}"
        yield f"With {name}", f"n IN (SELECT n FROM {cohort} EXCEPT {met})"
    for name, window in design.exclude.items():
        yield f"Not excluded for {name}", f"n IN (SELECT c.n {in_window(sources, cohort, window)})"


def _washed_out(cohort: str, days: str) -> str:
    """Return a query of the index dates that come under `days` after the last one that is kept."""
    later = (
        f"ORDER BY day - DATE '2000-01-01' RANGE BETWEEN {days} FOLLOWING AND UNBOUNDED FOLLOWING"
    )
    return f"""
        WITH RECURSIVE dates AS MATERIALIZED (
            SELECT n, id, day, min(day) OVER (PARTITION BY id) AS earliest,
                min(day) OVER (PARTITION BY id {later}) AS next_day
            FROM {cohort}
        ), kept AS (
            SELECT n, id, next_day FROM dates WHERE day = earliest
            UNION ALL
            SELECT d.n, d.id, d.next_day FROM kept AS k
            JOIN dates AS d ON d.id = k.id AND d.day = k.next_day
        )
        SELECT n FROM dates EXCEPT SELECT n FROM kept
    """


def _check_ages(sources: Sources, design: CohortDesign, cohort: str) -> None:
    (count,) = sources.engine.row(f"SELECT count(*) FROM {cohort} WHERE has_birth AND age IS NULL")
    if count and design.index.age:
        design.stop_unless_accepted(
            "impossible_ages",
            f"Some patients would be under 0 or over {_OLDEST} years old on their index date, so "
            "age in [index] would leave them out. Correct their births, or remove age.",
        )
    if count:
        log.warning(f"Rows with an age under 0 or over {_OLDEST}, which is left empty: {count:,}.")
