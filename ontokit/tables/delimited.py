"""CSV and its kin, streamed in blocks of text columns."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.csv
from charset_normalizer import from_bytes

from learner.errors import InputError
from learner.progress import log
from ontokit.tables.layout import HEAD_ROWS, block_of, body, header_index

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
MAX_LINE = 1_000_000  # characters
_SAMPLE = 1 << 22  # bytes on which the encoding is judged
_BLOCK = 1 << 22  # characters parsed at a time
_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # for a single column, whose cells may hold any of the above


def delimited_blocks(path: Path) -> Iterator[pa.Table]:
    with _opened(path) as stream:
        blocks = _line_blocks(stream, path)
        lines: list[str] = []
        while len(lines) < HEAD_ROWS and (more := next(blocks, None)):
            lines += more
        if declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0] if lines else ""):
            lines[0] = "\n"
        separator = declared[1] if declared else _separator(lines[:HEAD_ROWS])
        index = header_index(_rows(lines[:HEAD_ROWS], separator))
        if index is None:
            raise InputError(f"{path} is empty. It needs a header and a row for each record.")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        *titles, header = islice(reader, index + 1)
        if any(map(any, titles)):
            log.info(f"The header of {path} is on line {reader.line_num}.")
        parser = _Parser(path, separator, len(header), reader.line_num)
        yield from body(header, parser.blocks(chain([lines[reader.line_num :]], blocks)), str(path))


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    with ExitStack() as stack:
        if path.suffix.lower() == ".zip":
            raw: Any = _only_member(stack.enter_context(zipfile.ZipFile(path)), path)
        else:
            raw = COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb")
        data = stack.enter_context(io.BufferedReader(raw, _SAMPLE))
        head = data.peek()
        if len(head) == _SAMPLE:
            head = head.rstrip(bytes(range(128, 256)))  # not half a character
        match = from_bytes(head, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
        if match is None:
            raise _not_text(path)
        encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
        yield io.TextIOWrapper(data, encoding)


def _only_member(archive: zipfile.ZipFile, path: Path) -> Any:
    names = [name for name in archive.namelist() if not re.search("^__MACOSX|/$", name)]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names)} files. Unpack it and name the table.")
    return archive.open(names[0])


def _not_text(path: Path) -> InputError:
    return InputError(
        f"{path} holds binary data, NUL characters or mixed encodings. Save it as CSV UTF-8, or "
        "give it the ending of its format: .xlsx, .parquet, .dta, .sas7bdat, .xpt or .gz."
    )


def _line_blocks(stream: TextIO, path: Path) -> Iterator[list[str]]:
    try:
        while text := stream.read(_BLOCK) + stream.readline(MAX_LINE + 1):
            if "\0" in text:
                raise _not_text(path)
            lines = io.StringIO(text).readlines()
            if max(map(len, lines)) > MAX_LINE:
                raise InputError(
                    f"{path} has a line of over {MAX_LINE:,} characters, which is the limit. "
                    "Check that it is a table with one record a line."
                )
            yield lines
    except UnicodeError as error:
        raise _not_text(path) from error


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in reader]


def _separator(lines: list[str]) -> str:
    fits = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > (0, 0) else _NO_SEPARATOR


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    """Return the share of rows that are as wide as the header, and that width."""
    try:
        rows = [row for row in _rows(lines, separator) if any(row)]
    except csv.Error:
        return 0, 0
    index = header_index(rows)
    if index is None or len(rows[index]) < 2:
        return 0, 0
    width = len(rows[index])
    if index == 1 and len(rows[0]) == 1 and _is_one_column(rows, lines, separator):
        return 0, 0
    return sum(len(row) == width for row in rows) / len(rows), width


def _is_one_column(rows: list[list[str]], lines: list[str], separator: str) -> bool:
    """Tell a heading over names like "Failure, heart" from a title over a table."""
    if len(rows[1]) > 3:
        return False
    prose = all(line.count(separator) == line.count(separator + " ") for line in lines)
    return prose or len({len(row) for row in rows[1:]}) > 1


class _Parser:
    """Turns lines into columns: by Arrow where they are regular, else a row at a time."""

    def __init__(self, path: Path, separator: str, width: int, lines_read: int) -> None:
        self.path, self.separator, self.width = path, separator, width
        self.lines_read = lines_read
        self.short_lines: list[int] = []

    def blocks(self, line_blocks: Iterator[list[str]]) -> Iterator[pa.Table]:
        unfinished: list[str] = []
        for more in line_blocks:
            lines, unfinished = unfinished + more, []
            block = self._regular(lines)
            if block is None:
                rows, unfinished = self._irregular(lines)
                block = block_of(rows, self.width)
            self.lines_read += len(lines) - len(unfinished)
            yield block
        if unfinished:
            raise self._open_quote(self.lines_read + 1)
        if self.short_lines:
            log.warning(
                f"{self.path} has rows with fewer cells than the header, first on line "
                f"{self.short_lines[0]:,}. Their last columns are read as empty."
            )

    def _regular(self, lines: list[str]) -> pa.Table | None:
        text = "".join(lines)
        if not lines or lines[-1].count('"') % 2 or ' "' in text:
            return None
        names = [str(place) for place in range(self.width)]
        try:
            block = pyarrow.csv.read_csv(
                pa.BufferReader(text.encode()),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 26),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            return None
        return block if len(block) == len(lines) else None

    def _irregular(self, lines: list[str]) -> tuple[list[list[str]], list[str]]:
        """Return the rows, and the lines of a last row whose quoted cell has not closed yet."""
        # Only a quote that is still open swallows the extra line.
        reader = csv.reader([*lines, "\n"], delimiter=self.separator, skipinitialspace=True)
        rows, start = [], 0
        try:
            for row in reader:
                if reader.line_num > len(lines):
                    break
                if reader.line_num > start + 1:  # two stray quotes must not swallow rows
                    own = lines[start : reader.line_num]
                    next(csv.reader(own, reader.dialect, strict=True))
                if len(row) == self.width or self._is_record(row, self.lines_read + start + 1):
                    rows.append(row)
                start = reader.line_num
        except csv.Error as error:
            raise self._open_quote(self.lines_read + start + 1) from error
        return rows, lines[start:]

    def _is_record(self, row: list[str], line: int) -> bool:
        """Judge a row that is not as wide as the header."""
        if not "".join(row).strip() or row[0].startswith("# "):
            return False
        if "".join(row[self.width :]).strip():
            raise InputError(
                f"Line {line:,} of {self.path} has {len(row)} cells, and the header {self.width}. "
                f"Name every column, and put quotes around a cell that holds {self.separator!r}."
            )
        if len(row) < self.width and not self.short_lines:
            self.short_lines.append(line)
        return True

    def _open_quote(self, line: int) -> InputError:
        return InputError(
            f"A quoted cell on line {line:,} of {self.path} does not end, or is longer than "
            f"{csv.field_size_limit():,} characters. Close or remove the quote."
        )
