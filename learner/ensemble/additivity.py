"""Whether the effects on an amount, such as cost, add up or multiply.

A product can never fall below zero, but it overshoots for patients who meet many rules. A sum of
rises cannot fall below zero either, if its bias does not.
"""

from dataclasses import replace

import numpy as np

from learner.constraints import Constraints
from learner.data.examples import Examples
from learner.data.labels import Labels
from learner.families import link_for
from learner.regression.growth import Growth
from learner.regression.models import training_set
from learner.regression.residual import Literals
from learner.regression.sizing import tuned
from learner.rules.links import expected_of
from learner.settings import Settings

PILOT_SIZES = (4, 8, 14, 20)


def sum_is_better(
    examples: Examples, labels: Labels, settings: Settings, constraints: Constraints
) -> bool:
    """Say whether the outcome is an amount that a short sum predicts better than a product.

    Better is a lower squared error on held-out rows.
    """
    if labels.values is None or link_for(labels.values) != "log":
        return False
    product, total = (
        _squared_error(examples, labels, settings, replace(constraints, additive=additive))
        for additive in (False, True)
    )
    return total < product


def _squared_error(
    examples: Examples, labels: Labels, settings: Settings, constraints: Constraints
) -> float:
    whole = training_set(examples, labels, labels.described[0], settings, constraints)
    literals, error = Literals(whole.factory), 0.0
    family, penalty = tuned(whole, literals, settings.seed)
    for fold in whole.folds(labels.patients, settings.seed):
        growth = Growth(replace(fold, family=family, penalty=penalty), literals, [], settings.seed)
        for size in PILOT_SIZES:
            growth.improve(min(size, settings.max_rules or size))
        expected = expected_of(family.link, family.unit * growth.fit.eta())
        error += float(np.square(fold.held_out.y - expected) @ fold.held_out.weights)
    return error
