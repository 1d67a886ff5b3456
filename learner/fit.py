"""Learn a model by any method."""

from importlib import import_module

from learner.data.examples import Examples
from learner.data.labels import Labels
from learner.features.preparation import prepare
from learner.methods import METHODS
from learner.rules.model import Model
from learner.settings import Settings


def learn_model(examples: Examples, labels: Labels, settings: Settings) -> Model:
    learn = import_module(METHODS[settings.method].package).learn
    model: Model = learn(prepare(examples, labels.classes, settings), labels, settings)
    return model
