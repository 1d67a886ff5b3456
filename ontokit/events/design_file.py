"""Read a cohort's design, and name the faults in it that need no data to be seen."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args, get_origin

import pandas as pd
from pydantic import ValidationError

from learner.errors import InputError
from ontokit.events.design import DEATH, FOREVER, CohortDesign, DatedBy
from ontokit.files import PathLike
from ontokit.mirror.database import database_url, is_url, shown
from ontokit.tables.text import read_text


def read_design(source: PathLike | Mapping[str, Any]) -> tuple[CohortDesign, dict[str, Any], Path]:
    """Return a design, a copy of it that is safe to publish, and the folder of its paths."""
    given = dict(source) if isinstance(source, Mapping) else _read_toml(Path(source))
    try:
        design = CohortDesign.model_validate(given)
    except ValidationError as error:
        # The cause is left off, as it would show the URL with its password.
        raise InputError(_fault(error)) from None
    for check in (_check_patients, _check_events, _check_sections, _check_index):
        check(design)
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
        if key in ("accept", "mapping", "omop", "omop_schema"):
            return f"Move {key} from {where} to the top of the design, above every [section]."
        hint = f"Did you mean {near[0]!r}?" if near else f"The keys are {keys}."
        return f"Unknown key {key!r} in {where}. {hint}"
    if fault["type"] == "missing" and len(path) == depth + 1:
        return f"The key {key!r} is missing from {where}."
    if key == "dated_by":
        return f'In {where}, write dated_by = {{events = "NAME", key = "COLUMN"}}.'
    problem = fault["msg"].removeprefix("Value error, ")
    return f"Check {key + ' in ' if key else ''}{where}: {problem[0].lower()}{problem[1:]}."


def _section_at(path: list[str]) -> tuple[Any, int]:
    """Return the section that a path of keys leads into, and the number of keys in its heading."""
    if len(path) == 1 or path[0] in ("accept", "omop_schema"):
        return CohortDesign, 0
    if path[0] == "events" and path[2:3] == ["dated_by"] and len(path) > 3:
        return DatedBy, 3
    kind = CohortDesign.model_fields[path[0]].annotation
    if get_origin(kind) is dict:
        return get_args(kind)[1], 2
    return (*get_args(kind), kind)[0], 1


def _check_patients(design: CohortDesign) -> None:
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


def _check_events(design: CohortDesign) -> None:
    if design.omop and is_url(design.omop) and design.events:
        raise InputError("With omop = URL, all events come from the database. Remove [events].")
    for name, events in design.events.items():
        if events.system_column and events.icd10_from:
            raise InputError(f"In [events.{name}], give system_column or icd10_from, not both.")
        if not (events.date or events.dated_by):
            raise InputError(
                f"The key 'date' is missing from [events.{name}]. If its rows have none, use "
                "dated_by."
            )
        if events.dated_by and (events.date or events.end):
            raise InputError(f"In [events.{name}], dated_by stands for date and end. Remove those.")
        parent = design.tables.get(design.dated_from(name))
        if not (parent and parent.date):
            raise InputError(
                f"[events.{name}] is dated by {design.dated_from(name)!r}, which names no events "
                "with a date of their own."
            )


def _check_sections(design: CohortDesign) -> None:
    for heading, part in design.filters():
        events = design.tables.get(part.events)
        if events is None and part.events != DEATH:
            raise InputError(
                f"{heading} asks for the events {part.events!r}, which the design does not have. "
                f"It has: {', '.join([*design.tables, DEATH])}."
            )
        if (part.has or heading.startswith("[history")) and not (events and events.codes):
            raise InputError(f"{heading} needs codes, and the events {part.events!r} have none.")
    for heading, outcome in design.outcomes():
        if FOREVER in map(abs, outcome.days):
            raise InputError(f"days in {heading} must have two ends, or nobody could count as no.")
        if outcome.days[0] < 0:
            raise InputError(
                f"days in {heading} must start at 0 or later. Earlier events go in a [count.NAME]."
            )


def _check_index(design: CohortDesign) -> None:
    index = design.index
    if index.washout and index.pick != "all":
        raise InputError('washout in [index] needs pick = "all".')
    if index.keep and index.events not in design.tables:
        raise InputError("A death has no columns to keep. Use keep in [patients].")
    if index.at == "end" and not design.has_episodes(index.events):
        raise InputError(f'at = "end" needs events with an end, and {index.events} have none.')
    outcomes = [name for outcome in design.outcome.values() for name in outcome.events]
    if not index.at and design.joins_selected(index.events) and index.events in outcomes:
        raise InputError(
            'Say which day of a visit is day 0. Add to [index] at = "end" for the discharge, as '
            'in a study of readmission, or at = "start" for the admission.'
        )
