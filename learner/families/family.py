"""What the solver, the stepwise search and validation need to know of a loss."""

from typing import Protocol

from learner.data.examples import Floats, Mask
from learner.rules.links import Link


class Family(Protocol):
    """A loss and its link. Arrays have an entry for each row; `eta` is the linear predictor."""

    @property
    def link(self) -> Link: ...

    @property
    def unit(self) -> float:
        """The factor from `eta` to a model's weights. Penalties on `eta` are free of units."""

    def intercept(self, y: Floats, weights: Floats) -> float:
        """Return the best `eta` for a model without terms."""

    def derivatives(self, y: Floats, eta: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Return the log-likelihood's gradient in `eta` (residuals) and curvature (variances)."""

    def deviance(self, y: Floats, eta: Floats, weights: Floats) -> float:
        """Return the deviance over the dispersion: a useless term lowers it by about 1."""

    def strata(self, y: Floats) -> Mask:
        """Part the rows in two, so that each fold can get its share of both."""

    def dispersed(self, y: Floats, eta: Floats, weights: Floats) -> "Family":
        """Return the family with the dispersion that this fit leaves, if it has one."""
