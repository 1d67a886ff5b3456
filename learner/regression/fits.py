"""A model's terms and coefficients, their penalties, and the rows that it is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from learner.coverage.kernels import Bits
from learner.data.examples import Floats, Indices, Mask
from learner.data.splits import folds
from learner.families.family import Family
from learner.regression.kernels import weighted_sum
from learner.regression.newton import BIAS_RIDGE, EXACT, Response, fit_newton
from learner.regression.terms import Term, TermFactory, matrix_of

FOLDS = 5
# Once this many rows of the rarer class have been held out, more folds change little.
ENOUGH_HELD_OUT = 400
# Rules must lower the null model's held-out deviance by this much, which chance seldom does.
CHANCE = 3.0
# A rule's first condition is spared this share of the cost, since it was chosen among fewer.
FREE = 0.75
FIXED_RIDGE = 0.04
# A ridge that holds a coefficient at zero.
PINNED = 1e12


class Penalty(NamedTuple):
    """What terms add to the loss. Both parts grow with a rule's length."""

    ridge: float
    """For each squared coefficient."""
    cost: float
    """For each condition."""

    def ridges(self, terms: Sequence[Term]) -> Floats:
        """Return each term's ridge. That of a fixed term only keeps it finite."""
        return np.array(
            [self.ridge * t.complexity or (FIXED_RIDGE if t.key else BIAS_RIDGE) for t in terms]
        )

    def costs(self, terms: Sequence[Term], price: float = 0.0) -> Floats:
        """Return each term's cost, with `price` added for each condition after the first."""
        lengths = np.array([term.complexity for term in terms])
        costs: Floats = self.cost * (lengths - FREE).clip(0) + price * (lengths - 1).clip(0)
        return costs


# Only keeps coefficients finite: a normal prior with a standard deviation of 2.5.
WEAK_RIDGE = 0.16
PLAIN = Penalty(ridge=2.0, cost=4.0)


@dataclass(frozen=True)
class Fit:
    """Terms and their coefficients. The sample's fixed terms come first."""

    sample: "TrainingSet"
    terms: tuple[Term, ...]
    coefs: Floats

    @property
    def fixed(self) -> int:
        """How many terms no search may drop."""
        return len(self.sample.fixed)

    @property
    def size(self) -> int:
        """How many terms were chosen."""
        return len(self.terms) - self.fixed

    def eta(self) -> Floats:
        """Return the linear predictor at each bit position."""
        return weighted_sum(matrix_of(self.terms), self.coefs)

    def held_out_deviance(self) -> float:
        return self.sample.held_out.deviance(self.eta())

    def extended(self, terms: Sequence[Term]) -> "Fit":
        """Return the fit with further terms, whose coefficients are 0."""
        return Fit(self.sample, (*self.terms, *terms), np.pad(self.coefs, (0, len(terms))))

    def on(self, sample: "TrainingSet") -> "Optimum":
        """Fit the same terms to other rows, weights or penalties."""
        return Fit(sample, self.terms, self.coefs).refit()

    def refit(self, tolerance: float = EXACT, ceiling: float = np.inf) -> "Optimum":
        """Improve the coefficients until a further step would gain less than `tolerance`.

        A term whose sign comes out against its constraint is held at zero. A fit whose
        penalised deviance will stay above `ceiling` is left unfinished.
        """
        sample, terms, coefs = self.sample, self.terms, self.coefs
        matrix, ridges = matrix_of(terms), sample.penalty.ridges(terms)
        signs = np.array([term.sign for term in terms])
        while True:
            coefs, covariance, loss = fit_newton(
                matrix, sample.training, ridges, coefs, tolerance, ceiling
            )
            coefs[ridges == PINNED] = 0
            worst = int((signs * coefs).argmin())
            if signs[worst] * coefs[worst] >= 0:
                return Optimum(sample, terms, coefs, covariance, loss)
            ridges[worst], coefs[worst] = PINNED, 0


