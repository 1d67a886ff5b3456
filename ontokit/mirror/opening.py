"""Find the mirror and open it."""

import os
from pathlib import Path

from platformdirs import user_data_path
from sqlalchemy import URL, select

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike
from ontokit.mirror.database import database_url, engine_for, exclusive, shown
from ontokit.mirror.loaders.bundled import PCS, PCS_RELEASE, read_pcs, sample_folder
from ontokit.mirror.loaders.release import read_release
from ontokit.mirror.loaders.staging import LoadFilter, stage
from ontokit.mirror.loaders.writing import write
from ontokit.mirror.migrate import migrate
from ontokit.mirror.schema import vocabularies
from ontokit.mirror.store import Kind, Mirror

Database = PathLike | Mirror | None


def open_mirror(db: Database = None) -> Mirror:
    """Open a SQLite file that `load` made, or a PostgreSQL URL.

    Without one, open $ONTOKIT_DB, or else the user's own file, which starts with the sample.
    """
    if isinstance(db, Mirror):
        return db
    mirror = open_unfilled(db, create=is_default(db))
    if is_default(db) and not mirror.sources():
        _fill_with_sample(mirror)
    return mirror


def is_default(db: Database) -> bool:
    return not (db or os.environ.get("ONTOKIT_DB"))


def open_unfilled(db: Database, *, create: bool = True) -> Mirror:
    if isinstance(db, Mirror):
        return db
    url = mirror_url(db)
    if path := missing_file(url):
        if not create:
            raise InputError(
                f"There is no mirror {path}. Check --db, or make it with: ontokit load"
            )
        path.parent.mkdir(parents=True, exist_ok=True)
    mirror = Mirror(engine_for(url), is_default=is_default(db))
    migrate(mirror.engine)
    return mirror


def mirror_url(db: PathLike | None) -> URL:
    url = database_url(db or os.environ.get("ONTOKIT_DB") or _default_path())
    if url.get_backend_name() == "mysql":
        raise InputError(
            f"{shown(url)} cannot serve as the mirror: give --db a SQLite path or a PostgreSQL "
            "URL. To copy from MySQL, run: ontokit load URL"
        )
    return url


def missing_file(url: URL) -> Path | None:
    """Return the path of a SQLite mirror that is not there yet."""
    is_file = url.get_backend_name() == "sqlite" and url.database
    return Path(shown(url)) if is_file and not Path(shown(url)).exists() else None


def _default_path() -> Path:
    home = os.environ.get("ONTOKIT_HOME") or user_data_path("ontokit", appauthor=False)
    return Path(home, "mirror.sqlite")


def _fill_with_sample(mirror: Mirror) -> None:
    with exclusive(mirror.engine) as connection:
        if connection.execute(select(vocabularies)).first():
            return  # another process got there first
        log.debug(f"First use: filling {mirror.location} from the bundled sample.")
        with read_release(sample_folder()) as incoming, stage(incoming, LoadFilter()) as staged:
            write(connection, staged)


def gain_source(mirror: Mirror, sab: str) -> None:
    """Load the bundled ICD-10-PCS into the user's own mirror, if it lacks this edition.

    It is larger than the whole sample, and most studies never need it.
    """
    if sab != PCS or not mirror.is_default:
        return
    row = vocabularies.c
    is_older = (row.kind == Kind.BUNDLED) & (row.release < PCS_RELEASE)
    held = select(vocabularies).where(row.sab == PCS, row.kind != Kind.CITED, ~is_older)
    if mirror.rows(held):
        return
    with stage(read_pcs(), LoadFilter()) as staged, exclusive(mirror.engine) as connection:
        if not connection.execute(held).first():
            log.debug(f"First use of ICD-10-PCS: adding it to {mirror.location}.")
            write(connection, staged)
