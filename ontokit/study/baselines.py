"""What a model must beat: regressions on the plain columns, and on comorbidities."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from learner.data.examples import Examples, Floats
from learner.rules.threshold import best_threshold
from ontokit.dataset.indices import INDICES, PublishedIndex, description, diagnosis_sets
from ontokit.dataset.matrix import plain_columns
from ontokit.outcomes.kind import OutcomeKind, Truth
from ontokit.statistics.estimates import Linearised
from ontokit.statistics.metric import Measured, Metric
from ontokit.study.fitting import Fitter, Fold, Predictions, Trial

BASELINES = {
    "adjusted": "The adjusted columns alone",
    "plain": "The plain columns alone",
    "charlson": "Charlson's groups",
    "elixhauser": "Elixhauser's groups",
    "charlson-index": "Charlson's index alone",
    "charlson-quan": "Quan's Charlson index alone",
    "elixhauser-vw": "Van Walraven's index alone",
}


@dataclass(frozen=True)
class BaselineResult(Measured):
    """A baseline's AUC or R², and the model's `difference` from it on the same rows."""

    @property
    def low(self) -> float | None:
        return self.metrics["difference"].low

    @property
    def high(self) -> float | None:
        return self.metrics["difference"].high

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"low": self.low, "high": self.high}


@dataclass(frozen=True)
class Regression:
    """A baseline: a regression on fixed columns, and on plain attributes."""

    fixed: Any = None
    """A sparse matrix with every row."""
    plain: Sequence[str] | None = None
    """The plain attributes, or None for all."""

    def __call__(self, fold: Fold) -> Trial:
        blocks = [] if self.fixed is None else [self.fixed]
        if self.plain is None:
            blocks += fold.plain_columns
        else:
            blocks += plain_columns(fold.examples, fold.train, self.plain)
        matrix, (rows, labels) = sparse.hstack(blocks, "csr", np.float64), fold.complete
        train, test = matrix[rows], matrix[fold.test]

        size = int(np.count_nonzero(np.bincount(train.indices)))

        def fit(label: str) -> tuple[Floats, float, int]:
            model = fold.outcome.regression(train, labels, label)
            return model(test), threshold_for(model(train), fold, label), size

        return one_against_rest(fold, fit)


def baselines_for(examples: Examples, adjusted: Sequence[str] = ()) -> dict[str, Fitter]:
    """Return the baselines whose inputs the data has."""
    plain = {each.name for each in examples.schema.attributes if not each.holds_concepts}
    found: dict[str, Fitter] = {}
    if adjusted:
        found["adjusted"] = Regression(plain=adjusted)
    if plain - {*adjusted}:
        found["plain"] = Regression()
    if diagnosis_sets(examples):
        found["charlson"] = Regression(INDICES["charlson"].groups(examples)[1])
        found["elixhauser"] = Regression(INDICES["elixhauser-vw"].groups(examples)[1])
        for name, index in INDICES.items():
            points = sparse.csr_array(index.points(examples)[:, None])
            found["charlson-index" if name == "charlson" else name] = Regression(points, ())
    return found


def index_sentences(
    examples: Examples, given: PublishedIndex | None, baselines: Collection[str]
) -> tuple[str, ...]:
    """Say how the indices were worked out that serve as baselines, or as the `given` rules."""
    used = [*INDICES.values()] if "charlson" in baselines else [given] if given else []
    return description(used, examples) if used else ()


def threshold_for(risks: Floats, fold: Fold, label: str) -> float:
    """Return the threshold with the best F1 for these risks of the fold's `complete` rows."""
    labels = fold.complete[1]
    if labels.target.is_number:
        return np.inf
    positive = labels.positive(label)
    return best_threshold(risks, positive.astype(float), (~positive).astype(float))


def one_against_rest(fold: Fold, fit: Callable[[str], tuple[Floats, float, int]]) -> Trial:
    """Fit each consequent and join the results. `fit` returns predictions, threshold and size."""
    target = fold.labels.target
    columns, (threshold, *_), sizes = zip(*map(fit, fold.labels.described), strict=True)
    expected = np.transpose(columns)
    if len(columns) > 1:
        expected = expected / np.maximum(expected.sum(axis=1, keepdims=True), 1e-300)
        return Trial(Predictions(expected, expected.argmax(axis=1)), sum(sizes))
    own = 1 if target.is_number else target.classes.index(fold.labels.described[0])
    return Trial(Predictions(expected, np.where(columns[0] >= threshold, own, 1 - own)), sum(sizes))


def against_baseline(
    outcome: OutcomeKind, truths: Sequence[Truth], ours: Floats, theirs: Floats
) -> BaselineResult:
    """Compare two matrices of predictions row by row. With several classes, take their mean."""

    def main_figure(expected: Floats) -> Linearised | None:
        each = map(outcome.main_figure, truths, expected.T)
        parts = zip(*filter(None, each), strict=True)
        means = [np.mean(part, axis=0) for part in parts]
        return Linearised(float(means[0]), means[1]) if means else None

    def metric(found: Linearised | None, is_difference: bool) -> Metric:
        """The class with the fewest events limits the interval."""
        each = [outcome.main_metric(truth, found, is_difference) for truth in truths]
        return min(each, key=lambda metric: min(metric.counts))

    own, base = main_figure(ours), main_figure(theirs)
    gap = (
        Linearised(own.value - base.value, own.influence - base.influence) if own and base else None
    )
    main = metric(base, False)
    return BaselineResult(
        {main.name: main, "difference": replace(metric(gap, True), name="difference")}
    )
