"""The groupers that come with ontokit. They hold codes, not CUIs, and so serve any mirror."""

import csv
import gzip
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from learner.data.hierarchy import Hierarchy
from ontokit.mirror.store import Kind, Mirror
from ontokit.mirror.systems import code_node
from ontokit.resources import UMLS_SAMPLE

RELEASES = {
    "CCS": "2015+2019.1",
    "CCSR": "first-category",
    "CHARLSON": "Quan-2005",
    "ELIXHAUSER": "Quan-2005",
}
QUAN = ("CHARLSON", "ELIXHAUSER")  # these are defined by prefixes, and place nothing by majority


class Membership(NamedTuple):
    """A code's groups. `majority` gives the evidence where the publisher does not list the code."""

    groups: tuple[str, ...] = ()
    majority: str = ""


class Grouper:
    """A tree of groups, and the codes in each. Its files are read when they are first needed."""

    def __init__(self, sab: str) -> None:
        self.sab = sab
        self.membership = lru_cache(500_000)(self._membership)

    @cached_property
    def tree(self) -> Hierarchy:
        """The groups, such as CCS_SD108, each with its own codes, such as ccs:108, below it."""
        parents, names = {}, {}
        for group, _, title, parent, _ in self._rows("groups.csv"):
            parents[group], names[group] = (parent,) if parent else (), title
        for code, group in self.codes.items():
            node = code_node(self.sab.lower(), code)
            parents[node], names[node] = (group,), names[group]
        return Hierarchy(parents, names)

    @cached_property
    def codes(self) -> dict[str, str]:
        """The group that each code stands for. A CCS category has two, as in 108 and 7.2.11."""
        rows = self._rows("groups.csv")
        return {code: group for group, own, _, _, alias in rows for code in (own, alias) if code}

    @cached_property
    def prefixes(self) -> dict[str, dict[str, Membership]]:
        """By system. A dotless code has the membership of the longest that it starts with."""
        found: dict[str, dict[str, Membership]] = {}
        for system, prefix, groups, majority in self._rows("members.csv.gz"):
            found.setdefault(system, {})[prefix] = Membership(tuple(groups.split()), majority)
        return found

    def _membership(self, node: str) -> Membership:
        """Place a code node. A concept, a range and a code of another system are in no group."""
        system, _, code = node.partition(":")
        low, _, high = code.partition("-")
        dotless = low.replace(".", "")
        # A range within one category, such as E849-E849.9, stands for that category.
        if system in self.prefixes and dotless.isalnum() and (high or low).startswith(low):
            prefixes = self.prefixes[system]
            for length in range(len(dotless), 0, -1):
                if found := prefixes.get(dotless[:length]):
                    return found
        return Membership()

    def too_short(self, nodes: Iterable[str]) -> list[str]:
        """Return the nodes that are in no group, though some longer codes under them are."""
        starts = {
            code_node(system, prefix[:length])
            for system, prefixes in self.prefixes.items()
            for prefix in prefixes
            for length in range(len(prefix))
        }
        return [n for n in nodes if n.replace(".", "") in starts and not self.membership(n).groups]

    def systems_of(self, group: str) -> set[str]:
        """Return the systems in which a group, or one below it, has codes."""
        below = self.tree.below(group)
        return {system for system, used in self._used.items() if not below.isdisjoint(used)}

    @cached_property
    def _used(self) -> dict[str, set[str]]:
        return {
            system: {group for found in prefixes.values() for group in found.groups}
            for system, prefixes in self.prefixes.items()
        }

    def _rows(self, ending: str) -> Iterator[list[str]]:
        content = UMLS_SAMPLE.joinpath(f"{self.sab.lower()}_{ending}").read_bytes()
        text = (gzip.decompress(content) if ending.endswith(".gz") else content).decode()
        return csv.reader(text.splitlines()[1:])


grouper = cache(Grouper)


def groups_of(sab: str, nodes: Iterable[str]) -> list[tuple[str, ...]]:
    """Return the groups of each code node, such as ("CHARLSON_chf",) for icd9cm:428.0."""
    return [grouper(sab).membership(node).groups for node in nodes]


def groupers_among(mirror: Mirror, sabs: Iterable[str]) -> list[Grouper]:
    """Return the bundled groupers that are named.

    They take the place of the sample's CCS and of UMLS's, which dates from 2005. A source of the
    user's own keeps its name.
    """
    named = [sab for sab in sabs if sab in RELEASES]
    loaded = mirror.sources() if named else {}
    own = {sab for sab, source in loaded.items() if source.kind in (Kind.OBO, Kind.TABLE)}
    return [grouper(sab) for sab in named if sab not in own]


def grouper_of(concept: str) -> str | None:
    """Name the grouper that has this concept, by the form of its identifier."""
    sab, underscore, _ = concept.removeprefix("SRC_V-").partition("_")
    return sab if sab in RELEASES and (underscore or sab != concept) else None
