"""What the classifiers share: their classes and probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from learner.data.examples import Floats
from learner.data.labels import Labels
from learner.errors import InputError
from ontokit.api.base import Features
from ontokit.api.rule_estimator import RuleEstimator
from ontokit.files import PathLike
from ontokit.outcomes.classes import Classes
from ontokit.outcomes.follow_up.arrays import is_survival_target, survival_target
from ontokit.outcomes.follow_up.kind import TimeToEvent
from ontokit.outcomes.follow_up.options import check_horizon
from ontokit.outcomes.targets import rarer_of, target_of
from ontokit.statistics.survival.concordance import concordance
from ontokit.tables.values import cell_text


@dataclass(kw_only=True, eq=False, repr=False)
class RuleClassifier(ClassifierMixin, RuleEstimator):  # type: ignore[misc]
    positive: object = None
    horizon: float | None = None

    @classmethod
    def from_file(cls, path: PathLike) -> Self:
        loaded = super().from_file(path)
        labels = _typed(loaded.predictor.model.target.classes)
        loaded.classes_, loaded._places = np.unique(labels, return_index=True)
        loaded.horizon = getattr(loaded.predictor.outcome, "horizon", None)
        return loaded

    def predict(self, X: Features) -> NDArray[Any]:
        """Return each row's class. With two classes, by the threshold chosen in training."""
        predicted = self._prediction(X).classes
        return np.asarray(self.classes_[np.argsort(self._places)[predicted]])

    def predict_proba(self, X: Features) -> Floats:
        """Return each row's probability of each of `classes_`."""
        return self._prediction(X).probabilities[:, self._places]

    def score(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy or, for a time to an event, the concordance up to the horizon."""
        if not isinstance(outcome := self.predictor.outcome, TimeToEvent):
            return float(super().score(X, y, sample_weight))
        timed, table = survival_target(y, outcome.horizon)
        follow_up, _ = timed.follow_up(table)
        weights = np.ones(len(follow_up.time)) if sample_weight is None else sample_weight
        risks = self._prediction(X).expected[:, 0]
        found = concordance(risks, follow_up, np.asarray(weights, float))
        return found.value if found else np.nan

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.horizon is not None:  # or cross-validation would try to stratify by y's classes
            tags.estimator_type = None
        return tags

    def _outcome(self, y: ArrayLike) -> tuple[Classes, Labels]:
        if self.horizon is not None or is_survival_target(y):
            timed, table = survival_target(y, self.horizon)
            check_horizon(timed, table)
            self.classes_, self._places = np.array([False, True]), np.arange(2)
            return timed, timed.read(table, np.arange(len(table)))
        name, positive = str(getattr(y, "name", None) or "y"), self.positive
        found, distinct = pd.factorize(
            y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
        )
        if (found < 0).any():
            raise InputError("Input y contains NaN. Leave out the rows whose class is not known.")
        # scikit-learn's scores take the classes to be sorted, whatever order a categorical has.
        self.classes_, places = np.unique(np.asarray(distinct), return_inverse=True)
        classes = places[found]
        check_classification_targets(self.classes_ if len(distinct) < 3 else self.classes_[classes])
        labels = described = tuple(map(cell_text, self.classes_))
        if len(labels) < 2:
            raise InputError("y has only one class. Rules need rows of two classes or more.")
        if positive is not None and (len(labels) > 2 or positive not in self.classes_.tolist()):
            raise InputError(
                f"positive={positive!r} must be one of two classes, and y has {labels}."
            )
        if len(labels) == 2:
            own = rarer_of(classes) if positive is None else self.classes_.tolist().index(positive)
            described = (labels[own],)
        self._places, target = np.arange(len(labels)), target_of(name, labels, described)
        outcome = Classes(target, positive is not None, True)
        return outcome, Labels(target, classes, np.arange(len(classes)))


def _typed(labels: Sequence[str]) -> NDArray[Any]:
    """Return class labels, which a model file keeps as text, as numbers or booleans if they are."""
    if {*labels} == {cell_text(False), cell_text(True)}:
        return np.array([label == cell_text(True) for label in labels])
    numbers = pd.to_numeric(np.array(labels, object), errors="coerce")
    same = [*map(cell_text, numbers)] == [*labels]
    typed: NDArray[Any] = numbers if same else np.array(labels, object)
    return typed
