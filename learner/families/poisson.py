"""Quasi-Poisson regression, for counts, costs and other skewed amounts from zero up."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import kl_div

from learner.data.examples import Floats, Mask
from learner.rules.links import LINKS, Link

_mean = LINKS["log"]


@dataclass(frozen=True)
class Poisson:
    """The expected value is `exp(eta)`, and the variance about it is `dispersion` times that."""

    dispersion: float
    link: Link = "log"
    unit: float = 1.0

    def intercept(self, y: Floats, weights: Floats) -> float:
        return float(np.log(np.average(y, weights=weights) or self.dispersion / weights.sum()))

    def derivatives(self, y: Floats, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        means, precisions = _mean(eta), weights / self.dispersion
        return (y - means) * precisions, means * precisions

    def deviance(self, y: Floats, eta: Floats, weights: Floats) -> float:
        return 2 * float(kl_div(y, _mean(eta)) @ weights / self.dispersion)

    def strata(self, y: Floats) -> Mask:
        above: Mask = y > y.mean()
        return above

    def dispersed(self, y: Floats, eta: Floats, weights: Floats) -> "Poisson":
        # A ratio of sums, since one large value at a small mean would rule Pearson's estimate.
        means = _mean(eta)
        left = (y - means) ** 2 @ weights / (means @ weights)
        return replace(self, dispersion=max(float(left), self.dispersion / 100))
