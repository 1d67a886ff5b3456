"""Penalised logistic regression on terms, by Newton's method.

Losses are deviances, so the gain from a term reads as a chi-squared statistic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from learner.data.examples import Floats, Mask
from learner.ensemble.kernels import gram, term_sums, weighted_sum
from learner.ensemble.terms import Term, TermFactory, design_of

# Keeps the equations solvable when every row is fitted with certainty.
BIAS_RIDGE = 1e-6
MOST_STEPS = 50
EXACT = 1e-6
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
        return _deviance(self.scores(), self.sample.outcome, self.sample.held_out)

    def refit(self, slack: float = EXACT) -> "Optimum":
        """Improve the weights until a further step would gain less than `slack`."""
        sample, design = self.sample, design_of(self.terms)
        ridges = sample.penalty.ridges(self.terms)

        def loss_at(weights: Floats) -> tuple[float, Floats]:
            scores = weighted_sum(design, weights)
            shrinkage = float(ridges @ weights**2)
            return _deviance(scores, sample.targets, sample.training) + shrinkage, scores

        weights, (loss, scores) = self.weights, loss_at(self.weights)
        for _ in range(MOST_STEPS):
            residuals, variances = sample.residuals(scores)
            gradient = term_sums(design, residuals) - ridges * weights
            hessian = gram(design, variances, sample.bits) + np.diag(ridges)
            covariance = np.asarray(np.linalg.inv(hessian), np.float64)
            step = covariance @ gradient
            gain = float(gradient @ step)
            if gain < slack:
                weights, loss = weights + step, loss - gain
                break
            while (trial := loss_at(weights + step))[0] > loss and abs(step).max() > EXACT:
                step /= 2
            weights, (loss, scores) = weights + step, trial
        loss += sample.penalty.costs(self.terms).sum()
        return Optimum(sample, self.terms, weights, covariance, float(loss))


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
        real = encoding.row_at >= 0
        self.training = (rows[encoding.row_at] & real).astype(np.float64)
        self.held_out = real - self.training
        self.outcome = (np.arange(len(real)) < encoding.positives).astype(np.float64)
        self.targets = self.outcome if targets is None else targets[encoding.row_at]

    def base_rate(self) -> Fit:
        """Return the model without terms. A class without rows is given half of one."""
        p, n = self.factory.encoding.count(self.bits)
        return Fit(self, (self.factory.bias,), np.log([(p or 0.5) / (n or 0.5)]))

    def residuals(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return target less risk, and the risk's variance: both 0 where a row is held out."""
        risks = expit(scores)
        return (self.targets - risks) * self.training, risks * (1 - risks) * self.training


def _deviance(scores: Floats, targets: Floats, counted: Floats) -> float:
    losses = np.log1p(np.exp(-abs(scores))) + np.maximum(scores, 0) - targets * scores
    return 2 * float((losses * counted).sum())
