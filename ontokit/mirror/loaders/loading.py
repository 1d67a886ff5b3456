"""Load vocabularies: read and check everything, then write it in one transaction."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, func, select

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike, written_whole
from ontokit.mirror.database import database_url, engine_for, exclusive, is_url
from ontokit.mirror.groupers import CCSR, RELEASES
from ontokit.mirror.loaders.bundled import PCS, read_pcs, sample_folder
from ontokit.mirror.loaders.ccsr import read_ccsr
from ontokit.mirror.loaders.citations import unknown_citations
from ontokit.mirror.loaders.incoming import UNKNOWN_RELEASE, Incoming
from ontokit.mirror.loaders.release import is_release, read_release
from ontokit.mirror.loaders.remote import read_remote
from ontokit.mirror.loaders.staging import LoadFilter, Staged, stage
from ontokit.mirror.loaders.writing import write
from ontokit.mirror.migrate import prepare
from ontokit.mirror.opening import (
    Database,
    is_default,
    mirror_url,
    missing_file,
    open_mirror,
    open_unfilled,
)
from ontokit.mirror.schema import atoms
from ontokit.mirror.store import Kind, Mirror
from ontokit.mirror.summary import MirrorSummary, info
from ontokit.tables.checks import Accept, accepted_checks, stop_unless_accepted


def load(
    source: PathLike,
    *,
    sources: str | Iterable[str] | None = None,
    languages: str | Iterable[str] = "ENG",
    broader: bool = False,
    name: str | None = None,
    release: str | None = None,
    accept: Accept = None,
    db: Database = None,
) -> MirrorSummary:
    """Copy vocabularies into the mirror, in the place of their earlier versions.

    A load that fails changes nothing.

    Parameters
    ----------
    source : path or URL
        A META folder, NLM's zip, the URL of a UMLS mirror, OMOP's vocabulary tables in a folder or
        Athena's zip, AHRQ's CCSR (zip, CSV or workbook), an OBO file, a table of parents and
        children, or ``"sample"``.
    sources : str or list of str, optional
        The vocabularies to keep, by SAB. By default, all.
    languages : str or list of str, default "ENG"
        UMLS's codes for the languages to keep, or ``"all"``.
    broader : bool, default False
        Keep the broader and narrower links (RB and RN) too.
    name : str, optional
        The SAB for an OBO file or a table.
    release : str, optional
        A label for a release that does not name itself.
    accept : str or list of str, optional
        ``"unknown-codes"`` loads a table even if it has codes that their source lacks.
    db : path or URL, optional
        The mirror. By default ``$ONTOKIT_DB``, or else the user's own.

    Returns
    -------
    MirrorSummary
        What the mirror now holds.

    Examples
    --------
    >>> groups = pd.DataFrame({"parent": ["frailty"], "child": ["falls"]})
    >>> groups.to_csv("frailty.csv", index=False)
    >>> list(ontokit.load("frailty.csv", db="study.sqlite").sources)
    ['FRAILTY']
    """
    accepted_checks(accept)
    wanted = _upper(languages)
    selection = LoadFilter(_upper(sources), None if wanted and "ALL" in wanted else wanted, broader)
    with ExitStack() as scratch:
        loads: list[Staged] = []
        for reader, chosen in _readers(source, selection, name):
            with reader as incoming:
                if not loads:
                    engine = scratch.enter_context(_target(db, incoming.kind))
                loads.append(scratch.enter_context(stage(incoming, chosen)))
        with exclusive(engine) as connection:
            for staged in loads:
                staged.release = release or staged.release
                write(connection, staged)
                if staged.kind == Kind.TABLE:
                    _check_codes(connection, next(iter(staged.atoms)), accept)
    mirror = open_unfilled(db)
    _warn(mirror, loads[0])
    return info(mirror)


@contextmanager
def _target(db: Database, kind: Kind) -> Iterator[Engine]:
    """Yield the database to write to. A new file gets its name only when it is whole."""
    # An ontology joins the sample in the user's own mirror; a release would only remove it.
    if isinstance(db, Mirror) or (is_default(db) and kind != Kind.UMLS):
        mirror = db if isinstance(db, Mirror) else open_mirror(db)
        yield mirror.engine
    elif path := missing_file(mirror_url(db)):
        with written_whole(path) as unfinished:
            with _connected(database_url(unfinished)) as engine:
                yield engine
                with engine.connect() as connection:  # only now, since WAL writes all twice
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            if path.exists():
                raise InputError(f"Another process made {path} meanwhile. Run the load again.")
    else:
        with _connected(mirror_url(db)) as engine:
            prepare(engine)
            yield engine


@contextmanager
def _connected(url: URL) -> Iterator[Engine]:
    engine = engine_for(url)
    try:
        yield engine
    finally:
        engine.dispose()


def _upper(names: str | Iterable[str] | None) -> frozenset[str] | None:
    parts = names.split(",") if isinstance(names, str) else names or ()
    return frozenset(part.strip().upper() for part in parts if part.strip()) or None


def _readers(
    source: PathLike, selection: LoadFilter, name: str | None
) -> Iterator[tuple[AbstractContextManager[Incoming], LoadFilter]]:
    """Yield each part of a source with what to keep of it. Only the sample has two."""
    if source != "sample":
        yield _reader(source, selection, name), selection
        return
    if Path("sample").exists():
        log.info("Loading the bundled sample. For the one in this folder, write ./sample")
    asked = selection.sources
    if asked and CCSR in asked:
        raise InputError(f"The sample has no {CCSR}. Download AHRQ's DXCCSR zip, and load that.")
    stored = asked and asked - {PCS, *RELEASES.keys() - {"CCS"}}
    if not asked or stored:
        yield read_release(sample_folder()), replace(selection, sources=stored)
    if not asked or PCS in asked:
        yield nullcontext(read_pcs()), selection
    elif not stored:
        raise InputError(
            f"{min(asked)} needs no load: it comes with ontokit and serves any mirror."
        )


def _reader(
    source: PathLike, selection: LoadFilter, name: str | None
) -> AbstractContextManager[Incoming]:
    if is_url(source):
        return read_remote(os.fspath(source), selection)
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError(
            f"There is no {path}. Name a META folder, NLM's zip, a mirror's URL, OMOP's "
            "vocabularies, CCSR, an OBO file, a table of parents and children, or sample."
        )
    if ccsr := read_ccsr(path):
        if name and name.upper() != CCSR:
            raise InputError(f"AHRQ's file is always loaded as {CCSR}. Leave out --name.")
        return nullcontext(ccsr)
    if is_release(path):
        return read_release(path, selection.sources)
    if re.fullmatch(r"(?i)(.*\.rrf|concept(_ancestor|_relationship)?\.csv)(\.gz)?", path.name):
        raise InputError(f"{path} is one file of a release. Name its folder, {path.parent}.")
    if path.name.lower().endswith((".obo", ".obo.gz")):
        from ontokit.mirror.loaders.obo import read_obo

        return nullcontext(read_obo(path, name))
    from ontokit.mirror.loaders.pairs import read_pairs

    return nullcontext(read_pairs(path, name))


def _warn(mirror: Mirror, staged: Staged) -> None:
    """Point out what loaded well but may not mean what the user expects."""
    held = mirror.sources()
    releases = {s.release for s in held.values() if s.kind == Kind.UMLS} - {UNKNOWN_RELEASE}
    if staged.kind == Kind.UMLS and len(releases) > 1:
        log.warning(
            f"The mirror now mixes the releases {', '.join(sorted(releases))}, between which CUIs "
            "may have moved. Load every source from one."
        )
    if staged.kind == Kind.UMLS and not staged.links:
        log.warning("The load brought no hierarchical links. Check MRREL.RRF and --sources.")
    if staged.kind == Kind.OMOP and not staged.links:
        log.warning("The load brought no links between the concepts that CONCEPT has.")
    if staged.kind == Kind.OMOP and (
        own := [
            sab for sab in ("ICD9CM", "ICD10CM") if sab in held and held[sab].kind != Kind.CITED
        ]
    ):
        log.info(f"To follow codes of {own[-1]} to OMOP's standard concepts, give --sources OMOP.")
    if staged.kind == Kind.TABLE:
        _warn_of_table(mirror, next(iter(staged.atoms)))


def _warn_of_table(mirror: Mirror, sab: str) -> None:
    tables = [other for other, s in mirror.sources().items() if s.kind == Kind.TABLE]
    own = select(atoms.c.cui).where(atoms.c.sab == sab)
    shared = select(atoms.c.sab, func.min(atoms.c.cui)).group_by(atoms.c.sab)
    shared = shared.where(atoms.c.sab.in_(tables), atoms.c.sab != sab, atoms.c.cui.in_(own))
    with mirror.engine.connect() as connection:
        for other, cui in connection.execute(shared):
            log.warning(f"{sab} shares ids with {other}, such as {cui!r}: each is one concept.")


def _check_codes(connection: Connection, sab: str, accept: Accept) -> None:
    if unknown := unknown_citations(connection, sab):
        listed = ", ".join(f"{source} {code}" for source, code in unknown[:5])
        stop_unless_accepted(
            "unknown-codes",
            f"{len(unknown):,} of the table's codes are not in their source, and so would be in no "
            f"group: {listed}. Write codes with their dots and zeros.",
            accept,
        )
