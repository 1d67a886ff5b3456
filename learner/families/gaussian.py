"""Least squares, for a number that may be negative or lies far from zero."""

from dataclasses import dataclass, replace

import numpy as np

from learner.data.examples import Floats, Mask
from learner.rules.links import Link


@dataclass(frozen=True)
class Gaussian:
    """The expected value is `unit * eta`, and the variance about it is `unit**2 * dispersion`."""

    unit: float
    dispersion: float = 1.0
    link: Link = "identity"

    def intercept(self, y: Floats, weights: Floats) -> float:
        return float(np.average(y, weights=weights) / self.unit)

    def derivatives(self, y: Floats, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        precisions = weights / self.dispersion
        return (y / self.unit - eta) * precisions, precisions

    def deviance(self, y: Floats, eta: Floats, weights: Floats) -> float:
        return float((y / self.unit - eta) ** 2 @ weights / self.dispersion)

    def strata(self, y: Floats) -> Mask:
        above: Mask = y > y.mean()
        return above

    def dispersed(self, y: Floats, eta: Floats, weights: Floats) -> "Gaussian":
        left = np.average((y / self.unit - eta) ** 2, weights=weights)
        return replace(self, dispersion=max(float(left), self.dispersion / 100))
