"""The text that few patients have. It may be a name that strayed, so no report quotes it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from scipy.sparse import csr_array

from learner.data.examples import Indices, Sets
from learner.data.factorize import factorize
from learner.data.hierarchy import Hierarchy
from ontokit.hierarchy.prefixes import PREFIX, sourceless
from ontokit.mapping.reader import UNPLACED
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.rows import Sample


@dataclass(frozen=True)
class Rare:
    values: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The categories of each nominal attribute."""
    nodes: frozenset[str] = frozenset()
    """Of those that are the data's own text, and no vocabulary's."""
    classes: frozenset[str] = frozenset()
    """Of three or more. Two classes are what the study is about."""
    common_groups: frozenset[str] = frozenset()
    """The values of --by that are not rare, however few of their patients were tested."""


def rare_text(sample: Sample, small: SmallCells) -> Rare:
    """Return what too few of a sample's patients have for it to be quoted."""
    examples, patients, fewest = sample.examples, sample.labels.patients, small.fewest_quoted

    def few(names: Sequence[str], places: np.ndarray) -> frozenset[str]:
        known, size = places >= 0, max(len(names), 1)
        held = places[known].astype(np.int64)
        if sample.sampling.patients is not None:
            held = factorize(patients[known].astype(np.int64) * size + held).values % size
        return frozenset(compress(names, np.bincount(held, minlength=size) < fewest))

    values = {
        each.name: few(each.domain, examples.values(each.name).values)
        for each in examples.schema.attributes
        if each.kind == "nominal" and not each.construction
    }
    hierarchy, classes = examples.schema.hierarchy, sample.labels.target.classes
    sets = [each for each in examples.columns.values() if isinstance(each, Sets)]
    nodes = _unlisted({*hierarchy.parents, *(n for s in sets for n in s.nodes)}, hierarchy)
    common = {n for s in sets for n in _common_nodes(s, nodes, hierarchy, patients, fewest)}
    groups = [([*each.categories], each.codes) for each in sample.groups.values()]
    return Rare(
        values,
        frozenset(nodes - common),
        few(classes, sample.labels.classes) if len(classes) > 2 else frozenset(),
        frozenset().union(*({*names} - few(names, codes) for names, codes in groups)),
    )


def _unlisted(nodes: set[str], hierarchy: Hierarchy) -> set[str]:
    """Return the unmapped values, and the codes of a system that has no list."""

    def stands_alone(node: str) -> bool:
        return not (hierarchy.parents.get(node) or node in hierarchy.children)

    own = {node for node in sourceless(nodes) if node.startswith(PREFIX) or stands_alone(node)}
    return own | {node for node in nodes if node.endswith(UNPLACED)}


def _common_nodes(
    sets: Sets, among: set[str], hierarchy: Hierarchy, patients: Indices, fewest: int
) -> Iterable[str]:
    """Return those nodes that at least `fewest` patients have a value at or under."""
    place: dict[str, int] = {}
    links = [
        (index, place.setdefault(above, len(place)))
        for index, node in enumerate(sets.nodes)
        if node in among
        for above in hierarchy.above(node) & among
    ]
    if not links:
        return ()
    under = csr_array((np.ones(len(links), bool), np.array(links).T), (len(sets.nodes), len(place)))
    by_patient = csr_array((np.ones(len(patients), bool), (patients, np.arange(len(patients)))))
    held = by_patient @ (sets.present @ under)
    return compress(place, np.bincount(held.indices, minlength=len(place)) >= fewest)
