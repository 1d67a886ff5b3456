"""Load vocabularies: read and check everything, then write it in one transaction."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path

from sqlalchemy import func, select

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike
from ontokit.mirror.database import exclusive, is_url
from ontokit.mirror.loaders.citations import unknown_citations
from ontokit.mirror.loaders.incoming import UNKNOWN_RELEASE, Incoming
from ontokit.mirror.loaders.release import is_release, read_release
from ontokit.mirror.loaders.remote import read_remote
from ontokit.mirror.loaders.staging import Selection, Staged, stage
from ontokit.mirror.loaders.writing import write
from ontokit.mirror.opening import Database, is_default, open_mirror, open_unfilled, sample_folder
from ontokit.mirror.schema import atoms
from ontokit.mirror.store import Kind, Mirror
from ontokit.mirror.summary import MirrorSummary, info


def load(
    source: PathLike,
    *,
    sources: str | Iterable[str] | None = None,
    languages: str | Iterable[str] = "ENG",
    broader: bool = False,
    name: str | None = None,
    release: str | None = None,
    db: Database = None,
) -> MirrorSummary:
    """Copy vocabularies into the mirror, in the place of their earlier versions.

    A load that fails changes nothing.

    Parameters
    ----------
    source : path or URL
        A META folder, NLM's zip, the URL of a UMLS mirror, an OBO file, a table of parents and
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
    wanted = _upper(languages)
    selection = Selection(_upper(sources), None if wanted and "ALL" in wanted else wanted, broader)
    with ExitStack() as scratch:
        with _reader(source, selection, name) as incoming:
            # An ontology joins the sample in the user's own mirror; a release would only remove it.
            joins = is_default(db) and incoming.kind != Kind.UMLS
            mirror = open_mirror(db) if joins else open_unfilled(db)
            staged = scratch.enter_context(stage(incoming, selection))
        staged.release = release or staged.release
        with exclusive(mirror.engine) as connection:
            write(connection, staged)
    _warn(mirror, staged)
    return info(mirror)


def _upper(names: str | Iterable[str] | None) -> frozenset[str] | None:
    parts = names.split(",") if isinstance(names, str) else names or ()
    return frozenset(part.strip().upper() for part in parts if part.strip()) or None


def _reader(
    source: PathLike, selection: Selection, name: str | None
) -> AbstractContextManager[Incoming]:
    if is_url(source):
        return read_remote(os.fspath(source), selection)
    if source == "sample" and Path("sample").exists():
        log.info("Loading the bundled sample. For the one in this folder, write ./sample")
    path = sample_folder() if source == "sample" else Path(source).expanduser()
    if not path.exists():
        raise InputError(
            f"There is no {path}. Name a META folder, NLM's zip, a mirror's URL, an OBO file, "
            "a table of parents and children, or sample."
        )
    if is_release(path):
        return read_release(path)
    if path.name.lower().endswith((".rrf", ".rrf.gz")):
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
        if unknown := unknown_citations(connection, sab):
            listed = ", ".join(f"{source} {code}" for source, code in unknown[:5])
            log.warning(
                f"{len(unknown):,} of the table's codes are not in their source, and so in no "
                f"group: {listed}. Write codes with their dots and zeros."
            )
