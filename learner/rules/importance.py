"""What drives a model of any method. Importances follow Friedman and Popescu (2008).

Only `contributions` needs rows: the rest is read from the weights and counts of the rules.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from math import sqrt

import numpy as np

from learner.data.examples import Examples, Floats
from learner.data.schema import Schema
from learner.rules.conditions import Between, concepts_of
from learner.rules.model import Baseline, Model, Rule
from learner.rules.notation import attribute_words
from learner.rules.prediction import predict


@dataclass(frozen=True)
class Feature:
    """An attribute, or one concept within it."""

    attribute: str
    concept: str | None = None

    def words(self, schema: Schema) -> str:
        if self.concept is None:
            return attribute_words(self.attribute, schema)
        return f"{self.attribute}: {schema.hierarchy.name(self.concept)}"


@dataclass(frozen=True)
class Range:
    """A stretch of a numeric attribute that moves the odds of a class. `None` is an open end."""

    label: str
    attribute: str
    low: float | None
    high: float | None
    linear: bool
    """The odds change with each unit of the stretch, and not by a step at its ends."""
    raises: bool
    importance: float
    rules: tuple[int, ...]
    """Indices into `model.rules`."""


@dataclass(frozen=True)
class Pair:
    """Two features that stand in the same rules."""

    one: Feature
    other: Feature
    importance: float
    rules: tuple[int, ...]
    """Indices into `model.rules`."""


@dataclass(frozen=True)
class Contributions:
    """Each row's linear predictor, taken apart into the bias and what each term adds."""

    biases: Floats
    """One for each consequent."""
    terms: Floats
    """Rows by `model.terms`: what each adds for its class, 0 if it does not fire."""
    scores: Floats
    """Rows by consequents."""


def rule_importance(rule: Rule, baseline: Baseline) -> float:
    """Return the standard deviation, over the training rows, of what the rule adds."""
    if rule.linear:
        return abs(rule.weight) * rule.linear.spread
    support = (rule.p + rule.n) / (baseline.positives + baseline.negatives)
    return abs(rule.weight) * sqrt(support * (1 - support))


def rule_importances(model: Model) -> list[float]:
    """Return the importance of each of `model.rules`."""
    return [rule_importance(rule, model.baselines[rule.label]) for rule in model.rules]


def feature_importances(model: Model) -> dict[Feature, float]:
    """Share each rule's importance equally among its features, and return the largest sum first.

    A concept's share counts for its attribute too, so the attributes alone add up to the rules.
    """
    totals: dict[Feature, float] = defaultdict(float)
    for rule in model.terms:
        features, importance = _features(rule), rule_importance(rule, model.baselines[rule.label])
        for feature in features:
            for owner in dict.fromkeys([Feature(feature.attribute), feature]):
                totals[owner] += importance / len(features)
    return dict(sorted(totals.items(), key=lambda item: -item[1]))


def ranges(model: Model) -> list[Range]:
    """Return the numeric ranges in the premises, with their shares of importance, largest first."""
    importances = rule_importances(model)
    found: dict[tuple[str, str, float | None, float | None, bool, bool], list[int]] = {}
    for index, rule in enumerate(model.rules):
        bounded = [c for c in rule.conditions if isinstance(c, Between)]
        for part in [rule.linear] if rule.linear else bounded:
            stretch = (part.attribute, part.low, part.high, rule.linear is not None)
            found.setdefault((rule.label, *stretch, rule.weight > 0), []).append(index)
    listed = [
        Range(*key, sum(importances[i] / len(_features(model.rules[i])) for i in rules), (*rules,))
        for key, rules in found.items()
    ]
    return sorted(listed, key=lambda each: -each.importance)


def pairs(model: Model) -> list[Pair]:
    """Share each rule's importance equally among its pairs of features, largest sum first."""
    shares: dict[tuple[Feature, Feature], dict[int, float]] = defaultdict(dict)
    for index, importance in enumerate(rule_importances(model)):
        together = list(combinations(_features(model.rules[index]), 2))
        for pair in together:
            shares[pair][index] = importance / len(together)
    listed = [Pair(*pair, sum(share.values()), tuple(share)) for pair, share in shares.items()]
    return sorted(listed, key=lambda each: -each.importance)


def contributions(model: Model, examples: Examples, *, flexible: bool = False) -> Contributions:
    """Return the terms that `predict` adds up for each row."""
    result = predict(model, examples, flexible=flexible)
    biases = [model.baselines[consequent.label].bias for consequent in model.target.consequents]
    weights = np.array([rule.weight for rule in model.terms])
    # Adding 0 turns the -0.0 of an unfired negative weight into 0.0.
    terms = np.hstack([result.terms, result.parts]) * weights + 0.0
    return Contributions(np.array(biases), terms, result.scores)


def _features(rule: Rule) -> list[Feature]:
    if rule.linear:
        return [Feature(rule.linear.attribute)]
    features = {
        Feature(condition.attribute, concept)
        for condition in rule.every_condition
        for concept in concepts_of(condition) or [None]
    }
    return sorted(features, key=lambda feature: (feature.attribute, feature.concept or ""))
