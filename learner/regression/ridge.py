"""Ridge-penalised regression on a sparse matrix, which may have more columns than rows."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from learner.data.examples import Floats, Indices
from learner.data.factorize import factorize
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
    matrix: csr_array,
    y: Floats,
    link: Link,
    weights: Floats | None = None,
    ridge: float = 1.0,
    rows: Indices | None = None,
) -> Glm:
    """Fit an intercept, and a coefficient for each column with a prior variance of 1 / `ridge`.

    With the logit link this is scikit-learn's `LogisticRegression(C=1 / ridge)`. With the
    identity link the prior is in standard deviations of `y`. Where outcomes share the rows of
    the matrix, `rows` has the row of each.
    """
    y, weights = np.asarray(y, float), np.ones(len(y)) if weights is None else weights
    family, matrix = family_of(link, y, weights), csr_array(matrix, dtype=float)
    rows = np.arange(len(y)) if rows is None else rows
    # Equal rows with equal outcomes are fitted as one. Others differ in a random sum.
    sizes = abs(matrix).mean(axis=0)
    factors = np.random.default_rng(0).random(len(sizes)) / np.where(sizes, sizes, 1)
    patterns = factorize((matrix @ factors)[rows] + y / (np.ptp(y) or 1))
    first = patterns.representatives()
    solver = RidgeSolver(matrix[rows[first]], Response(family, y[first], patterns.sums(weights)))
    for _ in range(MOST_STEPS):
        if solver.step(np.full(len(solver.coefs), ridge), 1e-3) < EXACT:
            break
    return Glm(link, family.unit * solver.intercept, family.unit * solver.coefs)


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
