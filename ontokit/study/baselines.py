"""What a model must beat: regressions on the plain columns, and on comorbidities."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from learner.data.examples import Examples, Floats
from learner.rules.threshold import best_threshold
from learner.threads import parallel
from ontokit.dataset.indices import INDICES, PublishedIndex, description, diagnosis_sets
from ontokit.dataset.matrix import Patterns, plain_patterns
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

    fixed: Callable[[Examples], Patterns] | None = None
    plain: Sequence[str] | None = None
    """The plain attributes, or None for all."""

    def __call__(self, fold: Fold) -> Trial:
        (matrix, places), labels = self._columns(fold), fold.complete
        train, test = places[fold.train], places[fold.test]
        rows = np.bincount(train, minlength=matrix.shape[0])
        seen = np.flatnonzero(rows)
        size = int(np.count_nonzero(np.bincount(matrix[seen].indices)))

        def fit(label: str) -> tuple[Floats, float, int]:
            expected = fold.outcome.regression(matrix, train, labels, label)
            p = np.bincount(train[labels.positive(label)], minlength=len(rows))[seen]
            is_number = labels.target.is_number
            threshold = np.inf if is_number else best_threshold(expected[seen], p, rows[seen] - p)
            return expected[test], threshold, size

        return one_against_rest(fold, fit)

    def _columns(self, fold: Fold) -> Patterns:
        blocks = [] if self.fixed is None else [self.fixed(fold.examples)]
        if self.plain is None:
            blocks.append(fold.plain)
        elif self.plain:
            blocks.append(plain_patterns(fold.examples, fold.train, self.plain))
        return reduce(Patterns.beside, blocks)


def baselines_for(examples: Examples, adjusted: Sequence[str] = ()) -> dict[str, Fitter]:
    """Return the baselines whose inputs the data has."""
    plain = {each.name for each in examples.schema.attributes if not each.holds_concepts}
    found: dict[str, Fitter] = {}
    if adjusted:
        found["adjusted"] = Regression(plain=adjusted)
    if plain - {*adjusted}:
        found["plain"] = Regression()
    if diagnosis_sets(examples):
        found["charlson"] = Regression(INDICES["charlson"].groups)
        found["elixhauser"] = Regression(INDICES["elixhauser-vw"].groups)
        for name, index in INDICES.items():
            found["charlson-index" if name == "charlson" else name] = Regression(index.points, ())
    return found


def index_sentences(
    examples: Examples, given: PublishedIndex | None, baselines: Collection[str]
) -> tuple[str, ...]:
    """Say how the indices were worked out that serve as baselines, or as the `given` rules."""
    used = [*INDICES.values()] if "charlson" in baselines else [given] if given else []
    return description(used, examples) if used else ()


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


def against_baselines(
    outcome: OutcomeKind, truths: Sequence[Truth], ours: Floats, theirs: Mapping[str, Floats]
) -> dict[str, BaselineResult]:
    """Compare matrices of predictions row by row. With several classes, take their mean."""

    def main_figure(expected: Floats) -> Linearised | None:
        each = map(outcome.main_figure, truths, expected.T)
        parts = zip(*filter(None, each), strict=True)
        means: list[Any] = [sum(part) / len(part) for part in parts]
        return Linearised(float(means[0]), means[1]) if means else None

    def metric(found: Linearised | None, is_difference: bool) -> Metric:
        """The class with the fewest events limits the interval."""
        each = [outcome.main_metric(truth, found, is_difference) for truth in truths]
        return min(each, key=lambda metric: min(metric.counts))

    def result(expected: Floats) -> BaselineResult:
        base, gap = main_figure(expected), None
        if own and base:
            gap = Linearised(own.value - base.value, own.influence - base.influence)
        main, difference = metric(base, False), replace(metric(gap, True), name="difference")
        return BaselineResult({main.name: main, "difference": difference})

    own = main_figure(ours) if theirs else None
    return dict(zip(theirs, parallel(result, theirs.values()), strict=True))
