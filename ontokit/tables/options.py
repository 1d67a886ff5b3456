"""How a table is to be read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ontokit.tables.columns import ColumnNames
from ontokit.tables.missing import Missing


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keywords of `read_table` and `read_chunks`."""

    columns: ColumnNames | None = None
    encoding: str | None = None
    missing: Missing = ()
    """Such cells come back empty, except in the `keys`."""
    keys: Sequence[str | None] = ()
    """The columns that name patients or stays."""
    codes: ColumnNames | None = ()
    """These columns, named as by --codes, give their stored values and not their labels."""
    numbers: Collection[str] = ()
    """These stay numbers under a rare format of dates, for models that learned them so."""
    excel_formats: bool = True
    """Without this, a cell that Excel shows as 61% is 0.61, as models of format 1 need."""
    empty_rows: bool = False
    """Keep the rows that have no value, but for those at the end of a table with one of `keys`."""
    keep_unnamed: bool = False
    """Keep a column of text or Excel that has no name, as "Column 7"."""
    compact: bool = False
    """Hold the repeated texts of a large file as categories, as those of Parquet always are."""
