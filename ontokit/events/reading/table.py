"""One of the user's tables in an engine, and the SQL that reads its ids, dates and text."""

from dataclasses import dataclass, field
from typing import Literal

import pyarrow as pa

from ontokit.events.reading.dates import TIME, parse_dates
from ontokit.events.reading.engines import Engine
from ontokit.tables import match_column, match_columns
from ontokit.tables.values import PLACEHOLDERS

Kind = Literal["integer", "float", "date", "list", "text"]


def as_text(cell: str, kind: Kind) -> str:
    """Return a cell as a person would have typed it."""
    if kind == "list":
        return f"array_to_string({cell}, ';')"
    text = f"CAST({cell} AS TEXT)"
    return rf"regexp_replace({text}, '\.0$', '')" if kind == "float" else text


@dataclass
class Table:
    """`relation` has the columns c0, c1 and so on, so that no name of the user's is ever SQL."""

    engine: Engine
    label: str
    relation: str
    kinds: dict[str, Kind]
    date_format: str | None = None
    _joins: list[str] = field(default_factory=list)

    def select(self, **columns: str) -> str:
        """Return a subquery of expressions that the other methods gave."""
        listed = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
        return f"(SELECT {listed} FROM {self.relation} AS t {' '.join(self._joins)})"

    def names(self, wanted: list[str]) -> list[str]:
        return match_columns(self.kinds, wanted)

    def kind(self, name: str) -> Kind:
        return self.kinds[match_column(self.kinds, name)]

    def raw(self, name: str) -> str:
        return f"t.c{list(self.kinds).index(match_column(self.kinds, name))}"

    def text(self, name: str) -> str:
        return as_text(self.raw(name), self.kind(name))

    def value(self, name: str) -> str:
        """Return a cell as text, or NULL if it is empty."""
        return f"NULLIF(trim({self.text(name)}), '')"

    def key(self, name: str, as_integer: bool = False) -> str:
        """Return an id. As in the other commands, a placeholder is none, and 7.0 is 7."""
        if self.kind(name) == "integer":
            return self.raw(name) if as_integer else self.text(name)
        text = f"trim({self.text(name)})"
        placeholders = ", ".join(map(self.engine.bind, sorted(PLACEHOLDERS)))
        key = (
            rf"CASE WHEN {text} LIKE '%.0%' THEN regexp_replace({text}, '^([0-9]+)\.0+$', '\1') "
            f"WHEN length({text}) > 7 THEN {text} "
            f"WHEN lower({text}) NOT IN ({placeholders}) THEN {text} END"
        )
        return f"CAST({key} AS BIGINT)" if as_integer else key

    def date(self, name: str, *, birth: bool = False) -> str:
        """Return a date. Text is parsed once for each distinct value, and then looked up."""
        if self.kind(name) == "date":
            return f"CAST({self.raw(name)} AS DATE)"
        cell, source = self.raw(name), f"{self.relation} AS t"
        kind = pa.int64()
        if self.kind(name) != "integer":
            cell, kind = self.text(name), pa.string()
            if self.engine.row(f"SELECT 1 FROM {source} WHERE {cell} LIKE '%:%' LIMIT 1"):
                cell = rf"regexp_replace({cell}, {self.engine.bind(TIME)}, '\1')"
        query = f"SELECT DISTINCT {cell} AS cell FROM {source} WHERE {cell} IS NOT NULL"
        cells = self.engine.fetch(query, f"Reading the dates of {self.label}")["cell"].cast(kind)
        texts = cells.cast(pa.string()).to_pylist()
        days = parse_dates(texts, self.date_format, f"{name} of {self.label}", birth)
        lookup = self.engine.upload(cell=cells, day=pa.array(days, pa.date32()))
        alias = f"d{len(self._joins)}"
        self._joins.append(f"LEFT JOIN {lookup} AS {alias} ON {alias}.cell = {cell}")
        return f"{alias}.day"
