"""Fit on some rows and predict for others. Every study and comparison goes through here."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from learner.constraints import NO_CONSTRAINTS, Constraints
from learner.data.examples import Examples, Floats, Indices
from learner.data.labels import Labels
from learner.fit import learn_model
from learner.rules.given import GivenRules
from learner.rules.model import Model
from learner.rules.prediction import predict
from learner.settings import Settings
from ontokit.dataset.matrix import plain_columns
from ontokit.outcomes.kind import OutcomeKind

CHUNK_ROWS = 500_000


class Predictions(NamedTuple):
    expected: Floats
    """Rows by consequents: the risk, or the expected number."""
    classes: Indices
    """The class that is predicted for each row."""


class Trial(NamedTuple):
    """What was fitted on a fold's training rows, and what it predicts for the test rows."""

    predictions: Predictions
    size: int
    """Its rules, terms or leaves."""
    model: Model | None = None


@dataclass(frozen=True)
class Fold:
    """Rows to learn from, and rows to predict for. Only the former's outcomes are here."""

    outcome: OutcomeKind
    examples: Examples
    train: Indices
    test: Indices
    labels: Labels
    """Those of the rows in `train`."""

    @cached_property
    def complete(self) -> tuple[Indices, Labels]:
        """The training rows and their labels, as any learner can take them."""
        rows, labels = self.outcome.complete(self.examples.take(self.train), self.labels)
        return self.train[rows], labels

    @cached_property
    def plain_columns(self) -> list[Any]:
        """The plain attributes of all rows as numbers, scaled by the training rows."""
        return [*plain_columns(self.examples, self.train)]


Fitter = Callable[[Fold], Trial]


@dataclass(frozen=True)
class RuleFitter:
    """The whole procedure of a rule learner, with every choice that looks at the outcome."""

    settings: Settings
    given: GivenRules | None = None
    constraints: Constraints = NO_CONSTRAINTS

    def __call__(self, fold: Fold) -> Trial:
        model = self.fit(fold)
        if len(fold.train) > CHUNK_ROWS:
            gc.collect()  # the search's arrays lie in reference cycles, and are large
        return Trial(predictions_of(model, fold.examples, fold.test), len(model.rules), model)

    def fit(self, fold: Fold) -> Model:
        # A given rule may name a category that only the other rows have.
        examples = (fold.examples.take if self.given else fold.examples.alone)(fold.train)
        learn = partial(
            learn_model, settings=self.settings, given=self.given, constraints=self.constraints
        )
        return fold.outcome.fit(learn, examples, fold.labels)


def predictions_of(
    model: Model, examples: Examples, rows: Indices, flexible: bool = False
) -> Predictions:
    """Apply a model to these rows, a part at a time."""
    parts = [Predictions(np.zeros((0, len(model.target.consequents))), rows[:0])]
    for start in range(0, len(rows), CHUNK_ROWS):
        found = predict(model, examples.take(rows[start : start + CHUNK_ROWS]), flexible=flexible)
        parts.append(Predictions(found.expected, found.classes))
    return Predictions(*map(np.concatenate, zip(*parts, strict=True)))


def pooled(folds: Sequence[Fold], trials: Sequence[Trial]) -> Predictions:
    """Join the folds' predictions, in the order of their rows."""
    order = np.argsort(np.concatenate([fold.test for fold in folds]))
    columns = zip(*(trial.predictions for trial in trials), strict=True)
    return Predictions(*(np.concatenate(parts)[order] for parts in columns))
