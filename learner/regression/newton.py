"""Fit a weighted generalised linear model with a ridge penalty, by Newton's method.

Losses are deviances, so the gain from a column reads as a chi-squared statistic.
"""

from typing import NamedTuple

import numpy as np

from learner.data.examples import Floats
from learner.families.family import Family
from learner.regression.kernels import TermMatrix, gram, term_sums, weighted_sum

# The ridge of a bias. It keeps the equations solvable when every row is fitted with certainty.
BIAS_RIDGE = 1e-6
MOST_STEPS = 50
EXACT = 1e-6


class Response(NamedTuple):
    """The outcomes to fit, with their family and weights. A row of weight 0 is left out."""

    family: Family
    y: Floats
    weights: Floats
    offset: Floats | float = 0.0
    """A part of the linear predictor that is not fitted."""

    def derivatives(self, eta: Floats) -> tuple[Floats, Floats]:
        return self.family.derivatives(self.y, eta + self.offset, self.weights)

    def deviance(self, eta: Floats) -> float:
        return self.family.deviance(self.y, eta + self.offset, self.weights)

    def intercept(self) -> float:
        return self.family.intercept(self.y, self.weights)


def fit_newton(
    matrix: TermMatrix,
    response: Response,
    ridges: Floats,
    start: Floats,
    tolerance: float = EXACT,
    ceiling: float = np.inf,
) -> tuple[Floats, Floats, float]:
    """Return the coefficients b that minimise deviance + `ridges @ b**2`, their covariance, and
    that minimum. Stop once a step would gain less than `tolerance`, or once the minimum is
    plainly above `ceiling`."""

    # The bias, which comes first, is drawn toward its start: zero may be far from every outcome.
    centre = np.pad(start[:1], (0, len(start) - 1))

    def loss_at(coefs: Floats) -> tuple[float, Floats]:
        eta = weighted_sum(matrix, coefs)
        return response.deviance(eta) + float(ridges @ (coefs - centre) ** 2), eta

    coefs, (loss, eta) = start, loss_at(start)
    for _ in range(MOST_STEPS):
        residuals, variances = response.derivatives(eta)
        gradient = term_sums(matrix, residuals) - ridges * (coefs - centre)
        covariance = np.linalg.inv(gram(matrix, variances) + np.diag(ridges)).astype(float)
        step = covariance @ gradient
        if (gain := float(gradient @ step)) < tolerance or loss - 2 * gain > ceiling:
            return coefs + step, covariance, loss - gain
        while (trial := loss_at(coefs + step))[0] > loss and abs(step).max() > EXACT:
            step /= 2
        coefs, (loss, eta) = coefs + step, trial
    return coefs, covariance, loss
