"""The cohort's table: its own columns, and one for each history, count and outcome."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from learner.errors import InputError
from ontokit.events.design import CohortDesign, Count, Window
from ontokit.events.index import in_window
from ontokit.events.sources import Sources
from ontokit.tables.values import text_array

PATIENT, INDEX_DATE, AGE = "patient", "index_date", "age"

_ROWS_JOINED = 200_000  # at a time, since a code takes more room as text than as a number


def check_names(sources: Sources, design: CohortDesign) -> None:
    """Stop if two of the cohort's columns would have the same name."""
    names = [PATIENT, INDEX_DATE, *[AGE] * sources.population.has_birth, *sources.population.kept]
    names += [*design.history, *design.count, *design.outcome]
    folded = [name.strip().casefold() for name in names]
    for name, spelling in zip(names, folded, strict=True):
        if folded.count(spelling) > 1:
            raise InputError(f"The cohort would have two columns named {name!r}. Rename one.")


def cohort_table(sources: Sources, design: CohortDesign, cohort: str) -> pd.DataFrame:
    """Return the rows in order of patient and date, whichever engine made them."""
    kept = {name: f"k{place}" for place, name in enumerate(sources.population.kept)}
    rows = sources.engine.fetch(
        f"SELECT {', '.join(['n', 'CAST(id AS TEXT) AS id', 'day', 'age', *kept.values()])} "
        f"FROM {cohort}"
    )
    rows = rows.append_column("length", pc.utf8_length(rows["id"]))  # 9 comes before 10
    rows = rows.sort_by([(name, "ascending") for name in ("length", "id", "day")])
    numbers = rows["n"].to_numpy()
    places = np.zeros(numbers.max() + 1, np.int64)
    places[numbers] = np.arange(len(numbers))
    columns = _WindowColumns(sources, cohort, places, len(numbers))

    table = {PATIENT: _texts(rows["id"]), INDEX_DATE: rows["day"].to_pandas(date_as_object=False)}
    if sources.population.has_birth:
        table[AGE] = rows["age"].cast(pa.int64()).to_pandas().astype("Int64")
    table |= {name: _texts(rows[column]) for name, column in kept.items()}
    table |= {name: columns.history(name, window) for name, window in design.history.items()}
    table |= {name: columns.count(name, window) for name, window in design.count.items()}
    table |= {name: columns.outcome(name, window) for name, window in design.outcome.items()}
    return pd.DataFrame(table, copy=False)


def _texts(cells: pa.Array) -> pd.Series:
    return pd.Series(text_array(cells.cast(pa.large_string()).fill_null("")))


class _WindowColumns:
    def __init__(self, sources: Sources, cohort: str, places: NDArray[np.int64], size: int) -> None:
        self.sources, self.engine, self.cohort = sources, sources.engine, cohort
        self.places, self.size = places, size  # the row of the table for each `n`

    def history(self, name: str, window: Window) -> pd.Series:
        """Return each row's distinct codes, sorted and joined by semicolons.

        They are joined here because an engine cannot spill half-built lists to disk.
        """
        events = self.sources.events[window.events]
        lookup, codes = events.lookup(window.has)
        pairs = in_window(self.sources, self.cohort, window.model_copy(update={"has": None}))
        found = self.engine.fetch(
            f"SELECT DISTINCT w.n, l.code FROM (SELECT c.n, {events.cell} AS cell {pairs}) AS w "
            f"JOIN {lookup} AS l ON l.cell = w.cell",
            f"Gathering {name}",
        )
        keys = self._rows(found)
        keys *= len(codes)
        keys += _integers(found["code"])
        del found
        keys.sort()
        starts = np.searchsorted(keys, np.arange(self.size + 1) * len(codes))
        texts, parts = pa.array(codes, pa.string()), []
        for first in range(0, self.size, _ROWS_JOINED):
            own = starts[first : first + _ROWS_JOINED + 1]
            members = texts.take(keys[own[0] : own[-1]] % max(len(codes), 1))
            parts.append(pc.binary_join(pa.ListArray.from_arrays(own - own[0], members), ";"))
        return _texts(pa.chunked_array(parts))

    def count(self, name: str, window: Count) -> pd.Series:
        counted = "DISTINCT e.day" if window.per == "day" else "*"
        pairs = in_window(self.sources, self.cohort, window)
        query = f"SELECT c.n, count({counted}) AS events {pairs} GROUP BY c.n"
        found = self.engine.fetch(query, f"Counting {name}")
        counts = np.zeros(self.size, np.int64)
        counts[self._rows(found)] = _integers(found["events"])
        return pd.Series(counts)

    def outcome(self, name: str, window: Window) -> pd.Series:
        events = self.sources.events[window.events]
        opens, closes = (f"c.day + {self.engine.bind(days)}" for days in window.days)
        # The observed parts of each window. One is complete if it is all of the window that the
        # patient lived through.
        parts = self.engine.store(
            f"""
            SELECT c.n, c.id, greatest(p.start, {opens}) AS start, least(p.stop, {closes}) AS stop,
                p.start <= {opens} AND (p.stop >= {closes} OR p.stop = p.death) AS is_complete
            FROM {self.cohort} AS c JOIN {self.sources.population.periods} AS p ON p.id = c.id
            WHERE p.start <= {closes} AND p.stop >= {opens}
            """
        )
        complete = self.engine.fetch(f"SELECT n FROM {parts} WHERE is_complete")
        happened = self.engine.fetch(
            f"SELECT DISTINCT w.n FROM {events.rows} AS e JOIN {parts} AS w ON w.id = e.id "
            f"WHERE e.day BETWEEN w.start AND w.stop AND {events.condition(window.has)}",
            f"Finding {name}",
        )
        answers = np.zeros(self.size, np.int8)
        answers[self._rows(complete)] = 1
        answers[self._rows(happened)] = 2
        return _texts(pa.array(["", "no", "yes"]).take(answers))

    def _rows(self, found: pa.Table) -> NDArray[np.int64]:
        return self.places.take(_integers(found["n"]))


def _integers(cells: pa.ChunkedArray) -> NDArray[np.integer]:
    return np.asarray(cells) if len(cells) else np.zeros(0, np.int32)  # no rows, so maybe no type
