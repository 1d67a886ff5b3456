"""Turn a rule set into probabilities, and choose from which of them a class is predicted."""

from typing import NamedTuple

import numpy as np

from learner.coverage.encoding import Encoding
from learner.coverage.kernels import Bits, Longs
from learner.data.examples import Floats, Mask
from learner.families.binomial import Binomial
from learner.regression.kernels import TermMatrix, term_sums, weighted_sum
from learner.regression.newton import BIAS_RIDGE, Response, fit_newton
from learner.rules.links import expected_of
from learner.rules.model import Link
from learner.rules.threshold import best_threshold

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


class Risks(NamedTuple):
    bias: float
    weights: list[float]
    """Of the rules, then of the parts. A part with a weight of 0 is not needed."""
    threshold: float
    by_row: Floats


def fit_risks(
    encoding: Encoding, link: Link, rules: list[Bits], parts: list[Bits], counts: Floats
) -> Risks:
    """Fit a weight for each cover. `counts` says how much each row counts."""
    matrix, pattern = _patterns(encoding, [encoding.everyone, *rules, *parts])
    p, n = (
        np.bincount(pattern, counts * side, 64 * matrix.bits.shape[1]).astype(float)
        for side in (encoding.positive, ~encoding.positive)
    )
    fitted = _logistic(matrix, p, n, len(rules)) if link == "logit" else fit_noisy_or(matrix, p, n)
    bias, *weights = (float(f"{weight:.8g}") for weight in fitted)
    risks = expected_of(link, weighted_sum(matrix, np.array([bias, *weights])))
    seen = p + n > 0
    return Risks(bias, weights, best_threshold(risks[seen], p[seen], n[seen]), risks[pattern])


def _matrix(bits: Bits) -> TermMatrix:
    return TermMatrix(bits, np.full(len(bits), -1, np.int32), np.zeros((0, 0)))


def _patterns(encoding: Encoding, covers: list[Bits]) -> tuple[TermMatrix, Longs]:
    """Merge the rows that are in the same covers. Return them, and which one each row became."""
    real = np.flatnonzero(encoding.row_at >= 0)
    fingerprints = weighted_sum(
        _matrix(np.array(covers)), np.random.default_rng(0).random(len(covers))
    )
    _, first, found = np.unique(fingerprints[real], return_index=True, return_inverse=True)
    pattern = np.empty(len(real), np.int64)
    pattern[encoding.row_at[real]] = found
    words, shifts = real[first] >> 6, (real[first] & 63).astype(np.uint64)
    merged = np.zeros((len(covers), -(-len(first) // 64)), np.uint64)
    for bits, row in zip(covers, merged, strict=True):
        packed = np.packbits((bits[words] >> shifts & np.uint64(1)) > 0, bitorder="little")
        row.view(np.uint8)[: len(packed)] = packed
    return _matrix(merged), pattern


def _logistic(matrix: TermMatrix, p: Floats, n: Floats, rules: int) -> Floats:
    """Fit log-odds. A weight is 0 unless its sign agrees with the counts of its own term."""
    response = Response(Binomial(), p / np.where(p + n > 0, p + n, 1), p + n)
    own_p, own_n = term_sums(matrix, p), term_sums(matrix, n)
    signs = np.sign(own_p * own_n[0] - own_n * own_p[0])
    is_part, weights = np.arange(len(signs)) > rules, np.zeros(len(signs))
    ridges = np.where(is_part, PART_RIDGE, RULE_RIDGE)
    needed = np.where(is_part, PART_EVIDENCE, 0.0)
    weights[0], signs[0] = np.log((own_p[0] + 0.5) / (own_n[0] + 0.5)), 1
    ridges[0], needed[0] = BIAS_RIDGE, -np.inf

    def fit(free: Mask) -> None:
        rest = response._replace(offset=weighted_sum(matrix, np.where(free, 0, weights)))
        terms, kept = np.flatnonzero(free), np.zeros(1, bool)
        while not kept.all():
            columns = _matrix(matrix.bits[terms])
            fitted, covariance, _ = fit_newton(columns, rest, ridges[terms], weights[terms])
            weights[terms], kept = _prune(fitted, covariance, signs[terms], needed[terms])
            terms = terms[kept]

    fit(signs != 0)
    if weights[is_part].any():
        weights[is_part] *= PART_SHARE
        fit((signs != 0) & ~is_part)
    return weights


def _prune(
    weights: Floats, covariance: Floats, signs: Floats, needed: Floats
) -> tuple[Floats, Mask]:
    """Drop the terms whose signed z is too low, worst first, adjusting the rest to second order."""
    kept = np.ones(len(weights), bool)
    while True:
        errors = np.sqrt(np.where(kept, covariance.diagonal(), 1))
        margins = np.where(kept, signs * weights / errors - needed, np.inf)
        worst = margins.argmin()
        if margins[worst] >= 0:
            return np.where(kept, weights, 0.0), kept
        shares = covariance[worst] / covariance[worst, worst]
        weights = weights - shares * weights[worst]
        covariance = covariance - np.outer(shares, covariance[worst])
        kept[worst] = False


def fit_noisy_or(matrix: TermMatrix, p: Floats, n: Floats) -> Floats:
    """Fit -log(1 - risk) by expectation-maximisation: share each positive among its causes."""
    sizes = term_sums(matrix, p + n)
    # One imagined row at the base rate keeps the risk without any rule away from 0 and 1.
    rate, exposure = p.sum() / sizes[0], np.append(sizes[0] + 1, sizes[1:] + DOUBT)
    weights = np.append(0.5, np.where(sizes[1:] < sizes[0], 0.5, 0))
    for _ in range(ROUNDS):
        risks = expected_of("log-complement", np.maximum(weighted_sum(matrix, weights), 1e-12))
        caused = term_sums(matrix, p / risks)
        caused[0] += rate / expected_of("log-complement", np.maximum(weights[:1], 1e-12))[0]
        weights *= caused / exposure
    return weights
