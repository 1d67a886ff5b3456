"""A file's bytes, unpacked, and its text."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

import chardet

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
MAX_TEXT = 200_000_000  # characters read at once
MAX_UNPACKED = 1_000_000_000  # bytes
_SAMPLE = 1 << 22  # bytes on which the encoding is judged
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """Return a file's text, with no byte-order mark, and each line ended by a line feed."""
    with open_text(path, encoding) as stream:
        text = stream.read(MAX_TEXT + 1).removeprefix("\ufeff")
    if len(text) > MAX_TEXT:
        raise InputError(f"{path} has over {MAX_TEXT:,} characters, which is the limit.")
    return text


@contextmanager
def open_text(path: PathLike, encoding: str | None = None) -> Iterator[TextIO]:
    with open_bytes(Path(path)) as raw, io.BufferedReader(raw, _SAMPLE) as data:  # type: ignore[type-var]
        encoding = checked_encoding(encoding) or encoding_of(data.peek(), path)
        try:
            yield io.TextIOWrapper(data, encoding)
        except UnicodeError as error:
            raise not_text(path, encoding) from error


def encoding_of(sample: bytes, path: PathLike) -> str:
    found = chardet.detect(sample, include_encodings=_ENCODINGS, max_bytes=_SAMPLE)["encoding"]
    if found == "Windows-1252":
        log.info(f"Reading {path} as {found}. If accents look wrong, name another with --encoding.")
    return "utf-8" if found in (None, "ascii") else str(found)


def checked_encoding(name: str | None) -> str | None:
    try:
        return name and io.TextIOWrapper(io.BytesIO(), name).encoding
    except LookupError as error:
        raise InputError(
            f"{name!r} is no encoding. Give --encoding a name such as utf-8, cp1252 or cp1250."
        ) from error


def not_text(path: PathLike, encoding: str) -> InputError:
    return InputError(
        f"{path} holds binary data, or text that is not {encoding}. Name its encoding, as in "
        "--encoding cp1252, or give it the ending of its format, such as .xlsx or .gz."
    )


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    if not path.exists():
        raise InputError(f"There is no file {path}. Check the name and the folder.")
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(_only_member(archive)) as member:
            yield member
    else:
        with COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb") as stream:
            yield stream


def ending(path: Path) -> str:
    """Return the ending that names a file's format: .dta for stays.dta.gz, or a zip of that."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return Path(_only_member(archive)).suffix.lower()
    return (Path(path.stem) if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def read_bytes(path: Path) -> bytes:
    """Return all of a file, unpacked."""
    if path.suffix.lower() not in (".zip", *COMPRESSIONS):
        return path.read_bytes()
    with open_bytes(path) as stream, io.BytesIO() as data:
        while data.write(stream.read(_SAMPLE)):
            if data.tell() > MAX_UNPACKED:
                raise InputError(
                    f"{path} unpacks to over {MAX_UNPACKED // 10**6:,} MB, which is the limit for "
                    "a packed file of its kind. Unpack it."
                )
        return data.getvalue()


def count_lines(path: Path, enough: int) -> int:
    """Count the line feeds, and stop once there are more than `enough`."""
    lines = 0
    with open_bytes(path) as stream:
        while lines <= enough and (data := stream.read(_SAMPLE)):
            lines += data.count(b"\n")
    return lines


def _only_member(archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if not re.search("^__MACOSX|/$", name)]
    if len(names) != 1:
        raise InputError(
            f"{archive.filename} holds {len(names)} files. Unpack it and name the table."
        )
    return names[0]
