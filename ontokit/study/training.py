"""What a model's training rows show: the base rate, each rule's rows, and its other levels."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from learner.rules.conditions import Condition, Has, HasAny, concepts_of, holds
from learner.rules.model import Level, LevelChoice, Model, Rule
from ontokit.outcomes.classes import Classes
from ontokit.outcomes.kind import OutcomeKind
from ontokit.statistics.estimates import observed_risk
from ontokit.statistics.metric import Count, Observed, Private
from ontokit.study.fitting import predictions_of
from ontokit.study.rows import Sample
from ontokit.study.rule_figures import RuleFigures, rule_figures, rule_terms


@dataclass(frozen=True)
class LevelFigures:
    """What a rule would cover with this concept in the place of one of its own."""

    concept: str
    observed: Observed
    q: Private[float | None] = None


@dataclass(frozen=True)
class LevelTree:
    """The hierarchy around one concept of a rule. The fields are those of `LevelChoice`."""

    attribute: str
    reason: str
    own: LevelFigures
    up: tuple[LevelFigures, ...]
    down: tuple[LevelFigures, ...]
    carriers: tuple[LevelFigures, ...]


@dataclass(frozen=True)
class Training:
    rows: Count | None
    bases: dict[str, Observed]
    """All the rows, for each consequent."""
    rules: tuple[RuleFigures, ...]
    levels: tuple[tuple[LevelTree, ...], ...]
    """For each rule."""


def training_figures(
    outcome: OutcomeKind, model: Model, sample: Sample, count_patients: bool
) -> Training:
    """Describe the rows that a model learned from. Masking needs to `count_patients`."""
    everyone = np.arange(sample.examples.size)
    labels = outcome.to_measure(
        sample.labels, lambda: predictions_of(model, sample.examples, everyone).expected
    )
    sample = replace(sample, labels=labels)
    rules = rule_figures(outcome, model, sample, rule_terms(model, sample.examples), False)
    sampling, truths = sample.sampling, {truth.label: truth for truth in sample.truths()}
    # The search has counted each level's rows, which is enough where they give its risk.
    is_counted = type(outcome) is Classes and sampling.strata is None
    is_counted &= sampling.patients is None or not count_patients
    hierarchy = sample.examples.schema.hierarchy
    examples = sample.examples.under(replace(model.schema, hierarchy=hierarchy))
    met = lru_cache(maxsize=16)(partial(holds, examples=examples))

    def figures(rule: Rule, lift: LevelChoice, level: Level) -> LevelFigures:
        if is_counted:
            size, p, n = Count(level.p + level.n), Count(level.p), Count(level.n)
            observed = observed_risk(size, p, n, p / size if size else None, (None, None))
        else:
            rows = np.all([met(_moved(each, lift, level.concept)) for each in rule.conditions], 0)
            observed = outcome.observe(truths[rule.label].take(np.flatnonzero(rows)))
        return LevelFigures(level.concept, observed, level.q)

    def tree(rule: Rule, own: Observed, lift: LevelChoice) -> LevelTree:
        up, down, carriers = (
            tuple(figures(rule, lift, level) for level in levels)
            for levels in (lift.up, lift.down, lift.carriers)
        )
        here = LevelFigures(lift.concept, own, rule.q)
        return LevelTree(lift.attribute, lift.reason, here, up, down, carriers)

    levels = tuple(
        tuple(tree(rule, own, lift) for lift in rule.lifts)
        for rule, own in zip(model.rules, rules, strict=True)
    )
    bases = {label: outcome.observe(truth) for label, truth in truths.items()}
    return Training(sampling.count(), bases, rules, levels)


def _moved(condition: Condition, lift: LevelChoice, concept: str) -> Condition:
    """Return the condition with `concept` in the place of the lift's own, if it has that."""
    if condition.attribute != lift.attribute or lift.concept not in concepts_of(condition):
        return condition
    if isinstance(condition, Has):
        return replace(condition, concept=concept)
    concepts = (concept if each == lift.concept else each for each in concepts_of(condition))
    return HasAny(condition.attribute, tuple(concepts))
