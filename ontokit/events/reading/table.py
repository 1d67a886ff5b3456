"""One of the user's tables in an engine, and the SQL that reads its ids, dates and text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pyarrow as pa

from ontokit.events.reading.dates import TIME, parse_dates
from ontokit.events.reading.engines import Engine
from ontokit.tables import match_column, match_columns
from ontokit.tables.values import PLACEHOLDERS, UNKNOWN, plain_ids

Kind = Literal["integer", "float", "float32", "date", "list", "text"]


def as_text(cell: str, kind: Kind) -> str:
    """Return a cell as a person would have typed it."""
    if kind == "list":
        return f"array_to_string({cell}, ';')"
    text = f"CAST({cell} AS TEXT)"
    if kind not in ("float", "float32"):
        return text
    # A whole number that its type cannot hold exactly must still look rounded.
    text = rf"regexp_replace({text}, '^(-?[1-8]?[0-9]{{1,15}})\.0$', '\1')"
    if kind == "float32":
        return f"CASE WHEN abs({cell}) > {2**24} THEN printf('%.7e', {cell}) ELSE {text} END"
    return text


@dataclass
class Table:
    """A user's table. `relation` calls its columns c0, c1..., so that no user's name is SQL."""

    engine: Engine
    label: str
    relation: str
    kinds: dict[str, Kind]
    date_format: str | None = None
    missing: Sequence[str] = ()
    _joins: list[str] = field(default_factory=list)

    def select(self, **columns: str) -> str:
        """Return a subquery of these SQL expressions, with the look-up joins that they need."""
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
        """Return SQL for a column as text, with NULL for unknowns such as an empty cell or NA."""
        text = f"trim({self.text(name)})"
        return f"CASE WHEN NOT ({self._is_among(text, UNKNOWN)}) THEN {text} END"

    def texts(self, names: Sequence[str], most: int = 10_000) -> list[str]:
        """Return up to `most` of the distinct texts in these columns."""
        cells = f"SELECT unnest(ARRAY[{', '.join(map(self.text, names))}]) AS cell"
        rows = f"({cells} FROM {self.relation} AS t) AS c WHERE cell IS NOT NULL"
        texts: list[str] = self.engine.fetch(f"SELECT DISTINCT cell FROM {rows} LIMIT {most}")[
            "cell"
        ].to_pylist()
        return texts

    def key(self, name: str, as_integer: bool = False) -> str:
        """Return SQL for a column of ids, normalised by `plain_ids`: 7.00 becomes 7."""
        if self.kind(name) == "integer":
            return self.raw(name) if as_integer else self.text(name)
        key = f"trim({self.text(name)})"
        odd = f"{key} LIKE '%.%' OR {key} LIKE '%+%' OR ascii({key}) > 127"
        odd += f" OR {self._is_among(key, PLACEHOLDERS)}"
        if len(cells := self._distinct(key, odd, "ids").cast(pa.string())):
            cells = cells.combine_chunks()
            plain = self._look_up(key, cells, plain_ids(cells, f"{name} of {self.label}"))
            key = f"NULLIF(coalesce({plain}, {key}), '')"
        return f"CAST({key} AS BIGINT)" if as_integer else key

    def date(self, name: str, *, birth: bool = False) -> str:
        """Return SQL for a column as dates. Each distinct text is parsed once, then looked up."""
        if self.kind(name) == "date":
            return f"CAST({self.raw(name)} AS DATE)"
        cell, source = self.raw(name), f"{self.relation} AS t"
        kind = pa.int64()
        if self.kind(name) != "integer":
            cell, kind = self.text(name), pa.string()
            if self.engine.row(f"SELECT 1 FROM {source} WHERE {cell} LIKE '%:%' LIMIT 1"):
                cell = rf"regexp_replace({cell}, {self.engine.bind(TIME)}, '\1')"
        cells = self._distinct(cell, f"{cell} IS NOT NULL", "dates").cast(kind)
        texts = cells.cast(pa.string()).to_pylist()
        days = parse_dates(texts, self.date_format, f"{name} of {self.label}", birth, self.missing)
        return self._look_up(cell, cells, pa.array(days, pa.date32()))

    def _is_among(self, text: str, words: Collection[str]) -> str:
        listed = ", ".join(map(self.engine.bind, sorted(words)))
        return f"length({text}) <= {max(map(len, words))} AND lower({text}) IN ({listed})"

    def _distinct(self, cell: str, condition: str, what: str) -> pa.ChunkedArray:
        query = f"SELECT DISTINCT {cell} AS cell FROM {self.relation} AS t WHERE {condition}"
        return self.engine.fetch(query, f"Reading the {what} of {self.label}")["cell"]

    def _look_up(self, cell: str, cells: pa.Array, values: pa.Array) -> str:
        """Return the SQL for the one of `values` that stands where `cell` does among `cells`."""
        lookup, alias = self.engine.upload(cell=cells, value=values), f"d{len(self._joins)}"
        self._joins.append(f"LEFT JOIN {lookup} AS {alias} ON {alias}.cell = {cell}")
        return f"{alias}.value"
