"""The cohort's table: its own columns, and those of each history, count and outcome."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from learner.errors import InputError
from ontokit.events.design import CohortDesign, CountWindow, Outcome, Window
from ontokit.events.index import counts_in_window, in_window
from ontokit.events.outcomes import TimeObserved, outcome_counts
from ontokit.events.record import INDEX_DATE, PATIENT, STATUSES, OutcomeColumns, OutcomeCounts
from ontokit.events.sources import Sources
from ontokit.tables.values import text_array

AGE = "age"

_ROWS_JOINED = 200_000  # at a time, since a code takes more room as text than as a number
_KEYS_HELD = 10_000_000


def check_names(sources: Sources, design: CohortDesign) -> None:
    """Stop if two of the cohort's columns would have the same name."""
    names = [PATIENT, INDEX_DATE, *[AGE] * sources.population.has_birth, *sources.population.kept]
    names += [*sources.events[design.dated_from(design.index.events)].kept]
    names += [*design.history, *design.count]
    names += [column for name in design.outcome for column in OutcomeColumns(name).names]
    folded = [name.strip().casefold() for name in names]
    for name, spelling in zip(names, folded, strict=True):
        if folded.count(spelling) > 1:
            raise InputError(f"The cohort would have two columns named {name!r}. Rename one.")


def cohort_table(
    sources: Sources, design: CohortDesign, cohort: str
) -> tuple[pd.DataFrame, dict[str, OutcomeCounts]]:
    """Return the rows in order of patient and date, and the counts of each outcome."""
    kept = {name: f"k{place}" for place, name in enumerate(sources.population.kept)}
    own = ["n, CAST(id AS TEXT) AS id, day, age, days_after, ends_in_death", *kept.values()]
    rows = sources.engine.fetch(f"SELECT {', '.join(own)} FROM {cohort}")
    rows = rows.append_column("length", pc.utf8_length(rows["id"]))  # 9 comes before 10
    rows = rows.sort_by([(name, "ascending") for name in ("length", "id", "day")])
    observed = TimeObserved(rows["days_after"].to_numpy(), rows["ends_in_death"].to_numpy())
    observed.check_early_deaths(design)
    columns = _EventColumns(sources, cohort, rows["n"].to_numpy())

    table = {PATIENT: _texts(rows["id"]), INDEX_DATE: rows["day"].to_pandas(date_as_object=False)}
    if sources.population.has_birth:
        table[AGE] = rows["age"].cast(pa.int64()).to_pandas().astype("Int64")
    table |= {name: _texts(rows[column]) for name, column in kept.items()}
    table |= columns.of_index_event() if design.index.keep else {}
    table |= {name: columns.history(name, window) for name, window in design.history.items()}
    table |= {name: columns.count(name, window) for name, window in design.count.items()}
    counts = {}
    for name, outcome in design.outcome.items():
        follow_up = observed.follow(outcome, columns.first_event_days(name, outcome))
        answers = np.select([follow_up.event, follow_up.censored], [0, 1], 2)
        table[name] = _texts(pa.array(["yes", "", "no"]).take(answers))
        table[OutcomeColumns(name).days] = pd.Series(follow_up.time.astype(np.int64))
        table[OutcomeColumns(name).status] = _texts(pa.array(STATUSES).take(follow_up.status))
        counts[name] = outcome_counts(follow_up)
    return pd.DataFrame(table, copy=False), counts


def _texts(cells: pa.Array) -> pd.Series:
    return pd.Series(text_array(cells.cast(pa.large_string()).fill_null("")))


