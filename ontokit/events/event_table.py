"""A table of dated events: its codes, the events that a section selects, and its faults."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import pyarrow as pa

from learner.errors import InputError
from learner.progress import log
from ontokit.events.concepts import CodeMatcher
from ontokit.events.episodes import in_episodes
from ontokit.events.patients import Population, check_id_spelling
from ontokit.events.reading.engines import Engine
from ontokit.events.spellings import WrittenCode
from ontokit.tables import is_placeholder
from ontokit.tables.codes.groups import group_of
from ontokit.tables.codes.spelling import system_meant

MAX_CELLS = 5_000_000  # distinct ones, which are held in memory
_NO_CONCEPT = ("omop", "0")
_UNDATED_SHARE, _UNDATED_ROWS = 0.1, 10  # real claims have a few rows with no date


@dataclass
class EventTable:
    engine: Engine
    name: str
    rows: str
    """A subquery with id, the row's own start and stop, day, last_day, has_end, the `code_columns`
    and the `carried` ones. Where codes span two eras, a cell starts with its system and a tab."""
    matcher: CodeMatcher
    code_columns: list[str] = field(default_factory=list)
    carried: list[str] = field(default_factory=list)
    """The keys of `dated_by`, and the `kept` columns as v0, v1 and so on."""
    kept: list[str] = field(default_factory=list)
    system: str = ""
    cell_type: pa.DataType = field(default_factory=pa.string)
    daily_counts: dict[date, int] = field(default_factory=dict)
    """The patients' events on each day of observation, as `check` found them."""
    _episodes: dict[str, str] = field(default_factory=dict)
    _matched: dict[tuple[str, ...], set[WrittenCode]] = field(default_factory=dict)

    @property
    def cell(self) -> str:
        """SQL for the code cells of the event `e`. Several columns give a row each."""
        cells = ", ".join(f"e.{column}" for column in self.code_columns)
        return cells if len(self.code_columns) == 1 else f"unnest(ARRAY[{cells}])"

    def having(self, has: list[str] | None) -> str:
        """Return a subquery of the rows with a code at or under one of `has`.

        Where rows have an end, `day` and `last_day` are those of their episode.
        """
        design, rows = self.matcher.design, self.rows
        if self.name in design.events and design.events[self.name].end:
            rows = self._in_episodes(rows, "")
        rows = f"(SELECT * FROM {rows} AS e WHERE {self.condition(has)})"
        return self._in_episodes(rows, repr(has)) if design.joins_selected(self.name) else rows

    def _in_episodes(self, rows: str, key: str) -> str:
        if key not in self._episodes:
            columns = [*self.code_columns, *self.carried]
            self._episodes[key] = in_episodes(self.engine, rows, columns)
        return self._episodes[key]

    def condition(self, has: list[str] | None) -> str:
        """Return the SQL that is true of an event `e` with a code at or under one of `has`."""
        if has is None:
            return "true"
        values = self.values(has)
        cells = [cell for cell, held in self._cells.items() if not values.isdisjoint(held)]
        chosen = self.engine.upload(cell=pa.array(cells, self.cell_type))
        tests = (f"e.{column} IN (SELECT cell FROM {chosen})" for column in self.code_columns)
        return f"({' OR '.join(tests)})"

    def lookup(self, has: list[str] | None) -> tuple[str, list[str]]:
        """Upload a table from cells to code numbers. Return its name, and each number's code."""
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
        """Return the table's codes that lie at or under one of `has`, or all of them."""
        if has is None:
            return set(self._held)
        if tuple(has) not in self._matched:
            self._matched[tuple(has)] = self.matcher.under(has, self._held, self.name)
        return self._matched[tuple(has)]

    def check(self, population: Population) -> None:
        """Report the events with no patient, with no date, or outside observation."""
        (total,) = self.engine.row(f"SELECT count(*) FROM {self.rows} AS e")
        # Reading each patient's own period here would take a quarter of the whole run.
        found = self.engine.fetch(
            f"SELECT e.day, count(*) AS n FROM {self.rows} AS e "
            f"WHERE {population.is_patient} GROUP BY e.day",
            f"Checking {self.name}",
        )
        counts = dict(zip(found["day"].to_pylist(), found["n"].to_pylist(), strict=True))
        known, undated = sum(counts.values()), counts.pop(None, 0)
        first, last = population.observed
        self.daily_counts = {day: n for day, n in counts.items() if first <= day <= last}
        if total > known:
            check_id_spelling(self.engine, self.rows, population.people, f"the events {self.name}")
        if total and not known:
            (theirs,), (ours,) = (
                self.engine.row(f"SELECT min(id) FROM {rows} AS r")
                for rows in (self.rows, population.people)
            )
            raise InputError(
                f"No id of the events {self.name} is a patient's: they have {theirs or 'none'}, "
                f"and the patients {ours}. Check id, and that both tables write it alike."
            )
        design = self.matcher.design
        if undated and undated >= min(known, max(_UNDATED_ROWS, known * _UNDATED_SHARE)):
            parent = design.dated_from(self.name)
            cause = "its date" if parent == self.name else f"that {parent} has their keys"
            design.stop_unless_accepted(
                "undated_events",
                f"A tenth or more of the events {self.name} have no date. Check {cause}.",
                "To leave them out",
            )
        unobserved = known - undated - sum(self.daily_counts.values())
        faults = {
            "with no patient in the table of patients (left out)": total - known,
            "with no date (left out)": undated,
            "dated when nobody is observed (never an index date or an outcome)": unobserved,
        }
        if parts := [f"{count:,} {fault}" for fault, count in faults.items() if count]:
            log.warning(f"Of {total:,} rows in {self.name}: {'; '.join(parts)}.")

    @cached_property
    def _spans_eras(self) -> bool:
        return self.matcher.design.tables[self.name].spans_eras

    @cached_property
    def _held(self) -> Counter[WrittenCode]:
        held: Counter[WrittenCode] = Counter()
        for cell, values in self._cells.items():
            for value in values:
                held[value] += self._counts[cell]
        self.matcher.check_eras(held, self.name)
        return held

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
        mark, _, text = cell.partition("\t") if self._spans_eras else ("", "", cell)
        return mark, text.strip()

    def _system(self, mark: str) -> str:
        system = system_meant(mark, self.system) if self._spans_eras else self.system
        if system is None:
            raise InputError(
                f"An event of {self.name} with codes has {mark!r} in its system_column, which "
                "names no system. Write 9 or 10 in every such row."
            )
        return system

    def _written(self, system: str, code: str) -> str:
        return f"{system}:{code}" if self._spans_eras or system != self.system else code
