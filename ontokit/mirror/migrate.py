"""Bring a database to this version's schema."""

from contextlib import suppress

from sqlalchemy import Connection, Engine, inspect, text

from learner.errors import InputError
from ontokit.mirror.database import exclusive, shown
from ontokit.mirror.schema import READABLE, REVISION, metadata, vocabularies

_VERSIONS = "alembic_version"


def migrate(engine: Engine) -> None:
    if prepare(engine) not in READABLE:
        with exclusive(engine) as connection:
            upgrade(connection)


def prepare(engine: Engine) -> str | None:
    """Check that the database is a mirror or is free to become one, and return its revision."""
    with engine.connect() as connection:
        revision = _revision(connection)
        if revision is None and engine.dialect.name == "sqlite":
            with suppress(InputError):  # busy: another process is setting the same mode
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        return revision


def _revision(connection: Connection) -> str | None:
    """Return the mirror's revision, or None for a database that is free to become one."""
    place = shown(connection.engine.url)
    tables = {name.lower() for name in inspect(connection).get_table_names()}
    if {_VERSIONS, vocabularies.name} <= tables:
        return str(connection.scalar(text(f"SELECT version_num FROM {_VERSIONS}")))
    if taken := tables & {_VERSIONS, *metadata.tables}:
        raise InputError(
            f"{place} has a table {min(taken)} that ontokit did not make. Give --db an empty "
            "database. To copy a UMLS mirror of your own, run: ontokit load URL"
        )
    return None


def upgrade(connection: Connection) -> None:
    if _revision(connection) == REVISION:
        return
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    from ontokit.resources import MIGRATIONS

    config = Config(attributes={"connection": connection})
    folder = MIGRATIONS
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if (revision := _revision(connection)) not in {None, *known}:
        raise InputError(
            f"{shown(connection.engine.url)} was made by a newer version of ontokit (schema "
            f"{revision}; this one knows {REVISION}). Upgrade ontokit, or give --db another mirror."
        )
    command.upgrade(config, "head")
