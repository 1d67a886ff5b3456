"""Code columns as a matrix of concepts, for any other model."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from learner.data.hierarchy import Hierarchy
from learner.data.schema import Schema
from ontokit.api.base import Features, TableEstimator
from ontokit.api.parameters import documented
from ontokit.dataset.build import build_dataset
from ontokit.dataset.matrix import indicators
from ontokit.dataset.ontology import concept_label
from ontokit.dataset.spec import listed, split_options
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.mirror import split_node
from ontokit.tables import find_group


@documented
@dataclass(kw_only=True, eq=False, repr=False)
class ConceptEncoder(TransformerMixin, TableEstimator):  # type: ignore[misc]
    """Turn raw code columns into a sparse matrix of concepts and their ancestors.

    Codes are repaired and mapped as `learn` does it. A code that training never saw still counts
    under the ancestors that it shares with those that it saw. Other columns are left out: add
    them with scikit-learn's ``ColumnTransformer`` or ``make_union``.

    Parameters
    ----------
    codes : str or list of str, optional
        ``COLUMNS[:SYSTEM]``: the columns that together hold one set of codes, or a list of such
        sets. By default all columns are one set of ICD-9-CM codes.
    min_support : int
        The fewest training rows that a concept must have to get a column.

    Examples
    --------
    >>> X = pd.DataFrame({"dx1": ["428.0", "486"], "dx2": ["401.9", None]})
    >>> encoder = ontokit.ConceptEncoder(codes="dx*").fit(X)
    >>> row = encoder.transform(X).toarray()[1]
    >>> encoder.get_feature_names_out()[row == 1].tolist()[-2:]
    ['dx: Pneumonia and influenza (480-488)', 'dx: Pneumonia, organism unspecified (486)']
    """

    min_support: int = 1

    def fit(self, X: Features, y: ArrayLike | None = None) -> Self:
        """Map the codes, and find the concepts at and above them."""
        table, codes = self._table(X, reset=True), listed(self.codes or "*")
        groups = [find_group(each, table, system_column=self.system_column) for each in codes]
        used = {name for group in groups for name in (*group.columns, group.system_column)}
        spec, _ = split_options(self.get_params() | {"codes": codes, "min_support": None})
        dataset = build_dataset(
            spec.read(table[[n for n in table if n in used]]), (), spec, whole=False
        )
        ontology, examples = dataset.ontology, dataset.examples
        nameable = ontology.hierarchy.nameable
        attributes = tuple(a for a in examples.schema.attributes if a.kind == "set")
        self._concepts: dict[str, list[str]] = {}
        for attribute in attributes:
            sets = examples.sets(attribute.name)
            above = _concepts_above(list(sets.nodes), ontology.hierarchy)
            above = [node for node in above if nameable is None or node in nameable]
            support = indicators(sets, ontology.hierarchy, above).sum(axis=0)
            self._concepts[attribute.name] = np.array(above)[support >= self.min_support].tolist()
        whole = ontology.completed({c for concepts in self._concepts.values() for c in concepts})
        allowed = {n: own for n, own in whole.parents.items() if n not in ontology.excluded}
        self._schema = Schema(attributes, replace(whole, parents=allowed))
        self.table_encoder_ = dataset.encoder
        return self

    def transform(self, X: Features) -> sparse.csr_matrix:
        """Return a column of 0 and 1 for each concept."""
        check_is_fitted(self)
        warnings, table = InputWarnings(), self._table(X, reset=False)
        examples = self.table_encoder_.examples(self._schema, table, None, warnings)
        warnings.warn(listed(self.accept))
        blocks = [
            indicators(examples.sets(name), self._schema.hierarchy, concepts)
            for name, concepts in self._concepts.items()
        ]
        # A matrix, and not an array, has the narrow indices that scikit-learn's solvers need.
        return sparse.csr_matrix(sparse.hstack(blocks).tocoo(), dtype=np.float64)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the name of each column, as in ``dx: Heart failure (428)``."""
        check_is_fitted(self)
        named = [
            (f"{name}: {concept_label(self._schema.hierarchy, concept)}", concept)
            for name, concepts in self._concepts.items()
            for concept in concepts
        ]
        uses = Counter(name for name, _ in named)
        return np.array([n if uses[n] == 1 else f"{n} [{c}]" for n, c in named], object)


def _concepts_above(nodes: list[str], hierarchy: Hierarchy) -> list[str]:
    """Return the concepts above the nodes, without roots, and any code that has no concept."""
    return sorted(
        node
        for node in hierarchy.above(*nodes)
        if (not split_node(node) if hierarchy.parents.get(node) else node not in hierarchy.children)
    )
