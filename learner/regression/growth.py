"""Grow a model in rounds: find candidates, add the best, refit all, drop the weakest."""

from collections.abc import Sequence

import numpy as np

from learner.data.examples import Floats
from learner.regression.fits import Optimum, TrainingSet
from learner.regression.kernels import gram, term_sums
from learner.regression.residual import TINY, Literals, ResidualSearch
from learner.regression.terms import Term, distinct, matrix_of
from learner.rules.conditions import Has, concepts_of

# The least that a round looks at. A round that adds many terms looks at more.
BEAM = 3
SINGLES = 10
REVISITED = 12
STEPPED = 6
FROM_POOL = 30
# Where the size is the limit, a further condition must bring this share of what a term would.
PRICE_SHARE = 0.4
# Between rounds the coefficients need be no closer to their best than this, in deviance.
ROUGH = 0.3


class Growth:
    """A stepwise search. Its candidates come from the residuals, and from a `pool` of rules."""

    def __init__(
        self, sample: TrainingSet, literals: Literals, pool: Sequence[Term], seed: int
    ) -> None:
        self.sample, self.literals, self.pool = sample, literals, [*sample.factory.linear, *pool]
        self._price = 0.0
        self._given_up: set[Has] = set()
        self.fit = sample.null_fit().refit()
        self.harvested = {term.key for term in pool}
        self._random = np.random.default_rng(seed)

    def improve(self, size: int) -> bool:
        """Add terms beyond `size`, prune back to it, and say whether the model is now better.

        Pruning lets a later term replace an early one.
        """
        wanted = size - self.fit.size
        fit = self._extended(wanted + max(wanted // 2, size // 8, 3))
        price, self._price = self._price, 0.0
        while fit.size:
            rise, index = fit.weakest(price)
            if rise >= 0 and fit.size <= size:
                break
            fit, self._price = fit.without(index), PRICE_SHARE * max(rise, 0)
        if {term.key for term in fit.terms} == {term.key for term in self.fit.terms}:
            return False
        self.fit = min(self.fit, fit.refit(ROUGH), key=lambda each: each.loss(price))
        return self.fit.terms == fit.terms

    def adopt(self, fit: Optimum) -> bool:
        """Switch to this fit, and return whether its terms differ. Dropped concepts stay out."""
        self._given_up |= _concepts(self.fit.terms) - _concepts(fit.terms)
        before, self.fit = self.fit, fit
        return fit.terms != before.terms

    def _extended(self, count: int) -> Optimum:
        residuals = self.sample.training.derivatives(self.fit.eta())
        candidates = self._candidates(residuals, count)
        self.harvested.update(term.key for term in candidates if term.conditions)
        return self.fit.extended(self._best(candidates, residuals, count)).refit(ROUGH)

    def _candidates(self, residuals: tuple[Floats, Floats], count: int) -> list[Term]:
        search = ResidualSearch(self.sample, self.literals, *residuals)
        found: list[Term | None] = [*search.beam(BEAM + count // 4, SINGLES + 3 * count)]
        found += search.stepped(STEPPED + count // 2)
        terms, order = self.fit.terms, self.fit.fixed + self._random.permutation(self.fit.size)
        for index in order[: REVISITED + count // 2]:
            found += search.variants(terms[index], self.fit.coefs[index])
        if pool := self.pool:
            matrix, penalty = matrix_of(pool), self.sample.penalty
            residual, variance = (term_sums(matrix, amounts) for amounts in residuals)
            gains = search.gains(residual, variance, penalty.ridges(pool)) - penalty.costs(pool)
            found += [pool[i] for i in np.argsort(-gains, kind="stable")[:FROM_POOL]]
        return [t for t in distinct(found, terms) if self._given_up.isdisjoint(_concepts([t]))]

    def _best(
        self, candidates: list[Term], residuals: tuple[Floats, Floats], count: int
    ) -> list[Term]:
        """Choose terms one by one, each for what it adds once all coefficients are refitted."""
        held, terms = len(self.fit.terms), [*self.fit.terms, *candidates]
        matrix, penalty = matrix_of(terms), self.sample.penalty
        hessian = gram(matrix, residuals[1]) + np.diag(penalty.ridges(terms))
        gradient, cross = term_sums(matrix, residuals[0])[held:], hessian[:held, held:]
        projections = np.linalg.solve(hessian[:held, :held], cross).astype(float)
        # The candidates' curvature, less what the model's terms already explain.
        remaining = hessian[held:, held:] - cross.T @ projections
        costs = penalty.costs(candidates, self._price)
        signs = np.array([term.sign for term in candidates])
        costs[signs * gradient < 0] = np.inf
        chosen = self._successors(gradient, remaining.diagonal().clip(TINY), projections, costs)
        for _ in range(min(count, len(candidates))):
            gains = gradient**2 / remaining.diagonal().clip(TINY) - costs
            best = int(gains.argmax())
            if gains[best] <= 0:
                break
            chosen.append(best)
            costs[best] = np.inf
            shares = remaining[best] / remaining[best, best]
            gradient = gradient - shares * gradient[best]
            remaining = remaining - np.outer(shares, remaining[best])
        return [candidates[index] for index in dict.fromkeys(chosen)]

    def _successors(
        self, gradient: Floats, variances: Floats, projections: Floats, costs: Floats
    ) -> list[int]:
        """Return for each term the candidate that would do best in its place, if any does better.

        Such a candidate adds little beside the term, so it would not be chosen for what it adds.
        """
        fit, steps = self.fit, gradient / variances
        coefs = fit.coefs[:, None] - projections * steps
        walds = coefs**2 / (fit.covariance.diagonal()[:, None] + projections**2 / variances)
        saved = self.sample.penalty.costs(fit.terms, self._price)[:, None]
        gains = (gradient * steps - costs - walds + saved)[fit.fixed :]
        return [int(each.argmax()) for each in gains if each.max(initial=0) > ROUGH]


def _concepts(terms: Sequence[Term]) -> set[Has]:
    conditions = (condition for term in terms for condition in term.conditions)
    return {Has(c.attribute, concept) for c in conditions for concept in concepts_of(c)}
