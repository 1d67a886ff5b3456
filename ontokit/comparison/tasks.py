"""One method on one split of one outcome: the unit of work for a thread or a cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from learner.data.examples import Examples, Floats, Indices, Mask
from learner.data.hierarchy import Hierarchy
from learner.data.labels import Labels
from learner.data.schema import Target
from learner.fit import learn_model
from learner.rules.given import GivenRules, with_attributes
from learner.rules.model import Model
from learner.rules.prediction import predict
from learner.settings import Settings
from ontokit.comparison.baselines import (
    Columns,
    columns_of,
    fit_comorbidities,
    fit_forest,
    fit_logistic,
)
from ontokit.statistics.resampling import Resampling
from ontokit.study.baselines import BASELINES, baseline_columns
from ontokit.study.figures import class_metrics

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
METRICS = {
    "auc": "AUC",
    "f1": "F1",
    "precision": "Precision",
    "recall": "Recall",
    "brier": "Brier",
}
PEERS = {"forest": fit_forest, "logistic": fit_logistic} | dict.fromkeys(
    BASELINES, fit_comorbidities
)


class FitTask(NamedTuple):
    outcome: int
    method: str
    split: int | None
    """None learns from every row, and tests on none."""


class FoldResult(NamedTuple):
    size: int
    model: Model | None
    """The rules of a rule learner, without their hierarchy."""
    metrics: dict[str, float]
    confusion: Indices
    """For each consequent: true positives, false positives, false negatives and true negatives."""


@dataclass(frozen=True)
class FitRunner:
    """All that the tasks of a comparison share. Call it with a task."""

    examples: Examples
    outcomes: Sequence[Labels]
    resampling: Resampling
    settings: Settings
    given: Sequence[GivenRules] = ()
    """For each outcome, the rules that were written by hand."""

    def __call__(self, task: FitTask) -> FoldResult:
        labels = self.outcomes[task.outcome]
        train, test = self.rows(task.outcome, task.split)
        fit = self._peer if task.method in PEERS else self._rules
        size, model, probabilities, predicted = fit(task, labels, train, test)
        own = _consequents(labels.target)
        called, positive = predicted[:, None] == own, labels.classes[test, None] == own
        cells = [called & positive, called & ~positive, ~called & positive, ~called & ~positive]
        weights = np.ones(len(test)) if labels.weights is None else labels.weights[test]
        metrics = _metrics(probabilities[:, own], called, positive, weights) if len(test) else {}
        return FoldResult(size, model, metrics, np.sum(cells, axis=1).T)

    def rows(self, outcome: int, split: int | None) -> tuple[Indices, Indices]:
        """Return the training and test rows, which are the same for every method."""
        classes, patients = self.outcomes[outcome].classes, self.outcomes[outcome].patients
        known = np.flatnonzero(classes >= 0)
        if split is None:
            return known, known[:0]
        held = self.resampling.tested(split, classes[known], patients[known])
        return known[~held], known[held]

    def _rules(
        self, task: FitTask, labels: Labels, train: Indices, test: Indices
    ) -> tuple[int, Model | None, Floats, Indices]:
        examples, method, given = self.examples, task.method, None
        if method == "rules":
            given = self.given[task.outcome]
            examples, method = with_attributes(examples, given.attributes), given.method
        if method == "aq21":
            examples = examples.under(replace(examples.schema, hierarchy=Hierarchy()))
        settings = replace(self.settings, method="aq" if method.startswith("aq21") else method)
        model = learn_model(examples.alone(train), labels.take(train), settings, given)
        prediction = predict(model, examples.take(test))
        rules = tuple(replace(rule, lifts=(), exception_rows=()) for rule in model.rules)
        bare = replace(model, rules=rules).with_hierarchy(Hierarchy())
        return len(rules), bare, prediction.probabilities, prediction.classes

    def _peer(
        self, task: FitTask, labels: Labels, train: Indices, test: Indices
    ) -> tuple[int, Model | None, Floats, Indices]:
        """Fit each consequent against the rest, and predict as the rule learners do."""
        if task.method in BASELINES:
            matrix = baseline_columns(task.method, self.examples, train)
            columns = Columns(matrix[train], matrix[test], labels.patients[train])
        else:
            columns = columns_of(
                self.examples, labels.patients, train, test, self.settings.min_depth
            )
        if labels.weights is not None:
            columns = replace(columns, weights=labels.weights[train] / labels.weights[train].mean())
        own = _consequents(labels.target)
        fits = [
            PEERS[task.method](columns, labels.classes[train] == k, self.settings.seed) for k in own
        ]
        size = sum(fit.size for fit in fits)
        risks = np.zeros((len(test), len(labels.target.classes)))
        risks[:, own] = np.transpose([fit.risks for fit in fits])
        if len(own) == 1:
            return size, None, risks, np.where(fits[0].risks >= fits[0].threshold, own, 1 - own)
        risks /= np.maximum(risks.sum(axis=1, keepdims=True), 1e-300)
        return size, None, risks, risks.argmax(axis=1)


def _consequents(target: Target) -> Indices:
    return np.array([target.classes.index(each.label) for each in target.consequents])


def _metrics(risks: Floats, called: Mask, positive: Mask, weights: Floats) -> dict[str, float]:
    """Average over the columns, which are the consequents. Calling no row has a precision of 0."""
    each = [
        class_metrics(*columns, weights)
        for columns in zip(risks.T, called.T, positive.T, strict=True)
    ]
    return {name: float(np.mean([found[name] or 0 for found in each])) for name in METRICS}
