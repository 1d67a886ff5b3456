"""Fit on some rows and predict for others. Every study and comparison goes through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from learner.constraints import NO_CONSTRAINTS, Constraints
from learner.data.examples import Examples, Floats, Indices
from learner.data.labels import Labels
from learner.fit import learn_model
from learner.rules.given import GivenRules
from learner.rules.model import Model
from learner.rules.prediction import predict
from learner.settings import Settings
from learner.threads import chunks, parallel
from ontokit.dataset.matrix import Patterns, plain_patterns
from ontokit.outcomes.kind import OutcomeKind

CHUNK_ROWS = 200_000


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
    def complete(self) -> Labels:
        """The training rows' labels, as any learner can take them."""
        return self.outcome.complete(self.examples, self.train, self.labels)

    @cached_property
    def plain(self) -> Patterns:
        """The plain attributes of all rows as numbers, scaled by the training rows."""
        return plain_patterns(self.examples, self.train)


Fitter = Callable[[Fold], Trial]


@dataclass(frozen=True)
class RuleFitter:
    """The whole procedure of a rule learner, with every choice that looks at the outcome."""

    settings: Settings
    given: GivenRules | None = None
    constraints: Constraints = NO_CONSTRAINTS

    def __call__(self, fold: Fold) -> Trial:
        model = self.fit(fold)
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

    def part(chunk: slice) -> Predictions:
        found = predict(model, examples.take(rows[chunk]), flexible=flexible)
        return Predictions(found.expected, found.classes)

    parts = parallel(part, chunks(len(rows), CHUNK_ROWS))
    return Predictions(*map(np.concatenate, zip(*parts, strict=True)))


def pooled(folds: Sequence[Fold], trials: Sequence[Trial]) -> Predictions:
    """Join the folds' predictions, in the order of their rows."""
    order = np.argsort(np.concatenate([fold.test for fold in folds]), kind="stable")
    columns = zip(*(trial.predictions for trial in trials), strict=True)
    return Predictions(*(np.concatenate(parts)[order] for parts in columns))
