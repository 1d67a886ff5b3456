"""Reach a database, take its write lock, and put its faults in one line with no password."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import StaticPool

from learner.errors import InputError
from ontokit.files import PathLike

_DRIVERS = {
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_CONNECT_SECONDS = 10
_LOCK_SECONDS = 60
_WRITE_LOCK = int.from_bytes(b"ontokit")
_NO_PRIVILEGE = "42501"
_SEARCH_TABLES = ("search_names", "search_words", "search_text")

_SQLITE_FAULTS = {
    sqlite3.SQLITE_BUSY: "is being written by another process. Try again when that has ended.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Name a file in a folder that you can write to.",
    sqlite3.SQLITE_CORRUPT: "is damaged. Move it away and load the vocabularies again.",
    sqlite3.SQLITE_FULL: "has filled its disk, or that of TMPDIR. Free some space.",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Check its disk.",
    sqlite3.SQLITE_NOTADB: "is not a SQLite database. Give --db a mirror, or a new file.",
    sqlite3.SQLITE_READONLY: "is read-only. Copy it to a folder that you can write to.",
}


def is_url(place: PathLike) -> bool:
    """Say whether this is a URL, even a mistyped one: as a path, its password would be shown."""
    return bool(re.search(r"://|^(postgres|postgresql|mysql|mariadb)(\+\w+)?:", os.fspath(place)))


def database_url(place: PathLike) -> URL:
    """Read a path or URL, and choose the driver."""
    if not is_url(place):
        return URL.create("sqlite", database=str(Path(place).expanduser().absolute()))
    advice = "Write it as postgresql://user:password@host:port/name, with %40 for a password's @."
    try:
        url = make_url(os.fspath(place))
    except (ArgumentError, ValueError):
        raise InputError(f"The database URL cannot be read. {advice}") from None
    # After a bare @ in a password, the rest of that password is taken for the host or the name.
    after_password = os.fspath(place).partition("@")[2]
    if url.password and re.search(r"^[^=]*@", after_password):
        raise InputError(f"The database URL has more than one @. {advice}")
    if url.get_backend_name() not in _DRIVERS:
        raise InputError(
            f"{url.get_backend_name()}:// is not a database that ontokit reads. "
            "Give a local path, or a postgresql:// or mysql:// URL."
        )
    return url.set(drivername=_DRIVERS[url.get_backend_name()])


def shown(url: URL) -> str:
    """Return a database's location without its password and query."""
    if url.get_backend_name() == "sqlite":
        return url.database or ":memory:"
    bare = URL.create(url.get_backend_name(), url.username, None, url.host, url.port, url.database)
    return bare.render_as_string()


def engine_for(url: URL) -> Engine:
    """Return an engine that raises `InputError` for the faults that a user can mend."""
    if url.get_backend_name() == "sqlite" and _is_read_only(path := Path(shown(url))):
        # One connection for all, so that all see the same temporary tables.
        engine = create_engine(url, creator=partial(_read_only, path), poolclass=StaticPool)
    elif url.get_backend_name() == "sqlite":
        engine = create_engine(url, connect_args={"timeout": _LOCK_SECONDS})
    else:
        patient = url.set(query={"connect_timeout": str(_CONNECT_SECONDS), **url.query})
        try:
            engine = create_engine(patient, pool_pre_ping=True)
        except ImportError:
            extra = "mysql" if url.get_backend_name() == "mysql" else "postgres"
            raise InputError(
                f"The driver for {shown(url)} is missing. Install ontokit with its {extra} extra."
            ) from None

    @event.listens_for(engine, "handle_error")
    def explain(context: ExceptionContext) -> None:
        if not context.is_pre_ping:
            raise_if_mendable(context.original_exception, engine, context.connection is None)

    return engine


def _is_read_only(path: Path) -> bool:
    return path.is_file() and not all(os.access(p, os.W_OK) for p in (path, path.resolve().parent))


def _read_only(path: Path) -> sqlite3.Connection:
    """Open a file without the companions that WAL mode would have to make beside it."""
    in_use = Path(f"{path.resolve()}-wal").exists()
    uri = f"{path.resolve().as_uri()}?{'mode=ro' if in_use else 'immutable=1'}"
    connection = sqlite3.connect(uri, _LOCK_SECONDS, uri=True, check_same_thread=False)
    with suppress(sqlite3.OperationalError):  # it may be no mirror
        if not connection.execute("SELECT 1 FROM search_words").fetchone():
            # The index of names was never built. Temporary tables hide the empty ones.
            query = "SELECT name, sql FROM sqlite_master WHERE name IN (?, ?, ?)"
            for name, sql in connection.execute(query, _SEARCH_TABLES).fetchall():
                connection.execute(sql.replace(f"TABLE {name}", f"TABLE temp.{name}", 1))
    return connection


def raise_if_mendable(error: BaseException, engine: Engine, connecting: bool = False) -> None:
    """Raise `InputError` if a driver's error comes from the database's state, not from a bug."""
    place = shown(engine.url)
    driver: Any = engine.dialect.loaded_dbapi
    if isinstance(error, sqlite3.Error):
        if fault := _SQLITE_FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise InputError(f"{place} {fault}") from None
    elif connecting and isinstance(error, driver.Error):
        raise InputError(
            f"Cannot connect to {place}: {_reason(error, engine.url)}. "
            "Check the URL, and that the server is running."
        ) from None
    elif isinstance(error, driver.OperationalError):
        raise InputError(f"{place} failed: {_reason(error, engine.url)}.") from None
    elif getattr(error, "sqlstate", None) == _NO_PRIVILEGE:
        raise InputError(
            f"{place}: {_reason(error, engine.url)}. Ask its owner to grant it, or to run this."
        ) from None


def _reason(error: BaseException, url: URL) -> str:
    reason = str(error.args[-1] if error.args else error).partition("\n")[0].rstrip(".")
    password = url.password or url.query.get("password")
    return reason.replace(str(password), "***") if password else reason


@contextmanager
def exclusive(engine: Engine) -> Iterator[Connection]:
    """Run one transaction, DDL included, as the only writer. Readers see all of it or none."""
    with engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(select(func.pg_advisory_xact_lock(_WRITE_LOCK)))
        yield connection
