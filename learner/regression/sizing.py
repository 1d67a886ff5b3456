"""Choose by validation how far a model grows, and how much its coefficients are shrunk."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from learner.families.family import Family
from learner.progress import progress_bar
from learner.regression.fits import CHANCE, PLAIN, Optimum, Penalty, TrainingSet, effective
from learner.regression.growth import Growth
from learner.regression.levels import at_informative_levels
from learner.regression.residual import Literals

# Each round makes the model this many times as large, but adds no more than MOST_ADDED terms.
PACE, MOST_ADDED = 1.35, 60
# Validation stops after this many sizes in a row that do worse.
PATIENCE = 3
# The most rounds spent on exchanging terms, once the model has its size. They matter less, and
# cost more, as it passes FEW_TERMS.
EXCHANGES, FEW_TERMS = 6, 20
PILOT_SIZE = 8
# A coefficient's prior variance, as a share of the variance of the linear predictor.
SIGNAL_SHARE = 0.1
MOST_RIDGE = 100.0
SMALL = 10_000
# On larger tables, the search for a model of up to SHORT terms weighs the rarer class up, by this
# power of the odds against it. A longer model has room for all, and would only overfit.
SHORT, BALANCE = 50, 0.5
# It also shrinks less, or two near copies of a strong rule would both be kept to share its ridge.
LIGHTER = 0.2
# Held-out deviances this close, as a share, are not told apart. Few rows measure it roughly.
LEEWAY_SMALL, LEEWAY_LARGE = 0.02, 0.001


def for_ranking(sample: TrainingSet, cap: int) -> TrainingSet:
    """Weigh a rare class up, so that terms are chosen to rank all the rows.

    Plain likelihood spends a short model on the few rows whose risk is very high.
    """
    if len(sample.rows) <= SMALL or cap > SHORT or not sample.factory.encoding.negatives:
        return sample
    p, n = sample.totals(np.ones(len(sample.rows), bool))
    factors = np.where(sample.factory.encoding.positive, (n / p) ** BALANCE, 1)
    penalty = sample.penalty._replace(ridge=sample.penalty.ridge * LIGHTER)
    return replace(sample, weights=effective(sample.weights * factors), penalty=penalty)


def tuned(whole: TrainingSet, literals: Literals, seed: int) -> tuple[Family, Penalty]:
    """Return the family's dispersion and the ridge penalty, estimated from a small pilot model.

    The weaker the signal, the heavier the ridge.
    """
    pilot = Growth(whole, literals, [], seed)
    for size in (PILOT_SIZE // 2, PILOT_SIZE):
        pilot.improve(size)
    eta, (family, y, weights, _) = pilot.fit.eta(), whole.training
    signal = float(np.cov(eta, aweights=weights, ddof=0))
    penalty = PLAIN._replace(ridge=1 / max(SIGNAL_SHARE * signal, 1 / MOST_RIDGE))
    return family.dispersed(y, eta, weights), penalty


def leeway_for(sample: TrainingSet) -> float:
    return LEEWAY_SMALL if len(sample.rows) <= SMALL else LEEWAY_LARGE


def best_size(growths: Sequence[Growth], cap: int) -> tuple[float, int]:
    """Return the least deviance on held-out rows, and the largest size that comes near it."""
    leeway = leeway_for(growths[0].sample)
    sizes, losses = [0], [sum(growth.fit.held_out_deviance() for growth in growths)]
    with progress_bar("Validating rules", cap, "terms") as bar:
        for size in _sizes(cap):
            improved = [growth.improve(size) for growth in growths]
            if not any(improved):
                break
            sizes.append(size)
            losses.append(sum(growth.fit.held_out_deviance() for growth in growths))
            bar.update(size - bar.n)
            if last_good(losses, leeway) + PATIENCE < len(losses):
                break
    if min(losses) > losses[0] - CHANCE:
        return losses[0], 0
    best = last_good(losses, leeway)
    # With many rows, a rise after the least loss is not chance: the further terms are noise.
    if leeway == LEEWAY_LARGE and sizes[best] < cap:
        best = last_good(losses, 0)
    return min(losses), sizes[best]


def grown(growth: Growth, size: int) -> Optimum:
    """Return a fit of up to `size` terms, after exchanging terms and narrowing their concepts."""
    with progress_bar("Growing rules", size, "terms") as bar:
        for step in _sizes(size):
            growth.improve(step)
            bar.update(step - bar.n)
    rounds = min(EXCHANGES, ceil(EXCHANGES * FEW_TERMS / size))
    for _ in range(rounds):
        if not growth.improve(size):
            break
    # Once a concept has moved down, a term that made up for its other members can give way.
    for _ in range(rounds):
        if not growth.adopt(at_informative_levels(growth.fit.refit(), vague_only=size > SHORT)):
            break
        growth.improve(size)
    return growth.fit.refit()


def last_good(losses: Sequence[float], leeway: float) -> int:
    """Return the index of the last loss that is within the leeway of the least."""
    return int(np.flatnonzero(np.array(losses) <= min(losses) * (1 + leeway))[-1])


def _sizes(cap: int) -> list[int]:
    sizes = [1]
    while sizes[-1] < cap:
        sizes.append(min(ceil(sizes[-1] * PACE), sizes[-1] + MOST_ADDED, cap))
    return sizes
