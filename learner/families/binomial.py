"""Logistic regression, for an outcome from 0 to 1."""

import numpy as np

from learner.data.examples import Floats, Mask
from learner.rules.links import LINKS, Link


class Binomial:
    link: Link = "logit"
    unit = 1.0

    def intercept(self, y: Floats, weights: Floats) -> float:
        """Return the log-odds. A class without rows is given half of one."""
        return float(np.log((y @ weights or 0.5) / ((1 - y) @ weights or 0.5)))

    def derivatives(self, y: Floats, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        risks = LINKS[self.link](eta)
        return (y - risks) * weights, risks * (1 - risks) * weights

    def deviance(self, y: Floats, eta: Floats, weights: Floats) -> float:
        return 2 * float((np.log(1 + np.exp(-abs(eta))) + np.maximum(eta, 0) - y * eta) @ weights)

    def strata(self, y: Floats) -> Mask:
        return y > 0.5

    def dispersed(self, y: Floats, eta: Floats, weights: Floats) -> "Binomial":
        return self
