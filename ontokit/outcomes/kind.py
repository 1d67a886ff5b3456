"""What a kind of outcome must say, so that studies, reports and exports are written once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from learner.data.examples import Examples, Floats, Indices, Mask
from learner.data.labels import Labels
from learner.data.schema import Target
from learner.rules.model import Model
from ontokit.statistics.classification import OperatingPoint, bins_of
from ontokit.statistics.estimates import Linearised
from ontokit.statistics.metric import Count, Measured, Metric, Observed, Private
from ontokit.statistics.sampling import Sampling, distinct
from ontokit.statistics.survival.incidence import CurvePoint

CALIBRATION_BINS = 10
Learn = Callable[[Examples, Labels], Model]


@dataclass(frozen=True)
class Truth:
    """The observed outcomes of some rows and their sampling, for one consequent."""

    labels: Labels
    sampling: Sampling
    label: str

    @property
    def positive(self) -> Mask:
        return self.labels.positive(self.label)

    @property
    def values(self) -> Floats:
        """Each row's number or, for a class, 1 or 0."""
        return self.labels.outcomes(self.label)

    def called(self, classes: Indices) -> Mask:
        """Say for each row whether its predicted class is this one. A number has none."""
        names = self.labels.target.classes
        return np.asarray(classes == (names.index(self.label) if names else -1))

    def take(self, rows: Indices) -> "Truth":
        return Truth(self.labels.take(rows), self.sampling.take(rows), self.label)


@dataclass(frozen=True)
class Bin:
    """Rows with like predictions: their mean prediction, and what was observed."""

    predicted: Metric
    observed: Observed
    weight: Private[float | None] = None
    """For a survey, the bin's share of all the weight."""

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"predicted": self.predicted.estimate}


@dataclass(frozen=True)
class Figures(Measured):
    """How well one consequent is predicted on some rows. The first metric is the main one."""

    base: Observed
    predicted: Observed | None = None
    """The rows that were predicted to be of this class."""
    calibration: tuple[Bin, ...] = field(default=(), repr=False)
    """From low to high."""
    curve: tuple[Bin, ...] = field(default=(), repr=False)
    """Finer bins, from high to low."""
    roc: tuple[OperatingPoint, ...] = field(default=(), repr=False)
    decision_curve: tuple[OperatingPoint, ...] = field(default=(), repr=False)
    label: str = ""

    @property
    def main(self) -> Metric:
        return next(iter(self.metrics.values()))

    @property
    def mean_prediction(self) -> Metric:
        return self.metrics[_mean_name(self.base)]

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in super().to_json().items() if key != "roc"}


class ChanceTest(NamedTuple):
    """The evidence that predictions rank independent rows better than chance does."""

    p_value: float
    has_enough: bool
    """Whether there are enough patients to judge by."""
    rules_out: bool
    """Whether the evidence rules out a ranking that is good enough to be of any use."""


