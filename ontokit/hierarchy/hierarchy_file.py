"""An extraction, and its files: the parent-child pairs, the changes, and the provenance."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import pandas as pd

from learner.data.hierarchy import Hierarchy
from learner.errors import InputError
from ontokit.files import PathLike, written_whole
from ontokit.hierarchy.codes import own_codes
from ontokit.hierarchy.cycles import cyclic_core
from ontokit.hierarchy.prefixes import PREFIX
from ontokit.hierarchy.repair import Change, Reason
from ontokit.mirror import split_node
from ontokit.tables import match_column, read_table, table_writer, text_values, unescape

FORMAT = 2  # adds codes that were placed by majority
_PAIR_COLUMNS = ["parent", "child", "parent_name", "child_name", "link"]
_CHANGE_COLUMNS = [*_PAIR_COLUMNS[:4], "change", "source", "reason", "detail"]
_OWN_CODE = "code"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

PairRow = tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Extraction:
    """A repaired hierarchy, with what was changed and where it came from."""

    hierarchy: Hierarchy
    changes: tuple[Change, ...] = ()
    sources: Mapping[str, str] = field(default_factory=dict)  # the release of each
    is_sample: bool = False  # whether the concepts' identifiers are stand-ins
    former_parents: Mapping[str, str] = field(default_factory=dict)  # named only in `changes`

    def __repr__(self) -> str:
        return f"<Extraction: {self.summary().splitlines()[0]}>"

    def summary(self) -> str:
        parents = self.hierarchy.parents
        codes = sum(split_node(node) is not None for node in parents)
        releases = ", ".join(f"{sab} ({release})" for sab, release in self.sources.items())
        lines = [
            f"{len(parents) - codes:,} concepts, {codes:,} codes and "
            f"{sum(map(len, parents.values())):,} links" + (releases and f" from {releases}")
        ]
        counts = Counter(change.reason for change in self.changes)
        lines += [f"{counts[why]:>9,} {why.action}: {why}" for why in Reason if counts[why]]
        lines += ["The identifiers are the sample's stand-ins, not CUIs."] * self.is_sample
        return "\n".join(lines)


def beside(path: PathLike, ending: str) -> Path:
    """Return hierarchy.changes.tsv, say, for hierarchy.tsv or hierarchy.tsv.gz."""
    path = Path(path)
    return path.with_name(f"{Path(path.name.removesuffix('.gz')).stem}.{ending}")


def write_hierarchy(extraction: Extraction, path: PathLike) -> None:
    """Write parent-child pairs, or GraphML if the name ends so, and two files beside them."""
    oldest = FORMAT if any(change.reason == Reason.MAJORITY for change in extraction.changes) else 1
    about = {"format": oldest, "sources": dict(extraction.sources), "sample": extraction.is_sample}
    target = Path(path)
    with ExitStack() as files:  # none appears until all are written
        if target.suffix.lower() == ".graphml":
            _write_graphml(extraction.hierarchy, about, files.enter_context(written_whole(target)))
        else:
            _write_rows(files, target, _PAIR_COLUMNS, _pairs(extraction.hierarchy))
        if (target.exists() and not target.resolve().is_file()) or target.parent == Path("/dev"):
            return  # nothing can stand beside a pipe
        _write_rows(files, beside(path, "changes.tsv"), _CHANGE_COLUMNS, _change_rows(extraction))
        scratch = files.enter_context(written_whole(beside(path, "sources.json")))
        scratch.write_text(json.dumps(about, indent=2) + "\n", encoding="utf-8")


def _write_graphml(hierarchy: Hierarchy, about: Mapping[str, object], path: Path) -> None:
    """Write a graph whose edges run from parent to child, for Cytoscape, Gephi or yEd."""
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.graph.update({key: json.dumps(value) for key, value in about.items()})
    for node, parents in hierarchy.parents.items():
        graph.add_node(
            node,
            label=_NOT_XML.sub(" ", hierarchy.name(node)),
            kind="code" if split_node(node) else "concept",
            codes=own_codes(hierarchy, node),
        )
        graph.add_edges_from((parent, node) for parent in parents)
    nx.write_graphml(graph, path)


def _write_rows(files: ExitStack, path: Path, columns: list[str], rows: Iterator[PairRow]) -> None:
    write = files.enter_context(table_writer(path))
    write(pd.DataFrame(columns=columns, dtype="string"))
    while chunk := list(islice(rows, 100_000)):
        write(pd.DataFrame(chunk, columns=columns))


def _pairs(hierarchy: Hierarchy) -> Iterator[PairRow]:
    name = hierarchy.names.get
    in_use = {parent for parents in hierarchy.parents.values() for parent in parents}
    for child, parents in sorted(hierarchy.parents.items()):
        is_code = split_node(child) and not child.startswith(PREFIX)
        first, other = (_OWN_CODE, "also under") if is_code else ("is a", "is a")
        for place, parent in enumerate(parents):
            yield parent, child, name(parent, ""), name(child, ""), other if place else first
        if not parents and child not in in_use:
            yield "", child, "", name(child, ""), ""


def _change_rows(extraction: Extraction) -> Iterator[PairRow]:
    names = {**extraction.former_parents, **extraction.hierarchy.names}
    for parent, child, source, reason, detail in extraction.changes:
        named = names.get(parent, ""), names.get(child, "")
        yield parent, child, *named, reason.action, source, reason.value, detail


def read_hierarchy(path: PathLike) -> Extraction:
    """Read what `write_hierarchy` wrote, or any table with `parent` and `child` columns."""
    if Path(path).suffix.lower() == ".graphml":
        raise InputError(f"{path} is for viewers. Give the parent-child table that extract writes.")
    sources, is_sample = _read_about(beside(path, "sources.json"))
    hierarchy = _read_pairs(path)
    listed = beside(path, "changes.tsv")
    rows = _read_rows(listed, _CHANGE_COLUMNS) if listed.is_file() else ()
    changes, former_parents = [], {}
    for parent, child, name, _, _, source, reason, detail in rows:
        if reason not in list(Reason):
            raise InputError(f"{listed} is damaged. Remove it, or extract again.")
        changes.append(Change(parent, child, source, Reason(reason), detail))
        if name and parent not in hierarchy.parents:
            former_parents[parent] = name
    return Extraction(hierarchy, tuple(sorted(changes)), sources, is_sample, former_parents)


def _read_rows(path: PathLike, columns: list[str]) -> Iterator[PairRow]:
    table = read_table(path)
    cells = []
    for name in columns:
        try:
            codes, texts = text_values(table[match_column(table, name)])
        except InputError as error:
            if name in ("parent", "child"):
                raise InputError(f"{path} needs the columns parent and child. {error}") from error
            cells.append([""] * len(table))
        else:
            texts = [*map(unescape, texts), ""]
            cells.append([texts[code] for code in codes.tolist()])
    return zip(*cells, strict=True)


def _read_pairs(path: PathLike) -> Hierarchy:
    links: dict[str, list[tuple[bool, str]]] = defaultdict(list)
    names: dict[str, str] = {}
    for parent, child, parent_name, child_name, link in _read_rows(path, _PAIR_COLUMNS):
        for node, name in ((parent, parent_name), (child, child_name)):
            if node:
                links.setdefault(node, [])
                if name:
                    names[node] = min(name, names.get(node, name))
        if parent and child:
            links[child].append((link.lower() != _OWN_CODE, parent))
    if not links:
        raise InputError(f"{path} has no rows. Write it with: ontokit extract")
    parents = {
        node: tuple(dict.fromkeys(parent for _, parent in sorted(links[node])))
        for node in sorted(links)
    }
    _refuse_cycle(parents, path)
    return Hierarchy(parents, dict(sorted(names.items())))


def _refuse_cycle(parents: dict[str, tuple[str, ...]], path: PathLike) -> None:
    if core := sorted(cyclic_core(parents)):
        import networkx as nx

        cycle = nx.find_cycle(nx.DiGraph((node, up) for node in core for up in parents[node]))
        nodes = [link[0] for link in cycle]
        shown = " under ".join([*nodes[:8], *["..."] * (len(nodes) > 8), nodes[0]])
        raise InputError(
            f"{path} has a cycle: {shown}. Remove one of these links, or have it repaired by "
            "ontokit load and ontokit extract."
        )


def _read_about(path: Path) -> tuple[dict[str, str], bool]:
    if not path.is_file():
        return {}, False
    try:
        about = json.loads(path.read_bytes())
        newer = about["format"] > FORMAT
        found = ({}, False) if newer else (dict(about["sources"]), bool(about["sample"]))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged. Remove it, or extract again.") from error
    if newer:
        raise InputError(f"{path} was written by a newer ontokit. Upgrade, or extract again.")
    return found
