"""`ontokit.graph`: read a graph, follow its paths, and make the table."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd

from learner.data.examples import Indices
from learner.data.hierarchy import Hierarchy
from learner.data.schema import GraphPath, Measure, PathStep
from learner.errors import InputError
from learner.progress import log
from ontokit.files import PathLike, check_output
from ontokit.graphs import terms
from ontokit.graphs.columns import (
    NodeClasses,
    code_column,
    lists_classes_only,
    number_columns,
    set_column,
)
from ontokit.graphs.paths import Reach, Steps, follow_paths
from ontokit.graphs.record import GraphRecord, GraphTable, path_name, step_name
from ontokit.graphs.sources import Source, read_triples
from ontokit.graphs.store import Store
from ontokit.options import Texts
from ontokit.tables import match_column, read_table
from ontokit.tables.values import key_values

MAX_LINKS = 4
_PREFIXES = {"count": "number of ", "values": "number of "}
_PREFIXES |= {measure: f"{measure} " for measure in ("least", "greatest", "mean")}


def graph(
    graph: "Source | Sequence[Source]",
    nodes: PathLike | pd.DataFrame,
    id: str,
    *,
    output: PathLike | None = None,
    links: int = 2,
    only: Texts = None,
    exclude: Texts = None,
    keep: Texts = None,
    codes: Texts = None,
    numeric: Texts = None,
    nominal: Texts = None,
    encoding: str | None = None,
) -> GraphTable:
    """Make a table of what a graph says of some nodes, with columns for each path from them.

    Parameters
    ----------
    graph : path, DataFrame, networkx graph, or a list of them
        Turtle, N-Triples, RDF/XML, JSON-LD, or a table of subject, predicate and object.
    nodes : path or DataFrame
        A row for each node, with its outcome and any other columns.
    id : str
        The column of `nodes` that names the node: its IRI, or the end of it.
    output : path, optional
        The table to write. Beside it goes its record, which `learn` and `predict` read.
    links : int, default 2
        The most links in a path, up to 4.
    only : str or list of str, optional
        The only predicates to follow.
    exclude : str or list of str, optional
        Predicates not to follow, and classes of the nodes not to list.
    keep : str or list of str, optional
        Paths to keep whole though they pass through a hub, or have very many ends.
    codes : str or list of str, optional
        A predicate that leads to codes, and their system, as in "diagnosis:icd10cm".
    numeric : str or list of str, optional
        Predicates whose objects are numbers, where the graph does not show it.
    nominal : str or list of str, optional
        Predicates whose numbers are categories, or the names of nodes.
    encoding : str, optional
        The text encoding of the files, if it is not UTF-8, UTF-16 or Windows-1252.

    Returns
    -------
    GraphTable
        Its `table` has a row for each row of `nodes`.

    Examples
    --------
    >>> triples = [("ann", "takes", "lopressor"), ("lopressor", "contains", "metoprolol")]
    >>> links = pd.DataFrame(triples, columns=["subject", "predicate", "object"])
    >>> made = ontokit.graph(links, pd.DataFrame({"patient": ["ann"]}), "patient")
    >>> list(made.table)
    ['patient', 'takes', 'number of takes', 'takes/contains', 'number of takes/contains']
    """
    sources: list[Any] = list(graph) if isinstance(graph, list | tuple) else [graph]
    check_output(output, sources, nodes)
    check_output(output and f"{output}.json", sources, nodes)
    if not 1 <= links <= MAX_LINKS:
        raise InputError(f"--links must be from 1 to {MAX_LINKS}, not {links}.")
    table = read_table(nodes, encoding=encoding)
    id = match_column(table, id)
    rows, names = key_values(table[id])
    if (rows < 0).any() or not len(rows):
        raise InputError(
            f"Each row needs a node in {id}, and row {np.argmin([*rows, 0]) + 1} has none."
        )

    store = Store.of([read_triples(source, encoding) for source in sources])
    listed, places = np.unique(store.nodes(names.to_pylist()), return_inverse=True)
    systems = _systems(store, codes)
    categories = {*_predicates(store, nominal, "--nominal"), *systems}
    store = store.with_numbers(listed, _predicates(store, numeric, "--numeric"), categories)
    followed, hidden = _narrowed(store, listed, only, exclude)
    kept = _items(keep)
    found, hubs = follow_paths(store, listed, followed, links, lambda s: path_name(s) in kept)
    if len(found) == 1 and followed:
        log.warning("No link leads to or from the listed nodes.")

    columns = _Columns(NodeClasses(store, hidden), [*map(str, table)])
    for steps, reach in found.items():
        columns.add(steps, reach, systems, whole=path_name(steps) in kept)
    hierarchy = columns.hierarchy(listed)
    start, noun = _common_class(columns.classes, listed, hierarchy)
    shared = {steps for steps, reach in found.items() if reach.walks.nnz > 2 * len(reach.ends)}
    record = GraphRecord(
        id=id,
        columns={n: replace(path, start=start, noun=noun) for n, path in columns.paths.items()},
        systems=columns.systems,
        parents={concept: tuple(own) for concept, own in hierarchy.parents.items()},
        names=_distinct_names(hierarchy),
        links=links,
        excluded=(
            *(name for name in store.predicates if name not in followed),
            *sorted(map(columns.classes.concept, columns.classes.hidden)),
        ),
        hubs=tuple(hubs),
        classes_only=tuple(columns.classes_only),
        shared=tuple(n for n, path in columns.paths.items() if path.steps[:-1] in shared),
    )
    made = pd.DataFrame(columns.cells, range(len(listed))).take(places[rows])
    result = GraphTable(pd.concat([table, made.set_axis(table.index)], axis=1), record)
    if output is not None:
        result.write(output)
    return result


class _Columns:
    """The columns of the paths, with a row for each distinct node."""

    def __init__(self, classes: NodeClasses, header: list[str]) -> None:
        self.classes, self.store = classes, classes.store
        self.cells: dict[str, pd.Series] = {}
        self.paths: dict[str, GraphPath] = {}
        self.systems: dict[str, str] = {}
        self.classes_only: list[str] = []
        self._taken = set(map(_folded, header))
        self._nameable: set[int] = set()

    def add(self, steps: Steps, reach: Reach, systems: dict[str, str], whole: bool) -> None:
        if steps and not steps[-1].backward and steps[-1].predicate in systems:
            name = self._put(steps, "codes", code_column(reach, self.store))
            self.systems[name] = systems[steps[-1].predicate]
        else:
            partly = bool(steps) and not whole and lists_classes_only(reach, self.classes)
            cells, nameable = set_column(reach, self.classes, named=bool(steps) and not partly)
            self._nameable.update(nameable)
            if partly or (cells != "").any():
                name = self._put(steps, "ends", cells)
                self.classes_only += [name] * partly
        for measure, values in number_columns(reach, self.store) if steps else ():
            self._put(steps, measure, pd.Series(values))

    def _put(self, steps: Steps, measure: Measure, cells: pd.Series) -> str:
        plain = _PREFIXES.get(measure, "") + path_name(steps)
        names = chain([plain], (f"{plain} {number}" for number in count(2)))
        name = next(name for name in names if _folded(name) not in self._taken)
        self._taken.add(_folded(name))
        self.cells[name], self.paths[name] = cells, GraphPath(steps, measure)
        return name

    def hierarchy(self, listed: Indices) -> Hierarchy:
        """Return all that rules may name. A listed node is a patient, and is never named."""
        return self.classes.hierarchy(
            self._nameable - {*listed[~self.store.is_class[listed]].tolist()}
        )


def _common_class(classes: NodeClasses, listed: Indices, hierarchy: Hierarchy) -> tuple[str, str]:
    """Return the IRI and label of the lowest class that all the nodes have."""
    own = classes.of(listed, themselves=np.zeros(len(listed), bool))
    found, nodes = np.unique(own.indices, return_counts=True)
    common = sorted(map(classes.concept, found[nodes == len(listed)].tolist()))
    best = max(common, key=lambda concept: len(hierarchy.above(concept)), default=None)
    return (terms.name_in(best), hierarchy.name(best)) if best else ("", "node")


def _distinct_names(hierarchy: Hierarchy) -> dict[str, str]:
    """Return the labels. One that two concepts share gets each one's code after it."""
    uses = Counter(hierarchy.names.values())
    return {
        concept: name if uses[name] == 1 else f"{name} ({terms.cell_code(concept)})"
        for concept, name in hierarchy.names.items()
    }


