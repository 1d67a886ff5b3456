"""A mapping as one sheet of a curator's workbook. Saving changes only the cells that differ.

Each value stays in its row, so notes, colours and formulas stay beside it.
"""

import warnings
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from learner.errors import InputError
from learner.progress import log
from ontokit.mapping.curation.record import COLUMNS, Row, column_name, is_header, read_record
from ontokit.tables import unescape
from ontokit.tables.text import MAX_UNPACKED
from ontokit.tables.values import cell_text

_HEADER_WITHIN = 200  # rows

Identity = tuple[str, ...]


@dataclass
class MappingSheet:
    """The sheet that holds a mapping. Rows and columns are numbered from 1."""

    path: Path
    title: str
    header: int
    columns: dict[str, int]
    cells: list[Sequence[Any]]  # openpyxl's, by row

    def rows(self) -> dict[int, Row]:
        """Return the mapping's rows by number. A line of text below the table is not one."""
        found = {n: self._row(n) for n in range(self.header + 1, len(self.cells) + 1)}
        least = 2 if "record" in self.columns else 1
        return {
            number: row
            for number, row in found.items()
            if (row["value"] or row.get("record")) and sum(map(bool, row.values())) >= least
        }

    def update(self, rows: list[dict[str, str | int]]) -> None:
        """Save these rows. One that is no longer wanted stays, with a count of 0, if annotated."""
        from ontokit.mapping.curation.xlsx import CellValues, rows_with_notes, set_cells

        old = self.rows()
        places = _places(self._identities(old.items()), self._identities(enumerate(rows)))
        unwanted = old.keys() - places.values()
        noted = rows_with_notes(self.path, self.title)
        kept = {number for number in unwanted if number in noted or self._is_annotated(number)}
        wanted: dict[int, dict[str, str | int]] = {number: {"count": 0} for number in kept}
        wanted |= {number: dict.fromkeys(self.columns, "") for number in unwanted - kept}
        last = max([len(self.cells), *noted])
        free = chain(sorted(unwanted - kept), count(last + 1))
        wanted |= {places.get(place) or next(free): row for place, row in enumerate(rows)}

        width = max(max(_texts(row), default=0) for row in self.cells)
        names = dict.fromkeys([*COLUMNS, *chain.from_iterable(rows[:1])])
        added = dict(zip((n for n in names if n not in self.columns), count(width + 1)))
        wanted[self.header], columns = {name: name for name in added}, self.columns | added
        changes: CellValues = defaultdict(dict)
        for number, row in wanted.items():
            for name, value in row.items():
                if str(value) != old.get(number, {}).get(name, ""):
                    changes[number][columns[name]] = _escaped(value)
        set_cells(self.path, self.title, changes)

    def _row(self, number: int) -> Row:
        texts = _texts(self.cells[number - 1])
        return {name: texts.get(column, "") for name, column in self.columns.items()}

    def _is_annotated(self, number: int) -> bool:
        """Return whether a row has a colour, or text outside the columns that ontokit fills."""
        cells = self.cells[number - 1]
        ours = {self.columns.get(name) for name in COLUMNS}
        return bool(_texts(cells).keys() - ours) or any(c.fill and c.fill.fill_type for c in cells)

    def _identities(self, rows: Iterable[tuple[int, dict[str, Any]]]) -> dict[int, Identity]:
        """Return each row's value, system, data file and group: the most lasting comes first."""
        found: dict[int, Identity] = {}
        for number, cells in rows:
            row = dict.fromkeys(COLUMNS, "") | cells
            record = read_record(row, self.path)
            value, source = (record.value, record.source) if record else (row["value"], "")
            found[number] = value, row["system"], source, row["group"]
        return found


def mapping_sheet(path: Path) -> MappingSheet | None:
    """Return the sheet that has a mapping's header, or None if the file is no such workbook."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not path.is_file() or not is_zipfile(path):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, never values
            sheets = _mapping_sheets(path)
    except OSError:
        raise
    except Exception as error:  # openpyxl has many kinds for a damaged file
        raise InputError(f"{path} is damaged, or no workbook. Copy or save it again.") from error
    best = max(sheets, key=lambda s: ("record" in s.columns, len(s.cells)), default=None)
    if best and sum("record" in sheet.columns for sheet in sheets) > 1:
        log.warning(f"Several sheets of {path} hold a mapping. Using {best.title!r}.")
    return best


def _mapping_sheets(path: Path) -> list[MappingSheet]:
    import openpyxl

    with ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            return []  # `read_table` names the limit
    found = []
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs write them wrongly
            for number, cells in enumerate(sheet.iter_rows(max_row=_HEADER_WITHIN), 1):
                columns = {column_name(t): c for c, t in reversed(_texts(cells).items())}
                if is_header(columns):
                    in_order = dict(reversed(columns.items()))
                    rows = list(sheet.rows)
                    while not _texts(rows[-1]):  # a format may reach to the sheet's last row
                        rows.pop()
                    found.append(MappingSheet(path, sheet.title, number, in_order, rows))
                    break
    return found


def _texts(cells: Sequence[Any]) -> dict[int, str]:
    """Return the text of a row's filled cells, by column."""
    texts = (unescape(cell_text(cell.value)) for cell in cells)
    return {column: text for column, text in enumerate(texts, 1) if text}


def _places(old: dict[int, Identity], new: dict[int, Identity]) -> dict[int, int]:
    """Give new rows the numbers of old ones, pairing first those that agree in most."""
    places: dict[int, int] = {}
    for parts in (4, 3, 2, 1):
        free = defaultdict[Identity, deque[int]](deque)
        for number in sorted(old.keys() - places.values()):
            free[old[number][:parts]].append(number)
        for place, identity in new.items():
            if place not in places and free[identity[:parts]]:
                places[place] = free[identity[:parts]].popleft()
    return places


def _escaped(value: str | int) -> str | int:
    """Put a ' before text that looks like a formula, as `write_table` does."""
    return f"'{value}" if isinstance(value, str) and unescape(f"'{value}") == value else value
