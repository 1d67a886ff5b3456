"""Learn a model by any method."""

from importlib import import_module

from learner.data.examples import Examples
from learner.data.labels import Labels
from learner.features.preparation import prepare
from learner.methods import METHODS
from learner.rules.given import GivenRules, with_attributes
from learner.rules.model import Model
from learner.settings import Settings


def learn_model(
    examples: Examples, labels: Labels, settings: Settings, given: GivenRules | None = None
) -> Model:
    """Search for rules, or count and weigh those that are `given`."""
    method = import_module(METHODS[settings.method].package)
    model: Model = (
        method.refit(with_attributes(examples, given.attributes), labels, settings, given.rules)
        if given
        else method.learn(prepare(examples, labels.classes, settings), labels, settings)
    )
    return model
