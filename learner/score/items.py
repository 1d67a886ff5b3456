"""Choose a score's items, and put them in the form that reads best on a card."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from learner.coverage.kernels import positions_of
from learner.regression.fits import WEAK_RIDGE, Fit, Optimum, TrainingSet
from learner.regression.growth import ROUGH, Growth
from learner.regression.reference import IMITATION, is_small, reference_model
from learner.regression.residual import TINY, Literals
from learner.regression.sizing import best_size, for_ranking, grown, tuned
from learner.regression.terms import Term, TermFactory
from learner.rules.conditions import Among, concepts_of

# Two items are joined by `or` if that lowers the deviance by this much, and by this share of the
# lesser Wald statistic. With enough rows, any two findings overlap a little.
CLEARLY, CLEARLY_IF_SMALL, CLEAR_SHARE = 4.0, 10.0, 0.3
OPTIMISM = 3.0
# The outcomes replace the reference model only if they lower the held-out deviance by this much,
# or by this share.
MARGIN, MARGIN_SHARE = 6.0, 0.03


def find_items(
    whole: TrainingSet, folds: Sequence[TrainingSet], cap: int, seed: int
) -> tuple[Fit, int]:
    """Return items with at most `cap` conditions in all, and how many were tried."""
    if not folds:
        return whole.null_fit(), 0
    literals = Literals(whole.factory)
    family, penalty = tuned(whole, literals, seed)
    whole, *folds = (replace(each, family=family, penalty=penalty) for each in (whole, *folds))
    small = is_small(whole)
    final, *trials = (
        Growth(sample if small else for_ranking(sample, cap), literals, [], seed)
        for sample in (whole, *folds)
    )
    deviance, size = best_size(trials, cap)
    if small:
        reference = reference_model(whole, folds, literals)
        margin = min(MARGIN, MARGIN_SHARE * deviance)
        if reference.beats_chance and reference.deviance < deviance + margin:
            smoothed = replace(whole, penalty=IMITATION, smoothed=reference.predictions)
            final, size = Growth(smoothed, literals, [], seed), cap
    if not size:
        return whole.null_fit(), 0
    fit = _drop_near_duplicates(grown(final, size))
    # The reference model is additive, so only the outcomes can show that two items overlap.
    least = CLEARLY if final.sample.smoothed is None else CLEARLY_IF_SMALL
    fit = fit.on(replace(final.sample, smoothed=None))
    while joined := _joined(fit, least):
        fit = joined
    fit = fit.on(final.sample)
    return _adding_points(fit), len(final.harvested)


def _drop_near_duplicates(fit: Optimum) -> Optimum:
    """Drop the items that lower the loss only by sharing a near duplicate's ridge penalty."""
    ridge = WEAK_RIDGE if fit.sample.smoothed is None else WEAK_RIDGE / 100
    free = fit.on(replace(fit.sample, penalty=fit.sample.penalty._replace(ridge=ridge)))
    while free.size > 1 and (weakest := free.weakest())[0] < 0:
        free = free.without(weakest[1])
    return free.on(fit.sample)


def _joined(fit: Optimum, least: float) -> Optimum | None:
    """Join two concepts by `or`, if having both tells no more than having one."""
    terms, coefs, walds, covariance = fit.terms, fit.coefs, fit.wald_statistics(), fit.covariance
    factory = fit.sample.factory
    residuals, variances = fit.sample.training.derivatives(fit.eta())
    for one, other in combinations(range(fit.fixed, len(terms)), 2):
        both = positions_of(terms[one].bits & terms[other].bits)
        excess = max(-np.sign(coefs[one]) * residuals[both].sum(), 0)
        # A generous estimate of the gain, less the cost of equal points, spares most refits.
        gain = OPTIMISM * excess**2 / (variances[both].sum() + TINY)
        spread = covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]
        bar = max(least, CLEAR_SHARE * min(walds[one], walds[other]))
        if gain - (coefs[one] - coefs[other]) ** 2 / spread < bar:
            continue
        pair = terms[one].conditions + terms[other].conditions
        either = factory.either(*pair) if len(pair) == 2 else None
        if either and (union := factory.rule([either])):
            kept = [index for index in range(len(terms)) if index not in (one, other)]
            start = np.append(coefs[kept], coefs[one])
            trial = Fit(fit.sample, (*(terms[index] for index in kept), union), start).refit(ROUGH)
            if trial.penalised_deviance < fit.penalised_deviance - bar:
                return trial
    return None


def _adding_points(fit: Fit) -> Fit:
    """Turn `age <= 64` that takes points away into `age >= 65` that adds them."""
    terms, coefs = list(fit.terms), fit.coefs.copy()
    for index in np.flatnonzero(coefs[fit.fixed :] < 0) + fit.fixed:
        if opposite := _opposite(fit.sample.factory, terms[index]):
            terms[index] = opposite
            coefs[0] += coefs[index]
            coefs[index] *= -1
    return Fit(fit.sample, tuple(terms), coefs)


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
