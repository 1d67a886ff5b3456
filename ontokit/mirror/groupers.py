"""The bundled groupers, and CCSR. They hold codes, not CUIs, and so serve any mirror."""

import csv
import gzip
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from sqlalchemy import select

from learner.data.hierarchy import Hierarchy
from ontokit.mirror.schema import atoms, links
from ontokit.mirror.store import Kind, Mirror
from ontokit.mirror.systems import code_node, grouper_of, root_of
from ontokit.resources import UMLS_SAMPLE

CCSR = "CCSR"
BUNDLED_CCS = "CCS_BUNDLED"  # its name beside a CCS that the user loaded
RELEASES = {  # of those that need no load
    "CCS": "2015+2019.1",
    BUNDLED_CCS: "2015+2019.1",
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
        """The groups of each code prefix, by system. A dotless code takes its longest prefix's."""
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


class LoadedCcsr(Grouper):
    """AHRQ's CCSR, as `load` put it in a mirror. It lists whole codes, and no headings."""

    def __init__(self, mirror: Mirror) -> None:
        super().__init__(CCSR)
        self._mirror = mirror

    @cached_property
    def _listed(self) -> list[str]:
        return sorted(self.prefixes["icd10cm"])

    def _membership(self, node: str) -> Membership:
        """Give an unlisted code the groups of most listed codes under it, or under its heading."""
        system, _, code = node.partition(":")
        dotless, listed = code.replace(".", ""), self.prefixes["icd10cm"]
        if system != "icd10cm" or not dotless.isalnum():
            return Membership()
        # CCSR splits injuries by their seventh character, and most codes are for later visits.
        encounters = {"", *(dotless[6:] or "ABC")}
        for heading in (dotless[:end] for end in range(len(dotless), 2, -1)):
            if heading in listed:
                return listed[heading]
            first, last = (bisect_left(self._listed, end) for end in (heading, f"{heading}~"))
            if below := self._listed[first:last]:
                voters = [code for code in below if code[6:] in encounters] or below
                votes = Counter(group for voter in voters for group in listed[voter].groups)
                groups = sorted(group for group in votes if 2 * votes[group] > len(voters))
                fewest = min((votes[group] for group in groups), default=len(below))
                evidence = f"{fewest} of the {len(voters)} billable codes of {heading}"
                is_sure = heading == dotless and fewest == len(below)
                return Membership(tuple(groups), "" if is_sure else evidence)
        return Membership()

    def _rows(self, ending: str) -> Iterator[list[str]]:
        pairs = select(links.c.cui1, links.c.cui2).where(links.c.sab == CCSR)
        if ending == "groups.csv":
            parents = dict(self._mirror.rows(pairs.where(links.c.rel == "PAR")))
            titles = select(atoms.c.cui, atoms.c.str).where(atoms.c.sab == CCSR)
            for group, title in sorted(self._mirror.rows(titles)):
                code = group.removeprefix(f"{CCSR}_") if group in parents else ""
                yield [group, code, title, parents.get(group, ""), ""]
            return
        groups: dict[str, list[str]] = {}
        for node, group in sorted(map(tuple, self._mirror.rows(pairs.where(links.c.rel == "RO")))):
            groups.setdefault(node, []).append(group)
        yield from ([*node.split(":"), " ".join(own), ""] for node, own in groups.items())


_loaded_ccsr: dict[str, Grouper | None] = {}  # by the mirror's stamp


def _ccsr(mirror: Mirror) -> Grouper | None:
    """Return AHRQ's CCSR if it is loaded. A user's own table of that name has another root."""
    stamp = mirror.stamp
    if stamp not in _loaded_ccsr:
        _loaded_ccsr.clear()
        is_ahrq = mirror.rows(select(atoms.c.cui).where(atoms.c.cui == root_of(CCSR)))
        _loaded_ccsr[stamp] = LoadedCcsr(mirror) if is_ahrq else None
    return _loaded_ccsr[stamp]


def groupers_among(mirror: Mirror, sabs: Iterable[str]) -> list[Grouper]:
    """Return the groupers that are named. A source that the user loaded hides the bundled one."""
    found: dict[str, Grouper | None] = {}
    for sab in sabs:
        if sab == CCSR:
            found[sab] = _ccsr(mirror)
        elif sab == BUNDLED_CCS:
            found["CCS"] = grouper("CCS")
        elif sab in RELEASES and not _is_loaded(mirror, sab):
            found[sab] = grouper(sab)
    return list(filter(None, found.values()))


def bundled_ccs(mirror: Mirror) -> str:
    """Return the name by which this mirror knows the bundled CCS."""
    return BUNDLED_CCS if _is_loaded(mirror, "CCS") else "CCS"


def _is_loaded(mirror: Mirror, sab: str) -> bool:
    source = mirror.sources().get(sab)
    return source is not None and source.kind in (Kind.UMLS, Kind.OBO, Kind.TABLE)


def sources_of_groups(mirror: Mirror, nodes: Iterable[str]) -> set[str]:
    """Return the names under which the groupers of these nodes are followed."""
    sabs = set(filter(None, map(grouper_of, nodes)))
    return {bundled_ccs(mirror) if sab == "CCS" else sab for sab in sabs}