@dataclass(frozen=True)
class OutcomeKind(ABC):
    """How one kind of outcome is read, fitted and measured. Its fields are in model.json."""

    target: Target

    methods: ClassVar[tuple[str, ...]]
    """The methods that can learn it. The first is the default."""
    quantity: ClassVar[str]
    """What is predicted, in a word or two."""
    compared: ClassVar[tuple[str, ...]]
    """The metrics that `compare` gives. The first two are its headlines."""

    @property
    def columns(self) -> list[str]:
        """The columns that hold the outcome, and so are no predictors."""
        return [*dict.fromkeys(column for column, _ in self.target.consequents[0].terms)]

    @property
    @abstractmethod
    def name(self) -> str:
        """The outcome as a heading gives it, such as "died = yes"."""

    @abstractmethod
    def level_words(self, label: str) -> str:
        """Return what is predicted of a consequent, such as "risk that died is yes"."""

    @abstractmethod
    def read(self, table: pd.DataFrame, patients: Indices) -> Labels:
        """Return each row's outcome. Its class is -1 where that is not known."""

    def complete(self, examples: Examples, rows: Indices, labels: Labels) -> Labels:
        """Return the labels of these training rows, with any censoring turned into weights."""
        return labels

    def fit(self, learn: Learn, examples: Examples, labels: Labels) -> Model:
        """Return the model that `learn` finds for this outcome on these training rows."""
        return learn(examples, labels)

    @abstractmethod
    def regression(self, columns: Any, rows: Indices, labels: Labels, label: str) -> Floats:
        """Fit a baseline to these `rows` of a sparse matrix, and predict for all its rows."""

    @abstractmethod
    def results(self, classes: Indices, expected: Floats) -> dict[str, Any]:
        """Return the first columns that `predict` writes. `expected` is rows by consequents."""

    @abstractmethod
    def observe(self, truth: Truth) -> Observed:
        """Return the risk or the mean among these rows."""

    def to_measure(self, labels: Labels, predict: Callable[[], Floats]) -> Labels:
        """Return the labels to measure a model on. `predict` gives its rows by consequents."""
        return labels

    def over_time(self, truth: Truth) -> tuple[CurvePoint, ...]:
        """Return how the risk among these rows rises with time, if the outcome has one."""
        return ()

    @abstractmethod
    def measure(self, truth: Truth, expected: Floats, called: Mask) -> Figures:
        """Return the figures of predictions, without their curves."""

    def with_curves(self, figures: Figures, truth: Truth, expected: Floats) -> Figures:
        """Add what the plots are drawn from."""
        bins = bins_of(expected, CALIBRATION_BINS)
        return replace(figures, calibration=self.observe_bins(truth, expected, bins))

    def overall(
        self, truths: Sequence[Truth], figures: Sequence[Figures], called: Indices
    ) -> list[Metric]:
        """Return the metrics of all consequents together. `called` has the predicted classes."""
        return []

    @abstractmethod
    def main_figure(self, truth: Truth, expected: Floats) -> Linearised | None:
        """Return the figure by which the model and the baselines are compared."""

    @abstractmethod
    def main_metric(self, truth: Truth, found: Linearised | None, is_difference: bool) -> Metric:
        """Give a `main_figure`, or the difference of two, its interval."""

    @abstractmethod
    def effects(self, truth: Truth, terms: Any, binary: Mask) -> list[list[Metric]]:
        """Return each rule's adjusted effects. `terms` is a sparse matrix of rows by rules."""

    @abstractmethod
    def against_chance(self, truth: Truth, expected: Floats) -> ChanceTest:
        """Test the ranking. No patient has two of these rows."""

    @abstractmethod
    def patients_needed(self, base: Observed, terms: int) -> int | None:
        """Return about how many patients it takes to develop a model of this many terms."""

    def fewest_patients(self, labels: Labels) -> int:
        """Return the patients on the smaller side of the outcome, which limit what a test shows."""
        sides = (labels.patients[labels.classes == k] for k in range(len(self.target.classes)))
        return min(distinct(side) for side in sides)

    def table_one_groups(self, labels: Labels) -> dict[str, Mask]:
        """Return the columns that Table 1 has for the outcome."""
        return {}

    def facts(self, truth: Truth) -> dict[str, Count | Metric]:
        """Return further figures by name, for the flow of patients and the methods paragraph."""
        return {}

    @abstractmethod
    def methods_sentences(self, is_tested: bool) -> list[str]:
        """Return what a methods paragraph says of this kind's fit, and of its figures."""

    def mean_prediction(self, truth: Truth, expected: Floats, base: Observed) -> Metric:
        """Return the mean of the predictions, in the form of what was observed."""
        sampling, level = truth.sampling, base.level
        mean = float(np.average(expected, weights=sampling.weights))
        name, title = _mean_name(base), "Mean prediction"
        return Metric(
            name,
            title,
            mean,
            counts=level.counts,
            is_percent=level.is_percent,
            decimals=level.decimals,
            in_subgroups=True,
        )

    def observe_bins(
        self, truth: Truth, expected: Floats, bins: Sequence[Indices]
    ) -> tuple[Bin, ...]:
        """Return what was predicted and observed in each of these groups of rows."""
        total, found = truth.sampling.weights.sum(), []
        for rows in bins:
            own = truth.take(rows)
            observed = self.observe(own)
            share = None if own.sampling.strata is None else own.sampling.count().weight / total
            found.append(Bin(self.mean_prediction(own, expected[rows], observed), observed, share))
        return tuple(found)


def _mean_name(base: Observed) -> str:
    return "mean_probability" if base.has_events else "mean_predicted"
