"""Who the patients are, and when each is observed."""

from dataclasses import dataclass, replace
from datetime import date

from learner.errors import InputError
from learner.progress import log
from ontokit.events.design import Observation
from ontokit.events.reading.engines import Engine
from ontokit.events.reading.table import Table

NO_DATE = "CAST(NULL AS DATE)"
_NEVER = date(2999, 1, 1)  # databases write "still enrolled" as 9999-12-31, 4712-12-31 and the like
_SHARED_DEATHS = 10  # so many on one day before observation, and a tenth of all, are a filler


@dataclass(frozen=True)
class Population:
    """The patients and their periods of observation, each as a table or a subquery."""

    people: str
    """id, birth as the number YYYYMMDD, death, and the kept columns as k0, k1 and so on."""
    periods: str
    """id, start, stop. `merge_patients` adds death, and is_first for a patient's first period."""
    kept: list[str]
    has_birth: bool
    has_death: bool
    size: int = 0


def date_number(day: str) -> str:
    """Return a date as YYYYMMDD. A difference of two, over 10,000, is the age in years."""
    parts = (f"CAST(EXTRACT({part} FROM {day}) AS INTEGER)" for part in ("year", "month", "day"))
    return "({} * 10000 + {} * 100 + {})".format(*parts)


def period_rows(table: Table, key: str, observed: tuple[date | str, date | str]) -> str:
    start, stop = (table.date(b) if isinstance(b, str) else table.engine.bind(b) for b in observed)
    return table.select(id=key, start=start, stop=stop)


def check_zeros(engine: Engine, rows: str, people: str, label: str) -> None:
    """Stop if an id matches a patient's only when leading zeros are ignored."""
    ids = engine.row(f"SELECT id FROM {people} AS p WHERE id IS NOT NULL LIMIT 1")
    if not ids or isinstance(ids[0], int):
        return
    found = engine.row(
        f"""
        SELECT s.id AS stray, p.id FROM (
            SELECT DISTINCT e.id FROM {rows} AS e
            WHERE NOT EXISTS (SELECT 1 FROM {people} AS p WHERE p.id = e.id)
        ) AS s JOIN {people} AS p ON ltrim(p.id, '0') = ltrim(s.id, '0') ORDER BY 1, 2 LIMIT 1
        """,
        f"Checking the ids of {label}",
    )
    if found:
        raise InputError(
            f"The id {found[0]} of {label} is no patient's, but {found[1]} is. One table has lost "
            "its leading zeros: export it again, with the ids as text."
        )


def merge_patients(engine: Engine, rows: Population, observation: Observation) -> Population:
    """Return the patients with one row each, and periods that neither touch nor pass a death.

    A patient who is never observed has one period with no dates.
    """
    people = engine.store(f"SELECT * FROM {rows.people} AS p", "Reading the patients")
    total, named, size = engine.row(
        f"SELECT count(*) AS n, count(id) AS m, count(DISTINCT id) FROM {people}"
    )
    if not size:
        raise InputError("The cohort is empty: the table of patients has no row with an id.")
    if total > named:
        log.warning(f"Rows of the table of patients with no id, left out: {total - named:,}.")
    if total > size:
        people = _one_row_each(engine, people, rows.kept)
    if rows.has_death:
        _check_deaths(engine, people, rows.periods, size)
    periods = _periods(engine, people, rows.periods, observation)
    return replace(rows, people=people, periods=periods, size=size)


def _one_row_each(engine: Engine, people: str, kept: list[str]) -> str:
    """Merge a patient's rows. Empty cells are ignored, as only one yearly file has a death."""
    columns = {"birth": "birth", "death": "death"} | {f"k{i}": name for i, name in enumerate(kept)}
    grouped = f"FROM {people} WHERE id IS NOT NULL GROUP BY id"
    for column, name in columns.items():
        if clash := engine.row(
            f"SELECT id, min({column}) AS low, max({column}) AS high, count(*) OVER () AS patients "
            f"{grouped} HAVING min({column}) <> max({column}) ORDER BY id LIMIT 1"
        ):
            patient, one, other, patients = clash
            raise InputError(
                f"Patient {patient} stands twice with different values of {name}: {one} and "
                f"{other} (patients like that: {patients:,}). Give each patient one value, or "
                "leave that column out of [patients]."
            )
    merged = ", ".join(f"min({column}) AS {column}" for column in columns)
    return engine.store(f"SELECT id, {merged} {grouped}", "Merging the patients' rows")


def _check_deaths(engine: Engine, people: str, periods: str, size: int) -> None:
    """Stop at a date such as 1900-01-01 that stands for none, and would leave only the dead."""
    found = engine.row(
        f"SELECT death, count(*) AS n FROM {people} "
        f"WHERE death < (SELECT min(start) FROM {periods} AS g) "
        "GROUP BY death ORDER BY n DESC LIMIT 1"
    )
    if found and found[1] >= max(_SHARED_DEATHS, size / 10):
        raise InputError(
            f"{found[1]:,} patients died on {found[0]}, before anyone was observed. If that stands "
            f'for no death, leave it empty, or add missing = "{found[0]}" to [patients].'
        )


def _periods(engine: Engine, people: str, given: str, observation: Observation) -> str:
    until = engine.bind(observation.until) if observation.until else NO_DATE
    # `least` passes over NULL.
    periods = engine.store(
        f"SELECT p.id, g.start, least(g.stop, p.death, {until}) AS stop, p.death, "
        "g.stop < g.start OR (g.start IS NULL AND g.stop IS NOT NULL) AS is_faulty, "
        f"true AS is_first FROM {people} AS p LEFT JOIN {given} AS g ON g.id = p.id",
        "Reading the periods of observation",
    )
    total, patients, endless, faulty = engine.row(
        f"SELECT count(*), (SELECT count(*) FROM {people}) AS patients, "
        f"count(start) FILTER (WHERE stop IS NULL OR stop >= {engine.bind(_NEVER)}) AS endless, "
        f"count(*) FILTER (WHERE is_faulty) AS faulty FROM {periods}"
    )
    if endless:
        raise InputError(
            f"Periods of observation with no end, or one such as 9999-12-31: {endless:,}. If they "
            "last as long as the data, give its last day: [observation] until = 2020-12-31."
        )
    if faulty:
        log.warning(f"Periods with no start, or that end before it, left out: {faulty:,}.")
    return periods if total == patients else _merged(engine, people, periods, observation.gap)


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
        SELECT p.id, m.start, m.stop, p.death, coalesce(m.gaps, 0) = 0 AS is_first
        FROM {people} AS p LEFT JOIN merged AS m ON m.id = p.id
        """,
        "Joining the periods of observation",
    )
