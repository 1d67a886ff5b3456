"""Turn where a path leads into columns, and the graph's classes into a hierarchy."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from learner.data.examples import Floats, Indices, Mask
from learner.data.hierarchy import Hierarchy
from learner.data.schema import Measure
from ontokit.graphs import terms
from ontokit.graphs.paths import Reach
from ontokit.graphs.record import MEAN_DIGITS, MEAN_SLACK, SEPARATOR
from ontokit.graphs.store import Store
from ontokit.hierarchy.cycles import cycle_cuts, lowest, reach
from ontokit.tables.values import text_array

# A cell lists only classes if a node has more ends than this, or if the path has that many and
# hardly any are shared, as with visits.
MOST_LISTED = 1_000


class NodeClasses:
    """The classes of a graph's nodes, by rdf:type and rdfs:subClassOf."""

    def __init__(self, store: Store, hidden: Collection[int] = ()) -> None:
        self.store = store
        self.parents: dict[int, list[int]] = defaultdict(list)
        children: dict[int, list[int]] = defaultdict(list)
        for child, parent in np.stack(store.pairs(terms.SUBCLASS), axis=1).tolist():
            self.parents[child].append(parent)
            children[parent].append(child)
        self.hidden = {*hidden, *reach(hidden, children)}
        self._above: dict[int, list[int]] = {}

    @cached_property
    def types(self) -> csr_array:
        """A boolean matrix of terms by terms: true where the row has the column as rdf:type."""
        pairs, size = self.store.pairs(terms.TYPE), len(self.store.terms)
        return csr_array((np.ones(len(pairs[0]), bool), pairs), (size, size))

    @cached_property
    def nameable(self) -> Mask:
        """The terms that a cell may list: no blank node, date, number or class of OWL's own."""
        store = self.store
        found: Mask = ~np.isin(store.kinds, [terms.BLANK, terms.DATE]) & np.isnan(store.numbers)
        classes = np.flatnonzero(store.is_class)
        own = (terms.RDF, terms.RDFS, terms.OWL)
        found[[c for c in classes if store.terms[c].startswith(own, 1)]] = False
        found[list(self.hidden)] = False
        return found

    def of(self, ends: Indices, *, themselves: Mask) -> csr_array:
        """Return a matrix of ends by terms: each end's classes and, if `themselves`, the end."""
        size = len(self.store.terms)
        own = csr_array(
            (np.ones(len(ends), bool), ends, np.arange(len(ends) + 1)), (len(ends), size)
        )
        stated = own + self.types[ends]
        classes = np.unique(stated.indices[self.store.is_class[stated.indices]])
        above = [self.above(each) for each in classes.tolist()]
        pairs = np.repeat(classes, [*map(len, above)]), np.concatenate([classes[:0], *above])
        closure = csr_array((np.ones(len(pairs[0]), bool), pairs), (size, size))
        return stated @ closure + own.multiply((themselves & self.nameable[ends])[:, None]).tocsr()

    def above(self, term: int) -> list[int]:
        """Return the nameable classes at or above a class. A cycle makes its classes equal."""
        if term not in self._above:
            self._above[term] = [
                c for c in {term, *reach([term], self.parents)} if self.nameable[c]
            ]
        return self._above[term]

    def concept(self, term: int) -> str:
        return terms.concept_of(self.store.terms[term], bool(self.store.is_class[term]))

    def hierarchy(self, kept: Collection[int]) -> Hierarchy:
        """Return the links among these terms, with cycles cut as in a vocabulary."""
        concepts = {term: self.concept(term) for term in kept}
        starts, types = self.types.indptr, self.types.indices
        parents = {}
        for term, concept in concepts.items():
            stated = types[starts[term] : starts[term + 1]].tolist()
            own = self.parents.get(term, []) if self.store.is_class[term] else stated
            parents[concept] = {concepts[each] for each in own if each in concepts} - {concept}
        for child, parent in cycle_cuts(parents):
            parents[child].remove(parent)
        names = {concepts[term]: label for term, label in self.store.labels(kept).items()}
        links = {concept: tuple(lowest(parents[concept], parents)) for concept in sorted(parents)}
        return Hierarchy(links, dict(sorted(names.items())))


