"""Read a release from a folder or from a zip, without unpacking it."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from sqlalchemy import Table

from learner.errors import InputError
from ontokit.mirror.loaders.archive import File, files_in, reading, tables_beside
from ontokit.mirror.loaders.incoming import UNKNOWN_RELEASE, Incoming
from ontokit.mirror.loaders.rrf import FIELDS, REQUIRED_TABLES, read_rrf
from ontokit.mirror.store import Kind

_PACKED = re.compile(r".*\.(nlm|RRF\.[a-z]{2}(\.gz)?)", re.IGNORECASE)
_RELEASE_NAME = re.compile(r"(?<!\d)(?:19|20)\d\dA[A-D](?![A-Za-z])")
_RELEASE_ROW = re.compile(rb"umls\.release\.name\|release_info\|([^|]+)")
_OMOP_ENDINGS = ("csv", "tsv", "txt", "parquet")
_DOWNLOAD = "umls-<release>-metathesaurus-full.zip"


@contextmanager
def read_release(path: Path, sources: Collection[str] | None = None) -> Iterator[Incoming]:
    """Read UMLS's files, or OMOP's. Only OMOP's reader needs to know the `sources` to keep."""
    if not path.is_dir() and path.suffix.lower() != ".zip":
        raise _wrong_download(path)
    with files_in(path) as files:
        found = tables_beside(files, "mrconso", path, "rrf")
        if not found and (omop := tables_beside(files, "concept", path, *_OMOP_ENDINGS)):
            from ontokit.mirror.loaders.omop import read_omop  # it imports numba

            yield read_omop(omop, path, sources)
            return
        _check_tables(found, files, path)
        batches = {t: _batches(found[t.name], t) for t in FIELDS if t.name in found}
        yield Incoming(Kind.UMLS, _release_name(found), batches)


def is_release(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip" or bool(_PACKED.fullmatch(path.name))


def _check_tables(found: dict[str, File], files: list[File], path: Path) -> None:
    for table in REQUIRED_TABLES:
        if table.name in found:
            continue
        if any(_PACKED.fullmatch(file.path.name) for file in files):
            raise _wrong_download(path)
        raise InputError(
            f"{path} has no {table.name.upper()}.RRF. Name a release's META folder, {_DOWNLOAD}, "
            "or a folder with OMOP's CONCEPT table."
        )


def _wrong_download(path: Path) -> InputError:
    return InputError(
        f"{path} is from NLM's Full Release, which only MetamorphoSys can unpack. Download the "
        f"Metathesaurus Full Subset ({_DOWNLOAD}), or load MetamorphoSys's META folder."
    )


def _release_name(found: dict[str, File]) -> str:
    if "mrdoc" in found:
        with reading(found["mrdoc"]) as (stream, _):
            if row := _RELEASE_ROW.search(stream.read(1 << 24)):
                return row[1].decode(errors="replace")
    in_path = _RELEASE_NAME.findall(str(found["mrconso"].path))
    return in_path[-1] if in_path else UNKNOWN_RELEASE


def _batches(file: File, table: Table) -> Iterator[pa.Table]:
    with reading(file) as (stream, advance):
        for batch in read_rrf(stream, table, str(file.path)):
            advance()
            yield batch
