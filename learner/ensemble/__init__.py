"""The rule ensemble: a regression whose terms are short rules (Friedman and Popescu 2008)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from learner.constraints import Constraints
from learner.data.examples import Examples
from learner.data.labels import Labels
from learner.ensemble.additivity import sum_is_better
from learner.ensemble.lasso import lasso_fit
from learner.ensemble.stepwise import stepwise_fit
from learner.errors import InputError
from learner.regression.fits import Fit, TrainingSet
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
from learner.settings import Settings

# Unless the user sets a cap, a class gets no more terms than fit on a page.
READABLE = 30


def learn(
    examples: Examples, labels: Labels, settings: Settings, constraints: Constraints
) -> Model:
    """Fit a logistic model for each consequent against the rest, or a model of a number."""
    if labels.target.is_number and settings.source == "forest":
        raise InputError("--source forest learns only classes. For a number, leave it out.")
    examples, labels = searchable(examples, labels, settings)
    if sum_is_better(examples, labels, settings, constraints):
        model = _searched(examples, labels, settings, replace(constraints, additive=True))
        if model.floor >= 0:
            return model
    return _searched(examples, labels, settings, constraints)


def _searched(
    examples: Examples, labels: Labels, settings: Settings, constraints: Constraints
) -> Model:
    names = labels.described
    samples = [training_set(examples, labels, label, settings, constraints) for label in names]
    found = [
        _class_fit(whole, labels, c, settings) for whole, c in zip(samples, names, strict=True)
    ]
    fits = _capped([fit for fit, _ in found], settings.max_rules or READABLE * len(names))
    rules, parts = [], []
    for fit, label in zip(fits, names, strict=True):
        terms = rules_of(fit, label, settings)
        parts += terms[: fit.fixed - 1]
        rules += [rule for rule in terms[fit.fixed - 1 :] if rule.weight]
    model = model_of("ensemble", labels, fits, rules, parts)
    rules.sort(key=lambda rule: -rule_importance(rule, model.baselines[rule.label]))
    search = {"harvested": sum(count for _, count in found), "survived": len(rules)}
    return replace(model, rules=tuple(rules), search=search)


def refit(
    examples: Examples,
    labels: Labels,
    settings: Settings,
    rules: Sequence[Rule],
    constraints: Constraints,
) -> Model:
    """Count and weigh the given rules, and keep their order."""
    fits, weighed, parts = [], {}, list[Rule]()
    for label in labels.described:
        own = [replace(rule, points=None) for rule in rules if rule.label == label]
        fits.append(given_fit(training_set(examples, labels, label, settings, constraints), own))
        weighed[label] = iter(rules_of(fits[-1], label, settings, own))
        parts += islice(weighed[label], fits[-1].fixed - 1)
    return model_of("ensemble", labels, fits, [next(weighed[rule.label]) for rule in rules], parts)


def _class_fit(
    whole: TrainingSet, labels: Labels, label: str, settings: Settings
) -> tuple[Fit, int]:
    folds = validation_folds(whole, labels, label, settings.seed)
    if not folds:
        return whole.null_fit(), 0
    select = lasso_fit if settings.source == "forest" else stepwise_fit
    return select(whole, folds, settings.max_rules or READABLE, settings)


def _capped(fits: Sequence[Fit], cap: int) -> Sequence[Fit]:
    """Drop the weakest terms, whichever class they belong to, until `cap` are left."""
    while (excess := sum(fit.size for fit in fits) - cap) > 0:
        optima = {index: fit.refit() for index, fit in enumerate(fits) if fit.size}
        for _ in range(-(-excess // 2)):
            (_, term), index = min((fit.weakest(), i) for i, fit in optima.items() if fit.size)
            optima[index] = optima[index].without(term)
        fits = [optima[i].refit() if i in optima else fit for i, fit in enumerate(fits)]
    return fits