def lists_classes_only(found: Reach, classes: NodeClasses) -> bool:
    named = found.walks[:, classes.nameable[found.ends] & ~classes.store.is_class[found.ends]]
    if named.shape[1] <= MOST_LISTED:
        return False
    return bool(np.diff(named.indptr).max() > MOST_LISTED or named.nnz < 1.01 * named.shape[1])


def set_column(found: Reach, classes: NodeClasses, named: bool) -> tuple[pd.Series, list[int]]:
    """Return a column listing each row's path ends and their classes, and the nameable terms.

    A cell lists every class up to the top, so that it means the same to a model that has never
    seen the node, or its nearest class.
    """
    themselves = np.full(len(found.ends), named)
    held = found.walks.astype(bool) @ classes.of(found.ends, themselves=themselves)
    listed, places, nodes = np.unique(held.indices, return_inverse=True, return_counts=True)
    codes = [terms.cell_code(classes.concept(term)) for term in listed.tolist()]
    shared = listed[(nodes > 1) | classes.store.is_class[listed]]
    return _joined(held.indptr, places, codes), shared.tolist()


def code_column(found: Reach, store: Store) -> pd.Series:
    """Return cells that list the ends as codes: a value as it is, and a node by its IRI's end."""
    coded = store.kinds[found.ends] != terms.BLANK
    ends, walks = store.terms[found.ends[coded]], found.walks[:, coded]
    codes = [terms.local_name(t[1:]) if t[0] == terms.NODE else t[1:] for t in ends]
    return _joined(walks.indptr, walks.indices, codes)


def _joined(starts: Indices, places: Indices, codes: list[str]) -> pd.Series:
    """Return each row's codes in one text, in an order that does not depend on the file's."""
    distinct, ranks = np.unique(np.array(codes, object), return_inverse=True)
    shape = len(starts) - 1, len(distinct)
    rows = csr_array((np.ones(len(places), bool), ranks[places], starts.copy()), shape)
    rows.sum_duplicates()
    texts = pa.array(distinct, pa.large_string()).take(rows.indices)
    lists = pa.LargeListArray.from_arrays(rows.indptr.astype(np.int64), texts)
    return pd.Series(text_array(pc.binary_join(lists, pa.scalar(SEPARATOR, pa.large_string()))))


def number_columns(found: Reach, store: Store) -> Iterator[tuple[Measure, Floats | Indices]]:
    """Yield a path's numeric columns: counts of its ends, and their value or its summaries."""
    nodes, values = store.is_node[found.ends], store.numbers[found.ends]
    if nodes.any():
        yield "count", np.diff(found.walks[:, nodes].indptr)
    if not nodes.all():
        yield "values", found.walks[:, ~nodes].sum(axis=1).astype(np.int64)
    walks = found.walks[:, ~np.isnan(values)]
    if not walks.nnz:
        return
    numbers, filled = values[~np.isnan(values)][walks.indices], np.diff(walks.indptr) > 0

    def by_node(function: np.ufunc, entries: Floats) -> Floats:
        column = np.full(len(filled), np.nan)
        column[filled] = function.reduceat(entries, walks.indptr[:-1][filled])
        return column

    if walks.nnz == filled.sum():
        yield "value", by_node(np.minimum, numbers)
        return
    yield "least", by_node(np.minimum, numbers)
    yield "greatest", by_node(np.maximum, numbers)
    means = by_node(np.add, numbers * walks.data) / by_node(np.add, walks.data)
    means += abs(means) * MEAN_SLACK
    yield "mean", np.array([float(f"{mean:.{MEAN_DIGITS}g}") for mean in means.tolist()])
