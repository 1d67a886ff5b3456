"""Choose a score's items, and put them in the form that reads best on a card."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from learner.regression.fits import Fit, Optimum, TrainingSet
from learner.regression.growth import Growth
from learner.regression.residual import Literals
from learner.regression.sizing import best_size, for_ranking, grown, scaled_penalty
from learner.rules.conditions import Among, Between

# Two items are joined by `or` if that lowers the deviance by this much, and by this share of what
# the lesser is worth. With enough rows, any two findings overlap a little.
CLEARLY, CLEAR_SHARE = 4.0, 0.2


def find_items(
    whole: TrainingSet, folds: Sequence[TrainingSet], cap: int, seed: int
) -> tuple[Fit, int]:
    """Return items with at most `cap` conditions in all, and how many were tried."""
    if not folds:
        return whole.base_rate(), 0
    literals = Literals(whole.factory)
    penalty = scaled_penalty(Growth(whole, literals, [], seed))
    final, *trials = (
        Growth(for_ranking(replace(sample, penalty=penalty)), literals, [], seed)
        for sample in (whole, *folds)
    )
    _, size = best_size(trials, cap)
    if not size:
        return whole.base_rate(), 0
    fit = grown(final, size)
    while joined := _joined(fit):
        fit = joined
    return _adding_points(fit), len(final.harvested)


def _joined(fit: Optimum) -> Optimum | None:
    """Join two concepts by `or`, if having both tells no more than having one."""
    factory, weights = fit.sample.factory, fit.weights
    residuals, variances = fit.sample.training.residuals(fit.scores())
    for one, other in combinations(range(1, len(fit.terms)), 2):
        union = factory.union(fit.terms[one], fit.terms[other])
        if not union or weights[one] * weights[other] <= 0:
            continue
        # Most pairs are ruled out at once: the rows that have both are not overrated.
        both = fit.terms[one].bits & fit.terms[other].bits
        rows = np.unpackbits(both.view(np.uint8), bitorder="little").view(bool)
        excess = -np.sign(weights[one]) * residuals[rows].sum()
        if excess <= np.sqrt(variances[rows].sum()):
            continue
        kept = [index for index in range(len(weights)) if index not in (one, other)]
        terms = (*(fit.terms[index] for index in kept), union)
        trial = Fit(fit.sample, terms, np.append(weights[kept], weights[one])).refit()
        if trial.misfit < fit.misfit - max(CLEARLY, CLEAR_SHARE * fit.worths()[[one, other]].min()):
            return trial
    return None


def _adding_points(fit: Fit) -> Fit:
    """Turn `age <= 64` that takes points away into `age >= 65` that adds them."""
    factory, terms, weights = fit.sample.factory, list(fit.terms), fit.weights.copy()
    for index in np.flatnonzero(weights[1:] < 0) + 1:
        opposite = None
        match terms[index].conditions:
            case (Between(attribute) | Among(attribute),):
                literals = (c for c in factory.encoding.literals if c.attribute == attribute)
                plain = (
                    c for c in literals if _is_plain(c, factory.encoding.schema[attribute].kind)
                )
                rules = filter(None, (factory.rule([literal]) for literal in plain))
                rest = factory.encoding.everyone & ~terms[index].bits
                opposite = next((rule for rule in rules if (rule.bits == rest).all()), None)
        if opposite:
            terms[index] = opposite
            weights[0] += weights[index]
            weights[index] *= -1
    return Fit(fit.sample, tuple(terms), weights)


def _is_plain(condition: object, kind: str) -> bool:
    return kind != "nominal" or (isinstance(condition, Among) and len(condition.values) == 1)
