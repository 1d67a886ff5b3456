"""Apply a model to examples. Nothing here depends on how the model was learned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from learner.data.examples import Examples, Floats, Indices, Mask
from learner.rules.conditions import holds, holds_each, undecided
from learner.rules.links import expected_of
from learner.rules.model import Linear, Model, Rule

# Under flexible matching a row must meet more than this share of a rule's conditions.
ACCEPTANCE = 0.5
# In floating point, 0.3 is a little less than three steps of 0.1.
STEP_SLACK = 1e-9


@dataclass(frozen=True)
class Prediction:
    terms: Floats
    """Rows by rules: 1 if the rule fires, its degree if matched flexibly, a linear term's value."""
    probabilities: Floats
    """Rows by `model.target.classes`. A number has no column."""
    classes: Indices
    """The index of each row's predicted class, or 0 for a number."""
    parts: Floats
    """Rows by `model.parts`."""
    scores: Floats
    """Rows by consequents: the linear predictor, which is the bias plus the weighted terms."""
    points: Floats | None
    """Each row's total, if the model is a points score."""
    expected: Floats
    """Rows by consequents: the expected value of a number, or the probability of a class."""


def predict(model: Model, examples: Examples, *, flexible: bool = False) -> Prediction:
    """Return what the model says of each row. `flexible` lets a row nearly meet a rule."""
    examples = examples.under(model.schema)
    values = term_values(model.terms, examples)
    terms, parts = np.hsplit(values, [len(model.rules)])
    if flexible and model.scale is None:
        _match_nearest_rule(model, examples, terms)
    scores, points = _linear_predictors(model, values)
    risks, labels = expected_of(model.link, scores), [c.label for c in model.target.consequents]
    if model.target.is_number:
        probabilities, classes = np.zeros((examples.size, 0)), np.zeros(examples.size, np.intp)
    elif len(labels) > 1:
        probabilities = risks = risks / risks.sum(axis=1, keepdims=True)
        emphases = [model.baselines[label].emphasis for label in labels]
        classes = (probabilities * emphases).argmax(axis=1)
    else:
        own = model.target.classes.index(labels[0])
        probabilities = np.hstack([1 - risks, risks] if own else [risks, 1 - risks])
        classes = np.where(risks[:, 0] >= model.threshold, own, 1 - own)
    return Prediction(terms, probabilities, classes, parts, scores, points, risks)


def term_values(rules: Sequence[Rule], examples: Examples) -> Floats:
    """Return rows by rules: whether each rule fires, or the value of a linear term."""
    terms = np.empty((examples.size, len(rules)), order="F")
    for column, values in zip(terms.T, term_columns(rules, examples), strict=True):
        column[:] = values
    return terms


def term_columns(rules: Sequence[Rule], examples: Examples) -> Iterator[Mask | Floats]:
    """Yield the columns of `term_values`, as a mask for any term that is not linear."""
    met = holds_each((each for rule in rules for each in rule.every_condition), examples)
    everyone = np.ones(examples.size, bool)
    for rule in rules:
        fires = reduce(np.logical_and, map(met.__getitem__, rule.conditions), everyone)
        if rule.exception:
            fires = fires & ~reduce(np.logical_and, map(met.__getitem__, rule.exception))
        yield linear_values(rule.linear, examples) * fires if rule.linear else fires


def linear_values(linear: Linear, examples: Examples) -> Floats:
    """Return a linear term's value for each row."""
    clipped = np.clip(examples.values(linear.attribute).values, linear.low, linear.high)
    values: Floats = np.nan_to_num(clipped - linear.centre)
    return np.floor(values / linear.step + STEP_SLACK) if linear.step else values


def _linear_predictors(model: Model, terms: Floats) -> tuple[Floats, Floats | None]:
    """Return rows by consequents of the bias plus the weighted terms, and a score's points."""
    labels = [consequent.label for consequent in model.target.consequents]
    totals = np.zeros((len(terms), len(labels)))
    biases = np.array([model.baselines[label].bias for label in labels])
    scale = model.scale
    if scale is None:
        totals += biases
    # Summed term by term, so that a row's result does not depend on the rows beside it.
    for rule, column in zip(model.terms, terms.T, strict=True):
        totals[:, labels.index(rule.label)] += (rule.points or rule.weight) * column
    # Points are added up before they are scaled, so that equal totals have equal risks.
    return (totals, None) if scale is None else (biases + scale * totals, totals[:, 0])


def _match_nearest_rule(model: Model, examples: Examples, terms: Floats) -> None:
    """Give each row that no rule covers the rule that it comes closest to, at its degree.

    The degree is the share of the conditions that are met; one left open counts a half.
    """
    degrees = np.zeros_like(terms)
    for index, rule in enumerate(model.rules):
        for condition in rule.conditions:
            degree = holds(condition, examples) + 0.5 * undecided(condition, examples)
            degrees[:, index] += degree / len(rule.conditions)
        if rule.exception:
            degrees[np.all([holds(c, examples) for c in rule.exception], axis=0), index] = 0
    best = degrees.max(axis=1, initial=0)
    rows = np.flatnonzero(~terms.any(axis=1) & (best > ACCEPTANCE + 1e-9))
    if len(rows):
        terms[rows, degrees[rows].argmax(axis=1)] = best[rows]
