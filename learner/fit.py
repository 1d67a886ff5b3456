"""Learn a model by either method."""

from learner.data.examples import Examples, Indices
from learner.data.schema import Target
from learner.features.preparation import prepare
from learner.rules.model import Model
from learner.settings import Settings


def learn_model(
    examples: Examples, classes: Indices, patients: Indices, target: Target, settings: Settings
) -> Model:
    """For each row, `classes` indexes `target.classes` and `patients` numbers its patient."""
    examples = prepare(examples, classes, settings)
    if settings.method == "ensemble":
        from learner.ensemble import learn_ensemble  # scikit-learn takes a second to import

        return learn_ensemble(examples, classes, patients, target, settings)
    from learner.aq import learn_aq

    return learn_aq(examples, classes, target, settings)
