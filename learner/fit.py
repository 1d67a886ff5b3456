"""Learn a model by any method."""

from dataclasses import replace
from importlib import import_module

from learner.constraints import NO_CONSTRAINTS, Constraints, check_constraints
from learner.data.examples import Examples
from learner.data.labels import Labels
from learner.errors import InputError
from learner.features.preparation import prepare
from learner.methods import METHODS
from learner.rules.given import GivenRules, with_attributes
from learner.rules.model import Model
from learner.settings import Settings
from learner.threads import threads


def learn_model(
    examples: Examples,
    labels: Labels,
    settings: Settings,
    given: GivenRules | None = None,
    constraints: Constraints = NO_CONSTRAINTS,
) -> Model:
    """Search for rules, or count and weigh those that are `given`."""
    if labels.target.is_number and settings.method == "aq":
        raise InputError(
            f"AQ21 learns classes, and {labels.described[0]} is a number. Use --method ensemble "
            f"or score, or a cut-off, as in --target '{labels.described[0]}>=8'."
        )
    if constraints.raises + constraints.lowers and len(labels.described) > 1:
        raise InputError("--raises and --lowers need one outcome. Name a class in --target.")
    check_constraints(constraints, examples.schema, settings.adjust)
    method = import_module(METHODS[settings.method].package)
    with threads(settings.jobs):
        if given:
            examples = with_attributes(examples, given.attributes)
            model: Model = method.refit(examples, labels, settings, given.rules, constraints)
        else:
            examples = prepare(examples, labels.strata, settings)
            model = method.learn(examples, labels, settings, constraints)
    return replace(model, adjusted=tuple(settings.adjust))


def recalibrated(model: Model, examples: Examples, labels: Labels) -> Model:
    """Return the model with its intercept and slope fitted to these rows.

    The rules, their training counts and a score's points stay. The threshold moves with the
    risks, so that each row keeps its predicted class. Rows of unknown outcome are left out.
    """
    from learner.recalibration import recalibrate  # numba takes seconds to load

    return recalibrate(model, examples, labels)
