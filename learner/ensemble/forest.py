"""Harvest a rule from every path to a node of a random forest of short trees."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from learner import kernels
from learner.conditions import Among, Condition, Conjunction, Has
from learner.encoding import Encoding
from learner.ensemble.logistic import Sample
from learner.ensemble.terms import FEWEST_ROWS, Term, distinct, is_absence
from learner.examples import Floats, Indices, Mask
from learner.schema import Attribute

TREES = 100
FEATURES = "sqrt"
MOST_ROWS = 10_000
MOST_CONCEPTS = 200
MOST_VALUES = 32
ROWS_PER_TREE = 2_000


class Column(NamedTuple):
    """An input of the forest: ranks from 0, NaN if unknown, and the two sides of each cut."""

    ranks: Floats
    sides: Sequence[tuple[Condition, Condition]]


def forest_rows(sample: Sample, seed: int) -> Mask:
    """Choose up to MOST_ROWS of the sample's rows, sparing the rarer class."""
    positive, random = sample.vocabulary.encoding.positive, np.random.default_rng(seed)
    rare, common = sorted((np.flatnonzero(sample.rows & s) for s in (positive, ~positive)), key=len)
    rare = random.permutation(rare)[: MOST_ROWS // 2]
    chosen = np.zeros(len(positive), bool)
    chosen[rare] = chosen[random.permutation(common)[: MOST_ROWS - len(rare)]] = True
    return chosen


def harvest(sample: Sample, chosen: Mask, seed: int, jobs: int = 1) -> list[Term]:
    """Grow the forest on the chosen rows, and return its distinct rules."""
    rows = np.flatnonzero(chosen)
    vocabulary, encoding = sample.vocabulary, sample.vocabulary.encoding
    columns = [column for column in _columns(sample, rows) if column.sides]
    if not columns:
        return []
    forest = RandomForestClassifier(
        TREES,
        max_depth=vocabulary.max_conditions,
        max_leaf_nodes=16,
        max_features=FEATURES,
        min_samples_leaf=FEWEST_ROWS,
        max_samples=min(len(rows), ROWS_PER_TREE),
        random_state=seed,
        n_jobs=jobs,
    )
    forest.fit(np.array([c.ranks for c in columns], np.float32).T, encoding.positive[rows])
    paths = (path for tree in forest.estimators_ for path in _paths(tree.tree_, columns))
    rules = [rule for rule in map(vocabulary.rule, paths) if rule]
    # Of a condition and its complement, the one that singles out fewer rows reads better.
    return distinct(sorted(rules, key=lambda rule: sum(encoding.count(rule.bits))))


def _paths(
    tree: Any, columns: Sequence[Column], node: int = 0, path: Conjunction = ()
) -> Iterator[Conjunction]:
    if tree.children_left[node] < 0:
        return
    sides, threshold = columns[tree.feature[node]].sides, tree.threshold[node]
    # A split of the known from the unknown is no condition, so its branches go on without one.
    steps = [(side,) for side in sides[int(threshold)]] if threshold < len(sides) else [(), ()]
    for child, step in zip((tree.children_left, tree.children_right), steps, strict=True):
        # Trees peel off one concept after another. A rule keeps only the last absence.
        earlier = [c for c in path if not (is_absence(c) and any(map(is_absence, step)))]
        yield (*earlier, *step)
        yield from _paths(tree, columns, child[node], (*earlier, *step))


def _columns(sample: Sample, rows: Indices) -> Iterator[Column]:
    encoding = sample.vocabulary.encoding
    for attribute in encoding.schema.attributes:
        if attribute.holds_concepts:
            continue
        values = encoding.examples.values(attribute.name).values[rows]
        if attribute.kind == "numeric":
            cuts = encoding.cuts[attribute.name]
            ranks = np.searchsorted([cut.above for cut in cuts], values, side="right")
            sides = [cut.sides(attribute.name) for cut in cuts]
            yield Column(np.where(np.isnan(values), np.nan, ranks), sides)
        else:
            yield _categories(attribute, values, encoding.positive[rows])
    position = np.argsort(encoding.row_at, kind="stable")[-encoding.examples.size :][rows]
    for concept in _telling_concepts(encoding, sample.bits):
        ranks = np.unpackbits(encoding.cover(concept).view(np.uint8), bitorder="little")[position]
        yield Column(ranks, [(Has(concept.attribute, concept.concept, present=False), concept)])


def _categories(attribute: Attribute, values: Floats, positive: Mask) -> Column:
    """Rank nominal values by their rate of positives: the best split is then a cut (Breiman)."""
    known = values >= 0
    codes, size = values[known].astype(np.intp), len(attribute.domain)
    order = np.arange(size)
    if attribute.kind == "nominal":
        counts = np.bincount(codes, minlength=size)
        rates = (np.bincount(codes, positive[known], size) + positive.mean()) / (counts + 1)
        common = np.argsort(-counts, kind="stable")[: min(MOST_VALUES, np.count_nonzero(counts))]
        order = common[np.argsort(rates[common], kind="stable")]
    rank, ranks = np.full(size, np.nan), np.full(len(values), np.nan)
    rank[order] = np.arange(len(order))
    ranks[known] = rank[codes]

    def among(indices: Indices) -> Among:
        return Among(attribute.name, tuple(attribute.domain[index] for index in sorted(indices)))

    return Column(ranks, [(among(order[:at]), among(order[at:])) for at in range(1, len(order))])


def _telling_concepts(encoding: Encoding, rows: kernels.Bits) -> list[Has]:
    """Return the concepts, at any level, that alone say the most about the class."""
    counts, (positives, negatives) = (
        kernels.count_columns(encoding.covers, rows),
        encoding.count(rows),
    )
    evidence = kernels.evidences(counts, positives, negatives)
    evidence += kernels.evidences(counts[:, ::-1].copy(), negatives, positives)
    ranked = (encoding.literals[column] for column in np.argsort(-evidence, kind="stable"))
    return [c for c in ranked if isinstance(c, Has) and c.present][:MOST_CONCEPTS]
