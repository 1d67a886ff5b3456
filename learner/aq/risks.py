"""Turn a rule set into probabilities: a logistic fit in which no rule lowers the risk."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csc_array
from scipy.special import expit, logit

from learner import kernels
from learner.encoding import Encoding
from learner.examples import Floats
from learner.kernels import Bits
from learner.threshold import best_threshold

# Keeps a rule without negatives from claiming certainty.
RIDGE = 0.1


@dataclass(frozen=True)
class Risks:
    bias: float
    weights: Floats
    threshold: float


def fit_risks(encoding: Encoding, covers: list[Bits]) -> Risks:
    """The bias is not penalised, so the mean probability equals the training rate."""
    base = float(logit(encoding.positives / (encoding.positives + encoding.negatives)))
    if not covers:
        return Risks(base, np.zeros(0), 0.5)
    fires, p, n = _patterns(encoding, covers)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights = parameters[1:]
        scores = parameters[0] + fires @ weights
        excess = (p + n) * expit(scores) - p
        value = (p + n) @ np.logaddexp(0, scores) - p @ scores + RIDGE / 2 * weights @ weights
        return value, np.concatenate([[excess.sum()], fires.T @ excess + RIDGE * weights])

    start = np.concatenate([[base], np.ones(len(covers))])
    bounds = [(None, None), *[(0, None)] * len(covers)]
    fitted = minimize(loss, start, jac=True, bounds=bounds, options={"ftol": 1e-12}).x.round(6)
    risks = expit(fitted[0] + fires @ fitted[1:])
    return Risks(float(fitted[0]), fitted[1:], best_threshold(risks, p, n))


def _patterns(encoding: Encoding, covers: list[Bits]) -> tuple[csc_array, Floats, Floats]:
    """Return each distinct set of rules that fire together, with its positives and negatives."""
    fired = [kernels.positions_of(bits) for bits in covers]
    fingerprints = np.zeros(len(encoding.row_at), np.uint64)
    draws = np.random.default_rng(0).integers(2**64, size=len(covers), dtype=np.uint64)
    for positions, draw in zip(fired, draws, strict=True):
        fingerprints[positions] += draw
    covered = np.flatnonzero(fingerprints)
    distinct, pattern = np.unique(fingerprints[covered], return_inverse=True)
    positive = covered < 64 * encoding.split
    # The last pattern is that of the rows for which no rule fires.
    p, n = (np.bincount(pattern, side, len(distinct) + 1) for side in (positive, ~positive))
    p[-1], n[-1] = encoding.positives - p.sum(), encoding.negatives - n.sum()
    columns = [np.searchsorted(distinct, np.unique(fingerprints[each])) for each in fired]
    rows, starts = np.concatenate(columns), np.cumsum([0, *map(len, columns)])
    return csc_array((np.ones(len(rows)), rows, starts), shape=(len(p), len(covers))), p, n
