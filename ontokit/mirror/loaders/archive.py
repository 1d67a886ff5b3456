"""The files of a folder or a zip, read in place, gzipped or not."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from learner.errors import InputError
from learner.progress import progress_bar

_GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class File:
    path: Path
    size: int
    open: Callable[[], Any]

    def table_name(self, *endings: str) -> str | None:
        """Return the file's name in lower case, if it has one of these endings, without it."""
        stem, _, ending = self.path.name.lower().removesuffix(".gz").rpartition(".")
        return stem if ending in endings else None


@contextmanager
def files_in(path: Path) -> Iterator[list[File]]:
    """List a zip, or a folder's own files and those of a META folder up to two levels down."""
    if path.is_dir():
        globs = ("*", "META/*", "*/META/*", "*/*.nlm")
        paths = [each for glob in globs for each in sorted(path.absolute().glob(glob))]
        yield [File(p, p.stat().st_size, partial(p.open, "rb")) for p in paths if p.is_file()]
        return
    with intact(path):
        archive = zipfile.ZipFile(path)
    with archive:
        entries = archive.infolist()
        yield [File(path / e.filename, e.file_size, partial(archive.open, e)) for e in entries]


def tables_beside(files: list[File], main: str, path: Path, *endings: str) -> dict[str, File]:
    """Return the tables that lie in one folder with the main one, by their names."""
    folders = sorted({file.path.parent for file in files if file.table_name(*endings) == main})
    if len(folders) > 1:
        raise InputError(f"{path} holds several releases. Name one, such as {folders[-1]}.")
    beside = [file for file in files if file.path.parent in folders]
    # A plain file wins over the gzipped one that it was unpacked from.
    beside.sort(key=lambda file: file.path.name, reverse=True)
    return {name: file for file in beside if (name := file.table_name(*endings))}


@contextmanager
def reading(file: File) -> Iterator[tuple[IO[bytes], Callable[[], object]]]:
    """Yield the file's plain bytes, and a function that moves its progress bar."""
    with (
        intact(file.path),
        file.open() as raw,
        progress_bar(f"Reading {file.path.name}", file.size, "B") as bar,
    ):
        # By content, since a browser may unpack a download and leave its name.
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
        yield cast(IO[bytes], stream), lambda: bar.update(raw.tell() - bar.n)


@contextmanager
def intact(path: Path) -> Iterator[None]:
    """Turn an error of decompression into one that names the damaged archive."""
    try:
        yield
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path} is cut off or damaged. Download it again.") from None
    except NotImplementedError as error:  # such as the Deflate64 of Windows
        raise InputError(f"{path}: {error}. Unpack the zip, and load its folder.") from None
