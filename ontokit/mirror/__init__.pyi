from .loaders.loading import load
from .opening import Database, open_mirror
from .queries import among, preferred_names
from .search import search_names
from .store import Kind, Mirror
from .summary import MirrorSummary, info
from .systems import carries_code, code_node, split_node, system_named, system_of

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
