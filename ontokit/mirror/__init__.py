"""The UMLS tables in SQLite or PostgreSQL, with their loaders and queries."""

from ontokit.mirror.loaders.loading import load
from ontokit.mirror.opening import Database, open_mirror
from ontokit.mirror.queries import among, preferred_names
from ontokit.mirror.search import search_names
from ontokit.mirror.store import Kind, Mirror
from ontokit.mirror.summary import MirrorSummary, info
from ontokit.mirror.systems import carries_code, code_node, split_node, system_named, system_of

__all__ = [
    "Database",
    "Kind",
    "Mirror",
    "MirrorSummary",
    "among",
    "carries_code",
    "code_node",
    "info",
    "load",
    "open_mirror",
    "preferred_names",
    "search_names",
    "split_node",
    "system_named",
    "system_of",
]
