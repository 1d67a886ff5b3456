"""Map a few values as one column, and edit mapping files as people do."""

import csv
import re

import pandas as pd

from learner.data.hierarchy import Hierarchy
from ontokit.mapping import code_reader, map_cells
from ontokit.mirror import open_mirror
from ontokit.tables import find_group, gather

ZEROS_KEPT = ["0389", "4280", "25000", "4019", "V4581"]
ZEROS_LOST = ["42", "389", "4111", "4280", "25000", "4019"]


def grouped(values, system="icd9cm", name="dx"):
    table = pd.DataFrame({name: values})
    group = find_group(name, table, system=system)
    return group, gather(group, table)


def mapped(mirror, values, system="icd9cm", earlier=None, name="dx"):
    """Return the entries by value."""
    mapping = map_cells(mirror, *grouped(values, system, name), earlier)
    return {entry.value: entry for entry in mapping.entries}


def reader_of(mirror, values, system="icd9cm", earlier=None, **options):
    group, cells = grouped(values, system)
    return code_reader(mirror, map_cells(mirror, group, cells, earlier, **options), group)


def codes(targets):
    return [target.code for target in targets]


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def edit(path, edits=None, *, spreadsheet=False, columns=None):
    """Change the cells in `edits[value]`. A spreadsheet also turns what it can into numbers."""
    rows = [row | (edits or {}).get(row["value"], {}) for row in rows_of(path)]
    if spreadsheet:
        rows = [{name: _as_number(cell) for name, cell in row.items()} for row in rows]
    names = columns or list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", encoding="utf-8-sig" if spreadsheet else "utf-8", newline="") as file:
        writer = csv.DictWriter(file, names, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def _as_number(cell):
    return f"{float(cell):.10g}" if re.fullmatch(r"\d+(\.\d+)?", cell) else cell


def copy_of(mirror, folder):
    """Return a copy of a SQLite mirror, for tests that add to its history."""
    with mirror.engine.connect() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(folder / "copy.sqlite"),))
    return open_mirror(folder / "copy.sqlite")


def faults(reader, cells):
    return list(reader.faults(cells, Hierarchy()).values())
