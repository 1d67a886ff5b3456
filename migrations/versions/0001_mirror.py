"""Create the UMLS tables, the search index and the append-only history of decisions."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
REFUSAL = "the history of decisions is append-only"

STATEMENTS = {
    "sqlite": [
        f"CREATE TRIGGER decisions_no_update BEFORE UPDATE ON decisions "
        f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END",
        f"CREATE TRIGGER decisions_no_delete BEFORE DELETE ON decisions "
        f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END",
        # INSERT OR REPLACE deletes a row without firing the trigger above.
        f"CREATE TRIGGER decisions_no_replace BEFORE INSERT ON decisions "
        f"WHEN NEW.id IN (SELECT id FROM decisions) BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END",
        "CREATE VIRTUAL TABLE search_text USING "
        "fts5(words, content='', detail=none, columnsize=0, tokenize=ascii)",
    ],
    "postgresql": [
        f"CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN RAISE EXCEPTION '{REFUSAL}'; END $$",
        "CREATE TRIGGER decisions_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON decisions "
        "FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()",
        "CREATE INDEX search_text ON search_names "
        "USING gin (array_to_tsvector(string_to_array(words, ' ')))",
    ],
}


def texts(names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, TEXT, nullable=False, server_default="") for name in names.split()]


def integers(names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Integer, nullable=False) for name in names.split()]


def upgrade() -> None:
    op.create_table(
        "mrconso", *texts("cui lat ts stt ispref aui sab tty code str suppress cited_by")
    )
    op.create_index("mrconso_code", "mrconso", ["sab", "code"])
    op.create_index("mrconso_cui", "mrconso", ["cui"])
    op.create_index("mrconso_aui", "mrconso", ["aui"])

    op.create_table("mrrel", *texts("cui1 aui1 rel cui2 aui2 rela sab suppress"))
    op.create_index("mrrel_cui1", "mrrel", ["cui1"])
    op.create_index("mrrel_cui2", "mrrel", ["cui2"])
    op.create_index("mrrel_sab", "mrrel", ["sab"])

    op.create_table("mrsty", *texts("cui tui sty"))
    op.create_index("mrsty_cui", "mrsty", ["cui"])
    op.create_table("mrrank", *integers("rank"), *texts("sab tty suppress"))
    op.create_index("mrrank_type", "mrrank", ["sab", "tty"])
    op.create_table("mrcui", *texts("cui1 ver rel cui2"))
    op.create_index("mrcui_cui1", "mrcui", ["cui1"])

    op.create_table(
        "vocabularies",
        sa.Column("sab", TEXT, primary_key=True),
        *texts("kind release loaded stamp"),
        *integers("atoms links"),
    )
    op.create_table(
        "decisions",
        sa.Column("id", sa.Integer, primary_key=True),
        *texts("system value code cui name status curator decided comment study"),
    )
    op.create_index("decisions_system", "decisions", ["system"])

    wide = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "search_names",
        sa.Column("id", wide, primary_key=True, autoincrement=False),
        *texts("aui sab words"),
    )
    op.create_table(
        "search_words", sa.Column("word", TEXT, primary_key=True), *integers("frequency")
    )

    for statement in STATEMENTS[op.get_bind().dialect.name]:
        op.execute(statement)