class _EventColumns:
    """The columns that come from events, for the cohort's rows in the order of `numbers`."""

    def __init__(self, sources: Sources, cohort: str, numbers: NDArray[np.integer]) -> None:
        self.sources, self.engine, self.cohort = sources, sources.engine, cohort
        self.size = len(numbers)
        self.places = np.zeros(numbers.max() + 1, np.int64)  # the row of the table for each `n`
        self.places[numbers] = np.arange(self.size)

    def of_index_event(self) -> dict[str, pd.Series]:
        """Return the kept columns. Of an episode's rows, the one that gives day 0 has them."""
        design, events = self.sources.design, self.sources.events
        index, dated = design.index, events[design.dated_from(design.index.events)]
        chosen = events[index.events].having(index.has)
        if design.has_episodes(dated.name) and not design.joins_selected(index.events):
            chosen = dated.having(None)
        elif dated.name != index.events:
            key = events[index.events].carried[-1]
            chosen = (
                f"(SELECT * FROM {dated.having(None)} AS p "
                f"WHERE (id, {key}) IN (SELECT id, {key} FROM {chosen} AS r))"
            )
        values = [f"v{place}" for place in range(len(dated.kept))]
        order = "stop DESC, start DESC" if design.index_at_end else "start, stop"
        found = self.engine.fetch(
            f"SELECT DISTINCT ON (c.n) c.n, {', '.join(values)} FROM {chosen} AS e "
            f"JOIN {self.cohort} AS c ON c.id = e.id AND c.first_day = e.day "
            f"ORDER BY c.n, {order}, {', '.join(values)}",
            "Reading the index events",
        )
        found = found.take(self._rows(found).argsort())
        return {name: _texts(found[value]) for name, value in zip(dated.kept, values, strict=True)}

    def history(self, name: str, window: Window) -> pd.Series:
        """Return each row's distinct codes, sorted and joined by semicolons.

        They are joined here because an engine cannot spill half-built lists to disk.
        """
        events = self.sources.events[window.events]
        lookup, codes = events.lookup(window.has)
        pairs = in_window(self.sources, self.cohort, window)
        batches = self.engine.each_row(
            f"SELECT w.n, l.code FROM (SELECT c.n, {events.cell} AS cell {pairs}) AS w "
            f"JOIN {lookup} AS l ON l.cell = w.cell",
            f"Gathering {name}",
        )
        keys = _union(self._rows(each) * len(codes) + _integers(each["code"]) for each in batches)
        starts = np.searchsorted(keys, np.arange(self.size + 1) * len(codes))
        texts, parts = pa.array(codes, pa.string()), []
        for first in range(0, self.size, _ROWS_JOINED):
            own = starts[first : first + _ROWS_JOINED + 1]
            members = texts.take(keys[own[0] : own[-1]] % max(len(codes), 1))
            parts.append(pc.binary_join(pa.ListArray.from_arrays(own - own[0], members), ";"))
        return _texts(pa.chunked_array(parts))

    def count(self, name: str, window: CountWindow) -> pd.Series:
        query = counts_in_window(self.sources, self.cohort, window)
        return pd.Series(self._by_row(query, 0, f"Counting {name}"))

    def first_event_days(self, name: str, outcome: Outcome) -> NDArray[np.int64]:
        """Return the day of each row's first event in the window while observed, or -1."""
        opens, closes = map(self.engine.bind, outcome.days)
        selects = (
            f"SELECT c.n, e.day - c.day AS day "
            f"FROM {self.sources.events[part.events].having(part.has)} AS e "
            f"JOIN {self.cohort} AS c ON c.id = e.id "
            f"WHERE e.day - c.day BETWEEN {opens} AND least({closes}, c.days_after) "
            f"AND {self._is_another_event(part)}"
            for part in outcome.parts()
        )
        query = f"SELECT n, min(day) AS day FROM ({' UNION ALL '.join(selects)}) AS f GROUP BY n"
        return self._by_row(query, -1, f"Finding {name}")

    def _is_another_event(self, window: Window) -> str:
        """Return the SQL that is true of an event `e` that is no part of the index event."""
        design = self.sources.design
        index, name = design.index, window.events
        if not design.dated_like_index(name):
            return "true"
        if design.has_episodes(name) or not name == index.events == design.dated_from(name):
            return "e.day > c.last_day"
        if window.days[0] > 0:
            return "true"
        return f"(e.day > c.day OR {self.sources.events[name].condition(index.has)} IS NOT TRUE)"

    def _by_row(self, query: str, default: int, title: str) -> NDArray[np.int64]:
        """Return, for each row, the number that a query pairs with its `n`."""
        found = self.engine.fetch(query, title)
        numbers = np.full(self.size, default, np.int64)
        numbers[self._rows(found)] = _integers(found[1])
        return numbers

    def _rows(self, found: pa.Table) -> NDArray[np.int64]:
        return self.places.take(_integers(found["n"]))


def _union(batches: Iterable[NDArray[np.int64]]) -> NDArray[np.int64]:
    """Return the distinct numbers, rising, without ever holding many repeats."""
    parts = [np.zeros(0, np.int64)]
    for batch in batches:
        parts.append(batch)
        if sum(map(len, parts)) > 2 * len(parts[0]) + _KEYS_HELD:
            parts = [_sorted_distinct(parts)]
    return _sorted_distinct(parts)


def _sorted_distinct(parts: list[NDArray[np.int64]]) -> NDArray[np.int64]:
    numbers = np.concatenate(parts)
    numbers.sort()  # `np.unique` would hash them, which is far slower for so many
    return numbers[np.diff(numbers, prepend=-1) > 0]


def _integers(cells: pa.ChunkedArray) -> NDArray[np.integer]:
    return np.asarray(cells) if len(cells) else np.zeros(0, np.int32)  # no rows, so maybe no type
