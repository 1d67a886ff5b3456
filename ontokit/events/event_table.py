"""A table of dated events: its codes, the events that a section selects, and its faults."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from learner.errors import InputError
from learner.progress import log
from ontokit.events.concepts import CodeMatcher, WrittenCode
from ontokit.events.design import Events
from ontokit.events.patients import Population, check_zeros
from ontokit.events.reading.engines import Engine
from ontokit.events.reading.table import Table
from ontokit.tables import is_placeholder
from ontokit.tables.codes.groups import group_of
from ontokit.tables.codes.spelling import system_meant

MAX_CELLS = 5_000_000  # distinct ones, which are held in memory
_NO_CONCEPT = ("omop", "0")


class Extent(NamedTuple):
    events: int
    dated: int
    first: date | None
    last: date | None


@dataclass
class EventTable:
    engine: Engine
    name: str
    rows: str
    """A subquery with id, day, and the cells of codes as k0, k1 and so on."""
    matcher: CodeMatcher
    width: int = 0
    system: str = ""
    spans_eras: bool = False
    """Each cell then starts with what names its system, and a tab."""
    cell_type: pa.DataType = pa.string()  # noqa: RUF009 (immutable)

    @property
    def cell(self) -> str:
        """SQL for the cells of the event `e`, one a row."""
        cells = ", ".join(f"e.k{place}" for place in range(self.width))
        return cells if self.width == 1 else f"unnest(ARRAY[{cells}])"

    def condition(self, has: list[str] | None) -> str:
        """Return the SQL that is true of an event `e` with a code at or under one of `has`."""
        if has is None:
            return "true"
        values = self.values(has)
        cells = [cell for cell, held in self._cells.items() if not values.isdisjoint(held)]
        chosen = self.engine.upload(cell=pa.array(cells, self.cell_type))
        tests = (f"e.k{place} IN (SELECT cell FROM {chosen})" for place in range(self.width))
        return f"({' OR '.join(tests)})"

    def lookup(self, has: list[str] | None) -> tuple[str, list[str]]:
        """Return a table of each cell's codes by number, and how each is written in a history."""
        texts = {value: self._written(*value) for value in self.values(has)}
        numbers = {text: number for number, text in enumerate(sorted(set(texts.values())))}
        pairs = [
            (cell, numbers[texts[value]])
            for cell, held in self._cells.items()
            for value in held
            if value in texts
        ]
        cells = pa.array([cell for cell, _ in pairs], self.cell_type)
        codes = pa.array([code for _, code in pairs], pa.int32())
        return self.engine.upload(cell=cells, code=codes), list(numbers)

    def values(self, has: list[str] | None) -> set[WrittenCode]:
        held: Counter[WrittenCode] = Counter()
        for cell, values in self._cells.items():
            held.update(dict.fromkeys(values, self._counts[cell]))
        return set(held) if has is None else self.matcher.under(has, held, self.name)

    def check(self, population: Population) -> None:
        """Count the events with no patient, with no date, or outside observation."""
        total = self.extent.events
        # In DuckDB, an inner join with sums takes a third of the time of an outer one with FILTER.
        tests = {
            "known": "p.is_first",
            "dated": "p.is_first AND e.day IS NOT NULL",
            "observed": "e.day >= p.start AND e.day <= p.stop",
        }
        sums = ", ".join(f"sum(CAST({test} AS INTEGER)) AS {name}" for name, test in tests.items())
        query = f"SELECT {sums} FROM {self.rows} AS e JOIN {population.periods} AS p ON p.id = e.id"
        known, dated, observed = (
            int(n or 0) for n in self.engine.row(query, f"Checking {self.name}")
        )
        if total > known:
            check_zeros(self.engine, self.rows, population.people, f"the events {self.name}")
        if total and not known:
            raise InputError(
                f"No id of the events {self.name} is a patient's. Check id, and that both tables "
                "write it alike."
            )
        faults = {
            "with no patient in the table of patients (left out)": total - known,
            "with no date (left out)": known - dated,
            "dated outside observation (never an index date or an outcome)": dated - observed,
        }
        if found := [f"{count:,} {fault}" for fault, count in faults.items() if count]:
            log.warning(f"Of {total:,} events in {self.name}: {'; '.join(found)}.")

    @cached_property
    def extent(self) -> Extent:
        counts = "count(*), count(day) AS dated, min(day), max(day)"
        return Extent(*self.engine.row(f"SELECT {counts} FROM {self.rows} AS e"))

    @cached_property
    def _counts(self) -> dict[str | int, int]:
        cells = self.engine.fetch(
            f"SELECT cell, count(*) AS n FROM (SELECT {self.cell} AS cell FROM {self.rows} AS e) "
            f"AS c WHERE cell IS NOT NULL GROUP BY cell LIMIT {MAX_CELLS + 1}",
            f"Reading the codes of {self.name}",
        )
        if len(cells) > MAX_CELLS:
            raise InputError(
                f"The codes of {self.name} have over {MAX_CELLS:,} distinct cells, which is the "
                "limit. Check that codes names only columns of codes, or give each code a row."
            )
        return dict(zip(cells["cell"].to_pylist(), cells["n"].to_pylist(), strict=True))

    @cached_property
    def _cells(self) -> dict[str | int, list[WrittenCode]]:
        marked = {cell: self._mark_and_text(str(cell)) for cell in self._counts}
        filled = {cell: pair for cell, pair in marked.items() if not is_placeholder(pair[1])}
        systems = {mark: self._system(mark) for mark in {mark for mark, _ in filled.values()}}
        group = group_of(self.name, {text for _, text in filled.values()}, self.system)
        return {
            cell: [value for value in group.values_in(text, systems[mark]) if value != _NO_CONCEPT]
            for cell, (mark, text) in filled.items()
        }

    def _mark_and_text(self, cell: str) -> tuple[str, str]:
        mark, _, text = cell.partition("\t") if self.spans_eras else ("", "", cell)
        return mark, text.strip()

    def _system(self, mark: str) -> str:
        system = system_meant(mark, self.system) if self.spans_eras else self.system
        if system is None:
            raise InputError(
                f"An event of {self.name} with codes has {mark!r} in its system_column, which "
                "names no system. Write 9 or 10 in every such row."
            )
        return system

    def _written(self, system: str, code: str) -> str:
        return f"{system}:{code}" if self.spans_eras or system != self.system else code


def event_table(
    name: str, events: Events, table: Table, key: str, matcher: CodeMatcher
) -> EventTable:
    day = table.date(events.date)
    wanted, system = events.columns_and_system()
    others = table.names([events.id, events.date, *filter(None, [events.system_column])])
    columns = [column for column in table.names(wanted) if column not in others]
    mark = None
    if events.system_column:
        mark = f"coalesce({table.value(events.system_column)}, '')"
    elif events.icd10_from:
        change = table.engine.bind(events.icd10_from)
        mark = f"CASE WHEN {day} >= {change} THEN '10' WHEN {day} < {change} THEN '9' END"
    integers = not mark and all(table.kind(column) == "integer" for column in columns)
    cells = [table.raw(column) if integers else table.text(column) for column in columns]
    if mark:
        cells = [f"{mark} || chr(9) || {cell}" for cell in cells]
    rows = table.select(id=key, day=day, **{f"k{place}": cell for place, cell in enumerate(cells)})
    cell_type = pa.int64() if integers else pa.string()
    return EventTable(table.engine, name, rows, matcher, len(cells), system, bool(mark), cell_type)
