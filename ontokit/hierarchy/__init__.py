"""Extract the IS-A hierarchy from the mirror, repair it, and write it as parent-child pairs."""

from ontokit.hierarchy.closure import ancestry, descendants, whole_hierarchy
from ontokit.hierarchy.codes import concept_of, own_codes
from ontokit.hierarchy.extraction import extract
from ontokit.hierarchy.hierarchy_file import Extraction, read_hierarchy, write_hierarchy
from ontokit.hierarchy.lookup.nodes import code_readings, named_node, nodes_under
from ontokit.hierarchy.lookup.show import show
from ontokit.hierarchy.repair import Change, Reason
from ontokit.hierarchy.sources import followed_sources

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
    "nodes_under",
    "own_codes",
    "read_hierarchy",
    "show",
    "whole_hierarchy",
    "write_hierarchy",
]
