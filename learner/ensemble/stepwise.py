"""Grow a model in rounds: find candidates, add the best, refit every weight, drop the weakest."""

from collections.abc import Sequence

import numpy as np

from learner.ensemble.forest import forest_rows, harvest
from learner.ensemble.kernels import gram, term_sums
from learner.ensemble.logistic import Fit, Sample, costs, ridges
from learner.ensemble.residual import Literals, Search
from learner.ensemble.terms import Term, design_of, distinct
from learner.examples import Floats
from learner.settings import Settings

RIDGES = (8.0, 1.0)
GROWTH = 0.25
BEAM = 3
REVISITED = 12
FROM_FOREST = 30
PATIENCE = 4
POLISH = 4


def stepwise_fit(
    whole: Sample, folds: Sequence[Sample], cap: int, settings: Settings
) -> tuple[Fit, int]:
    """Return the fit with the cross-validated size and ridge, and how many rules were tried."""
    literals = Literals(whole.vocabulary)

    def pool(sample: Sample) -> list[Term]:
        if settings.source == "residual":
            return []
        return harvest(sample, forest_rows(sample, settings.seed), settings.seed, settings.jobs)

    pools, trials = [pool(fold) for fold in folds], []
    for ridge in RIDGES:
        growths = [
            Growth(f, literals, p, ridge, settings.seed) for f, p in zip(folds, pools, strict=True)
        ]
        losses = []
        for size in [0, *sizes_up_to(cap)]:
            fits = [growth.grow_to(size) if size else growth.fit for growth in growths]
            losses.append(
                sum(f.held_out_deviance(fit.scores()) for f, fit in zip(folds, fits, strict=True))
            )
            trials.append((losses[-1], size, ridge))
            if np.argmin(losses) < len(losses) - PATIENCE:
                break
    _, size, ridge = min(trials)
    growth = Growth(whole, literals, pool(whole), ridge, settings.seed)
    for step in [*sizes_up_to(size), *[size] * POLISH] if size else []:
        growth.grow_to(step)
    return whole.refit(growth.fit, 1e-6), len(growth.harvested | {term.key for term in growth.pool})


def sizes_up_to(cap: int) -> list[int]:
    sizes = [1]
    while sizes[-1] < cap:
        sizes.append(min(sizes[-1] + max(1, int(sizes[-1] * GROWTH)), cap))
    return sizes


class Growth:
    """A model on one sample, as it grows."""

    def __init__(
        self, sample: Sample, literals: Literals, pool: Sequence[Term], ridge: float, seed: int
    ) -> None:
        self.sample, self.literals, self.pool = sample, literals, pool
        self._pool = design_of(pool) if pool else None
        self.fit = sample.base_rate(ridge)
        self.harvested: set[int] = set()
        self._random = np.random.default_rng(seed)

    def grow_to(self, size: int) -> Fit:
        """Overshoot the size and prune back to it, so that an early term can give way."""
        wanted = size - self.fit.size
        fit = self._extended(wanted + max(wanted // 2, 1 if wanted else 3))
        while fit.size > size or (fit.size and fit.weakest()[0] < 0):
            fit = fit.without_weakest()
        fit = self.sample.refit(fit, 1.0)
        if fit.loss < self.fit.loss:
            self.fit = fit
        return self.fit

    def _extended(self, count: int) -> Fit:
        fit = self.fit
        residuals = self.sample.residuals(fit.scores())
        candidates = self._candidates(residuals, count)
        self.harvested.update(term.key for term in candidates)
        chosen = self._best(candidates, residuals, count)
        start = np.concatenate([fit.weights, np.zeros(len(chosen))])
        return self.sample.fit([*fit.terms, *chosen], start, fit.ridge, 1.0)

    def _candidates(self, residuals: tuple[Floats, Floats], count: int) -> list[Term]:
        vocabulary, fit = self.sample.vocabulary, self.fit
        search = Search(vocabulary, self.literals, self.sample.bits, residuals, fit.ridge)
        found = search.beam(BEAM + count // 4, 10 + 3 * count)
        rules = [term for term in fit.terms if term.conditions]
        revisited = self._random.permutation(len(rules))[: REVISITED + count // 2]
        found += search.variants([rules[index] for index in revisited], 2)
        if self._pool is not None:
            residual, variance = (term_sums(self._pool, amounts) for amounts in residuals)
            variance *= 1 - variance / residuals[1].sum()
            gains = residual**2 / (variance + ridges(self.pool, fit.ridge)) - costs(self.pool)
            found += [self.pool[i] for i in np.argsort(-gains, kind="stable")[:FROM_FOREST]]
        return distinct([*vocabulary.linear, *found], besides=fit.terms)

    def _best(
        self, candidates: list[Term], residuals: tuple[Floats, Floats], count: int
    ) -> list[Term]:
        """Choose terms one by one, each for what it adds once all the weights have adjusted."""
        if not candidates:
            return []
        held, terms = len(self.fit.terms), [*self.fit.terms, *candidates]
        design = design_of(terms)
        hessian = gram(design, residuals[1], self.sample.bits)
        hessian += np.diag(ridges(terms, self.fit.ridge))
        gradient = term_sums(design, residuals[0])[held:]
        cross = hessian[:held, held:]
        left = hessian[held:, held:] - cross.T @ np.linalg.solve(hessian[:held, :held], cross)
        prices, chosen = costs(candidates), []
        for _ in range(count):
            gains = gradient**2 / np.maximum(left.diagonal(), 1e-9) - prices
            best = int(gains.argmax())
            if gains[best] <= 1e-6:
                break
            chosen.append(candidates[best])
            prices[best] = np.inf
            shares = left[best] / left[best, best]
            gradient = gradient - shares * gradient[best]
            left = left - np.outer(shares, left[best])
        return chosen
