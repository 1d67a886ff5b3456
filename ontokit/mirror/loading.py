"""Load vocabularies: read, stage, then write in one transaction."""

from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from sqlalchemy import select

from learner.progress import log
from ontokit.files import PathLike
from ontokit.mirror.database import exclusive
from ontokit.mirror.opening import Database, open_unfilled
from ontokit.mirror.release import read_release
from ontokit.mirror.schema import vocabularies
from ontokit.mirror.staging import Selection, stage
from ontokit.mirror.store import Mirror
from ontokit.mirror.writing import write

SAMPLE = Path(str(files("ontokit.umls_sample")))


def load(source: PathLike, *, sources: Iterable[str] | None = None, db: Database = None) -> Mirror:
    path = SAMPLE if source == "sample" else Path(source)
    mirror = open_unfilled(db)
    selection = Selection(frozenset(sources) if sources else None, frozenset(["ENG"]))
    with read_release(path) as incoming, stage(incoming, selection) as staged:
        with exclusive(mirror.engine) as connection:
            write(connection, staged)
    return mirror


def fill_with_sample(mirror: Mirror) -> None:
    """Load the sample into an empty mirror, unless another process gets there first."""
    with exclusive(mirror.engine) as connection:
        if connection.execute(select(vocabularies)).first():
            return
        log.info(f"First use: filling {mirror.location} from the bundled sample.")
        with read_release(SAMPLE) as incoming, stage(incoming, Selection()) as staged:
            write(connection, staged)
