"""Repeated splits by patient, and intervals that allow for their overlap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from learner.data.examples import Indices, Mask
from learner.data.splits import folds, held_out
from learner.errors import InputError

FOLDS = 5
MAX_SPLITS = 1_000
# Larger tables vary less from split to split, and take longer: the rows from which a table gets
# fewer (folds, repeats, repeats with --holdout) by default.
_BY_SIZE = {0: (FOLDS, 2, 10), 5_000: (FOLDS, 1, 5), 50_000: (3, 1, 3)}


@dataclass(frozen=True)
class Estimate:
    """A mean over the splits, with its 95% interval."""

    mean: float
    low: float
    high: float

    def within(self, least: float, most: float) -> "Estimate":
        return Estimate(self.mean, *np.clip([self.low, self.high], least, most).tolist())


@dataclass(frozen=True)
class Resampling:
    """Repeats of either `folds`-fold cross-validation, or one split that holds out a share."""

    folds: int | None
    holdout: float | None
    repeats: int
    seed: int

    @property
    def splits(self) -> int:
        return self.repeats * (self.folds or 1)

    def tested(self, split: int, classes: Indices, patients: Indices) -> Mask:
        """Say which rows a split holds out."""
        repeat, fold = divmod(split, self.folds or 1)
        seed = int(np.random.SeedSequence([self.seed, repeat]).generate_state(1)[0])
        if self.holdout:
            return held_out(classes, patients, self.holdout, seed)
        held: Mask = folds(classes, patients, self.folds or FOLDS, seed) == fold
        return held

    def estimate(self, values: Sequence[float]) -> tuple[Estimate, float | None]:
        """Return the mean of a value for each split, and its two-sided P against a mean of 0.

        Training sets overlap, so the variance is widened as in the corrected resampled t test
        (Nadeau and Bengio 2003). Values that never vary give no P.
        """
        share = self.holdout or 1 / (self.folds or FOLDS)
        mean, count = float(np.mean(values)), len(values)
        error = float(np.sqrt(np.var(values, ddof=1) * (1 / count + share / (1 - share))))
        if error < 1e-12:
            return Estimate(mean, mean, mean), None
        margin = float(stdtrit(count - 1, 0.975)) * error
        p_value = float(2 * stdtr(count - 1, -abs(mean) / error))
        return Estimate(mean, mean - margin, mean + margin), p_value


def resampling_of(
    folds: int | None, holdout: float | None, repeats: int | None, seed: int, rows: int = 0
) -> Resampling:
    if holdout and folds is not None:
        raise InputError("Give --folds or --holdout, not both.")
    if holdout and not 0 < holdout < 1:
        raise InputError(f"--holdout is a share of the patients, such as 0.2, not {holdout}.")
    if folds is not None and folds < 2:
        raise InputError(f"--folds must be 2 or more, not {folds}.")
    usual_folds, usual_repeats, draws = _BY_SIZE[max(size for size in _BY_SIZE if size <= rows)]
    if holdout:
        plan = Resampling(None, holdout, draws if repeats is None else repeats, seed)
    else:
        plan = Resampling(
            folds or usual_folds, None, usual_repeats if repeats is None else repeats, seed
        )
    if not 2 <= plan.splits <= MAX_SPLITS:
        raise InputError(
            f"A comparison takes from 2 to {MAX_SPLITS:,} splits, and this asks for "
            f"{plan.splits:,}. Change --repeats or --folds."
        )
    return plan
