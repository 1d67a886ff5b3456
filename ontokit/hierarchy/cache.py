"""The whole repaired hierarchy of small sources, kept on disk so that a new process starts fast."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from ontokit.files import write_text

Parents = dict[str, tuple[str, ...]]
Titles = dict[str, str]

_KEPT_FILES = 8


def cache_path(stamp: str, sources: tuple[str, ...]) -> Path:
    """Return the cache file for these sources in this state of a mirror."""
    key = hashlib.sha256(json.dumps([stamp, sources]).encode())
    # Another version of ontokit may repair the same links differently.
    for module in sorted(Path(__file__).parent.glob("*.py")):
        key.update(module.read_bytes())
    home = os.environ.get("ONTOKIT_HOME") or user_cache_path("ontokit", appauthor=False)
    return Path(home, "hierarchies", f"{key.hexdigest()[:24]}.json")


def read_cached(path: Path) -> tuple[Parents, Titles] | None:
    try:
        nodes, names, first, several = json.loads(path.read_bytes())
        parents: Parents = dict(zip(nodes, zip(map(nodes.__getitem__, first)), strict=False))
        parents.update({node: tuple(own) for node, own in several.items()})
        return parents, dict(zip(nodes, names, strict=True))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def write_cached(path: Path, parents: Parents, names: Titles) -> None:
    """Write flat lists, which parse several times faster than a list for each node."""
    nodes = [*parents, *(names.keys() - parents.keys())]
    place = {node: index for index, node in enumerate(nodes)}
    first = [place[own[0]] for own in parents.values()]
    several = {node: own for node, own in parents.items() if len(own) > 1}
    with suppress(OSError):  # a cache that cannot be written only costs time
        write_text(path, json.dumps([nodes, [names[node] for node in nodes], first, several]))
        for old in sorted(path.parent.glob("[!.]*.json"), key=os.path.getmtime)[:-_KEPT_FILES]:
            old.unlink()
