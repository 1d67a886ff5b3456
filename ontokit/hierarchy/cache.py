"""The whole repaired hierarchy of small sources, kept on disk so that a new process starts fast."""

import hashlib
import json
import os
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from ontokit.files import write_text
from ontokit.hierarchy.repair import Change, Reason

Parents = dict[str, tuple[str, ...]]
Titles = dict[str, str]

_KEPT_FILES = 8


@dataclass(frozen=True)
class Region:
    """A part of the repaired hierarchy that holds all its nodes' ancestors."""

    parents: Parents
    names: Titles
    codes: Set[str]
    changes: Sequence[Change]
    unlinked: Set[str]
    """The concepts that no link of the sources reaches."""


def cache_path(stamp: str, sources: tuple[str, ...]) -> Path:
    """Return the cache file for these sources in this state of a mirror."""
    key = hashlib.sha256(json.dumps([stamp, sources]).encode())
    # Another version of ontokit may repair the same links differently.
    for module in sorted(Path(__file__).parent.glob("*.py")):
        key.update(module.read_bytes())
    home = os.environ.get("ONTOKIT_HOME") or user_cache_path("ontokit", appauthor=False)
    return Path(home, "hierarchies", f"{key.hexdigest()[:24]}.json")


def read_cached(path: Path) -> Region | None:
    try:
        nodes, names, first, several, codes, changes, unlinked = json.loads(path.read_bytes())
        parents: Parents = dict(zip(nodes, zip(map(nodes.__getitem__, first)), strict=False))
        parents.update({node: tuple(own) for node, own in several.items()})
        return Region(
            parents,
            dict(zip(nodes, names, strict=True)),
            frozenset(nodes[:codes]),
            [
                change._replace(reason=Reason(change.reason))
                for change in map(Change._make, changes)
            ],
            frozenset(unlinked),
        )
    except (OSError, ValueError, LookupError, TypeError):
        return None


def write_cached(path: Path, whole: Region) -> None:
    """Write flat lists, which parse several times faster than a list for each node."""
    parents, names = whole.parents, whole.names
    nodes = sorted(names, key=lambda node: (node not in parents, node not in whole.codes, node))
    place = {node: index for index, node in enumerate(nodes)}
    first = [place[parents[node][0]] for node in nodes[: len(parents)]]
    several = {node: own for node, own in parents.items() if len(own) > 1}
    lists = nodes, [names[node] for node in nodes], first, several, len(whole.codes)
    with suppress(OSError):  # a cache that cannot be written only costs time
        write_text(path, json.dumps([*lists, whole.changes, sorted(whole.unlinked)]))
        for old in sorted(path.parent.glob("[!.]*.json"), key=os.path.getmtime)[:-_KEPT_FILES]:
            old.unlink()
