"""Choose by validation how a model grows and how far, then grow it on every row."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from learner.ensemble.forest import MOST_ROWS, Forest
from learner.progress import progress_bar
from learner.regression.fits import CHANCE, PLAIN, Fit, Penalty, TrainingSet
from learner.regression.growth import Growth
from learner.regression.residual import Literals
from learner.settings import Settings

# Each round makes the model this many times as large.
PACE = 1.35
# Validation stops after this many sizes in a row that do worse.
PATIENCE = 3
# The most rounds spent on exchanging terms, once the model has its size. They matter less, and
# cost more, as it passes FEW_TERMS.
EXCHANGES, FEW_TERMS = 6, 20
TREES, TREES_IN_FOLDS = 200, 50
PILOT_SIZE = 8
# A weight is expected to vary as much as this share of the log-odds' variance.
SIGNAL_SHARE = 0.1
MOST_RIDGE = 100.0
# The forest's risks hold far less noise than outcomes do, so they need far less penalty.
SMOOTH_PENALTY = Penalty(ridge=2.0, cost=0.3)
# Held-out deviances this close, as a share, are not told apart. Few rows measure it roughly.
LEEWAY_SMALL, LEEWAY_LARGE = 0.02, 0.001


class Plan(NamedTuple):
    penalty: Penalty
    smoothed: bool
    """Aim at the forest's risks instead of the outcomes (preconditioning, Paul et al. 2008)."""


def stepwise_fit(
    whole: TrainingSet, folds: Sequence[TrainingSet], cap: int, settings: Settings
) -> tuple[Fit, int]:
    """Return the fit, and how many rules were candidates for it."""
    literals = Literals(whole.factory)
    small = len(whole.rows) <= MOST_ROWS
    # With more rows the residuals alone do better, and a forest would take most of the time.
    mixed = small and settings.source == "mixed"
    leeway = LEEWAY_SMALL if small else LEEWAY_LARGE
    plans = [Plan(_scaled_penalty(Growth(whole, literals, [], settings.seed)), smoothed=False)]
    if mixed:
        plans.append(Plan(SMOOTH_PENALTY, smoothed=True))

    def growth(sample: TrainingSet, forest: Forest | None, plan: Plan) -> Growth:
        targets = forest.risks() if forest and plan.smoothed else None
        aimed = TrainingSet(sample.factory, sample.rows, plan.penalty, targets)
        return Growth(aimed, literals, forest.rules if forest else [], settings.seed)

    forests = [(fold, Forest(fold, TREES_IN_FOLDS, settings) if mixed else None) for fold in folds]
    trials = [_best_size([growth(*f, plan) for f in forests], cap, leeway) for plan in plans]
    chosen = _last_good([loss for loss, _ in trials], 2 * leeway)
    _, size = trials[chosen]
    if not size:
        return whole.base_rate(), 0
    final = growth(whole, Forest(whole, TREES, settings) if mixed else None, plans[chosen])
    with progress_bar("Growing rules", size, "terms") as bar:
        for step in _sizes(size):
            final.improve(step)
            bar.update(step - bar.n)
    for _ in range(min(EXCHANGES, ceil(EXCHANGES * FEW_TERMS / size))):
        if not final.improve(size):
            break
    return final.fit.refit(), len(final.harvested)


def _scaled_penalty(pilot: Growth) -> Penalty:
    """Shrink the weights the more, the less a small model can tell the rows apart."""
    for size in (PILOT_SIZE // 2, PILOT_SIZE):
        pilot.improve(size)
    signal = pilot.fit.scores()[pilot.sample.training.counts > 0].var()
    return PLAIN._replace(ridge=1 / max(SIGNAL_SHARE * float(signal), 1 / MOST_RIDGE))


def _best_size(growths: Sequence[Growth], cap: int, leeway: float) -> tuple[float, int]:
    """Return the least deviance on held-out rows, and the largest size that comes near it."""
    sizes, losses = [0], [sum(growth.fit.held_out_deviance() for growth in growths)]
    with progress_bar("Validating rules", cap, "terms") as bar:
        for size in _sizes(cap):
            improved = [growth.improve(size) for growth in growths]
            if not any(improved):
                break
            sizes.append(size)
            losses.append(sum(growth.fit.held_out_deviance() for growth in growths))
            bar.update(size - bar.n)
            if _last_good(losses, leeway) + PATIENCE < len(losses):
                break
    if min(losses) > losses[0] - CHANCE:
        return losses[0], 0
    return min(losses), sizes[_last_good(losses, leeway)]


def _last_good(losses: Sequence[float], leeway: float) -> int:
    return int(np.flatnonzero(np.array(losses) <= min(losses) * (1 + leeway))[-1])


def _sizes(cap: int) -> list[int]:
    sizes = [1]
    while sizes[-1] < cap:
        sizes.append(min(ceil(sizes[-1] * PACE), cap))
    return sizes
