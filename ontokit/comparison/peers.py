"""The models that rules are compared with: a forest and a lasso on every concept."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import log_loss

from learner.coverage.rollup import Graph, Rollup
from learner.data.examples import KNOWN, Examples, Floats, Indices, Mask, Sets
from learner.data.hierarchy import Hierarchy
from learner.data.splits import folds
from learner.ensemble.liblinear import fit_lasso
from learner.rules.threshold import best_threshold
from learner.settings import Settings
from ontokit.dataset.matrix import indicators, plain_columns
from ontokit.study.baselines import one_against_rest
from ontokit.study.fitting import Fold, Trial

TREES = 200
LEAF_ROWS = 3
# No tree draws more rows than this, or the forest would take most of a large comparison's time.
TREE_ROWS = 10_000
INNER_FOLDS = 3
# From this many rows on, one inner fold is enough to choose the penalty.
MANY_ROWS = 20_000
_PENALTIES = np.logspace(-2, 2, 9)
_DENSE_CELLS = 5_000_000


@dataclass(frozen=True)
class Columns:
    """Training and test matrices. Their columns and scaling come from the training rows alone."""

    train: sparse.csr_array
    test: sparse.csr_array
    patients: Indices
    weights: Floats | None = None
    """Both are of the training rows."""


class PeerFit(NamedTuple):
    risks: Floats
    """Of the test rows."""
    threshold: float
    size: int


@dataclass(frozen=True)
class Peer:
    """A comparator, such as a forest or a lasso, that is fitted once for each consequent."""

    fit: Callable[[Columns, Any, int], PeerFit]
    settings: Settings

    def __call__(self, fold: Fold) -> Trial:
        rows, labels, settings = fold.train, fold.complete, self.settings
        columns = columns_of(fold.examples, labels.patients, rows, fold.test, settings.min_depth)
        if labels.weights is not None:
            columns = replace(columns, weights=labels.weights / labels.weights.mean())
        outcomes = labels.outcomes if labels.target.is_number else labels.positive
        return one_against_rest(
            fold, lambda label: self.fit(columns, outcomes(label), settings.seed)
        )


def columns_of(
    examples: Examples, patients: Indices, train: Indices, test: Indices, min_depth: int
) -> Columns:
    """Return the plain columns and the concepts. `patients` are those of the `train` rows."""
    blocks = [sparse.csr_array(block) for block in _blocks(examples, train, min_depth)]
    whole = sparse.hstack(blocks, format="csr", dtype=np.float32)
    used = np.unique(whole[train].indices)
    whole = whole[:, used if len(used) else [0]]
    whole.indices, whole.indptr = sparse.safely_cast_index_arrays(whole)  # as scikit-learn needs
    return Columns(whole[train], whole[test], patients)


def _blocks(examples: Examples, train: Indices, min_depth: int) -> Iterator[Any]:
    yield from plain_columns(examples, train)
    for name in sorted(
        (a.name for a in examples.schema.attributes if a.holds_concepts), key=str.lower
    ):
        yield (examples[name].state != KNOWN)[:, None]
        yield _concepts(examples.sets(name), examples.schema.hierarchy, train, min_depth)


def _concepts(sets: Sets, hierarchy: Hierarchy, train: Indices, min_depth: int) -> Any:
    """Return a column for each concept that the rule learners could use, unless it is rare."""
    graph = Graph.above(sets.nodes, hierarchy)
    rollup = Rollup.of(sets.take(train), graph, min_depth)
    heads = rollup.heads[rollup.support >= LEAF_ROWS].tolist()
    return indicators(sets, hierarchy, [graph.nodes[head] for head in heads])


def fit_forest(columns: Columns, y: Mask | Floats, seed: int) -> PeerFit:
    """Fit a random forest. Its threshold is chosen on out-of-bag risks; its size is its leaves."""
    train, test, is_class = columns.train, columns.test, y.dtype == bool
    if np.prod(train.shape) <= _DENSE_CELLS:
        train, test = train.toarray(), test.toarray()
    forest = (RandomForestClassifier if is_class else RandomForestRegressor)(
        TREES,
        min_samples_leaf=LEAF_ROWS,
        max_features="sqrt",
        max_samples=min(len(y), TREE_ROWS),
        oob_score=is_class,
        random_state=seed,
    ).fit(train, y, columns.weights)
    size = sum(int(tree.get_n_leaves()) for tree in forest.estimators_)
    if not is_class:
        return PeerFit(forest.predict(test), np.inf, size)
    threshold = _threshold(forest.oob_decision_function_[:, 1], y.astype(bool))
    return PeerFit(forest.predict_proba(test)[:, 1], threshold, size)


def fit_logistic(columns: Columns, positive: Mask, seed: int) -> PeerFit:
    """Fit a lasso. Its penalty and threshold are chosen on inner folds; its size is its terms."""
    penalty, risks, truth = _validated(columns, positive, seed)
    model = _lasso(columns.train, positive, penalty, seed, columns.weights)
    size = int(np.count_nonzero(model.coef_))
    if not len(risks):
        risks, truth = model.predict_proba(columns.train)[:, 1], positive
    return PeerFit(model.predict_proba(columns.test)[:, 1], _threshold(risks, truth), size)


def _validated(columns: Columns, positive: Mask, seed: int) -> tuple[float, Floats, Mask]:
    """Weaken the penalty until the loss rises. Return the best C, with its held-out risks."""
    fold = folds(positive.astype(np.intp), columns.patients, INNER_FOLDS, seed)
    inner = [fold == k for k in range(1 if len(fold) >= MANY_ROWS else INNER_FOLDS)]
    inner = [held for held in inner if held.any() and len(set(positive[~held].tolist())) == 2]
    if not inner:
        return 1.0, np.zeros(0), np.zeros(0, bool)
    parts = [(columns.train[~held], positive[~held], columns.train[held]) for held in inner]
    truth = np.concatenate([positive[held] for held in inner])
    least, best = np.inf, (1.0, np.zeros(0), truth)
    for penalty in _PENALTIES.tolist():
        risks = np.concatenate(
            [_lasso(x, y, penalty, seed).predict_proba(held)[:, 1] for x, y, held in parts]
        )
        loss = log_loss(truth, risks, labels=[False, True])
        if loss < least:
            least, best = loss, (penalty, risks, truth)
        elif loss > 1.02 * least:
            break
    return best


def _lasso(
    columns: Any, positive: Mask, penalty: float, seed: int, weights: Floats | None = None
) -> Any:
    return fit_lasso(columns, positive, penalty, seed, bias_scale=10, steps=1000, counts=weights)


def _threshold(risks: Floats, positive: Mask) -> float:
    return best_threshold(risks, positive.astype(float), (~positive).astype(float))
