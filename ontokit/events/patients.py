"""Who the patients are, and when each is observed."""

import re
from dataclasses import dataclass, replace
from datetime import date

from learner.errors import InputError
from learner.progress import log
from ontokit.events.design import CohortDesign, Observation
from ontokit.events.reading.engines import Engine
from ontokit.events.reading.table import Table

NO_DATE = "CAST(NULL AS DATE)"
NEVER = date(2999, 1, 1)  # databases write "still enrolled" as 9999-12-31, 4712-12-31 and the like
_SHARED_DEATHS = 10  # so many on one day before observation, and a tenth of all, are a filler
_MONTHS_SHOWN = 4  # so many different ends, all on a 1st, are not chance
_DAYS_TO_DEATH = 31  # enrolment often ends with the last full month before a death


@dataclass(frozen=True)
class Population:
    """The patients and their periods of observation, each as a table or a subquery."""

    people: str
    """id, birth as the number YYYYMMDD, death, and the kept columns as k0, k1 and so on."""
    periods: str
    """id, start, stop."""
    kept: list[str]
    has_birth: bool
    has_death: bool
    size: int = 0
    is_patient: str = ""
    """The SQL that is true of an event `e` of one of the patients."""
    observed: tuple[date, date] = (date.min, date.max)
    """The first and last day on which anyone is observed."""


def date_number(day: str) -> str:
    """Return SQL for a date as the number YYYYMMDD, in which 10,000 is one year of age."""
    parts = (f"CAST(EXTRACT({part} FROM {day}) AS INTEGER)" for part in ("year", "month", "day"))
    return "({} * 10000 + {} * 100 + {})".format(*parts)


def period_rows(table: Table, key: str, observed: tuple[date | str, date | str]) -> str:
    """Return a subquery of id, start and stop. A month or a year is observed to its last day."""
    start, stop = (table.date(b) if isinstance(b, str) else table.engine.bind(b) for b in observed)
    form = table.date_format or ""
    if isinstance(observed[1], str) and form and not re.search("%-?[dejcxDF]", form):
        unit = "month" if re.search("%-?[mbB]", form) else "year"
        stop = _last_day(stop, unit)
    return table.select(id=key, start=start, stop=stop)


def _last_day(day: str, unit: str) -> str:
    """Return the SQL for the last day of a date's month or year."""
    return f"CAST(date_trunc('{unit}', {day}) + INTERVAL '1 {unit}' AS DATE) - 1"


def check_id_spelling(engine: Engine, rows: str, people: str, label: str) -> None:
    """Stop if an id matches a patient's but for leading zeros or separators of thousands."""
    ids = engine.row(f"SELECT id FROM {people} AS p WHERE id IS NOT NULL LIMIT 1")
    if not ids or isinstance(ids[0], int):
        return
    separators = engine.bind(",.' \u00a0\u202f\u2019")
    stray, own = (f"ltrim(translate({id}, {separators}, ''), '0')" for id in ("s.id", "p.id"))
    found = engine.row(
        f"""
        SELECT s.id AS stray, p.id FROM (
            SELECT DISTINCT e.id FROM {rows} AS e
            WHERE NOT EXISTS (SELECT 1 FROM {people} AS p WHERE p.id = e.id)
        ) AS s JOIN {people} AS p ON {own} = {stray} ORDER BY 1, 2 LIMIT 1
        """,
        f"Checking the ids of {label}",
    )
    if found:
        raise InputError(
            f"The id {found[0]} of {label} is no patient's, but {found[1]} is. One table has held "
            "its ids as numbers: export it again, with the ids as text."
        )


def merge_patients(engine: Engine, rows: Population, design: CohortDesign) -> Population:
    """Return the patients with one row each, and periods that neither touch nor pass a death.

    A patient who is never observed has one period with no dates.
    """
    people = engine.store(f"SELECT * FROM {rows.people} AS p", "Reading the patients")
    total, named = engine.row(f"SELECT count(*) AS n, count(id) AS m FROM {people}")
    size, is_patient = engine.id_set(people)
    if not size:
        raise InputError("The cohort is empty: the table of patients has no row with an id.")
    if total > named:
        log.warning(f"Rows of the table of patients with no id, left out: {total - named:,}.")
    if total > size:
        people = _one_row_each(engine, people, rows.kept, design)
    if rows.has_death:
        _drop_placeholder_death(engine, people, rows.periods, size, design)
    given = _in_whole_months(engine, rows.periods, design.observation)
    periods = _periods(engine, people, given, design.observation)
    first, last = engine.row(f"SELECT min(start), max(stop) FROM {periods} AS p")
    observed = first or date.min, last or date.max
    return replace(
        rows, people=people, periods=periods, size=size, is_patient=is_patient, observed=observed
    )


