"""Grow an ensemble from the residuals, with a forest's help on small tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from learner.ensemble.forest import MOST_ROWS, Forest
from learner.regression.fits import Fit, Penalty, TrainingSet
from learner.regression.growth import Growth
from learner.regression.residual import Literals
from learner.regression.sizing import (
    best_size,
    for_ranking,
    grown,
    last_good,
    leeway_for,
    tuned,
)
from learner.settings import Settings

TREES, TREES_IN_FOLDS = 200, 50
# The forest's risks hold far less noise than outcomes do, so they need far less penalty.
SMOOTH_PENALTY = Penalty(ridge=2.0, cost=0.3)


class GrowthPlan(NamedTuple):
    penalty: Penalty
    smoothed: bool
    """Aim at the forest's risks instead of the outcomes (preconditioning, Paul et al. 2008)."""


def stepwise_fit(
    whole: TrainingSet, folds: Sequence[TrainingSet], cap: int, settings: Settings
) -> tuple[Fit, int]:
    """Choose a plan and a size by validation. Return the fit, and how many rules were tried."""
    literals = Literals(whole.factory)
    # With more rows the residuals alone do better, and a forest would take most of the time.
    mixed = len(whole.rows) <= MOST_ROWS and settings.source == "mixed"
    mixed &= whole.family.link == "logit"
    family, penalty = tuned(whole, literals, settings.seed)
    plans = [GrowthPlan(penalty, smoothed=False)]
    if mixed:
        plans.append(GrowthPlan(SMOOTH_PENALTY, smoothed=True))

    def growth(sample: TrainingSet, forest: Forest | None, plan: GrowthPlan) -> Growth:
        risks = forest.risks() if forest and plan.smoothed else None
        aimed = replace(sample, family=family, penalty=plan.penalty, smoothed=risks)
        return Growth(
            for_ranking(aimed, cap), literals, forest.rules if forest else [], settings.seed
        )

    forests = [(fold, Forest(fold, TREES_IN_FOLDS, settings) if mixed else None) for fold in folds]
    trials = [best_size([growth(*each, plan) for each in forests], cap) for plan in plans]
    chosen = last_good([loss for loss, _ in trials], 2 * leeway_for(whole))
    _, size = trials[chosen]
    if not size:
        return whole.null_fit(), 0
    final = growth(whole, Forest(whole, TREES, settings) if mixed else None, plans[chosen])
    fit = grown(final, size).on(replace(final.sample, weights=whole.weights))
    return fit, len(final.harvested)
