"""The design of a cohort: its sections and their keys."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cached_property
from math import inf
from os import PathLike as AnyPath
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BaseModel, BeforeValidator, Field, PlainValidator

from learner.errors import InputError

DEATH = "death"
FOREVER = 300_000  # days that stand for inf: longer than any life, and still within the calendar

Limits = tuple[int, int]
Check = Literal[
    "data_range",
    "early_deaths",
    "impossible_ages",
    "look_ahead",
    "no_ancestors",
    "one_era",
    "other_era",
    "placeholder_death",
    "two_deaths",
    "undated_events",
]


def _listed(value: Any) -> list[Any]:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(part) if isinstance(part, AnyPath) else part for part in values]


def _terms(value: Any) -> list[str]:
    """Read "428", "A40 or A41", 1118084, or a list of those."""
    values = _listed(value)
    if not all(type(part) in (str, int) for part in values):
        raise ValueError('put each code in quotes, as in "428.0", so that it keeps its zeros')
    terms = [term.strip() for part in values for term in re.split(r"[,;]| or ", str(part))]
    if not terms or not all(terms):
        raise ValueError("a code is empty")
    return terms


def _span(value: Any) -> Limits:
    ends = _listed(value)
    if len(ends) != 2 or not all(type(end) is int or end in (inf, -inf) for end in ends):
        raise ValueError("write two whole numbers, as in [-180, 0]; inf and -inf leave an end open")
    if ends[0] > ends[1]:
        raise ValueError("write the lower end first")
    low, high = (int(max(-FOREVER, min(end, FOREVER))) for end in ends)
    return low, high


def _date_or_column(value: Any) -> date | str:
    if not isinstance(value, date | str):
        raise ValueError("write a date, such as 2008-01-01, or a column's name in quotes")
    with suppress(ValueError):
        return date.fromisoformat(str(value)[:10])
    return str(value)


Tables = Annotated[list[str | pd.DataFrame], BeforeValidator(_listed), Field(min_length=1)]
TextList = Annotated[list[str], BeforeValidator(_listed)]
Terms = Annotated[list[str], BeforeValidator(_terms)]
LimitsKey = Annotated[Limits, PlainValidator(_span)]
Place = Annotated[str, BeforeValidator(lambda value: _listed([value])[0])]
Bound = Annotated[date | str, PlainValidator(_date_or_column)]
Days = Annotated[int, Field(ge=0, le=FOREVER, strict=True)]
Day = date  # in `Events`, the key `date` hides the type


class _Section(BaseModel, extra="forbid", arbitrary_types_allowed=True):
    """A table of the TOML file."""


class Source(_Section):
    table: Tables
    id: str
    date_format: str | None = None
    encoding: str | None = None
    missing: TextList = []


class Periods(Source):
    observed: tuple[Bound, Bound]


class Patients(Source):
    birth: str | None = None
    death: str | None = None
    observed: tuple[Bound, Bound] | None = None
    keep: TextList = []


class DatedBy(_Section):
    events: str
    key: str


class Events(Source):
    date: str | None = None
    end: str | None = None
    dated_by: DatedBy | None = None
    codes: Annotated[str, BeforeValidator(lambda v: ",".join(map(str, _listed(v))))] | None = None
    system_column: str | None = None
    icd10_from: Day | None = None
    case_sensitive: bool | None = None

    @property
    def spans_eras(self) -> bool:
        return bool(self.system_column or self.icd10_from)

    def roles(self) -> list[str]:
        """Return the columns that have a role other than codes."""
        key = self.dated_by.key if self.dated_by else None
        return [name for name in (self.id, self.date, self.end, self.system_column, key) if name]

    def columns_and_system(self) -> tuple[list[str], str]:
        wanted, colon, system = (self.codes or "").rpartition(":")
        if not colon:
            wanted, system = system, "icd9cm"
        columns = [part.strip() for part in wanted.split(",") if part.strip()]
        return columns, re.sub(r"^icd-?(9|10)-?", r"icd\1", system.strip().lower())


OMOP_ID = "person_id"
OMOP_EVENTS = {
    name: Events(table=[table], id=OMOP_ID, date=day, end=end, codes=f"{code}_concept_id:omop")
    for name, table, day, end, code in [
        ("conditions", "condition_occurrence", "condition_start_date", None, "condition"),
        ("drugs", "drug_exposure", "drug_exposure_start_date", None, "drug"),
        ("procedures", "procedure_occurrence", "procedure_date", None, "procedure"),
        ("visits", "visit_occurrence", "visit_start_date", "visit_end_date", "visit"),
        ("measurements", "measurement", "measurement_date", None, "measurement"),
        ("observations", "observation", "observation_date", None, "observation"),
        ("devices", "device_exposure", "device_exposure_start_date", None, "device"),
    ]
}


class Observation(_Section):
    gap: Days = 0
    whole_months: bool | None = None
    since: date | None = None
    until: date | None = None


class EventFilter(_Section):
    events: str
    has: Terms | None = None


class Index(EventFilter):
    pick: Literal["first", "last", "all"] = "first"
    at: Literal["start", "end"] | None = None
    as_day_0: bool | None = None
    washout: Days = 0
    keep: TextList = []
    observed_before: Days = 0
    dates: tuple[date, date] | None = None
    age: LimitsKey | None = None


class Window(EventFilter):
    days: LimitsKey


class CountWindow(Window):
    per: Literal["row", "day"] = "row"


class Requirement(CountWindow):
    at_least: Annotated[int, Field(ge=1, le=FOREVER, strict=True)] = 1


class Outcome(_Section):
    events: Annotated[TextList, Field(min_length=1)]
    has: Terms | None = None
    days: LimitsKey

    def parts(self) -> list[Window]:
        """Return a window for each table of events. Among several, deaths ignore `has`."""
        uncoded = DEATH if len(set(self.events)) > 1 else None
        return [
            Window.model_construct(
                events=name, has=None if name == uncoded else self.has, days=self.days
            )
            for name in dict.fromkeys(self.events)
        ]


class CohortDesign(_Section):
    accept: Annotated[list[Check], BeforeValidator(_listed)] = []
    omop: Place | None = None
    omop_schema: TextList = []
    mapping: Place | None = None
    patients: Patients | None = None
    periods: Periods | None = None
    observation: Observation = Observation()
    events: dict[str, Events] = {}
    index: Index
    exclude: dict[str, Window] = {}
    require: dict[str, Requirement] = {}
    history: dict[str, Window] = {}
    count: dict[str, CountWindow] = {}
    outcome: dict[str, Outcome] = {}

    def windows(self, *kinds: str) -> Iterator[tuple[str, Window]]:
        """Yield the sections of these kinds, each with its heading, such as [history.dx]."""
        for kind in kinds:
            yield from ((f"[{kind}.{name}]", part) for name, part in getattr(self, kind).items())

    def outcomes(self) -> list[tuple[str, Outcome]]:
        return [(f"[outcome.{name}]", outcome) for name, outcome in self.outcome.items()]

    def filters(self) -> Iterator[tuple[str, EventFilter]]:
        """Yield each use of a table of events, with the heading of its section."""
        yield "[index]", self.index
        yield from self.windows("require", "exclude", "history", "count")
        yield from ((heading, part) for heading, each in self.outcomes() for part in each.parts())

    @cached_property
    def tables(self) -> dict[str, Events]:
        """The tables of events that sections may name: OMOP's, and the design's own."""
        return (OMOP_EVENTS if self.omop else {}) | self.events

    def dated_from(self, name: str) -> str:
        """Return the name of the table that dates these events: their own, or `dated_by`."""
        link = self.tables[name].dated_by if name in self.tables else None
        return link.events if link else name

    def dated_like_index(self, name: str) -> bool:
        return self.dated_from(name) == self.dated_from(self.index.events)

    def has_episodes(self, name: str) -> bool:
        return name in self.tables and bool(self.tables[self.dated_from(name)].end)

    def joins_selected(self, name: str) -> bool:
        """Return whether only the rows that `has` selects are joined into episodes.

        OMOP's visits are of every kind, and a year in a nursing home would hide the stays in it.
        """
        return name not in self.events and self.has_episodes(name)

    @property
    def index_at_end(self) -> bool:
        """Whether day 0 is an episode's last day: the default, except for OMOP's visits."""
        name = self.index.events
        by_default = self.has_episodes(name) and not self.joins_selected(name)
        return self.index.at == "end" if self.index.at else by_default

    def unit_of(self, count: CountWindow) -> str:
        """Return what a section counts: episodes, days or records."""
        if count.events in self.tables and self.tables[count.events].end:
            return "episodes"
        return "days" if count.per == "day" else "records"

    def stop_unless_accepted(self, check: Check, message: str, purpose: str = "To go on") -> None:
        if check not in self.accept:
            accept = ", ".join(f'"{name}"' for name in [*self.accept, check])
            raise InputError(f"{message} {purpose}, put accept = [{accept}] at the design's top.")
