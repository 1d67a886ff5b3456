"""A points score: a few single conditions with whole points, and a risk for each total."""

from collections.abc import Sequence
from dataclasses import replace

from learner.constraints import Constraints
from learner.data.examples import Examples
from learner.data.labels import Labels
from learner.errors import InputError
from learner.progress import log
from learner.regression.fits import Fit
from learner.regression.models import (
    given_fit,
    model_of,
    rules_of,
    searchable,
    training_set,
    validation_folds,
)
from learner.rules.importance import rule_importance
from learner.rules.model import Model, Rule
from learner.score.items import find_items
from learner.score.points import calibrated, points_beside, whole_points
from learner.settings import Settings

ITEMS = 20


def learn(
    examples: Examples, labels: Labels, settings: Settings, constraints: Constraints
) -> Model:
    """Choose the items by logistic regression, then give them whole points."""
    label = _only_class(labels)
    examples, labels = searchable(examples, labels, settings)
    whole = training_set(examples, labels, label, settings, constraints)
    folds = validation_folds(whole, labels, label, settings.seed)
    fit, harvested = find_items(whole, folds, settings.max_rules or ITEMS, settings.seed)
    points = whole_points(fit.refit())
    model = _score(
        replace(fit, sample=replace(fit.sample, weights=whole.weights)), points, labels, settings
    )
    items = [item for i, item in enumerate(model.rules, 1) if item.points or i < fit.fixed]
    items.sort(key=lambda item: -rule_importance(item, model.baselines[label]))
    search = {"harvested": harvested, "survived": len(items)}
    return replace(model, rules=tuple(items), search=search)


def refit(
    examples: Examples,
    labels: Labels,
    settings: Settings,
    rules: Sequence[Rule],
    constraints: Constraints,
) -> Model:
    """Score the given items. If all have points they keep them, and only the risks are fitted."""
    label = _only_class(labels)
    for rule in rules:
        if rule.linear and not rule.linear.step:
            raise InputError(
                f"A score needs whole steps of {rule.linear.attribute}: write `each 10 of`, or "
                "another step, or use --method ensemble."
            )
    fit = given_fit(training_set(examples, labels, label, settings, constraints), rules)
    points = [rule.points for rule in rules if rule.points is not None]
    if len(points) < len(rules):
        if points:
            log.warning("Some items have no points, so the points of all are fitted anew.")
        points = whole_points(fit.refit())
    else:
        points = points_beside(fit, points)
    model = _score(fit, points, labels, settings, rules)
    # The given items keep their numbers.
    model = replace(model, rules=model.rules[fit.fixed - 1 :] + model.rules[: fit.fixed - 1])
    if (model.scale or 0) < 0:
        what = label if labels.target.is_number else f"risk of {label!r}"
        log.warning(f"In these rows, the more points, the lower the {what}.")
    return model


def _only_class(labels: Labels) -> str:
    if len(labels.described) > 1:
        column, value = labels.target.consequents[0].terms[0]
        raise InputError(
            f"A score gives the risk of one class, and the target has {len(labels.described)}. "
            f"Name one, as in --target '{column}={value}', or use --method ensemble."
        )
    return labels.described[0]


def _score(
    fit: Fit, points: Sequence[int], labels: Labels, settings: Settings, given: Sequence[Rule] = ()
) -> Model:
    fit, scale = calibrated(fit, points)
    rules = rules_of(fit, labels.described[0], settings, given)
    items = [replace(r, points=p, weight=p * scale) for r, p in zip(rules, points, strict=True)]
    return model_of("score", labels, [fit], items)
