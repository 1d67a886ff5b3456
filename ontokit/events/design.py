"""The design of a cohort: its keys, and the checks that need no data."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from difflib import get_close_matches
from math import inf
from os import PathLike as AnyPath
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import pandas as pd
from pydantic import BaseModel, BeforeValidator, Field, PlainValidator, ValidationError

from learner.errors import InputError
from ontokit.files import PathLike
from ontokit.mirror.database import database_url, is_url, shown
from ontokit.tables.text import read_text

DEATH = "death"
FOREVER = 300_000  # days that stand for inf: longer than any life, and still within the calendar

Limits = tuple[int, int]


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


class Events(Source):
    date: str
    codes: Annotated[str, BeforeValidator(lambda v: ",".join(map(str, _listed(v))))] | None = None
    system_column: str | None = None
    icd10_from: Day | None = None

    def columns_and_system(self) -> tuple[list[str], str]:
        wanted, colon, system = (self.codes or "").rpartition(":")
        if not colon:
            wanted, system = system, "icd9cm"
        columns = [part.strip() for part in wanted.split(",") if part.strip()]
        return columns, re.sub(r"^icd-?(9|10)-?", r"icd\1", system.strip().lower())


class Observation(_Section):
    gap: Days = 0
    until: date | None = None


class EventFilter(_Section):
    events: str
    has: Terms | None = None


class Index(EventFilter):
    pick: Literal["first", "last", "all"] = "first"
    observed_before: Days = 0
    dates: tuple[date, date] | None = None
    age: LimitsKey | None = None


class Window(EventFilter):
    days: LimitsKey


class Count(Window):
    per: Literal["row", "day"] = "row"


class CohortDesign(_Section):
    omop: Place | None = None
    omop_schema: str | None = None
    mapping: Place | None = None
    patients: Patients | None = None
    periods: Periods | None = None
    observation: Observation = Observation()
    events: dict[str, Events] = {}
    index: Index
    exclude: dict[str, Window] = {}
    history: dict[str, Window] = {}
    count: dict[str, Count] = {}
    outcome: dict[str, Window] = {}

    def windows(self, *kinds: str) -> Iterator[tuple[str, Window]]:
        """Yield the sections of these kinds, each with its heading, such as [history.dx]."""
        for kind in kinds:
            yield from ((f"[{kind}.{name}]", part) for name, part in getattr(self, kind).items())

    def selections(self) -> list[tuple[str, EventFilter]]:
        return [("[index]", self.index), *self.windows("exclude", "history", "count", "outcome")]


def read_design(source: PathLike | Mapping[str, Any]) -> tuple[CohortDesign, dict[str, Any], Path]:
    """Return a design, a copy of it that is safe to publish, and the folder of its paths."""
    given = dict(source) if isinstance(source, Mapping) else _read_toml(Path(source))
    try:
        design = CohortDesign.model_validate(given)
    except ValidationError as error:
        # The cause is left off, as it would show the URL with its password.
        raise InputError(_fault(error)) from None
    _check(design)
    if design.omop and is_url(design.omop):
        given["omop"] = shown(database_url(design.omop))
    folder = Path() if isinstance(source, Mapping) else Path(source).parent
    return design, _plain(given), folder


def _read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the name and the folder.")
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not TOML: {error}. Put text in straight quotes, and write / in "
            "paths. For a design to start from, run: ontokit cohort --example FOLDER"
        ) from None


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, pd.DataFrame):
        return "a DataFrame"
    return value if isinstance(value, int) else str(value)


def _fault(error: ValidationError) -> str:
    """Return one line that names the key at fault and its section."""
    # A mistyped key is also a missing one, and the first is the cause.
    fault = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    path = [str(part) for part in fault["loc"]]
    section, depth = _section_at(path)
    where = f"[{'.'.join(path[:depth])}]" if depth else "the design"
    if len(path) == depth and fault["type"] == "model_type":
        return f"Give [{path[0]}] a name, as in [{path[0]}.NAME], and put {path[1]} under that."
    key = path[depth] if len(path) > depth else ""
    if fault["type"] == "extra_forbidden":
        near = get_close_matches(key.lower(), section.model_fields, n=1)
        keys = ", ".join(section.model_fields)
        hint = f"Did you mean {near[0]!r}?" if near else f"The keys are {keys}."
        return f"Unknown key {key!r} in {where}. {hint}"
    if fault["type"] == "missing" and len(path) == depth + 1:
        return f"The key {key!r} is missing from {where}."
    problem = fault["msg"].removeprefix("WrittenCode error, ")
    return f"Check {key + ' in ' if key else ''}{where}: {problem[0].lower()}{problem[1:]}."


def _section_at(path: list[str]) -> tuple[Any, int]:
    """Return the section that a path of keys leads into, and the number of keys in its heading."""
    if len(path) == 1:
        return CohortDesign, 0
    kind = CohortDesign.model_fields[path[0]].annotation
    if get_origin(kind) is dict:
        return get_args(kind)[1], 2
    return (*get_args(kind), kind)[0], 1


def _check(design: CohortDesign) -> None:
    patients = design.patients
    if design.omop and (patients or design.periods):
        raise InputError("omop stands for [patients] and [periods]. Remove those, or omop.")
    if not design.omop and not patients:
        raise InputError('The design needs [patients], or omop = "FOLDER" at its top.')
    if patients and bool(patients.observed) == bool(design.periods):
        raise InputError(
            "Say once when patients are observed: with observed = [START, END] in [patients], "
            "or with a table of [periods]."
        )
    if patients and design.index.age and not patients.birth:
        raise InputError("age in [index] needs birth in [patients].")
    for name, events in design.events.items():
        if events.system_column and events.icd10_from:
            raise InputError(f"In [events.{name}], give system_column or icd10_from, not both.")
    for heading, outcome in design.windows("outcome"):
        if FOREVER in map(abs, outcome.days):
            raise InputError(f"days in {heading} must have two ends, or nobody could count as no.")