def _one_row_each(engine: Engine, people: str, kept: list[str], design: CohortDesign) -> str:
    """Merge a patient's rows. Empty cells are ignored, as only one yearly file has a death."""
    columns = {"birth": "birth", "death": "death"} | {f"k{i}": name for i, name in enumerate(kept)}
    grouped = f"FROM {people} WHERE id IS NOT NULL GROUP BY id"
    for column, name in columns.items():
        clash = engine.row(
            f"SELECT id, min({column}) AS low, max({column}) AS high {grouped} "
            f"HAVING min({column}) <> max({column}) ORDER BY id LIMIT 1"
        )
        if not clash:
            continue
        message = (
            f"Patient {clash[0]} stands twice with different values of {name}: {clash[1]} and "
            f"{clash[2]}. Give each patient one value"
        )
        if column != "death":
            raise InputError(message + ", or leave it out of [patients]" * (not design.omop) + ".")
        design.stop_unless_accepted("two_deaths", f"{message}.", "To take the earlier date")
    merged = ", ".join(f"min({column}) AS {column}" for column in columns)
    return engine.store(f"SELECT id, {merged} {grouped}", "Merging the patients' rows")


def _drop_placeholder_death(
    engine: Engine, people: str, periods: str, size: int, design: CohortDesign
) -> None:
    """Stop at a date of death such as 1900-01-01 that stands for none, or if accepted, clear it."""
    found = engine.row(
        f"SELECT death, count(*) AS n FROM {people} "
        f"WHERE death < (SELECT min(start) FROM {periods} AS g) "
        "GROUP BY death ORDER BY n DESC LIMIT 1"
    )
    if found and found[1] >= max(_SHARED_DEATHS, size / 10):
        design.stop_unless_accepted(
            "placeholder_death",
            f"Many patients died on {found[0]}, before anyone was observed.",
            "If that date stands for no death",
        )
        engine.run(f"UPDATE {people} SET death = NULL WHERE death = {engine.bind(found[0])}")


def _in_whole_months(engine: Engine, periods: str, observation: Observation) -> str:
    """Return the periods, run to their month's end if so designed. Ask where all end on a 1st."""
    if observation.whole_months:
        return f"(SELECT id, start, {_last_day('stop', 'month')} AS stop FROM {periods} AS g)"
    ends = f"FROM {periods} AS g WHERE stop < {engine.bind(NEVER)}"
    if (
        observation.whole_months is None
        and not engine.row(f"SELECT 1 {ends} AND EXTRACT(day FROM stop) > 1 LIMIT 1")
        and engine.row(f"SELECT count(DISTINCT stop) {ends}")[0] >= _MONTHS_SHOWN
    ):
        raise InputError(
            "Every period of observation ends on the 1st of a month. If that stands for the whole "
            "month, add [observation] whole_months = true, and otherwise false."
        )
    return periods


def _periods(engine: Engine, people: str, given: str, observation: Observation) -> str:
    since, until = (
        engine.bind(day) if day else NO_DATE for day in (observation.since, observation.until)
    )
    # `least` passes over NULL.
    periods = engine.store(
        f"SELECT p.id, CASE WHEN g.start < {since} THEN {since} ELSE g.start END AS start, "
        f"least(g.stop, p.death, {until}) AS stop, p.death, "
        "g.stop < g.start OR (g.start IS NULL AND g.stop IS NOT NULL) AS is_faulty, "
        f"true AS is_last FROM {people} AS p LEFT JOIN {given} AS g ON g.id = p.id",
        "Reading the periods of observation",
    )
    total, patients, endless, faulty = engine.row(
        f"SELECT count(*), (SELECT count(*) FROM {people}) AS patients, "
        f"count(start) FILTER (WHERE stop IS NULL OR stop >= {engine.bind(NEVER)}) AS endless, "
        f"count(*) FILTER (WHERE is_faulty) AS faulty FROM {periods}"
    )
    if endless:
        raise InputError(
            f"Periods of observation with no end, or one such as 9999-12-31: {endless:,}. If they "
            "last as long as the data, give its last day: [observation] until = 2020-12-31."
        )
    if faulty:
        log.warning(f"Periods with no start, or that end before it, left out: {faulty:,}.")
    if total > patients:
        periods = _merged(engine, people, periods, observation.gap)
    dies_soon = (
        f"is_last AND start <= stop AND death - stop <= {_DAYS_TO_DEATH} "
        f"AND (death > {until}) IS NOT TRUE"
    )
    stop = f"CASE WHEN {dies_soon} THEN death ELSE stop END"
    return f"(SELECT id, start, {stop} AS stop FROM {periods})"


def _merged(engine: Engine, people: str, periods: str, gap: int) -> str:
    """Join each patient's periods that overlap, touch, or have at most `gap` days between them."""
    order = "PARTITION BY id ORDER BY start, stop"
    return engine.store(
        f"""
        WITH reached AS (
            SELECT id, start, stop,
                max(stop) OVER ({order} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS reach
            FROM {periods} WHERE start <= stop
        ), numbered AS (
            SELECT id, start, stop,
                count(*) FILTER (WHERE start - reach > {engine.bind(gap + 1)})
                    OVER ({order}) AS gaps
            FROM reached
        ), merged AS (
            SELECT id, min(start) AS start, max(stop) AS stop, gaps FROM numbered GROUP BY id, gaps
        )
        SELECT p.id, m.start, m.stop, p.death,
            m.gaps = max(m.gaps) OVER (PARTITION BY p.id) AS is_last
        FROM {people} AS p LEFT JOIN merged AS m ON m.id = p.id
        """,
        "Joining the periods of observation",
    )
