"""Turn a rule set into probabilities: the probabilistic sum of the rules that fire."""

from dataclasses import dataclass
from math import log1p

import numpy as np
from scipy.sparse import csc_array, hstack

from learner.coverage import kernels
from learner.coverage.encoding import Encoding
from learner.coverage.kernels import Bits
from learner.data.examples import Floats
from learner.rules.prediction import risks_of
from learner.rules.threshold import best_threshold

# Imagined negatives under each rule, so that one without any does not claim certainty.
DOUBT = 0.5
ROUNDS = 200


@dataclass(frozen=True)
class Risks:
    bias: float
    weights: Floats
    threshold: float


def fit_risks(encoding: Encoding, covers: list[Bits]) -> Risks:
    """Fit by maximum likelihood the risk that each rule brings, and the risk without any."""
    rate = encoding.positives / (encoding.positives + encoding.negatives)
    if not covers:
        return Risks(-log1p(-rate), np.zeros(0), 0.5)
    fires, p, n = _patterns(encoding, covers)
    # One imagined row at the base rate keeps the risk without any rule away from 0 and 1.
    p_fit, n_fit = np.append(p[:-1], p[-1] + rate), np.append(n[:-1], n[-1] + 1 - rate)

    # Expectation-maximisation: share each positive among its causes, by their weights.
    causes = hstack([np.ones((len(p), 1)), fires], "csr")
    transposed = causes.T.tocsr()
    exposure = transposed @ (p_fit + n_fit) + np.append(0, [DOUBT] * len(covers))
    weights = np.full(len(exposure), 0.5)
    for _ in range(ROUNDS):
        weights *= transposed @ (p_fit / risks_of("log-complement", causes @ weights)) / exposure
    fitted = np.array([float(f"{weight:.6g}") for weight in weights])
    risks = risks_of("log-complement", fitted[0] + fires @ fitted[1:])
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
    p, n = (
        np.bincount(pattern[side], minlength=len(distinct) + 1).astype(np.float64)
        for side in (positive, ~positive)
    )
    p[-1], n[-1] = encoding.positives - p.sum(), encoding.negatives - n.sum()
    columns = [np.searchsorted(distinct, np.unique(fingerprints[each])) for each in fired]
    rows, starts = np.concatenate(columns), np.cumsum([0, *map(len, columns)])
    return csc_array((np.ones(len(rows)), rows, starts), shape=(len(p), len(covers))), p, n
