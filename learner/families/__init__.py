"""The losses, one in each file, and the choice of one for an outcome."""

import numpy as np

from learner.data.examples import Floats
from learner.errors import InputError
from learner.families.binomial import Binomial
from learner.families.family import Family
from learner.families.gaussian import Gaussian
from learner.families.poisson import Poisson
from learner.rules.links import Link

# A sum of terms cannot reach zero from a mean that lies this many standard deviations above it.
FAR_FROM_ZERO = 4.0


def link_for(values: Floats) -> Link:
    """Return the link for a numeric outcome: log if zero bounds it, and otherwise identity."""
    bounded = values.min() >= 0 and values.mean() < FAR_FROM_ZERO * values.std()
    return "log" if bounded else "identity"


def family_of(link: Link, y: Floats, weights: Floats) -> Family:
    """Return the family that has this link, scaled to `y` so that no result depends on its unit."""
    if link == "logit":
        return Binomial()
    mean = float(np.average(y, weights=weights))
    variance = float(np.average((y - mean) ** 2, weights=weights))
    match link:
        case "identity":
            return Gaussian(variance**0.5 or abs(mean) or 1.0)
        case "log" if y.min() < 0:
            raise InputError(f"The model expects no outcome below zero, but one is {y.min():g}.")
        case "log":
            return Poisson(variance / mean if variance else 1.0)
    raise InputError(f"No regression has the link {link!r}.")
