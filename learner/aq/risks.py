"""Weigh a rule set, so that it gives each row a risk."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from learner.data.examples import Floats, Mask
from learner.data.factorize import factorize
from learner.families.binomial import Binomial
from learner.regression.fits import FIXED_RIDGE, Fit, TrainingSet
from learner.regression.growth import Growth
from learner.regression.kernels import TermMatrix, term_sums, weighted_sum
from learner.regression.newton import BIAS_RIDGE, Response, fit_newton
from learner.regression.reference import IMITATION, reference_model
from learner.regression.residual import Literals
from learner.regression.sizing import grown
from learner.regression.terms import Term, matrix_of
from learner.rules.links import expected_of

MOST_PARTS = 20
# Imagined negatives under each rule of a theory, so that one without any claims no certainty.
DOUBT = 0.5
ROUNDS = 200
# A part is shrunk more than a rule, so that the rule takes the weight that either could carry.
RULE_RIDGE, PART_RIDGE = 0.25, 1.0
# The Wald statistic, as a z, that a part needs.
PART_EVIDENCE = 2.0
# Parts add up to too much in rows that meet many of them but no rule. So they keep this share of
# their fitted weights, and the rules and the bias are fitted again.
PART_SHARE = 0.8


def shrunk_fit(
    whole: TrainingSet, folds: Sequence[TrainingSet], rules: Sequence[Term], seed: int
) -> Fit:
    """Fit the rules, and the single conditions that add most, to the reference model's risks.

    Rules that were picked from many on a small table overstate their own risk.
    """
    literals = Literals(whole.factory)
    reference = reference_model(whole, folds, literals, rules)
    kept = tuple(replace(rule, complexity=0) for rule in rules)
    sample = replace(whole, penalty=IMITATION, smoothed=reference.predictions, kept=kept)
    if not reference.beats_chance:
        return sample.null_fit()
    return grown(Growth(sample, literals, [], seed), MOST_PARTS)


def logistic_fit(whole: TrainingSet, rules: Sequence[Term], parts: Sequence[Term]) -> Fit:
    """Fit log-odds to the outcomes. A part that is not needed gets a weight of 0.

    Unless the model is adjusted, no weight contradicts the counts of its own term.
    """
    terms, fixed = (*whole.fixed, *rules, *parts), len(whole.fixed)
    matrix, p, n = _distinct_rows(whole, terms)
    response = Response(Binomial(), p / np.where(p + n > 0, p + n, 1), p + n)
    own_p, own_n = term_sums(matrix, p), term_sums(matrix, n)
    crude = np.sign(own_p * own_n[0] - own_n * own_p[0])
    signs = np.array(
        [term.sign or sign * (fixed == 1) for term, sign in zip(terms, crude, strict=True)]
    )
    kind = np.repeat(range(4), [1, fixed - 1, len(rules), len(parts)])
    ridges = np.array([BIAS_RIDGE, FIXED_RIDGE, RULE_RIDGE, PART_RIDGE])[kind]
    needed, is_part = np.array([-np.inf, -np.inf, 0, PART_EVIDENCE])[kind], kind == 3
    coefs = np.pad([np.log((own_p[0] + 0.5) / (own_n[0] + 0.5))], (0, len(terms) - 1))

    def fit(free: Mask) -> None:
        rest = response._replace(offset=weighted_sum(matrix, np.where(free, 0, coefs)))
        left, kept = np.flatnonzero(free), np.zeros(1, bool)
        while not kept.all():
            columns = TermMatrix(matrix.bits[left], matrix.slot[left], matrix.values)
            fitted, covariance, _ = fit_newton(columns, rest, ridges[left], coefs[left])
            coefs[left], kept = _prune(fitted, covariance, signs[left], needed[left])
            left = left[kept]

    live = (crude != 0) | (kind == 0) | (fixed > 1)
    fit(live)
    if coefs[is_part].any():
        coefs[is_part] *= PART_SHARE
        fit(live & ~is_part)
    return Fit(whole, terms, coefs)


def theory_fit(whole: TrainingSet, rules: Sequence[Term]) -> Fit:
    """Fit each rule's own risk r as the coefficient -log(1 - r)."""
    terms = (*whole.fixed, *rules)
    return Fit(whole, terms, fit_noisy_or(*_distinct_rows(whole, terms)))


def fit_noisy_or(matrix: TermMatrix, p: Floats, n: Floats) -> Floats:
    """Fit -log(1 - risk) by expectation-maximisation: share each positive among its causes."""
    sizes = term_sums(matrix, p + n)
    # One imagined row at the base rate keeps the risk without any rule away from 0 and 1.
    rate, exposure = p.sum() / sizes[0], np.append(sizes[0] + 1, sizes[1:] + DOUBT)
    coefs = np.append(0.5, np.where(sizes[1:] < sizes[0], 0.5, 0))
    for _ in range(ROUNDS):
        risks = expected_of("log-complement", weighted_sum(matrix, coefs).clip(1e-12))
        caused = term_sums(matrix, p / risks)
        caused[0] += rate / expected_of("log-complement", coefs[:1].clip(1e-12))[0]
        coefs *= caused / exposure
    return coefs


def _distinct_rows(whole: TrainingSet, terms: Sequence[Term]) -> tuple[TermMatrix, Floats, Floats]:
    """Merge the rows that the terms cannot tell apart. Return them, and their weights by class."""
    matrix, (_, y, weights, _) = matrix_of(terms), whole.training
    patterns = factorize(weighted_sum(matrix, np.random.default_rng(0).random(len(terms))))
    padding = (0, -len(patterns.values) % 64)
    first = np.pad(patterns.representatives(), padding)
    met = matrix.bits.view(np.uint8).take(first >> 3, axis=1) & (1 << (first & 7)).astype(np.uint8)
    bits = np.packbits(met, axis=1, bitorder="little").view(np.uint64)
    p, n = (np.pad(patterns.sums(weights * side), padding) for side in (y, 1 - y))
    return TermMatrix(bits, matrix.slot, matrix.values.take(first, axis=1)), p, n


def _prune(coefs: Floats, covariance: Floats, signs: Floats, needed: Floats) -> tuple[Floats, Mask]:
    """Drop the terms whose signed z is too low, worst first, adjusting the rest to second order."""
    kept = np.ones(len(coefs), bool)
    while True:
        errors = np.sqrt(np.where(kept, covariance.diagonal(), 1))
        margins = np.where(
            kept, np.where(signs, signs * coefs, abs(coefs)) / errors - needed, np.inf
        )
        worst = margins.argmin()
        if margins[worst] >= 0:
            return np.where(kept, coefs, 0.0), kept
        shares = covariance[worst] / covariance[worst, worst]
        coefs = coefs - shares * coefs[worst]
        covariance = covariance - np.outer(shares, covariance[worst])
        kept[worst] = False
