"""Excel workbooks, read as text."""

import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa

from learner.errors import InputError
from learner.progress import log
from ontokit.tables.layout import HEAD_ROWS, block_of, body, header_index
from ontokit.tables.values import cell_text

MAX_WORKBOOK = 1_000_000_000  # bytes, unpacked


def excel_blocks(path: Path, empty_rows: bool) -> Iterator[pa.Table]:
    rows = [[cell_text(cell) for cell in row] for row in _largest_sheet(path).to_numpy()]
    index = header_index(rows[:HEAD_ROWS], path)
    if any(map(any, rows[:index])):
        log.info(f"The header of {path} is on row {index + 1}.")
    return body(rows[index], [block_of(rows[index + 1 :], len(rows[index]))], str(path), empty_rows)


def _largest_sheet(path: Path) -> pd.DataFrame:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK:
                raise InputError(
                    f"{path} unpacks to over {MAX_WORKBOOK // 10**6:,} MB, which is the limit for "
                    "a workbook. Save the sheet as CSV."
                )
    with warnings.catch_warnings(action="ignore"):  # about styles and extensions, never values
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    name = max(sheets, key=lambda name: sheets[name].size)
    if sum(not sheet.empty for sheet in sheets.values()) > 1:
        log.warning(f"{path} has several sheets. Reading the largest, {name!r}.")
    return sheets[name]
