"""The tables of a manuscript, as one workbook or a CSV file for each."""

from pathlib import Path

import pandas as pd

from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike, check_output, written_together, written_whole
from ontokit.predictor.model_file import ModelSource, read_predictor
from ontokit.report.words import Sheet
from ontokit.storage.run_folder import saved_provenance, saved_tables
from ontokit.tables import write_table

_WIDEST = 70


def export_tables(source: ModelSource, output: PathLike | None) -> None:
    """Write `output` if it ends in .xlsx. Else write tables-rules.csv and so on for tables.csv."""
    tables, provenance = saved_tables(source), saved_provenance(source)
    if not tables:
        raise InputError("This model has no tables. They come with the run of ontokit learn.")
    if read_predictor(source).edited:
        raise InputError(
            "The model was edited, so the run's tables are not true of it. Fit it with --rules."
        )
    if output is None:
        raise InputError(
            "Name the file to write with -o: tables.xlsx, or tables.csv for a file each."
        )
    path = Path(output)
    if path.suffix.lower() == ".xlsx":
        _write_workbook(tables, path)
        return
    paths = {name: path.with_name(f"{path.stem}-{name}{path.suffix}") for name in tables}
    for each in paths.values():
        check_output(each, source, provenance and [provenance.file, provenance.test_file])
    with written_together(path.parent) as scratch:
        for name, sheet in tables.items():
            table = pd.DataFrame(sheet.rows, columns=list(sheet.headings))
            write_table(table, scratch / paths[name].name)
    log.info(f"The tables are in {', '.join(each.name for each in paths.values())}.")


def _write_workbook(tables: dict[str, Sheet], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment, Font

    book = Workbook()
    book.remove(book.worksheets[0])
    for name, table in tables.items():
        sheet, rows = book.create_sheet(name), [table.headings, *table.rows]
        for row in [*rows, *[[], [table.note]] * bool(table.note)]:
            sheet.append([ILLEGAL_CHARACTERS_RE.sub(" ", text) for text in row])
        for column, texts in zip(sheet.columns, zip(*rows, strict=True), strict=True):
            sheet.column_dimensions[column[0].column_letter].width = min(
                max(map(len, texts)) + 2, _WIDEST
            )
            column[0].font = Font(bold=True)
            for cell in column:
                cell.data_type = "s"  # a user's text that starts with = is no formula
                cell.alignment = Alignment(vertical="top", wrap_text=cell.row <= len(rows))
    with written_whole(path) as scratch:
        book.save(scratch)
