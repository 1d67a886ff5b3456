"""Set up the rows that a regression is fitted on, and turn its fits into a `Model`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from learner.constraints import Constraints
from learner.coverage.levels import explain_levels
from learner.coverage.quality import quality
from learner.data.examples import Examples
from learner.data.factorize import factorize
from learner.data.labels import Labels
from learner.data.schema import Attribute
from learner.families import family_of, link_for
from learner.features.construction import with_counts
from learner.features.emphasis import emphases
from learner.features.preparation import encode
from learner.progress import log
from learner.regression.adjustment import adjusting_rules
from learner.regression.fits import WEAK_RIDGE, Fit, Penalty, TrainingSet, effective
from learner.regression.order import in_standard_order
from learner.regression.terms import TermFactory
from learner.rules.links import Link, expected_of
from learner.rules.model import Baseline, Model, Rule
from learner.rules.threshold import best_threshold
from learner.settings import Settings

# The threshold leaves 0.5 only to gain this much in F1.
WORTHWHILE = 0.02


def searchable(examples: Examples, labels: Labels, settings: Settings) -> tuple[Examples, Labels]:
    """Put the examples in a standard order, and add the counts that conditions may test."""
    examples, labels = in_standard_order(examples, labels)
    return with_counts(examples, labels.strata, settings), labels


def training_set(
    examples: Examples, labels: Labels, label: str, settings: Settings, constraints: Constraints
) -> TrainingSet:
    """Return every row, for a number or for one class against the rest."""
    y = labels.outcomes(label)
    weights = np.ones(examples.size) if labels.weights is None else effective(labels.weights)
    link = link_for(y) if labels.target.is_number else "logit"
    family = family_of("identity" if constraints.additive else link, y, weights)
    encoding = encode(examples, labels.positive(label), settings, constraints, family.strata(y))
    fixed = adjusting_rules(examples, settings.adjust, stepped=settings.method == "score")
    if settings.method != "ensemble":  # a score's items and AQ's parts are single conditions
        settings = replace(settings, max_conditions=1, linear=False)
    return TrainingSet(TermFactory(encoding, settings, fixed), family, y, weights > 0, weights)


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
    """Return a rule for each term but the bias, with its counts and weight. `given` come last."""
    written = [Rule(label, term.conditions, 0, 0, 0.0) for term in fit.terms[1:]]
    written[len(written) - len(given) :] = given
    encoding = fit.sample.factory.encoding
    return [
        replace(
            counted(rule, fit, index, settings),
            lifts=explain_levels(encoding, rule.conditions, rule.exception, settings),
        )
        for index, rule in enumerate(written, 1)
    ]


def counted(rule: Rule, fit: Fit, index: int, settings: Settings) -> Rule:
    """Return the rule with the counts and the weight of one of the fit's terms."""
    encoding, term = fit.sample.factory.encoding, fit.terms[index]
    p, n = encoding.count(term.bits)
    q = 0.0 if term.linear else quality(p, n, encoding.positives, encoding.negatives, settings.w)
    weight = float(fit.coefs[index] * term.unit * fit.sample.family.unit)
    return replace(rule, p=p, n=n, q=q, weight=weight, linear=term.linear)


def model_of(
    method: str,
    labels: Labels,
    fits: Sequence[Fit],
    rules: Sequence[Rule],
    parts: Sequence[Rule] = (),
    *,
    link: Link | None = None,
    worthwhile: float = WORTHWHILE,
) -> Model:
    """Return the model of these rules. `fits` has one fit for each of `labels.described`.

    `link` defaults to their family's. The threshold is 0.5 unless another gains `worthwhile` in F1.
    """
    link, several = link or fits[0].sample.family.link, len(fits) > 1
    factors = _emphases(fits) if several and link == "logit" else [1.0] * len(fits)
    baselines, attributes = {}, list[Attribute]()
    for label, fit, emphasis in zip(labels.described, fits, factors, strict=True):
        factory, bias = fit.sample.factory, float(fit.coefs[0] * fit.sample.family.unit)
        encoding = factory.encoding
        baselines[label] = Baseline(encoding.positives, encoding.negatives, bias, emphasis)
        stepped = any(term.span for term in fit.terms)
        attributes += (factory.steps if stepped else encoding).examples.schema.attributes
    schema = replace(encoding.schema, attributes=tuple(dict.fromkeys(attributes)))
    model = Model(method, link, schema, labels.target, baselines, (*rules,), parts=(*parts,))
    if not several and not labels.target.is_number:
        model = replace(model, threshold=_threshold(fits[0], link, worthwhile))
    used = model.attributes()
    kept = tuple(a for a in schema.attributes if not a.construction or a.name in used)
    shrunk = any(fit.sample.smoothed is not None for fit in fits)
    return replace(model, schema=replace(schema, attributes=kept), shrunk=shrunk)


def _emphases(fits: Sequence[Fit]) -> list[float]:
    encodings = [fit.sample.factory.encoding for fit in fits]
    risks = [expit(fit.eta())[fit.sample.factory.encoding.position_of] for fit in fits]
    classes = np.argmax([encoding.positive for encoding in encodings], axis=0)
    return emphases(np.transpose(risks), classes, fits[0].sample.weights)


def _threshold(fit: Fit, link: Link, worthwhile: float) -> float:
    """Return the threshold with the best F1 in training, unless 0.5 does nearly as well."""
    if len(fit.terms) == 1:
        return 0.5
    _, y, weights, _ = fit.sample.response(fit.sample.y, fit.sample.rows)
    etas = factorize(fit.eta())
    p, n = etas.sums(y * weights), etas.sums((1 - y) * weights)
    risks, p, n = (each[p + n > 0] for each in (expected_of(link, etas.values), p, n))
    best = best_threshold(risks, p, n)
    at_best, at_half = (
        2 * (p @ called) / (p.sum() + (p + n) @ called) for called in (risks >= best, risks >= 0.5)
    )
    return best if at_best > at_half + worthwhile else 0.5
