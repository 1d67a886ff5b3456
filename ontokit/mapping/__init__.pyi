from .build_reader import code_reader, read_values
from .curation.mapping_file import read_mapping, write_mapping
from .curation.sssom import write_sssom
from .entries import Entry, MappedConcept, Mapping, Tally
from .groups import map_cells
from .map_table import map_codes
from .reader import CodeReader
from .systems import normalise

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
