"""The mirror's tables, as the migrations leave them.

The UMLS tables keep the RRF columns that ontokit reads. An empty field is "", never NULL.
On PostgreSQL the migrations collate text as "C", so that it sorts as it does on SQLite.
"""

from typing import Any

from sqlalchemy import BigInteger, Column, Index, Integer, MetaData, Table, Text

REVISION = "0002"  # the newest migration, known here so that opening a mirror needs no Alembic
READABLE = ("0001", REVISION)  # these have the same tables, so only a load need migrate them

metadata = MetaData()


def _texts(names: str) -> list[Column[Any]]:
    return [Column(name, Text, nullable=False, server_default="") for name in names.split()]


def _integers(names: str) -> list[Column[Any]]:
    return [Column(name, Integer, nullable=False) for name in names.split()]


# `cited_by` is empty but for a cross-reference, where it names the ontology that gave the code.
# An OMOP concept is one such atom: its CUI holds its id, and its code is that of its vocabulary.
atoms = Table(
    "mrconso",
    metadata,
    *_texts("cui lat ts stt ispref aui sab tty code str suppress cited_by"),
    Index("mrconso_code", "sab", "code"),
    Index("mrconso_cui", "cui"),
    Index("mrconso_aui", "aui"),
)

# Rows are as the release has them, so a link is usually here both ways. `rel` and `rela` say
# what cui2 is to cui1: PAR and CHD, RQ with `classifies` (cui2 is the group) and `classified_as`,
# RB and RN. Suppressed rows are kept. OMOP and the bundled ICD-10-PCS have each link one way only.
links = Table(
    "mrrel",
    metadata,
    *_texts("cui1 aui1 rel cui2 aui2 rela sab suppress"),
    Index("mrrel_cui1", "cui1"),
    Index("mrrel_cui2", "cui2"),
    Index("mrrel_sab", "sab"),
)

semantic_types = Table("mrsty", metadata, *_texts("cui tui sty"), Index("mrsty_cui", "cui"))

ranks = Table(
    "mrrank",
    metadata,
    *_integers("rank"),
    *_texts("sab tty suppress"),
    Index("mrrank_type", "sab", "tty"),
)

retirements = Table("mrcui", metadata, *_texts("cui1 ver rel cui2"), Index("mrcui_cui1", "cui1"))

# A row for each loaded source. `stamp` is drawn at random by the load that brought it, and from
# revision 0002 on starts with the revision and a colon.
vocabularies = Table(
    "vocabularies",
    metadata,
    Column("sab", Text, primary_key=True),
    *_texts("kind release loaded stamp"),
    *_integers("atoms links"),
)

# Curators' history, in the order of `id`. Triggers refuse all but INSERT, and no load touches it.
# `decided` is an ISO 8601 time.
decisions = Table(
    "decisions",
    metadata,
    Column("id", Integer, primary_key=True),
    *_texts("system value code cui name status curator decided comment study"),
    Index("decisions_system", "system"),
)

# The search index, emptied by a load and filled by the next search. Ids rise with a name's length.
_WIDE = BigInteger().with_variant(Integer, "sqlite")
names = Table(
    "search_names",
    metadata,
    Column("id", _WIDE, primary_key=True, autoincrement=False),
    *_texts("aui sab words"),
)

lexicon = Table(
    "search_words", metadata, Column("word", Text, primary_key=True), *_integers("frequency")
)
