"""A strongly shrunk regression on every single condition, for a short model to imitate.

On a small table, terms that are chosen and fitted on the outcomes follow their noise. The
predictions of this reference model hold far less of it (Piironen, Paasiniemi and Vehtari 2020).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from learner.data.examples import Floats, Indices
from learner.regression.fits import CHANCE, WEAK_RIDGE, Penalty, TrainingSet
from learner.regression.newton import Response
from learner.regression.residual import TINY, Literals
from learner.regression.ridge import RidgeSolver
from learner.regression.terms import Term, sparse_columns
from learner.rules.links import expected_of

# A table is small if it has few rows or, up to a size, few of its rarer class.
FEW_ROWS, FEW_EVENTS, MOST_ROWS = 10_000, 1_000, 200_000
RIDGES = (2048, 256, 64, 32, 16, 8, 4, 2, 1)
# Few rows choose the ridge only roughly, so another must gain more, the further it is from
# the usual one: DOUBT in deviance at a factor of e. A rare outcome has larger log odds ratios, so
# the usual ridge is USUAL_RIDGE times the root of a row's variance.
USUAL_RIDGE, DOUBT, MOST_DOUBT = 60.0, 2.5, 6.0
# A coefficient escapes the ridge once its score test passes about this z.
CLEAR = 3.0
STEPS, ROUGH = 8, 0.2
# Predictions hold far less noise than outcomes do, so a model of them needs far less penalty.
IMITATION = Penalty(ridge=0.25, cost=1.0)


def is_small(whole: TrainingSet) -> bool:
    """Say whether the table is small enough to need the reference model."""
    size, upper = len(whole.y), int(whole.family.strata(whole.y).sum())
    return size <= FEW_ROWS or (size <= MOST_ROWS and min(upper, size - upper) < FEW_EVENTS)


class Reference(NamedTuple):
    predictions: Floats
    """For each row, by the model of all rows."""
    deviance: float
    """On the held-out rows."""
    beats_chance: bool


def reference_model(
    whole: TrainingSet, folds: Sequence[TrainingSet], literals: Literals, rules: Sequence[Term] = ()
) -> Reference:
    """Fit the literals, the fixed terms and these rules, with a cross-validated ridge."""
    fixed = whole.factory.fixed[1:]
    size = len(whole.training.y)
    matrix = hstack([sparse_columns([*fixed, *rules], size), literals.matrix()], "csr")
    final, *trials = (_Path(sample, matrix, len(fixed)) for sample in (whole, *folds))
    _, variances = whole.training.derivatives(np.full(size, whole.training.intercept()))
    usual = USUAL_RIDGE * (variances.sum() / whole.weights.sum()) ** 0.5
    least, best, deviance = np.inf, 0, np.inf
    for index, ridge in enumerate(RIDGES):
        etas = (trial.eta_at(ridge) for trial in trials)
        held_out = sum(fold.held_out.deviance(eta) for fold, eta in zip(folds, etas, strict=True))
        if (loss := held_out + min(DOUBT * np.log(ridge / usual) ** 2, MOST_DOUBT)) < least:
            least, best, deviance = loss, index, held_out
        elif ridge < usual or loss > least + 4 * CHANCE:
            break
    eta = [final.eta_at(ridge) for ridge in RIDGES[: best + 1]][-1]
    family, positions = whole.family, whole.factory.encoding.position_of
    chance = sum(fold.null_fit().held_out_deviance() for fold in folds) - CHANCE
    predictions = expected_of(family.link, family.unit * eta[positions])
    return Reference(predictions, deviance, deviance < chance)


class _Path:
    """Fits at one ridge after another, each starting from the last.

    The penalty is Geman and McClure's: a ridge near zero, which fades for a clearly large
    coefficient. Its pull is at most a third of the ridge times its width.
    """

    def __init__(self, sample: TrainingSet, matrix: csr_array, fixed: int) -> None:
        self._matrix, self._fixed = matrix, fixed
        rows, response = _thinned(sample.training)
        self._solver = RidgeSolver(matrix := matrix[rows], response)
        residuals, variances = response.derivatives(self._solver.eta)
        # The standard error of each column's score: the larger of the model's and the robust one.
        both = np.transpose([variances, residuals**2])
        sums = matrix.T @ both
        self._errors = np.sqrt(
            (sums * (1 - sums / (both.sum(axis=0) + TINY))).max(axis=1).clip(TINY)
        )

    def eta_at(self, ridge: float) -> Floats:
        solver, widths = self._solver, 3 * CLEAR * self._errors / ridge
        for _ in range(STEPS):
            ridges = ridge / (1 + (solver.coefs / widths) ** 2) ** 2 + WEAK_RIDGE
            ridges[: self._fixed] = WEAK_RIDGE
            if solver.step(ridges, 0.1) < ROUGH:
                break
        eta: Floats = solver.intercept + self._matrix @ solver.coefs
        return eta


def _thinned(response: Response) -> tuple[Indices, Response]:
    """Return the rows that count. Past FEW_ROWS, one of the common stratum stands for several."""
    family, y, weights, _ = response
    upper, counted = family.strata(y), weights > 0
    rare, common = sorted((np.flatnonzero(counted & side) for side in (upper, ~upper)), key=len)
    stride = -(-len(common) // FEW_ROWS) or 1
    rows = np.concatenate([rare, common[::stride]])
    factors = np.where(np.arange(len(rows)) < len(rare), 1, stride)
    return rows, Response(family, y[rows], weights[rows] * factors)
