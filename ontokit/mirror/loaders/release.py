"""Read a release from a folder or from NLM's zip, without unpacking it."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa
from sqlalchemy import Table

from learner.errors import InputError
from learner.progress import progress_bar
from ontokit.mirror.loaders.incoming import UNKNOWN_RELEASE, Incoming
from ontokit.mirror.loaders.rrf import FIELDS, REQUIRED_TABLES, read_rrf
from ontokit.mirror.store import Kind

_PACKED = re.compile(r".*\.(nlm|RRF\.[a-z]{2}(\.gz)?)", re.IGNORECASE)
_RELEASE_NAME = re.compile(r"(?<!\d)(?:19|20)\d\dA[A-D](?![A-Za-z])")
_RELEASE_ROW = re.compile(rb"umls\.release\.name\|release_info\|([^|]+)")
_DOWNLOAD = "umls-<release>-metathesaurus-full.zip"


@dataclass(frozen=True)
class _File:
    path: Path
    size: int
    open: Callable[[], IO[Any]]

    @property
    def table_name(self) -> str | None:
        match = re.fullmatch(r"(\w+)\.rrf(\.gz)?", self.path.name.lower())
        return match[1] if match else None


@contextmanager
def read_release(path: Path) -> Iterator[Incoming]:
    with ExitStack() as stack:
        if path.is_dir():
            files = _in_folder(path)
        elif path.suffix.lower() == ".zip":
            with intact(path):
                files = _in_zip(stack.enter_context(zipfile.ZipFile(path)), path)
        else:
            raise _wrong_download(path)
        found = _tables_of(files, path)
        batches = {t: _batches(found[t.name], t) for t in FIELDS if t.name in found}
        yield Incoming(Kind.UMLS, _release_name(found), batches)


def is_release(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip" or bool(_PACKED.fullmatch(path.name))


def _in_folder(folder: Path) -> list[_File]:
    """List the folder's own files, and those of a META folder up to two levels down."""
    globs = ("*", "META/*", "*/META/*", "*/*.nlm")
    paths = [path for glob in globs for path in sorted(folder.absolute().glob(glob))]
    return [_File(p, p.stat().st_size, partial(p.open, "rb")) for p in paths if p.is_file()]


def _in_zip(archive: zipfile.ZipFile, path: Path) -> list[_File]:
    return [
        _File(path / entry.filename, entry.file_size, partial(archive.open, entry))
        for entry in archive.infolist()
    ]


def _tables_of(files: list[_File], path: Path) -> dict[str, _File]:
    """Return the RRF files that lie beside MRCONSO, by table name."""
    folders = sorted({file.path.parent for file in files if file.table_name == "mrconso"})
    if len(folders) > 1:
        raise InputError(f"{path} holds several releases. Name one, such as {folders[-1]}.")
    beside = [file for file in files if file.path.parent in folders]
    # A plain file wins over the gzipped one that it was unpacked from.
    beside.sort(key=lambda file: file.path.name, reverse=True)
    found = {file.table_name: file for file in beside if file.table_name}
    for table in REQUIRED_TABLES:
        if table.name in found:
            continue
        if any(_PACKED.fullmatch(file.path.name) for file in files):
            raise _wrong_download(path)
        raise InputError(
            f"{path} has no {table.name.upper()}.RRF. Name a release's META folder, or {_DOWNLOAD}."
        )
    return found


def _wrong_download(path: Path) -> InputError:
    return InputError(
        f"{path} is from NLM's Full Release, which only MetamorphoSys can unpack. Download the "
        f"Metathesaurus Full Subset ({_DOWNLOAD}), or load MetamorphoSys's META folder."
    )


def _release_name(found: dict[str, _File]) -> str:
    if "mrdoc" in found:
        with _opened(found["mrdoc"]) as (stream, _):
            if row := _RELEASE_ROW.search(stream.read(1 << 24)):
                return row[1].decode(errors="replace")
    in_path = _RELEASE_NAME.findall(str(found["mrconso"].path))
    return in_path[-1] if in_path else UNKNOWN_RELEASE


def _batches(file: _File, table: Table) -> Iterator[pa.Table]:
    with (
        _opened(file) as (stream, raw),
        progress_bar(f"Reading {file.path.name}", file.size, "B") as bar,
    ):
        for batch in read_rrf(stream, table, str(file.path)):
            bar.update(raw.tell() - bar.n)
            yield batch


@contextmanager
def _opened(file: _File) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield the file's plain bytes, and the stored bytes whose position measures progress."""
    with intact(file.path), file.open() as raw:
        gzipped = file.path.suffix.lower() == ".gz"
        yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if gzipped else raw, raw


@contextmanager
def intact(path: Path) -> Iterator[None]:
    """Blame the archive for whatever its decompression raises."""
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path} is cut off or damaged. Download it again.") from None
    except NotImplementedError as error:  # such as the Deflate64 of Windows
        raise InputError(f"{path}: {error}. Unpack the zip, and load its folder.") from None
