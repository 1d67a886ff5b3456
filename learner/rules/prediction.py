"""Apply a model to examples. Nothing here depends on how the model was learned."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy.special import expit

from learner.data.examples import Examples, Floats, Indices, Mask
from learner.rules.conditions import holds, undecided
from learner.rules.model import Linear, Link, Model

# Under flexible matching a row must meet more than this share of a rule's conditions.
ACCEPTANCE = 0.5


@dataclass(frozen=True)
class Prediction:
    terms: Floats
    """Rows by rules: 1 if the rule fires, its degree if matched flexibly, a linear term's value."""
    probabilities: Floats
    """Rows by `model.target.classes`."""
    classes: Indices
    """The index of each row's predicted class."""


def predict(model: Model, examples: Examples, *, flexible: bool = False) -> Prediction:
    examples = examples.under(model.schema)
    terms = _term_values(model, examples)
    if flexible:
        terms = _with_nearest_rule(model, examples, terms)
    risks = risks_of(model.link, total_scores(model, terms))
    if len(model.target.consequents) > 1:
        probabilities = risks / risks.sum(axis=1, keepdims=True)
        return Prediction(terms, probabilities, probabilities.argmax(axis=1))
    own = model.target.classes.index(model.target.consequents[0].label)
    probabilities = np.hstack([1 - risks, risks] if own else [risks, 1 - risks])
    return Prediction(terms, probabilities, np.where(risks[:, 0] >= model.threshold, own, 1 - own))


def risks_of(link: Link, scores: Floats) -> Floats:
    risks: Floats = expit(scores) if link == "logit" else -np.expm1(-scores)
    return risks


def total_scores(model: Model, terms: Floats) -> Floats:
    """Return rows by consequents: the bias plus the weighted terms of each class."""
    labels = [consequent.label for consequent in model.target.consequents]
    totals = np.tile([model.baselines[label].bias for label in labels], (len(terms), 1))
    # Summed rule by rule, so that a row's result does not depend on the rows beside it.
    for rule, column in zip(model.rules, terms.T, strict=True):
        totals[:, labels.index(rule.label)] += rule.weight * column
    return totals


def _term_values(model: Model, examples: Examples) -> Floats:
    """Return rows by rules: whether each rule fires, or the value of a linear term."""
    met = cache(partial(holds, examples=examples))
    terms = np.zeros((examples.size, len(model.rules)), order="F")
    for index, rule in enumerate(model.rules):
        if rule.linear:
            terms[:, index] = linear_values(rule.linear, examples)
            continue
        fires = _all([met(condition) for condition in rule.conditions], examples.size)
        if rule.exception:
            fires &= ~_all([met(condition) for condition in rule.exception], examples.size)
        terms[:, index] = fires
    return terms


def linear_values(linear: Linear, examples: Examples) -> Floats:
    clipped = np.clip(examples.values(linear.attribute).values, linear.low, linear.high)
    return np.nan_to_num(clipped - linear.centre)


def _all(masks: list[Mask], size: int) -> Mask:
    result = np.ones(size, dtype=bool)
    for mask in masks:
        result &= mask
    return result


def _with_nearest_rule(model: Model, examples: Examples, terms: Floats) -> Floats:
    """Give each row that no rule covers the rule that it comes closest to, at its degree.

    The degree is the share of the conditions that are met; one left open counts a half.
    """
    degrees = np.zeros_like(terms)
    for index, rule in enumerate(model.rules):
        for condition in rule.conditions:
            degree = holds(condition, examples) + 0.5 * undecided(condition, examples)
            degrees[:, index] += degree / len(rule.conditions)
        if rule.exception:
            excepted = _all([holds(c, examples) for c in rule.exception], examples.size)
            degrees[excepted, index] = 0
    best = degrees.max(axis=1, initial=0)
    rows = np.flatnonzero(~terms.any(axis=1) & (best > ACCEPTANCE + 1e-9))
    if len(rows):
        terms[rows, degrees[rows].argmax(axis=1)] = best[rows]
    return terms
