"""A model's terms and weights, what it pays for them, and the rows that it is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from learner.data.examples import Floats, Indices, Mask
from learner.data.splits import folds
from learner.regression.kernels import weighted_sum
from learner.regression.logistic import BIAS_RIDGE, EXACT, Outcomes, fit_logistic
from learner.regression.terms import Term, TermFactory, design_of

FOLDS = 5
# Once this many rows of the rarer class have been held out, more folds change little.
ENOUGH_HELD_OUT = 400
# Rules must lower the held-out deviance of the base rate by this much, which chance seldom does.
CHANCE = 3.0
# The share of a condition's cost that a rule's first one is spared: it had fewer rivals.
FREE = 0.75


class Penalty(NamedTuple):
    """What a model pays for its terms. Both parts grow with a rule's length."""

    ridge: float
    """For each squared weight."""
    cost: float
    """For each condition."""

    def ridges(self, terms: Sequence[Term]) -> Floats:
        return np.array([self.ridge * term.complexity or BIAS_RIDGE for term in terms])

    def costs(self, terms: Sequence[Term]) -> Floats:
        return np.array([self.cost * max(term.complexity - FREE, 0) for term in terms])


PLAIN = Penalty(ridge=2.0, cost=4.0)


@dataclass(frozen=True)
class Fit:
    """Terms and their weights, on the sample that they were fitted to. The first is the bias."""

    sample: "TrainingSet"
    terms: tuple[Term, ...]
    weights: Floats

    @property
    def size(self) -> int:
        return len(self.terms) - 1

    def scores(self) -> Floats:
        """Return the log-odds at each position."""
        return weighted_sum(design_of(self.terms), self.weights)

    def held_out_deviance(self) -> float:
        return self.sample.held_out.deviance(self.scores())

    def refit(self, slack: float = EXACT) -> "Optimum":
        """Improve the weights until a further step would gain less than `slack`."""
        sample, terms, penalty = self.sample, self.terms, self.sample.penalty
        weights, covariance, loss = fit_logistic(
            design_of(terms), sample.training, penalty.ridges(terms), self.weights, slack
        )
        return Optimum(sample, terms, weights, covariance, loss + penalty.costs(terms).sum())


@dataclass(frozen=True)
class Optimum(Fit):
    """A fit at its best weights, with the curvature that says what each term is worth."""

    covariance: Floats
    loss: float
    """The deviance plus the penalty."""

    def weakest(self) -> tuple[float, int]:
        """Return the least rise in loss from dropping a term (Wald's statistic), and its index."""
        rises = self.weights**2 / self.covariance.diagonal() - self.sample.penalty.costs(self.terms)
        index = int(rises[1:].argmin()) + 1
        return float(rises[index]), index

    def without_weakest(self) -> "Optimum":
        """Drop a term and let the others make up for it, to second order."""
        rise, index = self.weakest()
        kept = np.arange(len(self.terms)) != index
        shares = self.covariance[kept, index] / self.covariance[index, index]
        return Optimum(
            self.sample,
            self.terms[:index] + self.terms[index + 1 :],
            self.weights[kept] - shares * self.weights[index],
            self.covariance[np.ix_(kept, kept)] - np.outer(shares, self.covariance[index, kept]),
            self.loss + rise,
        )


class TrainingSet:
    """The rows that a model is trained on, and what it aims at there. The others are held out.

    `rows` is in the order of the examples. The other arrays are by bit position.
    """

    def __init__(
        self,
        factory: TermFactory,
        rows: Mask,
        penalty: Penalty = PLAIN,
        targets: Floats | None = None,
    ) -> None:
        encoding = factory.encoding
        self.factory, self.rows, self.penalty = factory, rows, penalty
        self.bits = encoding.pack(rows)
        self.training, self.held_out = (Outcomes.of(encoding, side) for side in (rows, ~rows))
        if targets is not None:
            self.training = self.training._replace(targets=targets[encoding.row_at])

    def base_rate(self) -> Fit:
        """Return the model without terms. A class without rows is given half of one."""
        p, n = self.factory.encoding.count(self.bits)
        return Fit(self, (self.factory.bias,), np.log([(p or 0.5) / (n or 0.5)]))

    def folds(self, patients: Indices, seed: int) -> list["TrainingSet"]:
        """Return the training side of each fold, or none if a class is too rare to hold out."""
        positive = self.factory.encoding.positive
        rare = positive if 2 * positive.sum() <= len(positive) else ~positive
        count = min(FOLDS, len(np.unique(patients[rare])))
        if count < 2:
            return []
        fold = folds(rare.astype(np.intp), patients, count, seed)
        needed = min(count, -(-count * ENOUGH_HELD_OUT // int(rare.sum())))
        return [TrainingSet(self.factory, fold != index) for index in range(needed)]
