"""An open mirror, and what it holds."""

import weakref
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Engine, Executable, select

from ontokit.mirror.database import shown
from ontokit.mirror.schema import vocabularies

ROOTS = "SRC"  # the source whose atoms are the roots of all the others


class Kind(StrEnum):
    """Where a source came from."""

    UMLS = "umls"
    SAMPLE = "sample"
    OBO = "obo"
    TABLE = "table"
    OMOP = "omop"
    BUNDLED = "bundled"  # comes with ontokit, but unlike the sample may stand beside UMLS
    CITED = "cited"  # known only by the codes that an ontology cross-references

    @property
    def cites_codes(self) -> bool:
        """Whether such a source may place the codes of others under its own concepts."""
        return self in (Kind.OBO, Kind.TABLE, Kind.OMOP)


@dataclass(frozen=True)
class LoadedSource:
    """A loaded vocabulary. `links` counts MRREL rows, and `loaded` is an ISO 8601 time.

    The `release` of a cited source lists the ontologies that cite it.
    """

    release: str
    kind: Kind
    atoms: int
    links: int
    loaded: str


class Mirror:
    """A database of vocabularies. Get one from `open_mirror`."""

    def __init__(self, engine: Engine, *, is_default: bool = False) -> None:
        self.engine = engine
        self.is_default = is_default  # the user's own, which gains bundled sources by itself
        weakref.finalize(self, engine.dispose)

    def __repr__(self) -> str:
        return f"Mirror({self.location!r})"

    @property
    def location(self) -> str:
        """The path, or the URL without its password."""
        return shown(self.engine.url)

    @property
    def is_sample(self) -> bool:
        """Whether it holds the bundled sample, whose identifiers are stand-ins."""
        return any(source.kind == Kind.SAMPLE for source in self.sources().values())

    @property
    def stamp(self) -> str:
        """A key for caches: it differs between databases, and changes with every load."""
        query = select(vocabularies.c.stamp).distinct().order_by(vocabularies.c.stamp)
        return "".join(stamp for (stamp,) in self.rows(query)) or self.location

    def sources(self) -> dict[str, LoadedSource]:
        """Return the loaded vocabularies by SAB, in order. SRC is not one."""
        query = select(vocabularies).where(vocabularies.c.sab != ROOTS).order_by(vocabularies.c.sab)
        return {
            row.sab: LoadedSource(row.release, Kind(row.kind), row.atoms, row.links, row.loaded)
            for row in self.rows(query)
        }

    def outdated_ontologies(self) -> list[str]:
        """Name the OBO sources that the first release loaded, taking every citation for IS-A."""
        row = vocabularies.c
        query = select(row.sab).where(row.kind == Kind.OBO, ~row.stamp.contains(":"))
        return [sab for (sab,) in self.rows(query.order_by(row.sab))]

    def rows(self, query: Executable) -> list[Any]:
        with self.engine.connect() as connection:
            return list(connection.execute(query).all())
