"""The published method: an L1-penalised logistic regression on a forest's rules."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, vstack

from learner.coverage.kernels import Ints, positions_of
from learner.ensemble.forest import Forest
from learner.ensemble.liblinear import fit_lasso
from learner.progress import progress_bar
from learner.regression.fits import CHANCE, Fit, TrainingSet
from learner.regression.terms import Term
from learner.settings import Settings

# Each penalty tried, as a share of the least one that lets no term survive.
PENALTIES = 0.7 ** np.arange(1, 14)
TREES = 100


class Lasso:
    """The rules of a forest that was grown on one sample, as vectors for the solver."""

    def __init__(self, sample: TrainingSet, settings: Settings) -> None:
        factory, encoding = sample.factory, sample.factory.encoding
        self.sample, self.seed = sample, settings.seed
        self.forest = Forest(sample, TREES, settings)
        self._terms = [*self.forest.rules, *factory.linear]
        positions = positions_of(encoding.pack(self.forest.rows))
        self._positive = positions < encoding.positives
        self._weights = sample.training.weights[positions]
        self._vectors = _vectors(self._terms, positions)
        # Drawing the classes at different rates shifts the log-odds by a known amount.
        shares = sample.totals(self.forest.rows) / sample.totals(sample.rows)
        self._shift = np.log(shares[0] / shares[1])
        rate = np.average(self._positive, weights=self._weights)
        residuals = (self._positive - rate) * self._weights
        self.ceiling = float(abs(residuals @ self._vectors).max(initial=0))
        """The least penalty at which no term survives."""

    def fit(self, penalty: float) -> Fit:
        if not 0 < penalty < self.ceiling:
            return self.sample.null_fit()
        data = self._vectors, self._positive
        solver = fit_lasso(*data, 1 / penalty, self.seed, bias_scale=100, counts=self._weights)
        survivors = np.flatnonzero(solver.coef_[0])
        terms = [self._terms[index] for index in survivors]
        coefs = solver.coef_[0, survivors] * [_scale(term) for term in terms]
        coefs = np.concatenate([solver.intercept_ - self._shift, coefs])
        return Fit(self.sample, (*self.sample.factory.fixed, *terms), coefs)


def lasso_fit(
    whole: TrainingSet, folds: Sequence[TrainingSet], cap: int, settings: Settings
) -> tuple[Fit, int]:
    """Return the fit at the cross-validated penalty, and how many rules were harvested.

    Each fold grows its own forest, since rules cut to fit the held-out rows would flatter it.
    """
    lasso, trials = Lasso(whole, settings), [Lasso(fold, settings) for fold in folds]
    best, least = 1.0, sum(fold.null_fit().held_out_deviance() for fold in folds) - CHANCE
    with progress_bar("Validating penalties", len(PENALTIES), "penalties") as bar:
        for share in PENALTIES:
            fits = [trial.fit(share * lasso.ceiling) for trial in trials]
            loss = sum(fit.held_out_deviance() for fit in fits)
            if loss < least:
                best, least = share, loss
            bar.update()
            if share < best / 2 or min(fit.size for fit in fits) > 2 * cap:
                break
    fit = lasso.fit(best * lasso.ceiling)
    return fit if lasso.forest.rows.all() else fit.refit(), len(lasso.forest.rules)


def _scale(term: Term) -> float:
    """Return a factor for the term's column, which makes a longer rule's penalty larger."""
    return float(term.complexity**-0.25)


def _vectors(terms: Sequence[Term], positions: Ints) -> csr_array:
    columns = [csr_array((0, len(positions)))]
    for term in terms:
        met = np.unpackbits(term.bits.view(np.uint8), bitorder="little")
        values = met if term.values is None else term.values * met
        columns.append(csr_array(values[None, positions] * _scale(term)))
    return vstack(columns).T.tocsr()
