"""Change cells of one sheet of an .xlsx file, and copy the rest of the file as it is.

Saving with openpyxl would drop pictures, text boxes, threaded comments and formulas' results.
"""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, fromstring, tostring
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.workbook import WorkbookParser
from openpyxl.utils import coordinate_to_tuple, get_column_letter
from openpyxl.xml.constants import ARC_WORKBOOK, COMMENTS_NS, SHEET_MAIN_NS

from learner.errors import InputError
from ontokit.files import written_whole

CellValues = dict[int, dict[int, str | int]]  # by row and column, both from 1

_SHEET_DATA = re.compile(rb"<(\w+:)?sheetData\b.*</(\w+:)?sheetData>", re.DOTALL)
_DIMENSION = re.compile(rb"<(\w+:)?dimension\b[^>]*/>")  # optional, and wrong once rows are added
_CALCULATION = re.compile(rb"<(\w+:)?calcPr\b(?![^>]*fullCalcOnLoad)")


def rows_with_notes(path: Path, title: str) -> set[int]:
    """Return the numbers of a sheet's rows in which a cell has a note or a comment."""
    with ZipFile(path) as archive:
        links = get_rels_path(_part_of(archive, title))
        if links not in archive.namelist():
            return set()
        return {
            coordinate_to_tuple(note.attrib["ref"])[0]
            for link in get_dependents(archive, links).find(COMMENTS_NS)
            for note in fromstring(archive.read(link.target)).iterfind(".//{*}comment")
        }


def set_cells(path: Path, title: str, values: CellValues) -> None:
    """Write values into a sheet, whole or not at all. Each cell keeps its format."""
    with (
        written_whole(path) as scratch,
        ZipFile(path) as old,
        ZipFile(scratch, "w", ZIP_DEFLATED) as new,
    ):
        sheet = _part_of(old, title)
        for name in old.namelist():
            content = old.read(name)
            if name == sheet:
                content = _with_values(content, values, path)
            elif name == ARC_WORKBOOK:  # formulas may depend on the changed cells
                content = _CALCULATION.sub(rb'\g<0> fullCalcOnLoad="1"', content)
            new.writestr(name, content)


def _part_of(archive: ZipFile, title: str) -> str:
    parser = WorkbookParser(archive, ARC_WORKBOOK, keep_links=False)
    parser.parse()
    return str(next(link.target for sheet, link in parser.find_sheets() if sheet.name == title))


def _with_values(xml: bytes, values: CellValues, path: Path) -> bytes:
    """Return a sheet's XML with new values.

    Only the cells are serialised again. Excel refuses a sheet whose root has lost the unused
    namespaces that ElementTree drops.
    """
    (data,) = fromstring(xml).iterfind("{*}sheetData")
    for element in data.iter():
        element.tag = element.tag.removeprefix(f"{{{SHEET_MAIN_NS}}}")
    data.set("xmlns", SHEET_MAIN_NS)
    rows = {int(row.attrib.setdefault("r", str(n))): row for n, row in enumerate(data, 1)}
    for number, changed in values.items():
        row = rows.setdefault(number, Element("row", r=str(number)))
        row.attrib.pop("spans", None)
        cells = {
            coordinate_to_tuple(cell.attrib.setdefault("r", _address(number, place)))[1]: cell
            for place, cell in enumerate(row.findall("c"), 1)
        }
        for column, value in changed.items():
            _fill(cells.setdefault(column, Element("c", r=_address(number, column))), value, path)
        row[:] = [cells[column] for column in sorted(cells)]
    data[:], data.tail = [rows[number] for number in sorted(rows)], None
    return _SHEET_DATA.sub(lambda _: tostring(data, "utf-8"), _DIMENSION.sub(b"", xml))


def _address(row: int, column: int) -> str:
    return f"{get_column_letter(column)}{row}"


def _fill(cell: Element, value: str | int, path: Path) -> None:
    if cell.find("f") is not None:
        raise InputError(
            f"Nothing was saved, since it would replace the formula in cell {cell.get('r')} of "
            f"{path}. Paste the formula's value there."
        )
    cell[:] = []
    cell.attrib.pop("t", None)
    if isinstance(value, int):
        SubElement(cell, "v").text = str(value)
    elif value:
        cell.set("t", "inlineStr")
        SubElement(SubElement(cell, "is"), "t").text = ILLEGAL_CHARACTERS_RE.sub(" ", value)
