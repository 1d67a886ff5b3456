"""Learn a model by any method."""

from importlib import import_module

from learner.data.examples import Examples
from learner.data.labels import Labels
from learner.errors import InputError
from learner.features.preparation import prepare
from learner.methods import METHODS
from learner.rules.given import GivenRules, with_attributes
from learner.rules.model import Model
from learner.settings import Settings


def learn_model(
    examples: Examples, labels: Labels, settings: Settings, given: GivenRules | None = None
) -> Model:
    """Search for rules, or count and weigh those that are `given`."""
    if labels.target.is_number and settings.method == "aq":
        raise InputError(
            f"AQ21 learns classes, and {labels.described[0]} is a number. Use --method ensemble "
            f"or score, or a cut-off, as in --target '{labels.described[0]}>=8'."
        )
    method = import_module(METHODS[settings.method].package)
    model: Model = (
        method.refit(with_attributes(examples, given.attributes), labels, settings, given.rules)
        if given
        else method.learn(prepare(examples, labels.strata, settings), labels, settings)
    )
    return model


def recalibrated(model: Model, examples: Examples, labels: Labels) -> Model:
    """Return the model with its intercept and slope fitted to these rows.

    The rules, their training counts and a score's points stay. The threshold moves with the
    risks, so that each row keeps its predicted class. Rows of unknown outcome are left out.
    """
    from learner.recalibration import recalibrate  # numba takes seconds to load

    return recalibrate(model, examples, labels)
