"""Weighted logistic regression with a ridge penalty, by Newton's method.

Losses are deviances, so the gain from a column reads as a chi-squared statistic.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from learner.coverage.encoding import Encoding
from learner.data.examples import Floats, Mask
from learner.regression.kernels import Design, gram, term_sums, weighted_sum

# The ridge of a bias. It keeps the equations solvable when every row is fitted with certainty.
BIAS_RIDGE = 1e-6
MOST_STEPS = 50
EXACT = 1e-6


class Outcomes(NamedTuple):
    """At each bit position, the risk to aim at, and how much the row counts (0 leaves it out)."""

    targets: Floats
    counts: Floats

    @classmethod
    def of(cls, encoding: Encoding, counts: Floats | Mask) -> "Outcomes":
        """Take the encoding's classes, and `counts` in the order of the examples."""
        rows = encoding.row_at
        return cls(encoding.positive[rows].astype(float), np.where(rows < 0, 0.0, counts[rows]))

    def residuals(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return target less risk, and the risk's variance, each times the row's count."""
        risks = expit(scores)
        return (self.targets - risks) * self.counts, risks * (1 - risks) * self.counts

    def deviance(self, scores: Floats) -> float:
        losses = np.log1p(np.exp(-abs(scores))) + np.maximum(scores, 0) - self.targets * scores
        return 2 * float(losses @ self.counts)


def fit_logistic(
    design: Design, outcomes: Outcomes, ridges: Floats, start: Floats, slack: float = EXACT
) -> tuple[Floats, Floats, float]:
    """Minimise deviance + `ridges @ weights**2`, until a step would gain less than `slack`.

    Return the weights, their covariance and the loss.
    """

    def loss_at(weights: Floats) -> tuple[float, Floats]:
        scores = weighted_sum(design, weights)
        return outcomes.deviance(scores) + float(ridges @ weights**2), scores

    weights, (loss, scores) = start, loss_at(start)
    for _ in range(MOST_STEPS):
        residuals, variances = outcomes.residuals(scores)
        gradient = term_sums(design, residuals) - ridges * weights
        covariance = np.linalg.inv(gram(design, variances) + np.diag(ridges)).astype(float)
        step = covariance @ gradient
        if (gain := float(gradient @ step)) < slack:
            return weights + step, covariance, loss - gain
        while (trial := loss_at(weights + step))[0] > loss and abs(step).max() > EXACT:
            step /= 2
        weights, (loss, scores) = weights + step, trial
    return weights, covariance, loss
