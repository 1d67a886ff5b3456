"""Excel workbooks, read as text."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from learner.errors import InputError
from learner.progress import log
from ontokit.tables.layout import HEAD_ROWS, block_of, header_index
from ontokit.tables.text import MAX_UNPACKED, read_bytes
from ontokit.tables.values import cell_text

FormattedCell = tuple[object, str | None]  # a value, and the format that it is shown in
Worksheet = tuple[str, Iterable[Iterable[FormattedCell]]]

_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # in a number format, a % here does not multiply
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def excel_blocks(path: Path, formats: bool) -> Iterator[pa.Table]:
    """Yield the rows of the largest sheet that lie below its header, which names the columns."""
    data = read_bytes(path)
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, never values
        found = _xlsx(data, path) if data.startswith(b"PK") else _xls(data)
        sheets = {name: _texts(cells, formats) for name, cells in found}
    name = max(sheets, key=lambda name: len(sheets[name]) * max(map(len, sheets[name]), default=0))
    rows = sheets[name]
    index, width = header_index(rows[:HEAD_ROWS], path), max(map(len, rows))
    if others := [other for other in sheets if other != name and sheets[other]]:
        if alike := [other for other in others if rows[index] in sheets[other][:-1][:HEAD_ROWS]]:
            raise InputError(
                f"The sheets {name!r} and {alike[0]!r} of {path} have the same columns, and only "
                "one would be read. Put all the rows in one sheet, or save the right one alone."
            )
        log.warning(f"{path} has several sheets. Reading the largest, {name!r}.")
    if any(rows[:index]):
        log.debug(f"The header of {path} is on row {index + 1}.")
    header = rows[index] + [""] * (width - len(rows[index]))
    yield block_of(rows[index + 1 :], width).rename_columns(header)


def _xlsx(data: bytes, path: Path) -> Iterator[Worksheet]:
    import openpyxl

    if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED:
        raise InputError(
            f"{path} unpacks to over {MAX_UNPACKED // 10**6:,} MB, which is the limit for "
            "a workbook. Save the sheet as CSV."
        )
    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write them wrongly
            yield sheet.title, (((c.value, c.number_format) for c in row) for row in sheet.rows)


def _xls(data: bytes) -> Iterator[Worksheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())

    def typed(cell: xlrd.sheet.FormattedCell) -> FormattedCell:
        value = cell.value
        if cell.ctype == xlrd.XL_CELL_DATE:
            value = xlrd.xldate_as_datetime(value, book.datemode)
            value = value.time() if cell.value < 1 else value
        elif cell.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
            value = bool(value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else None
        shown = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        return value, shown and shown.format_str

    return ((sheet.name, (map(typed, row) for row in sheet.get_rows())) for sheet in book.sheets())


def _texts(cells: Iterable[Iterable[FormattedCell]], formats: bool) -> list[list[str]]:
    """Return the rows without the empty cells at their ends, and without the last empty rows."""
    rows = []
    for row in cells:
        rows.append([_shown(value, shown) if formats else cell_text(value) for value, shown in row])
        while rows[-1] and not rows[-1][-1]:
            rows[-1].pop()
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _shown(value: object, shown: str | None) -> str:
    """Return a cell as text: 61% as Excel shows it, and 1.2340 lest 1.234 read as thousands."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return cell_text(value)
    sign = "%" if shown and "%" in shown and "%" in _LITERAL.sub("", shown) else ""
    text = f"{value * 100:.13g}" if sign else cell_text(value)
    return text + "0" * bool(_LIKE_THOUSANDS.fullmatch(text)) + sign