def _folded(name: str) -> str:
    return re.sub(r"[\s_]", "", name.casefold())


def _items(texts: Texts) -> list[str]:
    given = [texts] if isinstance(texts, str) else texts or ()
    return [part.strip() for text in given for part in text.split(",") if part.strip()]


def _named(store: Store, text: str, labels: Iterable[tuple[str, str]]) -> set[str]:
    """Return the IRIs that a user means by an IRI, its end, its label or its name in a column."""
    return {
        iri
        for iri, label in labels
        if store.expanded(text.strip("<>")) == iri
        or _folded(text)
        in map(_folded, (terms.local_name(iri), step_name(PathStep(iri, label=label))))
    }


def _predicates(store: Store, texts: Texts, flag: str) -> set[str]:
    """Return the predicates that a flag names. A later graph may lack one, so that is no error."""
    found: set[str] = set()
    for text in _items(texts):
        found |= (named := _named(store, text, store.predicate_labels.items()))
        if not named:
            log.warning(f"{flag} {text} names no predicate of this graph.")
    return found


def _systems(store: Store, codes: Texts) -> dict[str, str]:
    systems: dict[str, str] = {}
    for text in _items(codes):
        name, _, system = text.rpartition(":")
        if not name or not re.fullmatch(r"[\w.-]+", system):
            raise InputError(f"--codes {text} needs a system, as in --codes diagnosis:icd10cm.")
        systems |= dict.fromkeys(_predicates(store, name, "--codes"), system.lower())
    return systems


def _narrowed(
    store: Store, listed: Indices, only: Texts, exclude: Texts
) -> tuple[list[str], Collection[int]]:
    """Return the predicates to follow, and the classes not to list."""
    followed = _predicates(store, only, "--only") if only else set(store.predicates)
    own = (
        NodeClasses(store).of(listed, themselves=np.zeros(len(listed), bool)).indices
        if exclude
        else []
    )
    classes = store.labels(np.unique(own))
    labels = [(store.terms[term][1:], label) for term, label in classes.items()]
    named: set[str] = set()
    for text in _items(exclude):
        named |= (found := _named(store, text, [*store.predicate_labels.items(), *labels]))
        if not found:
            log.warning(f"--exclude {text} names no predicate, and no class of the listed nodes.")
    return sorted(followed - named), [term for term in classes if store.terms[term][1:] in named]
