"""Choose a score's items, and put them in the form that reads best on a card."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from learner.coverage.kernels import positions_of
from learner.regression.fits import WEAK_RIDGE, Fit, Optimum, TrainingSet
from learner.regression.growth import ROUGH, Growth
from learner.regression.residual import TINY, Literals
from learner.regression.sizing import best_size, for_ranking, grown, scaled_penalty
from learner.regression.terms import Term, TermFactory
from learner.rules.conditions import Among, concepts_of

# Two items are joined by `or` if that lowers the deviance by this much, and by this share of what
# the lesser is worth. With enough rows, any two findings overlap a little.
CLEARLY, CLEAR_SHARE = 4.0, 0.3
OPTIMISM = 3.0


def find_items(
    whole: TrainingSet, folds: Sequence[TrainingSet], cap: int, seed: int
) -> tuple[Fit, int]:
    """Return items with at most `cap` conditions in all, and how many were tried."""
    if not folds:
        return whole.base_rate(), 0
    literals = Literals(whole.factory)
    penalty = scaled_penalty(Growth(whole, literals, [], seed))
    final, *trials = (
        Growth(for_ranking(replace(sample, penalty=penalty), cap), literals, [], seed)
        for sample in (whole, *folds)
    )
    _, size = best_size(trials, cap)
    if not size:
        return whole.base_rate(), 0
    fit = _without_echoes(grown(final, size))
    while joined := _joined(fit):
        fit = joined
    return _adding_points(fit), len(final.harvested)


def _without_echoes(fit: Optimum) -> Optimum:
    """Drop the items that pay only by sharing the ridge penalty of a near copy."""
    free = fit.on(replace(fit.sample, penalty=fit.sample.penalty._replace(ridge=WEAK_RIDGE)))
    while free.size > 1 and (weakest := free.weakest())[0] < 0:
        free = free.without(weakest[1])
    return free.on(fit.sample)


def _joined(fit: Optimum) -> Optimum | None:
    """Join two concepts by `or`, if having both tells no more than having one."""
    terms, weights, worths, covariance = fit.terms, fit.weights, fit.worths(), fit.covariance
    factory = fit.sample.factory
    residuals, variances = fit.sample.training.residuals(fit.scores())
    for one, other in combinations(range(1, len(terms)), 2):
        both = positions_of(terms[one].bits & terms[other].bits)
        excess = max(-np.sign(weights[one]) * residuals[both].sum(), 0)
        # A generous estimate of the gain, less the cost of equal points, spares most refits.
        gain = OPTIMISM * excess**2 / (variances[both].sum() + TINY)
        spread = covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]
        bar = max(CLEARLY, CLEAR_SHARE * min(worths[one], worths[other]))
        if gain - (weights[one] - weights[other]) ** 2 / spread < bar:
            continue
        pair = terms[one].conditions + terms[other].conditions
        either = factory.either(*pair) if len(pair) == 2 else None
        if either and (union := factory.rule([either])):
            kept = [index for index in range(len(terms)) if index not in (one, other)]
            start = np.append(weights[kept], weights[one])
            trial = Fit(fit.sample, (*(terms[index] for index in kept), union), start).refit(ROUGH)
            if trial.misfit < fit.misfit - bar:
                return trial
    return None


def _adding_points(fit: Fit) -> Fit:
    """Turn `age <= 64` that takes points away into `age >= 65` that adds them."""
    terms, weights = list(fit.terms), fit.weights.copy()
    for index in np.flatnonzero(weights[1:] < 0) + 1:
        if opposite := _opposite(fit.sample.factory, terms[index]):
            terms[index] = opposite
            weights[0] += weights[index]
            weights[index] *= -1
    return Fit(fit.sample, tuple(terms), weights)


def _opposite(factory: TermFactory, item: Term) -> Term | None:
    """Return the range or single category that holds for just the rows that the item leaves."""
    encoding, names = factory.encoding, [c.attribute for c in item.conditions]
    for literal in encoding.literals:
        if literal.attribute in names and not concepts_of(literal):
            several = isinstance(literal, Among) and len(literal.values) > 1
            listed = several and encoding.schema[literal.attribute].kind == "nominal"
            if not listed and (encoding.cover(literal) == encoding.everyone & ~item.bits).all():
                return factory.rule([literal])
    return None
