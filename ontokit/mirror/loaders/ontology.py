"""Collect an ontology from outside UMLS as rows of the UMLS tables."""

import re
from collections.abc import Iterable

from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from ontokit.mirror.loaders.incoming import Incoming, text_batch
from ontokit.mirror.loaders.rrf import kept_fields
from ontokit.mirror.schema import atoms, links, retirements
from ontokit.mirror.store import ROOTS, Kind
from ontokit.mirror.systems import CROSS_REFERENCE, split_node, system_named


def source_name(text: str) -> str:
    """Make a SAB of a file's or an ontology's name."""
    sab = re.sub(r"[^A-Z0-9]+", "_", text.upper()).strip("_")
    if not sab[:1].isalpha() or sab == ROOTS or system_named(sab).source != sab:
        raise InputError(f"{text!r} cannot name a source. Give one with --name, such as MYGROUPS.")
    return sab


class OntologyRows:
    """Concepts keep their own ids, which serve as their codes too."""

    def __init__(self, sab: str) -> None:
        self.sab = sab
        self._names: dict[str, dict[str, None]] = {}
        self._obsolete: set[str] = set()
        self._links: set[tuple[str, str]] = set()
        self._codes: set[tuple[str, str, str]] = set()
        self._retired: set[tuple[str, str, str]] = set()

    def add_concept(self, key: str, names: Iterable[str] = (), obsolete: bool = False) -> None:
        """Add a concept, or more names for it. The first is the preferred one."""
        self._names.setdefault(key, {}).update({name: None for name in names if name})
        if obsolete:
            self._obsolete.add(key)

    def add_link(self, child: str, parent: str) -> None:
        self.add_concept(parent)
        self._links.add((child, parent))

    def add_code(self, key: str, sab: str, code: str) -> None:
        if sab not in (self.sab, ROOTS):
            self._codes.add((key, sab, code))

    def retire(self, key: str, rel: str, successor: str = "") -> None:
        self._retired.add((key, rel, successor))

    def hierarchy(self) -> Hierarchy:
        parents: dict[str, list[str]] = {}
        for child, parent in self._links:
            parents.setdefault(child, []).append(parent)
        return Hierarchy(parents)

    def incoming(self, kind: Kind, release: str) -> Incoming:
        retired = [(_cui(old), release, rel, _cui(new)) for old, rel, new in sorted(self._retired)]
        batches = {
            atoms: [text_batch([*kept_fields(atoms), "cited_by"], self._atom_rows())],
            links: [text_batch(kept_fields(links), self._link_rows())],
            retirements: [text_batch(kept_fields(retirements), retired)],
        }
        return Incoming(kind, release, batches)

    def _atom_rows(self) -> Iterable[tuple[str, ...]]:
        def row(key: str, aui: str, sab: str, tty: str, code: str, name: str) -> tuple[str, ...]:
            status = "P" if tty == "PT" else "S"
            suppress = "O" if key in self._obsolete else "N"
            citer = "" if sab == self.sab else self.sab
            name = " ".join(name.replace("\0", " ").split())
            return _cui(key), "ENG", status, "PF", "Y", aui, sab, tty, code, name, suppress, citer

        for key in sorted(self._names):
            yield row(key, self._aui(key), self.sab, "PT", key, self._name(key))
            for number, name in enumerate(list(self._names[key])[1:], start=1):
                yield row(key, f"{self._aui(key)}|{number}", self.sab, "ET", key, name)
        for key, sab, code in sorted(self._codes):
            aui = f"{self._aui(key)}|{sab}:{code}"
            yield row(key, aui, sab, CROSS_REFERENCE, code, self._name(key))

    def _link_rows(self) -> Iterable[tuple[str, ...]]:
        for child, parent in sorted(self._links):
            below, above = (_cui(child), self._aui(child)), (_cui(parent), self._aui(parent))
            yield *below, "PAR", *above, "inverse_isa", self.sab, "N"
            yield *above, "CHD", *below, "isa", self.sab, "N"

    def _name(self, key: str) -> str:
        return next(iter(self._names[key]), key)

    def _aui(self, key: str) -> str:
        return f"{self.sab}|{key}"


def _cui(key: str) -> str:
    """Keep an id as it is, unless its lower-case prefix would make it a code node."""
    node = split_node(key)
    return f"{node[0].upper()}:{node[1]}" if node else key
