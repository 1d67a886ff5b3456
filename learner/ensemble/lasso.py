"""The published method: an L1-penalised logistic regression on a forest's rules."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csc_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from learner.ensemble.forest import forest_rows, harvest
from learner.ensemble.logistic import Fit, Sample
from learner.ensemble.terms import Term
from learner.examples import Floats
from learner.kernels import Ints, positions_of
from learner.settings import Settings

# Each penalty tried, as a share of the least one that lets no term survive.
PENALTIES = 0.7 ** np.arange(1, 14)
# liblinear penalises the bias too, by one part in this many.
BIAS_SCALE = 100.0
# For the refit that follows when the lasso saw only some of the rows, or left too many terms.
RIDGE = 4.0


class Lasso:
    """The rules of a forest that was grown on one sample, as vectors for the solver."""

    def __init__(self, sample: Sample, seed: int, jobs: int) -> None:
        vocabulary, encoding = sample.vocabulary, sample.vocabulary.encoding
        self.sample, self.seed = sample, seed
        chosen = forest_rows(sample, seed)
        self.rules = harvest(sample, chosen, seed, jobs)
        self.terms = [*self.rules, *vocabulary.linear]
        positions = positions_of(encoding.pack(chosen))
        self._positive = positions < encoding.positives
        self._vectors = _vectors(self.terms, positions)
        drawn = np.array([self._positive.sum(), (~self._positive).sum()])
        self._shares = drawn / np.maximum(encoding.count(sample.bits), 1)

    def ceiling(self) -> float:
        """Return the least penalty at which no term survives."""
        residuals = self._positive - self._positive.mean()
        return float(abs(residuals @ self._vectors).max(initial=0))

    def fit(self, penalty: float) -> Fit:
        if penalty <= 0 or penalty >= self.ceiling():
            return self.sample.base_rate(RIDGE)
        solver = LogisticRegression(
            C=1 / penalty,
            l1_ratio=1,
            solver="liblinear",
            intercept_scaling=BIAS_SCALE,
            tol=1e-3,
            random_state=self.seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # validation judges the result
            solver.fit(self._vectors, self._positive)
        survivors = np.flatnonzero(solver.coef_[0])
        terms = (self.sample.vocabulary.bias, *(self.terms[index] for index in survivors))
        # Drawing the classes at different rates shifts the log-odds by a known amount.
        bias = solver.intercept_[0] - np.log(self._shares[0] / self._shares[1])
        weights = solver.coef_[0, survivors] * [_scale(term) for term in terms[1:]]
        return Fit(terms, np.concatenate([[bias], weights]), RIDGE, np.eye(len(terms)), np.nan)

    @property
    def saw_every_row(self) -> bool:
        return bool((self._shares == 1).all())


def lasso_fit(
    whole: Sample, folds: Sequence[Sample], cap: int, settings: Settings
) -> tuple[Fit, int]:
    """Return the fit at the cross-validated penalty, and how many rules were harvested.

    Each fold grows its own forest, since rules cut to fit the held-out rows would flatter it.
    """
    lasso = Lasso(whole, settings.seed, settings.jobs)
    trials = [Lasso(fold, settings.seed, settings.jobs) for fold in folds]
    best, least = 1.0, sum(f.held_out_deviance(f.base_rate(RIDGE).scores()) for f in folds)
    for share in PENALTIES:
        fits = [trial.fit(share * lasso.ceiling()) for trial in trials]
        loss = sum(f.held_out_deviance(fit.scores()) for f, fit in zip(folds, fits, strict=True))
        if loss < least:
            best, least = share, loss
        if share < best / 2 or min(fit.size for fit in fits) > 2 * cap:
            break
    fit = lasso.fit(best * lasso.ceiling())
    return fit if lasso.saw_every_row else whole.refit(fit), len(lasso.rules)


def _scale(term: Term) -> float:
    """Shrink a longer rule's column, so that its weight costs more."""
    return float(term.complexity**-LENGTH)


LENGTH = 0.25


def _vectors(terms: Sequence[Term], positions: Ints) -> csc_array:
    rows: list[Ints] = [np.zeros(0, np.int32)]
    values: list[Floats] = [np.zeros(0)]
    for term in terms:
        met = np.unpackbits(term.bits.view(np.uint8), bitorder="little")[positions]
        rows.append(np.flatnonzero(met).astype(np.int32))
        own = np.ones(len(rows[-1])) if term.values is None else term.values[positions[rows[-1]]]
        values.append(own * _scale(term))
    starts = np.cumsum([len(each) for each in rows], dtype=np.int32)
    shape = len(positions), len(terms)
    return csc_array((np.concatenate(values), np.concatenate(rows), starts), shape).tocsr()
