"""One method on one split of one outcome: the unit of work for a thread or a cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from learner.data.examples import Examples, Indices
from learner.data.hierarchy import Hierarchy
from learner.rules.model import Model
from ontokit.outcomes.kind import OutcomeKind
from ontokit.statistics.metric import Metric
from ontokit.statistics.resampling import Resampling
from ontokit.study.baselines import BASELINES
from ontokit.study.fitting import Fitter, Fold, Predictions, Trial
from ontokit.study.rarity import Rare
from ontokit.study.rows import Sample

METHODS = {
    "aq21": "AQ21",
    "aq21-og": "AQ21-OG",
    "ensemble": "Rule ensemble",
    "score": "Points score",
    "rules": "Given rules",
    "forest": "Random forest",
    "logistic": "Logistic regression",
    **BASELINES,
}
RULE_METHODS = ("aq21", "aq21-og", "ensemble", "score", "rules")


class FitTask(NamedTuple):
    outcome: int
    method: str
    split: int | None
    """None learns from every row, and tests on none."""


class FoldResult(NamedTuple):
    size: int
    model: Model | None
    """The rules of a rule learner, without their hierarchy."""
    metrics: dict[str, Metric]
    """Each is the mean over the consequents."""
    confusion: Indices
    """For each class with rules: true and false positives, then false and true negatives."""


@dataclass(frozen=True)
class OnExamples:
    """A fitter that is given these `examples` in place of the fold's. The rows are the same."""

    fitter: Fitter
    examples: Examples

    def __call__(self, fold: Fold) -> Trial:
        return self.fitter(replace(fold, examples=self.examples))


@dataclass(frozen=True)
class Contest:
    """One outcome, on the rows where it is known, and the methods that compete to predict it."""

    outcome: OutcomeKind
    sample: Sample
    fitters: Mapping[str, Fitter]
    rare: Rare
    """The categories that no report may quote."""

    def fold(self, resampling: Resampling, split: int | None) -> Fold:
        """Return a split's rows, which are the same for every method."""
        labels = self.sample.labels
        held = np.zeros(len(labels.classes), bool)
        if split is not None:
            held = resampling.tested(split, labels.strata, labels.patients)
        return self.sample.fold(self.outcome, held)


@dataclass(frozen=True)
class FitRunner:
    """All that the tasks of a comparison share. Call it with a task."""

    contests: Sequence[Contest]
    resampling: Resampling

    def __call__(self, task: FitTask) -> FoldResult:
        contest = self.contests[task.outcome]
        fold = contest.fold(self.resampling, task.split)
        predictions, size, model = contest.fitters[task.method](fold)
        if model:
            rules = tuple(replace(rule, lifts=(), exception_rows=()) for rule in model.rules)
            model = replace(model, rules=rules).with_hierarchy(Hierarchy())
        if task.split is None:
            return FoldResult(size, model, {}, fold.test)
        return FoldResult(size, model, *_measured(contest, fold.test, predictions))


@dataclass(frozen=True)
class WithoutHierarchy:
    """A learner that sees each code alone."""

    fitter: Fitter

    def __call__(self, fold: Fold) -> Trial:
        flat = fold.examples.under(replace(fold.examples.schema, hierarchy=Hierarchy()))
        return self.fitter(replace(fold, examples=flat))


def _measured(
    contest: Contest, rows: Indices, predictions: Predictions
) -> tuple[dict[str, Metric], Indices]:
    outcome, figures, confusion = contest.outcome, [], []
    for whole, expected in zip(contest.sample.truths(), predictions.expected.T, strict=True):
        truth = whole.take(rows)
        truth = replace(
            truth, labels=outcome.to_measure(truth.labels, lambda: predictions.expected)
        )
        called, positive = truth.called(predictions.classes), truth.positive
        figures.append(outcome.measure(truth, expected, called).metrics)
        if outcome.target.classes:
            confusion.append(np.bincount(2 * ~called + ~positive, minlength=4))

    def mean(name: str) -> Metric:
        """Calling no row has a precision of 0. Any other figure that is missing stays so."""
        each = [own[name] for own in figures]
        values = [0 if m.is_ratio and m.estimate is None else m.estimate for m in each]
        known = [value for value in values if value is not None]
        return replace(each[0], estimate=float(np.mean(known)) if known else None, counts=())

    return {name: mean(name) for name in outcome.compared}, np.array(confusion, np.intp)
