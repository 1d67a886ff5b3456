"""The one place that reads and writes users' tables, and finds the codes in them."""

from ontokit.tables.codes.cells import Cells, gather
from ontokit.tables.codes.groups import CodeGroup, find_group
from ontokit.tables.columns import has_column, match_column, match_columns
from ontokit.tables.numbers import is_number
from ontokit.tables.read import Part, read_chunks, read_parts, read_table
from ontokit.tables.values import is_placeholder, is_unknown, text_values
from ontokit.tables.write import table_writer, unescape, write_table

__all__ = [
    "Cells",
    "CodeGroup",
    "Part",
    "find_group",
    "gather",
    "has_column",
    "is_number",
    "is_placeholder",
    "is_unknown",
    "match_column",
    "match_columns",
    "read_chunks",
    "read_parts",
    "read_table",
    "table_writer",
    "text_values",
    "unescape",
    "write_table",
]
