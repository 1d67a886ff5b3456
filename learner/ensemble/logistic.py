"""Ridge logistic regression on terms, by Newton's method.

Losses are deviances, so the gain from a term reads as a chi-squared statistic.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from learner.ensemble.kernels import gram, term_sums, weighted_sum
from learner.ensemble.terms import Term, Vocabulary, design_of
from learner.examples import Floats, Mask

# The deviance that each condition after a rule's first must gain.
CONDITION_COST = 2.0
# Keeps the bias finite when a class has no rows, and moves it nowhere else.
BIAS_RIDGE = 1e-6
MOST_STEPS = 50


@dataclass(frozen=True)
class Fit:
    """Terms and their weights. The first term is the bias."""

    terms: tuple[Term, ...]
    weights: Floats
    ridge: float
    covariance: Floats
    loss: float
    """The deviance plus the penalties."""

    @property
    def size(self) -> int:
        return len(self.terms) - 1

    def scores(self) -> Floats:
        """Return the log-odds at each position."""
        return weighted_sum(design_of(self.terms), self.weights)

    def weakest(self) -> tuple[float, int]:
        """Return the least rise in loss from dropping a term (Wald's statistic), and its index."""
        rises = (self.weights**2 / self.covariance.diagonal() - costs(self.terms))[1:]
        return float(rises.min()), int(rises.argmin()) + 1

    def without_weakest(self) -> "Fit":
        """Drop a term and let the others make up for it, to second order."""
        rise, index = self.weakest()
        kept = np.arange(len(self.terms)) != index
        shares = self.covariance[kept, index] / self.covariance[index, index]
        return Fit(
            self.terms[:index] + self.terms[index + 1 :],
            self.weights[kept] - shares * self.weights[index],
            self.ridge,
            self.covariance[np.ix_(kept, kept)] - np.outer(shares, self.covariance[index, kept]),
            self.loss + rise,
        )


def ridges(terms: Sequence[Term], ridge: float) -> Floats:
    """Return the penalty on each squared weight: a longer rule is held closer to 0."""
    return np.array([ridge * term.complexity or BIAS_RIDGE for term in terms])


def costs(terms: Sequence[Term]) -> Floats:
    """Return what each term must gain to pay for its conditions after the first."""
    return CONDITION_COST * np.array([max(term.complexity - 1, 0) for term in terms])


class Sample:
    """The rows that one model is trained on. The others are held out."""

    def __init__(self, vocabulary: Vocabulary, rows: Mask) -> None:
        encoding = vocabulary.encoding
        self.vocabulary, self.rows, self.bits = vocabulary, rows, encoding.pack(rows)
        real = encoding.row_at >= 0
        self._training = (rows[encoding.row_at] & real).astype(np.float64)
        self._held_out = real - self._training
        self._outcome = (np.arange(len(real)) < encoding.positives).astype(np.float64)

    def base_rate(self, ridge: float = 1.0) -> Fit:
        p, n = self.vocabulary.encoding.count(self.bits)
        start = np.array([np.log((p or 0.5) / (n or 0.5))])
        if not p or not n:
            return Fit((self.vocabulary.bias,), start, ridge, np.ones((1, 1)), 0.0)
        return self.fit([self.vocabulary.bias], start, ridge)

    def residuals(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return outcome less risk, and its variance, at each position: 0 if it is held out."""
        risks = expit(scores)
        return (self._outcome - risks) * self._training, risks * (1 - risks) * self._training

    def held_out_deviance(self, scores: Floats) -> float:
        return self._deviance(scores, self._held_out)

    def fit(self, terms: Sequence[Term], start: Floats, ridge: float, slack: float = 0.1) -> Fit:
        """Improve the weights until a further step would gain less than `slack`."""
        design, penalties = design_of(terms), ridges(terms, ridge)

        def loss_at(weights: Floats) -> tuple[float, Floats]:
            scores = weighted_sum(design, weights)
            return self._deviance(scores, self._training) + float(penalties @ weights**2), scores

        weights, (loss, scores) = start, loss_at(start)
        for _ in range(MOST_STEPS):
            residuals, variances = self.residuals(scores)
            gradient = term_sums(design, residuals) - penalties * weights
            covariance = np.linalg.inv(gram(design, variances, self.bits) + np.diag(penalties))
            step = covariance @ gradient
            gain = float(gradient @ step)
            if gain < slack:
                weights, loss = weights + step, loss - gain
                break
            while (trial := loss_at(weights + step))[0] > loss and abs(step).max() > 1e-9:
                step /= 2
            weights, (loss, scores) = weights + step, trial
        return Fit(tuple(terms), weights, ridge, covariance, loss + costs(terms).sum())

    def refit(self, fit: Fit, slack: float = 0.1) -> Fit:
        return self.fit(fit.terms, fit.weights, fit.ridge, slack)

    def _deviance(self, scores: Floats, counted: Floats) -> float:
        losses = np.log1p(np.exp(-abs(scores))) + np.maximum(scores, 0) - self._outcome * scores
        return 2 * float((losses * counted).sum())
