"""The tables of OMOP's common data model, versions 5.2 to 5.4, in a folder or in PostgreSQL."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from learner.errors import InputError
from ontokit.events.design import OMOP_EVENTS, OMOP_ID, Source
from ontokit.events.reading.engines import DuckDB, Engine, PostgreSQL
from ontokit.events.reading.files import open_files
from ontokit.events.reading.table import Kind, Table

_ANCESTRY = ["ancestor_concept_id", "descendant_concept_id"]
_KINDS: dict[object, Kind] = {  # PostgreSQL's numbers for its types
    **dict.fromkeys([20, 21, 23], "integer"),
    **dict.fromkeys([700, 701], "float"),
    **dict.fromkeys([1082, 1114, 1184], "date"),
}


def is_omop_file(path: Path) -> bool:
    """Say whether a file is named like a table that a cohort may be built from."""
    tables = [str(events.table[0]) for events in OMOP_EVENTS.values()]
    return _stem(path) in [*tables, "person", "observation_period", "death", "concept_ancestor"]


def _stem(path: Path) -> str:
    return path.name.lower().partition(".")[0]


@dataclass
class OmopSource:
    engine: Engine
    place: str
    """The folder, or the database's address without its password."""

    def find(self, name: str, columns: list[str]) -> Table | None:
        """Return a table by its name in lower case, whatever case the source uses."""
        if isinstance(self.engine, DuckDB):
            return self._file(self.engine, name, columns)
        assert isinstance(self.engine, PostgreSQL)
        return self._relation(self.engine, name, columns)

    def table(self, name: str, columns: list[str]) -> Table:
        if table := self.find(name, columns):
            return table
        schemas = ' Name every schema in use, as in omop_schema = ["cdm", "vocabulary"].'
        hint = "" if isinstance(self.engine, DuckDB) else schemas
        raise InputError(f"{self.place} has no table {name.upper()}.{hint}")

    def descendants(self, concept: str) -> set[str]:
        """Return the ids that the source's own CONCEPT_ANCESTOR puts under a concept."""
        query = f"SELECT below FROM {self._ancestry} AS a WHERE above = {self.engine.bind(concept)}"
        return set(self.engine.fetch(query, "Reading CONCEPT_ANCESTOR")["below"].to_pylist())

    def count_in_hierarchy(self, concepts: list[str]) -> int:
        """Return how many of these ids CONCEPT_ANCESTOR puts under any concept."""
        given = self.engine.upload(id=pa.array(concepts, pa.string()))
        query = f"SELECT count(DISTINCT id) FROM {self._ancestry} AS a JOIN {given} ON id = below"
        return int(self.engine.row(query, "Reading CONCEPT_ANCESTOR")[0])

    def has_ancestors(self) -> bool:
        return bool(self.engine.row(f"SELECT 1 FROM {self._ancestry} AS a LIMIT 1"))

    @cached_property
    def _ancestry(self) -> str:
        table = self.table("concept_ancestor", _ANCESTRY)
        above, below = map(table.text, _ANCESTRY)
        return table.select(above=above, below=below)

    def _file(self, engine: DuckDB, name: str, columns: list[str]) -> Table | None:
        folder = Path(self.place)
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}. Paths start at the design's folder.")
        found = sorted(p.name for p in folder.iterdir() if _stem(p) == name)
        if len(found) > 1:
            raise InputError(f"{folder} has both {found[0]} and {found[1]}. Keep one of them.")
        if not found:
            return None
        return open_files(engine, Source(table=[*found], id=OMOP_ID), folder, name.upper(), columns)

    def _relation(self, engine: PostgreSQL, name: str, columns: list[str]) -> Table | None:
        found = engine.row(
            f"SELECT quote_ident(relname) FROM pg_class WHERE lower(relname) = {engine.bind(name)} "
            "AND pg_table_is_visible(oid) ORDER BY relname DESC"
        )
        if not found:
            return None
        result = engine.connection.exec_driver_sql(f"SELECT * FROM {found[0]} LIMIT 0")
        kinds = {column[0]: _KINDS.get(column[1], "text") for column in result.cursor.description}
        aliases = ", ".join(f"c{place}" for place in range(len(kinds)))
        table = Table(engine, name.upper(), f"(SELECT * FROM {found[0]} AS x({aliases}))", kinds)
        table.names(columns)
        return table
