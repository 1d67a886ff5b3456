"""Ridge-penalised regression on a sparse matrix, which may have more columns than rows."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from learner.data.examples import Floats
from learner.families import family_of
from learner.regression.newton import BIAS_RIDGE, EXACT, MOST_STEPS, Response
from learner.rules.links import Link, expected_of


class Glm(NamedTuple):
    """A fitted generalised linear model."""

    link: Link
    intercept: float
    coefs: Floats

    def expected(self, matrix: csr_array) -> Floats:
        """Return the risk or the expected value of each row."""
        return expected_of(self.link, self.intercept + matrix @ self.coefs)


def fit_glm(
    matrix: csr_array, y: Floats, link: Link, weights: Floats | None = None, ridge: float = 1.0
) -> Glm:
    """Fit an intercept, and a coefficient for each column with a prior variance of 1 / `ridge`.

    With the logit link this is scikit-learn's `LogisticRegression(C=1 / ridge)`. With the
    identity link the prior is in standard deviations of `y`.
    """
    y, weights = y.astype(float), np.ones(len(y)) if weights is None else weights
    family, matrix = family_of(link, y, weights), csr_array(matrix, dtype=float)
    # Equal rows with equal outcomes are fitted as one. Others differ in a random sum.
    sizes = abs(matrix).sum(axis=0) / len(y)
    factors = np.random.default_rng(0).random(len(sizes)) / np.where(sizes, sizes, 1)
    sums = matrix @ factors + y / (np.ptp(y) or 1)
    _, first, pattern = np.unique(sums, return_index=True, return_inverse=True)
    response = Response(family, y[first], np.bincount(pattern, weights).astype(float))
    solver = RidgeSolver(matrix[first], response)
    for _ in range(MOST_STEPS):
        if solver.step(np.full(len(solver.coefs), ridge), 1e-3) < EXACT:
            break
    unit = response.family.unit
    return Glm(link, unit * solver.intercept, unit * solver.coefs)


class RidgeSolver:
    """Newton's method, with each step found by conjugate gradients."""

    def __init__(self, matrix: csr_array, response: Response) -> None:
        self.response, self._matrix, self._transposed = response, matrix, matrix.T.tocsr()
        self._squares = self._transposed.power(2)
        self.intercept, self.coefs = response.intercept(), np.zeros(matrix.shape[1])
        self.eta = np.full(matrix.shape[0], self.intercept)

    def step(self, ridges: Floats, tolerance: float) -> float:
        """Lower deviance + `ridges @ coefs**2` by one step, and return the gain."""
        matrix, transposed, size = self._matrix, self._transposed, len(ridges)
        residuals, variances = self.response.derivatives(self.eta)
        # Centring the columns takes the intercept out of the equations.
        total = variances.sum() + BIAS_RIDGE
        means = transposed @ variances / total
        gradient = transposed @ residuals - means * residuals.sum() - ridges * self.coefs
        diagonal = (self._squares @ variances - total * means**2).clip(0) + ridges

        def curvature(vector: Floats) -> Floats:
            product: Floats = transposed @ (variances * (matrix @ vector - means @ vector))
            return product + ridges * vector

        hessian = LinearOperator((size, size), curvature, dtype=float)
        jacobi = LinearOperator((size, size), lambda vector: vector / diagonal, dtype=float)
        step, _ = cg(hessian, gradient, rtol=tolerance, M=jacobi)
        shift = residuals.sum() / total - means @ step
        change = matrix @ step + shift

        def loss(share: float) -> float:
            penalty = ridges @ (self.coefs + share * step) ** 2
            return self.response.deviance(self.eta + share * change) + float(penalty)

        share, before = 1.0, loss(0)
        while (after := loss(share)) > before and share > EXACT:
            share /= 2
        self.intercept += float(share * shift)
        self.coefs, self.eta = self.coefs + share * step, self.eta + share * change
        return before - after
