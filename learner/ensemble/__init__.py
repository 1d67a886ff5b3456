"""The rule ensemble: a logistic model whose terms are short rules (Friedman and Popescu 2008)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit
from sklearn.metrics import f1_score

from learner.coverage.encoding import Encoding
from learner.coverage.levels import explain_levels
from learner.coverage.quality import quality
from learner.data.examples import Examples, Indices
from learner.data.labels import Labels
from learner.ensemble.lasso import lasso_fit
from learner.ensemble.stepwise import stepwise_fit
from learner.features.preparation import encode
from learner.progress import log
from learner.regression.fits import Fit, TrainingSet
from learner.regression.logistic import Outcomes
from learner.regression.terms import LINEAR_SPREAD, Term, TermFactory
from learner.rules.importance import rule_importance
from learner.rules.model import Baseline, Model, Rule
from learner.rules.threshold import best_threshold
from learner.settings import Settings

# Unless the user sets a cap, a class gets no more terms than fit on a page.
READABLE = 30
# The threshold leaves 0.5 only to gain this much in F1.
WORTHWHILE = 0.02


def learn(examples: Examples, labels: Labels, settings: Settings) -> Model:
    """Fit a logistic model for each consequent against the rest."""
    names = labels.described
    found = [
        _class_fit(encode(examples, labels.positive(c), settings), c, labels.patients, settings)
        for c in names
    ]
    fits = _capped([fit for fit, _ in found], settings.max_rules or READABLE * len(names))

    rules, baselines = [], {}
    for label, fit in zip(names, fits, strict=True):
        encoding = fit.sample.factory.encoding
        baselines[label] = Baseline(encoding.positives, encoding.negatives, float(fit.weights[0]))
        for term, weight in zip(fit.terms[1:], fit.weights[1:].tolist(), strict=True):
            rules.append(_rule(encoding, label, term, weight, settings))
    rules.sort(key=lambda rule: -rule_importance(rule, baselines[rule.label]))
    threshold = _threshold(fits[0]) if len(names) == 1 else 0.5
    search = {"harvested": sum(count for _, count in found), "survived": len(rules)}
    schema, target = examples.schema, labels.target
    return Model("ensemble", "logit", schema, target, baselines, tuple(rules), threshold, search)


def _class_fit(
    encoding: Encoding, label: str, patients: Indices, settings: Settings
) -> tuple[Fit, int]:
    whole = TrainingSet(TermFactory(encoding, settings), np.ones(len(patients), bool))
    held = whole.folds(patients, settings.seed)
    if not held:
        log.warning(
            f"Fewer than two patients are {label!r}, or fewer than two are not, so no rule for it "
            "can be validated. The model gives it its base rate."
        )
        return whole.base_rate(), 0
    select = lasso_fit if settings.source == "forest" else stepwise_fit
    return select(whole, held, settings.max_rules or READABLE, settings)


def _capped(fits: Sequence[Fit], cap: int) -> Sequence[Fit]:
    """Drop the weakest terms, whichever class they belong to, until `cap` are left."""
    while (excess := sum(fit.size for fit in fits) - cap) > 0:
        optima = {index: fit.refit() for index, fit in enumerate(fits) if fit.size}
        for _ in range(-(-excess // 2)):
            _, index = min((fit.weakest()[0], i) for i, fit in optima.items() if fit.size)
            optima[index] = optima[index].without_weakest()
        fits = [optima[i].refit() if i in optima else fit for i, fit in enumerate(fits)]
    return fits


def _rule(encoding: Encoding, label: str, term: Term, weight: float, settings: Settings) -> Rule:
    p, n = encoding.count(term.bits)
    if term.linear:
        weight *= LINEAR_SPREAD / term.linear.spread
        return Rule(label, (), p, n, 0.0, weight, linear=term.linear)
    q = quality(p, n, encoding.positives, encoding.negatives, settings.w)
    lifts = explain_levels(encoding, term.conditions, (), settings)
    lifts = tuple(replace(lift, reason=_reason(lift.up)) for lift in lifts)
    return Rule(label, term.conditions, p, n, q, weight, lifts=lifts)


def _reason(up: Sequence[object]) -> str:
    """Q(w) plays no part in an ensemble's choice of level, so it cannot be the reason."""
    if not up:
        return "it is the top of the hierarchy"
    return "of the levels that were tried, it fitted best beside the other terms"


def _threshold(fit: Fit) -> float:
    """Return the threshold with the best F1 in training, unless 0.5 does nearly as well."""
    if not fit.size:
        return 0.5
    outcomes = Outcomes.of(fit.sample.factory.encoding, fit.sample.rows)
    real = outcomes.counts > 0
    risks, positive = expit(fit.scores())[real], outcomes.targets[real]
    best = best_threshold(risks, positive, 1 - positive)
    gain = f1_score(positive, risks >= best) - f1_score(positive, risks >= 0.5)
    return best if gain > WORTHWHILE else 0.5