@dataclass(frozen=True)
class Optimum(Fit):
    """A fit at its best coefficients, with their covariance."""

    covariance: Floats
    penalised_deviance: float

    def loss(self, price: float = 0.0) -> float:
        """Return the deviance with the ridge penalty and the terms' costs."""
        return float(self.penalised_deviance + self.sample.penalty.costs(self.terms, price).sum())

    def wald_statistics(self) -> Floats:
        """Return the rise in penalised deviance from dropping each term, to second order."""
        return self.coefs**2 / self.covariance.diagonal()

    def weakest(self, price: float = 0.0) -> tuple[float, int]:
        """Return the least rise in loss from dropping a chosen term, and that term's index."""
        signed = np.array([term.sign for term in self.terms]) * self.coefs >= 0
        rises = signed * self.wald_statistics() - self.sample.penalty.costs(self.terms, price)
        index = int(rises[self.fixed :].argmin()) + self.fixed
        return float(rises[index]), index

    def without(self, index: int) -> "Optimum":
        """Drop a term and adjust the other coefficients, to second order."""
        kept = np.arange(len(self.terms)) != index
        shares = self.covariance[kept, index] / self.covariance[index, index]
        return Optimum(
            self.sample,
            self.terms[:index] + self.terms[index + 1 :],
            self.coefs[kept] - shares * self.coefs[index],
            self.covariance[np.ix_(kept, kept)] - np.outer(shares, self.covariance[index, kept]),
            self.penalised_deviance + self.wald_statistics()[index],
        )


def effective(weights: Floats) -> Floats:
    """Scale weights to add up to Kish's effective sample size.

    This keeps chi-squared thresholds approximately valid under weighting.
    """
    shares: Floats = weights / weights.max()
    return shares * float(shares.sum() / (shares @ shares))


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The rows that a model is trained on, and their outcomes. The other rows are held out.

    The fields are in the order of the examples. The properties are by bit position.
    """

    factory: TermFactory
    family: Family
    y: Floats
    rows: Mask
    weights: Floats
    penalty: Penalty = PLAIN
    smoothed: Floats | None = None
    """Another model's predictions, to train on in place of `y`."""
    kept: tuple[Term, ...] = ()
    """Terms that were chosen elsewhere, and that no search may drop."""

    @property
    def fixed(self) -> tuple[Term, ...]:
        return self.factory.fixed + self.kept

    @cached_property
    def bits(self) -> Bits:
        return self.factory.encoding.pack(self.rows)

    @cached_property
    def training(self) -> Response:
        return self.response(self.y if self.smoothed is None else self.smoothed, self.rows)

    @cached_property
    def held_out(self) -> Response:
        return self.response(self.y, ~self.rows)

    def response(self, y: Floats, rows: Mask) -> Response:
        row_at = self.factory.encoding.row_at
        return Response(self.family, y[row_at], (self.weights * rows)[row_at] * (row_at >= 0))

    def totals(self, rows: Mask) -> Floats:
        """Return the weight of the positives and of the negatives among these rows."""
        return np.bincount(~self.factory.encoding.positive, self.weights * rows, 2).astype(float)

    def null_fit(self) -> Fit:
        """Return the model of the fixed terms alone."""
        bias, *others = self.fixed
        fit = Fit(self, (bias,), np.array([self.training.intercept()]))
        return fit.extended(others).refit() if others else fit

    def folds(self, patients: Indices, seed: int) -> list["TrainingSet"]:
        """Return the training side of each fold, or none if a stratum is too rare to hold out."""
        upper = self.family.strata(self.y)
        rare = min(upper & self.rows, ~upper & self.rows, key=np.count_nonzero)
        count = min(FOLDS, int(np.count_nonzero(np.bincount(patients[rare]))))
        if count < 2:
            return []
        fold = folds(rare.astype(np.intp), patients, count, seed)
        needed = min(count, -(-count * ENOUGH_HELD_OUT // int(rare.sum())))
        return [replace(self, rows=self.rows & (fold != index)) for index in range(needed)]
