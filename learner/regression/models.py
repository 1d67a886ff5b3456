"""Set up the rows that a regression is fitted on, and turn its fits into a `Model`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from learner.coverage.levels import explain_levels
from learner.coverage.quality import quality
from learner.data.examples import Examples
from learner.data.labels import Labels
from learner.families import family_of, link_for
from learner.features.construction import with_counts
from learner.features.emphasis import emphases
from learner.features.preparation import encode
from learner.progress import log
from learner.regression.fits import WEAK_RIDGE, Fit, Penalty, TrainingSet, effective
from learner.regression.order import in_standard_order
from learner.regression.terms import TermFactory
from learner.rules.model import Baseline, Model, Rule
from learner.rules.threshold import best_threshold
from learner.settings import Settings

# The threshold leaves 0.5 only to gain this much in F1.
WORTHWHILE = 0.02


def searchable(examples: Examples, labels: Labels, settings: Settings) -> tuple[Examples, Labels]:
    """Put the examples in a standard order, and add the counts that conditions may test."""
    examples, labels = in_standard_order(examples, labels)
    return with_counts(examples, labels.strata, settings), labels


def training_set(examples: Examples, labels: Labels, label: str, settings: Settings) -> TrainingSet:
    """Return every row, for a number or for one class against the rest."""
    weights = np.ones(examples.size) if labels.weights is None else effective(labels.weights)
    y = labels.outcomes(label)
    family = family_of(link_for(y) if labels.target.is_number else "logit", y, weights)
    encoding = encode(examples, labels.positive(label), settings, family.strata(y))
    return TrainingSet(TermFactory(encoding, settings), family, y, weights > 0, weights)


def validation_folds(
    whole: TrainingSet, labels: Labels, label: str, seed: int
) -> list[TrainingSet]:
    """Return the training side of each fold, and warn if there can be none."""
    folds = whole.folds(labels.patients, seed)
    if not folds and labels.target.is_number:
        log.warning(f"{label} varies in too few patients to validate a rule. It gets its mean.")
    elif not folds:
        log.warning(
            f"Fewer than two patients are {label!r}, or fewer than two are not, so no rule for it "
            "can be validated. The model gives it its base rate."
        )
    return folds


def given_fit(whole: TrainingSet, rules: Sequence[Rule]) -> Fit:
    """Weigh rules that the user wrote. One that is the same for every row gets no weight."""
    # They were not picked for their fit, so they need next to no shrinking.
    start = replace(whole, penalty=Penalty(WEAK_RIDGE, cost=0)).null_fit()
    return start.extended([whole.factory.given(rule) for rule in rules]).refit()


def rules_of(fit: Fit, label: str, settings: Settings, given: Sequence[Rule] = ()) -> list[Rule]:
    """Return a rule for each term, with its counts and weight, in the order of the terms."""
    encoding, unit, rules = fit.sample.factory.encoding, fit.sample.family.unit, []
    written = given or [Rule(label, term.conditions, 0, 0, 0.0) for term in fit.terms[1:]]
    for rule, term, weight in zip(written, fit.terms[1:], fit.coefs[1:], strict=True):
        p, n = encoding.count(term.bits)
        rule = replace(rule, p=p, n=n, weight=float(weight * term.unit * unit), linear=term.linear)
        if not term.linear:
            q = quality(p, n, encoding.positives, encoding.negatives, settings.w)
            levels = explain_levels(encoding, rule.conditions, rule.exception, settings)
            rule = replace(rule, q=q, lifts=levels)
        rules.append(rule)
    return rules


def model_of(method: str, labels: Labels, fits: Sequence[Fit], rules: Sequence[Rule]) -> Model:
    """Return the model of these rules. `fits` has one fit for each of `labels.described`."""
    baselines = {}
    for label, fit, emphasis in zip(labels.described, fits, _emphases(fits), strict=True):
        encoding, bias = fit.sample.factory.encoding, float(fit.coefs[0] * fit.sample.family.unit)
        baselines[label] = Baseline(encoding.positives, encoding.negatives, bias, emphasis)
    threshold = _threshold(fits[0]) if len(fits) == 1 and not labels.target.is_number else 0.5
    factory, link = fits[0].sample.factory, fits[0].sample.family.link
    stepped = any(term.span for fit in fits for term in fit.terms)
    schema = factory.steps.examples.schema if stepped else factory.encoding.schema
    model = Model(method, link, schema, labels.target, baselines, tuple(rules), threshold)
    used = model.attributes()
    kept = tuple(a for a in schema.attributes if not a.construction or a.name in used)
    return replace(model, schema=replace(schema, attributes=kept))


def _emphases(fits: Sequence[Fit]) -> list[float]:
    if len(fits) == 1:
        return [1.0]
    encodings = [fit.sample.factory.encoding for fit in fits]
    # Each class has its own order of positions, in which -1 pads.
    risks = [
        expit(fit.eta())[np.argsort(encoding.row_at)[-len(encoding.positive) :]]
        for fit, encoding in zip(fits, encodings, strict=True)
    ]
    classes = np.argmax([encoding.positive for encoding in encodings], axis=0)
    return emphases(np.transpose(risks), classes, fits[0].sample.weights)


def _threshold(fit: Fit) -> float:
    """Return the threshold with the best F1 in training, unless 0.5 does nearly as well."""
    if not fit.size:
        return 0.5
    _, y, weights, _ = fit.sample.response(fit.sample.y, fit.sample.rows)
    risks, y, weights = (each[weights > 0] for each in (expit(fit.eta()), y, weights))
    best = best_threshold(risks, y * weights, (1 - y) * weights)
    at_best, at_half = (
        2 * (y * called) @ weights / ((y + called) @ weights)
        for called in (risks >= best, risks >= 0.5)
    )
    return best if at_best > at_half + WORTHWHILE else 0.5
