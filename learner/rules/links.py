"""The links: how the sum of a row's weighted terms becomes its expected outcome."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from learner.data.examples import Floats
from learner.errors import InputError

Link = Literal["logit", "log-complement", "identity", "log"]


def _exp(values: Floats) -> Floats:
    """Return e to these powers, short of overflow."""
    powers: Floats = np.exp(np.minimum(values, 700))
    return powers


LINKS: dict[Link, Callable[[Floats], Floats]] = {
    "logit": lambda eta: 1 / (1 + _exp(-eta)),
    # The sum is -log(1 - risk), so adding two rules gives the probabilistic sum of their risks.
    "log-complement": lambda eta: -np.expm1(-eta),
    "identity": lambda eta: eta,
    "log": _exp,
}
"""The inverse of each link."""


def expected_of(link: Link, eta: Floats) -> Floats:
    """Return the expected outcome, such as a risk, for each value of the linear predictor."""
    if link not in LINKS:
        raise InputError(f"The model's link is {link!r}, but only {', '.join(LINKS)} are known.")
    return LINKS[link](eta)
