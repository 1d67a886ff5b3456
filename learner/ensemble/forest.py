"""A random forest, and a rule from every path to one of its upper nodes."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from learner.coverage import kernels
from learner.coverage.encoding import Encoding
from learner.data.examples import Floats, Indices, Mask
from learner.data.schema import Attribute
from learner.regression.fits import TrainingSet
from learner.regression.terms import FEWEST_ROWS, distinct
from learner.rules.conditions import Among, Condition, Conjunction, Has, is_absence
from learner.settings import Settings

MOST_ROWS = 10_000
ROWS_PER_TREE = 2_000
MOST_CONCEPTS = 200
MOST_VALUES = 32
MOST_PATHS = 64


class ForestInput(NamedTuple):
    """An input of the forest: ranks from 0, NaN if unknown, and the two sides of each cut."""

    ranks: Floats
    sides: Sequence[tuple[Condition, Condition]]


class Forest:
    """A forest on up to MOST_ROWS of a sample's rows. Its rules come from the trees' tops."""

    def __init__(self, sample: TrainingSet, trees: int, settings: Settings) -> None:
        from sklearn.ensemble import RandomForestClassifier  # slow to load, and not always needed

        factory, encoding = sample.factory, sample.factory.encoding
        self.rows = _drawn_rows(sample, settings.seed)
        self._positive, self._weights = encoding.positive[self.rows], sample.weights[self.rows]
        unequal = self._weights if np.ptp(self._weights) else None
        rows, depth = np.flatnonzero(self.rows), factory.max_conditions
        columns = [column for column in _columns(sample, rows) if column.sides]
        # scikit-learn needs a column, even if no attribute varies.
        ranks = [column.ranks for column in columns] or [np.zeros(len(rows))]
        self._ranks = np.array(ranks, np.float32).T
        self._forest = RandomForestClassifier(
            trees,
            max_depth=depth if settings.source == "forest" else None,
            min_samples_leaf=FEWEST_ROWS,
            max_samples=min(len(rows), ROWS_PER_TREE),
            random_state=settings.seed,
            n_jobs=settings.jobs,
        ).fit(self._ranks, self._positive, sample_weight=unequal)
        paths = (_paths(tree.tree_, columns, depth) for tree in self._forest.estimators_)
        terms = (factory.rule(path) for each in paths for path in islice(each, MOST_PATHS))
        rules = [term for term in terms if term]
        # Of a condition and its complement, the one that singles out fewer rows reads better.
        rules.sort(key=lambda rule: sum(encoding.count(rule.bits)))
        self.rules = distinct(rules)

    def risks(self) -> Floats:
        """Return a calibrated risk for each row that the forest saw, and 0 for the others."""
        votes = np.array(
            [tree.tree_.predict(self._ranks)[:, -1] for tree in self._forest.estimators_]
        )
        unseen = np.ones_like(votes)
        for tree, bag in enumerate(self._forest.estimators_samples_):
            unseen[tree, bag] = 0
        rate = np.average(self._positive, weights=self._weights)
        out_of_bag = ((votes * unseen).sum(axis=0) + rate) / (unseen.sum(axis=0) + 1)
        risks = np.zeros(len(self.rows))
        # In-bag votes overfit and out-of-bag votes are noisy, so take their mean.
        risks[self.rows] = _calibrated(
            (votes.mean(axis=0) + out_of_bag) / 2, out_of_bag, self._positive, self._weights
        )
        return risks


def _calibrated(votes: Floats, out_of_bag: Floats, positive: Mask, weights: Floats) -> Floats:
    """Return risks from the votes, with the out-of-bag calibration slope and the observed mean."""
    from scipy.optimize import brentq
    from sklearn.linear_model import LogisticRegression

    rate = np.average(positive, weights=weights)
    least = min(rate, 1 - rate) / 20
    eta, unseen = (logit(np.clip(each, least, 1 - least)) for each in (votes, out_of_bag))
    slope = LogisticRegression(C=10).fit(unseen[:, None], positive, weights).coef_[0, 0]
    eta = max(slope, 0) * (eta - eta.mean())
    reach = abs(eta).max() + abs(logit(rate)) + 1
    shift = brentq(lambda shift: (expit(eta + shift) - rate) @ weights, -reach, reach)
    risks: Floats = expit(eta + shift)
    return risks


def _drawn_rows(sample: TrainingSet, seed: int) -> Mask:
    """Choose up to MOST_ROWS of the sample's rows, keeping as many of the rarer class as can be."""
    positive, random = sample.factory.encoding.positive, np.random.default_rng(seed)
    rare, common = sorted((np.flatnonzero(sample.rows & s) for s in (positive, ~positive)), key=len)
    rare = random.permutation(rare)[: MOST_ROWS // 2]
    drawn = np.zeros(len(positive), bool)
    drawn[rare] = drawn[random.permutation(common)[: MOST_ROWS - len(rare)]] = True
    return drawn


def _paths(tree: Any, columns: Sequence[ForestInput], depth: int) -> Iterator[Conjunction]:
    """Yield the path to each node down to this depth, the shorter ones first."""
    children = list(zip(tree.children_left.tolist(), tree.children_right.tolist(), strict=True))
    queue: deque[tuple[int, Conjunction, int]] = deque([(0, (), 0)])
    while queue:
        node, path, level = queue.popleft()
        if level == depth or children[node][0] < 0:
            continue
        sides, cut = columns[tree.feature[node]].sides, tree.threshold[node]
        # Parting the known from the unknown is no condition, so both branches go on without one.
        steps = [(side,) for side in sides[int(cut)]] if cut < len(sides) else [(), ()]
        for child, step in zip(children[node], steps, strict=True):
            # Trees peel off one concept after another. A rule keeps only the last absence.
            earlier = [c for c in path if not (is_absence(c) and any(map(is_absence, step)))]
            yield (*earlier, *step)
            queue.append((child, (*earlier, *step), level + 1))


def _columns(sample: TrainingSet, rows: Indices) -> Iterator[ForestInput]:
    encoding = sample.factory.encoding
    for attribute in encoding.schema.attributes:
        if attribute.holds_concepts:
            continue
        values = encoding.examples.values(attribute.name).take(rows).values
        if attribute.kind == "numeric":
            cuts = encoding.cuts[attribute.name]
            ranks = np.searchsorted([cut.above for cut in cuts], values, side="right")
            sides = [cut.sides(attribute.name) for cut in cuts]
            yield ForestInput(np.where(np.isnan(values), np.nan, ranks), sides)
        else:
            yield _categories(attribute, values, encoding.positive[rows])
    position = encoding.position_of[rows]
    for concept in _strongest_concepts(encoding, sample.bits):
        met = np.unpackbits(encoding.cover(concept).view(np.uint8), bitorder="little")[position]
        yield ForestInput(met.astype(float), [(replace(concept, present=False), concept)])


def _categories(attribute: Attribute, values: Floats, positive: Mask) -> ForestInput:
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

    sides = [(among(order[:at]), among(order[at:])) for at in range(1, len(order))]
    return ForestInput(ranks, sides)


def _strongest_concepts(encoding: Encoding, rows: kernels.Bits) -> list[Has]:
    """Return the concepts, at any level, that alone say the most about the class."""
    counts = kernels.count_columns(encoding.covers, rows)
    positives, negatives = encoding.count(rows)
    evidence = kernels.evidences(counts, positives, negatives)
    evidence += kernels.evidences(counts[:, ::-1].copy(), negatives, positives)
    ranked = (encoding.literals[column] for column in np.argsort(-evidence, kind="stable"))
    return [c for c in ranked if isinstance(c, Has) and c.present][:MOST_CONCEPTS]
