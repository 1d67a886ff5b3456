"""Step 1: values to codes to concepts. A value is read rightly or flagged, never guessed."""

from ontokit.mapping.build_reader import code_reader, read_values
from ontokit.mapping.curation.mapping_file import read_mapping, write_mapping
from ontokit.mapping.curation.sssom import write_sssom
from ontokit.mapping.entries import Entry, MappedConcept, Mapping, Tally
from ontokit.mapping.groups import map_cells
from ontokit.mapping.map_table import map_codes
from ontokit.mapping.reader import CodeReader
from ontokit.mapping.systems import normalise

__all__ = [
    "CodeReader",
    "Entry",
    "MappedConcept",
    "Mapping",
    "Tally",
    "code_reader",
    "map_cells",
    "map_codes",
    "normalise",
    "read_mapping",
    "read_values",
    "write_mapping",
    "write_sssom",
]
