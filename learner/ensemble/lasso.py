"""The published method: an L1-penalised logistic regression on a forest's rules."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, safely_cast_index_arrays
from scipy.special import expit

from learner.coverage.kernels import positions_of
from learner.ensemble.forest import Forest
from learner.ensemble.liblinear import fit_lasso
from learner.progress import progress_bar
from learner.regression.fits import CHANCE, Fit, TrainingSet
from learner.regression.terms import Term, distinct, sparse_columns
from learner.settings import Settings

# Each penalty tried, as a share of the least one that lets no term survive.
PENALTIES = 0.7 ** np.arange(1, 14)
TREES = 100
# The bias and the other fixed terms bear one part in this many of the penalty.
UNPENALISED = 100


class Lasso:
    """The rules of a forest that was grown on one sample, as vectors for the solver."""

    def __init__(self, sample: TrainingSet, settings: Settings) -> None:
        factory, encoding = sample.factory, sample.factory.encoding
        self.sample, self.seed = sample, settings.seed
        self.forest = Forest(sample, TREES, settings)
        self._terms = [
            *factory.fixed[1:],
            *distinct([*self.forest.rules, *factory.linear], factory.fixed),
        ]
        positions = positions_of(encoding.pack(self.forest.rows))
        self._positive = positions < encoding.positives
        self._weights = sample.training.weights[positions]
        columns = sparse_columns(self._terms, len(encoding.row_at))[positions]
        self._vectors = csr_array(columns * np.array([_scale(term) for term in self._terms]))
        self._vectors.indices, self._vectors.indptr = safely_cast_index_arrays(self._vectors)
        # Drawing the classes at different rates shifts the log-odds by a known amount.
        shares = sample.totals(self.forest.rows) / sample.totals(sample.rows)
        self._shift = np.log(shares[0] / shares[1])
        risks = expit(sample.null_fit().eta()[positions] + self._shift)
        pulls = abs((self._positive - risks) * self._weights @ self._vectors)
        self.ceiling = float(pulls[len(factory.fixed) - 1 :].max(initial=0))
        """The least penalty at which no term survives."""

    def fit(self, penalty: float) -> Fit:
        if not 0 < penalty < self.ceiling:
            return self.sample.null_fit()
        data = self._vectors, self._positive
        solver = fit_lasso(
            *data, 1 / penalty, self.seed, bias_scale=UNPENALISED, counts=self._weights
        )
        survivors = [
            index
            for index, (term, coef) in enumerate(zip(self._terms, solver.coef_[0], strict=True))
            if coef or not term.complexity
        ]
        terms = [self._terms[index] for index in survivors]
        coefs = solver.coef_[0, survivors] * [_scale(term) for term in terms]
        coefs = np.concatenate([solver.intercept_ - self._shift, coefs])
        fit = Fit(self.sample, (self.sample.factory.fixed[0], *terms), coefs)
        # The solver knows no constraints.
        return fit.refit() if any(term.sign for term in terms) else fit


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
    return float(term.complexity**-0.25) if term.complexity else UNPENALISED
