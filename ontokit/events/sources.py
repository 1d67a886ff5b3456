"""Open the tables that a design uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from learner.errors import InputError
from ontokit.events.concepts import CodeMatcher
from ontokit.events.design import OMOP_ID, CohortDesign, Source
from ontokit.events.event_rows import EventReader, columns_needed
from ontokit.events.event_table import EventTable
from ontokit.events.omop import OmopSource
from ontokit.events.patients import (
    NO_DATE,
    Population,
    check_id_spelling,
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
    design: CohortDesign
    engine: Engine
    population: Population
    events: dict[str, EventTable]
    omop: OmopSource | None


@contextmanager
def open_sources(design: CohortDesign, folder: Path, db: Database) -> Iterator[Sources]:
    if design.omop and is_url(design.omop):
        with open_postgres(design.omop, *design.omop_schema) as server:
            cdm = OmopSource(server, shown(database_url(design.omop)))
            yield _Opener(server, design, folder, cdm).sources(db)
    else:
        with open_duckdb() as local:
            place = str(folder / Path(design.omop or "").expanduser())
            files = OmopSource(local, place) if design.omop else None
            yield _Opener(local, design, folder, files).sources(db)


@dataclass
class _Opener:
    engine: Engine
    design: CohortDesign
    folder: Path
    cdm: OmopSource | None

    def sources(self, db: Database) -> Sources:
        design = self.design
        named = [part.events for _, part in design.filters()]
        used = dict.fromkeys([*map(design.dated_from, named), *named])  # those with dates first
        tables = {name: self._event_table(name) for name in used if name in design.tables}
        # Integers join faster than text, but only text can meet an id such as 007.
        integers = all(t.kind(design.tables[name].id) == "integer" for name, t in tables.items())
        rows, integers = self._omop_rows(self.cdm, integers) if self.cdm else self._rows(integers)
        population = merge_patients(self.engine, rows, design)
        mapping = self.folder / design.mapping if design.mapping else None
        matcher = CodeMatcher(design, db, mapping, self.cdm)
        reader = EventReader(design, matcher, integers)
        events: dict[str, EventTable] = {}
        for name in used:
            if name in tables:
                events[name] = reader.read(name, tables[name], events.get(design.dated_from(name)))
            else:
                events[name] = EventTable(self.engine, name, self._deaths(population), matcher)
            events[name].check(population)
        return Sources(design, self.engine, population, events, self.cdm)

    def _deaths(self, population: Population) -> str:
        if not population.has_death:
            needed = "a table DEATH" if self.cdm else "death in [patients]"
            raise InputError(f'events = "death" needs {needed}.')
        return f"(SELECT id, death AS day FROM {population.people} WHERE death IS NOT NULL)"

    def _files(self, source: Source, label: str, columns: list[object]) -> Table:
        assert isinstance(self.engine, DuckDB)
        wanted = [source.id, *(column for column in columns if isinstance(column, str))]
        return open_files(self.engine, source, self.folder, label, wanted)

    def _event_table(self, name: str) -> Table:
        events, columns = self.design.tables[name], columns_needed(self.design, name)
        if self.cdm and name not in self.design.events:
            # An export may lack visit_end_date, which the pattern lets it do.
            columns = [name.replace("_end_", "_*_") for name in columns]
            return self.cdm.table(str(events.table[0]), columns)
        return self._files(events, f"[events.{name}]", [*columns])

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
            check_id_spelling(self.engine, observed, selected, "[periods]")
        rows = Population(selected, observed, kept, bool(patients.birth), bool(patients.death))
        return rows, integers

    def _omop_rows(self, cdm: OmopSource, integers: bool) -> tuple[Population, bool]:
        person = cdm.table("person", [OMOP_ID, *_BIRTH, "*birth*", "gender_concept_id"])
        spans = cdm.table("observation_period", [OMOP_ID, *_OBSERVED])
        death = cdm.find("death", [OMOP_ID, "death_date"])
        integers &= all(t.kind(OMOP_ID) == "integer" for t in (person, spans, death) if t)
        year, month, day = (person.key(name, as_integer=True) for name in _BIRTH)
        if "birth_datetime" in map(str.lower, person.kinds):
            born = person.date("birth_datetime", birth=True)
            # One of another year is a placeholder, or was shifted.
            born = f"CASE WHEN (EXTRACT(year FROM {born}) <> {year}) IS NOT TRUE THEN {born} END"
            year, month, day = (
                f"coalesce({given}, CAST(EXTRACT({part} FROM {born}) AS INTEGER))"
                for given, part in [(year, "year"), (month, "month"), (day, "day")]
            )
        gender = person.key("gender_concept_id")
        people = person.select(
            id=person.key(OMOP_ID, integers),
            birth=f"{year} * 10000 + coalesce({month}, 1) * 100 + coalesce({day}, 1)",
            k0=f"CASE {gender} WHEN '8532' THEN 'F' WHEN '8507' THEN 'M' END",
        )
        if death:
            deaths = death.select(id=death.key(OMOP_ID, integers), death=death.date("death_date"))
            people = f"(SELECT p.*, death FROM {people} AS p LEFT JOIN {deaths} AS d USING (id))"
        else:
            people = f"(SELECT p.*, {NO_DATE} AS death FROM {people} AS p)"
        observed = period_rows(spans, spans.key(OMOP_ID, integers), _OBSERVED)
        return Population(people, observed, ["sex"], True, bool(death)), integers
