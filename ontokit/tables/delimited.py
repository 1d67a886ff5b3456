"""CSV and its kin, streamed in blocks of text columns."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from learner.errors import InputError
from learner.progress import log
from learner.threads import ahead
from ontokit.tables.layout import HEAD_ROWS, block_of, header_index
from ontokit.tables.text import not_text, open_text

MAX_LINE = 1_000_000  # bytes
_BLOCK = 1 << 22  # characters parsed at a time
_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"  # for a single column, whose cells may hold any of the above
_OTHER_FORMATS = {
    "an ARFF file": r"(?i)(\s|%.*\n)*+@relation\s",
    "a JSON file": r'(\s*+\[)?\s*+\{\s*"[^"\n]*"\s*:',
    "an XML or OWL file": r"(?i)\s*(<\?xml|<!doctype|<html|<rdf:|@prefix )",
}


def delimited_blocks(path: Path, encoding: str | None) -> Iterator[pa.Table]:
    """Yield the rows that lie below the header, which names the columns. One block always comes."""
    with open_text(path, encoding) as stream:
        texts = _texts(stream, path)
        head = ""
        while head.count("\n") < HEAD_ROWS and (more := next(texts, None)):
            head += more
        head = head.removeprefix("\ufeff")
        if name := next((n for n, start in _OTHER_FORMATS.items() if re.match(start, head)), None):
            raise InputError(f"{path} is {name}, which is not read. Save the table as CSV.")
        if declared := re.match(r'"?sep=(.)"? *(?=\n)', head):
            head = head[declared.end() :]
        lines = list(islice(io.StringIO(head), HEAD_ROWS))
        separator = declared[1] if declared else _separator(lines)
        index = header_index(_rows(lines, separator), path)
        rest = io.StringIO(head)
        reader = _reader(rest, separator)
        *titles, header = islice(reader, index + 1)
        if any(map(any, titles)):
            log.debug(f"The header of {path} is on line {reader.line_num}.")
        blocks = _parsed(chain([rest.read()], texts), separator, len(header), reader.line_num, path)
        for block in chain(blocks, [block_of([], len(header))]):
            yield block.rename_columns(header)


def _texts(stream: TextIO, path: Path) -> Iterator[str]:
    """Yield the text in blocks that end with a line, and not within quotes."""
    while text := stream.read(_BLOCK) + stream.readline(MAX_LINE + 1):
        more, quotes = io.StringIO(), text.count('"')
        while quotes % 2 and more.tell() < MAX_LINE and (line := stream.readline(MAX_LINE + 1)):
            more.write(line)
            quotes += line.count('"')
        text = (text + more.getvalue()).removesuffix("\n") + "\n"
        if "\0" in text:
            raise not_text(path, stream.encoding)
        ends = np.flatnonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n"))
        if np.diff(ends, prepend=-1).max() > MAX_LINE + 1:
            raise InputError(
                f"{path} has a line of over {MAX_LINE:,} bytes, which is the limit. "
                "Check that it is a table with one record a line."
            )
        yield text


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in _reader(lines, separator)]


def _separator(lines: list[str]) -> str:
    fits = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] > (0, 0) else _NO_SEPARATOR


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    """Return the share of rows that are as wide as the header, and that width."""
    try:
        rows = [row for row in _rows(lines, separator) if any(row) and "```" not in row[0]]
    except csv.Error:
        return 0, 0
    if not rows or len(rows[index := header_index(rows)]) < 2:
        return 0, 0
    width = len(rows[index])
    if index == 1 and len(rows[0]) == 1 and _is_one_column(rows, lines, separator):
        return 0, 0
    return sum(len(row) == width for row in rows) / len(rows), width


def _is_one_column(rows: list[list[str]], lines: list[str], separator: str) -> bool:
    """Return whether this is one column of names like "Failure, heart", not a titled table."""
    if len(rows[1]) > 3:
        return False
    prose = all(line.count(separator) == line.count(separator + " ") for line in lines)
    return prose or len({len(row) for row in rows[1:]}) > 1


def _parsed(
    texts: Iterable[str], separator: str, width: int, lines_read: int, path: Path
) -> Iterator[pa.Table]:
    """Parse each block with Arrow, and put back in their places the rows of another width."""
    warned = False
    parsed = ahead(lambda text: (text, *_arrow(text, separator, width)), filter(None, texts))
    for text, block, uneven in parsed:
        if '"' in text and (
            any(pc.any(pc.match_substring(cells, "\n")).as_py() for cells in block.columns)
            or any(row.count('"') % 2 or "\n" in row for row in uneven.values())
        ):
            _check_quotes(text, separator, lines_read, path)
        rows = dict(zip(uneven, _rows(list(uneven.values()), separator), strict=True))
        for place, row in rows.items():
            if any(row[width:]) or (len(row) < width and any(row) and not warned):
                line = (
                    lines_read + 1 + text.count("\n", 0, f"\n{text}".find(f"\n{uneven[place]}\n"))
                )
                if len(row) > width:
                    raise InputError(
                        f"Line {line:,} of {path} has {len(row)} cells, and the header {width}. "
                        f"Name every column, and put quotes around a cell that holds {separator!r}."
                    )
                log.warning(
                    f"{path} has rows with fewer cells than the header, first on line {line:,}. "
                    "Their last columns are read as empty."
                )
                warned = True
        if rows:
            even = np.delete(np.arange(len(block) + len(rows)), list(rows))
            rows = {place: row for place, row in rows.items() if row not in ([], [""])}
            block = pa.concat_tables([block, block_of(list(rows.values()), width)])
            block = block.take(np.argsort([*even, *rows]))
        lines_read += text.count("\n")
        yield block


def _arrow(text: str, separator: str, width: int) -> tuple[pa.Table, dict[int, str]]:
    """Return the rows that are as wide as the header, and the others' text by their place."""
    uneven = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    # To Arrow, a quote after a space is a letter.
    if '"' in text and re.search(rf'[\n{re.escape(separator)}] +"', f"\n{text}"):
        text = re.sub(rf'("[^"]*")|(?<![^\n{re.escape(separator)}]) +(?=")', r"\1", text)
    names, data = list(map(str, range(width))), text.encode()
    block = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=width > 1,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return block, uneven


def _check_quotes(text: str, separator: str, lines_read: int, path: Path) -> None:
    """Refuse a quote that does not end: Arrow would read all later rows into its cell."""
    reader, lines = _reader(io.StringIO(text + "\n"), separator, strict=True), text.count("\n")
    while (start := reader.line_num + 1) <= lines:
        try:
            next(reader)
        except csv.Error as error:
            if reader.line_num > start:
                raise InputError(
                    f"A quoted cell on line {lines_read + start:,} of {path} does not end, or is "
                    f"over {csv.field_size_limit():,} characters long. Close or remove the quote."
                ) from error
