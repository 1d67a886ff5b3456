"""From a user's table and its section of the design to an `EventTable`."""

from dataclasses import dataclass

import pyarrow as pa

from learner.errors import InputError
from learner.progress import log
from ontokit.events.concepts import CodeMatcher
from ontokit.events.design import CohortDesign, Events
from ontokit.events.event_table import EventTable
from ontokit.events.patients import NEVER, NO_DATE
from ontokit.events.reading.table import Table


def columns_needed(design: CohortDesign, name: str) -> list[str]:
    """Return the columns of the events `name` that the design reads."""
    events, keys = design.tables[name], _keys_into(design, name).values()
    return [*events.roles(), *events.columns_and_system()[0], *keys, *_kept(design, name)]


def _keys_into(design: CohortDesign, name: str) -> dict[str, str]:
    """Return the key of each table that is dated by the events `name`, by its name in SQL."""
    links = enumerate(events.dated_by for events in design.tables.values())
    return {f"key{place}": link.key for place, link in links if link and link.events == name}


def _kept(design: CohortDesign, name: str) -> list[str]:
    return design.index.keep if name == design.dated_from(design.index.events) else []


@dataclass
class EventReader:
    design: CohortDesign
    matcher: CodeMatcher
    integer_ids: bool

    def read(self, name: str, table: Table, parent: EventTable | None) -> EventTable:
        """Return the events of a table. `parent` holds the events that it is dated by."""
        events, engine = self.design.tables[name], table.engine
        if name not in self.design.events and events.end not in {*map(str.lower, table.kinds)}:
            events = events.model_copy(update={"end": None})  # an export of OMOP may lack it
        kept = table.names(_kept(self.design, name))
        cells, cell_type = _cells(events, table)
        carried = {key: table.key(column) for key, column in _keys_into(self.design, name).items()}
        carried |= {f"v{place}": table.value(column) for place, column in enumerate(kept)}
        own = {"id": table.key(events.id, self.integer_ids), **cells, **carried}
        if events.system_column:
            own["system"] = f"coalesce({table.value(events.system_column)}, '')"
        if parent and events.dated_by:
            key = f"key{list(self.design.tables).index(name)}"
            carried[key] = table.key(events.dated_by.key)
            rows = _dated_by(table.select(**own, **{key: carried[key]}), parent, key, name)
        else:
            rows = _dated(name, events, table, own)
        mark = "system" if events.system_column else None
        if events.icd10_from:  # an inpatient claim is in the era of its discharge
            is_later = f"coalesce(stop, start) >= {engine.bind(events.icd10_from)}"
            mark = f"CASE {is_later} WHEN true THEN '10' WHEN false THEN '9' END"
        if mark:
            marked = [f"{mark} || chr(9) || {cell} AS {cell}" for cell in cells]
            listed = ", ".join(["id, start, stop, day, last_day, has_end", *marked, *carried])
            rows = f"(SELECT {listed} FROM {rows} AS r)"
        system = events.columns_and_system()[1]
        return EventTable(
            engine, name, rows, self.matcher, [*cells], [*carried], kept, system, cell_type
        )


def _dated(name: str, events: Events, table: Table, own: dict[str, str]) -> str:
    """Return a subquery of the `own` columns and the dates. An unusable end is NULL."""
    start, stop = table.date(events.date or ""), NO_DATE
    if events.end:
        end, never = table.date(events.end), table.engine.bind(NEVER)
        stop = f"CASE WHEN {end} >= {start} AND {end} < {never} THEN {end} END"
        _check_ends(table, name, start, end, stop)
    return table.select(**own, start=start, stop=stop, day=start, last_day=start, has_end="true")


def _cells(events: Events, table: Table) -> tuple[dict[str, str], pa.DataType]:
    """Return the SQL of the columns of codes, as k0, k1 and so on, and the type of their cells."""
    others = table.names(events.roles())
    columns = [name for name in table.names(events.columns_and_system()[0]) if name not in others]
    integers = not events.spans_eras and all(table.kind(name) == "integer" for name in columns)
    read, cell_type = (table.raw, pa.int64()) if integers else (table.text, pa.string())
    return {f"k{place}": read(name) for place, name in enumerate(columns)}, cell_type


def _check_ends(table: Table, name: str, start: str, end: str, stop: str) -> None:
    backward, forward, endless = table.engine.row(
        "SELECT count(*) FILTER (WHERE given < start) AS backward, "
        "count(*) FILTER (WHERE stop > start) AS forward, count(start) - count(stop) AS endless "
        f"FROM {table.select(start=start, given=end, stop=stop)} AS r",
        f"Checking the ends of {name}",
    )
    if backward > forward:
        raise InputError(f"The events {name} end before they start. Are date and end swapped?")
    if endless:
        log.warning(
            f"Rows of {name} with no end, or one before their start: {endless:,}. They count by "
            "their start, and their episodes give no index date at the end."
        )


def _dated_by(rows: str, parent: EventTable, key: str, name: str) -> str:
    """Return the rows with the dates of the parent's event that has the same patient and key."""
    engine = parent.engine
    dates = engine.store(
        f"SELECT id, {key}, min(start) AS start, max(stop) AS stop, min(day) AS day, "
        "max(day) AS other, max(last_day) AS last_day, bool_and(has_end) AS has_end "
        f"FROM {parent.having(None)} AS p WHERE {key} IS NOT NULL GROUP BY id, {key}",
        f"Dating {name}",
    )
    if found := engine.row(f"SELECT {key}, day, other FROM {dates} WHERE day < other LIMIT 1"):
        raise InputError(
            f"dated_by in [events.{name}] needs a key that names one event, but {found[0]} has two "
            f"in {parent.name}: on {found[1]} and on {found[2]}. Name another key, or if they are "
            f"one stay, give [events.{parent.name}] an end."
        )
    return (
        f"(SELECT r.*, d.start, d.stop, d.day, d.last_day, d.has_end FROM {rows} AS r "
        f"LEFT JOIN {dates} AS d ON d.id = r.id AND d.{key} = r.{key})"
    )
