"""A model's terms and weights, what it pays for them, and the rows that it is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from learner.coverage.kernels import Bits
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

    def costs(self, terms: Sequence[Term], price: float = 0.0) -> Floats:
        """`price` is a further cost for each condition after a rule's first."""
        lengths = np.array([term.complexity for term in terms])
        costs: Floats = self.cost * (lengths - FREE).clip(0) + price * (lengths - 1).clip(0)
        return costs


# Only keeps weights finite: a normal prior with a standard deviation of 2.5.
WEAK_RIDGE = 0.16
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

    def on(self, sample: "TrainingSet") -> "Optimum":
        """Fit the same terms to other rows or weights."""
        return Fit(sample, self.terms, self.weights).refit()

    def refit(self, slack: float = EXACT) -> "Optimum":
        """Improve the weights until a further step would gain less than `slack`."""
        sample, terms, penalty = self.sample, self.terms, self.sample.penalty
        weights, covariance, loss = fit_logistic(
            design_of(terms), sample.training, penalty.ridges(terms), self.weights, slack
        )
        return Optimum(sample, terms, weights, covariance, loss)


@dataclass(frozen=True)
class Optimum(Fit):
    """A fit at its best weights, with the curvature that says what each term is worth."""

    covariance: Floats
    misfit: float
    """The deviance plus the ridge penalty."""

    def loss(self, price: float = 0.0) -> float:
        return float(self.misfit + self.sample.penalty.costs(self.terms, price).sum())

    def worths(self) -> Floats:
        """Return the rise in misfit from dropping each term (Wald's statistic)."""
        return self.weights**2 / self.covariance.diagonal()

    def weakest(self, price: float = 0.0) -> tuple[float, int]:
        """Return the least rise in loss from dropping a term, and that term's index."""
        rises = self.worths() - self.sample.penalty.costs(self.terms, price)
        index = int(rises[1:].argmin()) + 1
        return float(rises[index]), index

    def without(self, index: int) -> "Optimum":
        """Drop a term and let the others make up for it, to second order."""
        kept = np.arange(len(self.terms)) != index
        shares = self.covariance[kept, index] / self.covariance[index, index]
        return Optimum(
            self.sample,
            self.terms[:index] + self.terms[index + 1 :],
            self.weights[kept] - shares * self.weights[index],
            self.covariance[np.ix_(kept, kept)] - np.outer(shares, self.covariance[index, kept]),
            self.misfit + self.worths()[index],
        )


def effective(weights: Floats) -> Floats:
    """Scale weights to add up to Kish's effective size. Chance then gains what it does without."""
    shares: Floats = weights / weights.max()
    return shares * float(shares.sum() / (shares @ shares))


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The rows that a model is trained on, and what it aims at there. The others are held out.

    The fields are in the order of the examples. The properties are by bit position.
    """

    factory: TermFactory
    rows: Mask
    weights: Floats
    penalty: Penalty = PLAIN
    targets: Floats | None = None
    """Risks to aim at in place of the outcomes."""

    @cached_property
    def bits(self) -> Bits:
        return self.factory.encoding.pack(self.rows)

    @cached_property
    def training(self) -> Outcomes:
        outcomes = Outcomes.of(self.factory.encoding, self.weights * self.rows)
        if self.targets is None:
            return outcomes
        return outcomes._replace(targets=self.targets[self.factory.encoding.row_at])

    @cached_property
    def held_out(self) -> Outcomes:
        return Outcomes.of(self.factory.encoding, self.weights * ~self.rows)

    def totals(self, rows: Mask) -> Floats:
        """Return the weight of the positives and of the negatives among these rows."""
        return np.bincount(~self.factory.encoding.positive, self.weights * rows, 2).astype(float)

    def base_rate(self) -> Fit:
        """Return the model without terms. A class without rows is given half of one."""
        p, n = self.totals(self.rows)
        return Fit(self, (self.factory.bias,), np.log([(p or 0.5) / (n or 0.5)]))

    def folds(self, patients: Indices, seed: int) -> list["TrainingSet"]:
        """Return the training side of each fold, or none if a class is too rare to hold out."""
        positive = self.factory.encoding.positive
        rare = min(positive & self.rows, ~positive & self.rows, key=np.count_nonzero)
        count = min(FOLDS, len(np.unique(patients[rare])))
        if count < 2:
            return []
        fold = folds(rare.astype(np.intp), patients, count, seed)
        needed = min(count, -(-count * ENOUGH_HELD_OUT // int(rare.sum())))
        return [replace(self, rows=self.rows & (fold != index)) for index in range(needed)]
