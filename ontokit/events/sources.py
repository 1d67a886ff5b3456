"""Open the tables that a design uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from learner.errors import InputError
from ontokit.events import omop
from ontokit.events.concepts import CodeMatcher
from ontokit.events.design import DEATH, CohortDesign, Events, Source
from ontokit.events.event_table import EventTable, event_table
from ontokit.events.patients import (
    NO_DATE,
    Population,
    check_zeros,
    date_number,
    merge_patients,
    period_rows,
)
from ontokit.events.reading.engines import DuckDB, Engine, open_duckdb, open_postgres
from ontokit.events.reading.files import open_files
from ontokit.events.reading.table import Table
from ontokit.mirror import Database
from ontokit.mirror.database import database_url, is_url, shown

_BIRTH = ["year_of_birth", "month_of_birth", "day_of_birth"]
_OBSERVED = ("observation_period_start_date", "observation_period_end_date")


@dataclass(frozen=True)
class Sources:
    engine: Engine
    population: Population
    events: dict[str, EventTable]
    omop: omop.OmopSource | None


@contextmanager
def open_sources(design: CohortDesign, folder: Path, db: Database) -> Iterator[Sources]:
    used = _used_events(design)
    if design.omop and is_url(design.omop):
        if design.events:
            raise InputError("With omop = URL, all events come from the database. Remove [events].")
        with open_postgres(design.omop, design.omop_schema) as server:
            cdm = omop.OmopSource(server, shown(database_url(design.omop)))
            yield _Opener(server, design, folder, cdm).sources(used, db)
    else:
        with open_duckdb() as local:
            place = str(folder / Path(design.omop or "").expanduser())
            files = omop.OmopSource(local, place) if design.omop else None
            yield _Opener(local, design, folder, files).sources(used, db)


def _used_events(design: CohortDesign) -> dict[str, Events]:
    known = (omop.EVENTS if design.omop else {}) | design.events
    for heading, part in design.selections():
        events = known.get(part.events)
        if events is None and part.events != DEATH:
            raise InputError(
                f"{heading} asks for the events {part.events!r}, which the design does not have. "
                f"It has: {', '.join([*known, DEATH])}."
            )
        if (part.has or heading.startswith("[history")) and not (events and events.codes):
            raise InputError(f"{heading} needs codes, and the events {part.events!r} have none.")
    return {p.events: known[p.events] for _, p in design.selections() if p.events in known}


@dataclass
class _Opener:
    engine: Engine
    design: CohortDesign
    folder: Path
    cdm: omop.OmopSource | None

    def sources(self, used: dict[str, Events], db: Database) -> Sources:
        tables = {name: self._event_table(name, events) for name, events in used.items()}
        # Integers join faster than text, but only text can meet an id such as 007.
        integers = all(tables[name].kind(events.id) == "integer" for name, events in used.items())
        rows, integers = self._omop_rows(self.cdm, integers) if self.cdm else self._rows(integers)
        population = merge_patients(self.engine, rows, self.design.observation)
        mapping = self.folder / self.design.mapping if self.design.mapping else None
        matcher = CodeMatcher(db, mapping, self.cdm)
        events = {}
        for name, table in tables.items():
            key = table.key(used[name].id, integers)
            events[name] = event_table(name, used[name], table, key, matcher)
            events[name].check(population)
        if DEATH not in events and any(p.events == DEATH for _, p in self.design.selections()):
            if not rows.has_death:
                needed = "a table DEATH" if self.cdm else "death in [patients]"
                raise InputError(f'events = "death" needs {needed}.')
            deaths = f"(SELECT id, death AS day FROM {population.people} WHERE death IS NOT NULL)"
            events[DEATH] = EventTable(self.engine, DEATH, deaths, matcher)
            events[DEATH].check(population)
        return Sources(self.engine, population, events, self.cdm)

    def _files(self, source: Source, label: str, columns: list[object]) -> Table:
        assert isinstance(self.engine, DuckDB)
        wanted = [source.id, *(column for column in columns if isinstance(column, str))]
        return open_files(self.engine, source, self.folder, label, wanted)

    def _event_table(self, name: str, events: Events) -> Table:
        columns = [events.date, *events.columns_and_system()[0]]
        if self.cdm and name not in self.design.events:
            return self.cdm.table(str(events.table[0]), [events.id, *columns])
        return self._files(events, f"[events.{name}]", [*columns, events.system_column])

    def _rows(self, integers: bool) -> tuple[Population, bool]:
        patients, periods = self.design.patients, self.design.periods or self.design.patients
        assert patients and periods and periods.observed  # noqa: PT018 (`read_design` saw to it)
        wanted = [patients.birth, patients.death, *patients.keep, *(patients.observed or ())]
        people = spans = self._files(patients, "[patients]", [*wanted])
        if periods is not patients:
            spans = self._files(periods, "[periods]", [*periods.observed])
        integers &= people.kind(patients.id) == spans.kind(periods.id) == "integer"
        kept = people.names(patients.keep)
        selected = people.select(
            id=people.key(patients.id, integers),
            birth=date_number(
                people.date(patients.birth, birth=True) if patients.birth else NO_DATE
            ),
            death=people.date(patients.death) if patients.death else NO_DATE,
            **{f"k{place}": people.value(name) for place, name in enumerate(kept)},
        )
        observed = period_rows(spans, spans.key(periods.id, integers), periods.observed)
        if periods is not patients:
            check_zeros(self.engine, observed, selected, "[periods]")
        rows = Population(selected, observed, kept, bool(patients.birth), bool(patients.death))
        return rows, integers

    def _omop_rows(self, cdm: omop.OmopSource, integers: bool) -> tuple[Population, bool]:
        person = cdm.table("person", [omop.ID, *_BIRTH, "gender_concept_id"])
        spans = cdm.table("observation_period", [omop.ID, *_OBSERVED])
        death = cdm.find("death", [omop.ID, "death_date"])
        integers &= all(t.kind(omop.ID) == "integer" for t in (person, spans, death) if t)
        year, month, day = (person.key(name, as_integer=True) for name in _BIRTH)
        gender = person.key("gender_concept_id")
        people = person.select(
            id=person.key(omop.ID, integers),
            birth=f"{year} * 10000 + coalesce({month}, 1) * 100 + coalesce({day}, 1)",
            k0=f"CASE {gender} WHEN '8532' THEN 'F' WHEN '8507' THEN 'M' END",
        )
        if death:
            deaths = death.select(id=death.key(omop.ID, integers), death=death.date("death_date"))
            people = f"(SELECT p.*, death FROM {people} AS p LEFT JOIN {deaths} AS d USING (id))"
        else:
            people = f"(SELECT p.*, {NO_DATE} AS death FROM {people} AS p)"
        observed = period_rows(spans, spans.key(omop.ID, integers), _OBSERVED)
        return Population(people, observed, ["sex"], True, bool(death)), integers
