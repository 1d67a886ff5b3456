"""The links: how the sum of a row's weighted terms becomes its expected outcome."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from scipy.special import expit

from learner.data.examples import Floats
from learner.errors import InputError

Link = Literal["logit", "log-complement", "identity", "log"]

LINKS: dict[Link, Callable[[Floats], Floats]] = {
    "logit": expit,
    # The sum is -log(1 - risk), so adding two rules gives the probabilistic sum of their risks.
    "log-complement": lambda eta: -np.expm1(-eta),
    "identity": lambda eta: eta,
    "log": lambda eta: np.exp(np.minimum(eta, 700)),  # a float holds no more
}
"""The inverse of each link."""


def expected_of(link: Link, eta: Floats) -> Floats:
    """Return the expected outcome, such as a risk, for each value of the linear predictor."""
    if link not in LINKS:
        raise InputError(f"The model's link is {link!r}, but only {', '.join(LINKS)} are known.")
    return LINKS[link](eta)
