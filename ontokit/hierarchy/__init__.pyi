from .closure import ancestry, descendants, whole_hierarchy
from .codes import concept_of, own_codes
from .extraction import extract
from .hierarchy_file import Extraction, read_hierarchy, write_hierarchy
from .lookup.nodes import code_readings, named_node, nodes_named, nodes_under
from .lookup.show import show
from .repair import Change, Reason
from .sources import followed_sources

__all__ = [
    "Change",
    "Extraction",
    "Reason",
    "ancestry",
    "code_readings",
    "concept_of",
    "descendants",
    "extract",
    "followed_sources",
    "named_node",
    "nodes_named",
    "nodes_under",
    "own_codes",
    "read_hierarchy",
    "show",
    "whole_hierarchy",
    "write_hierarchy",
]
