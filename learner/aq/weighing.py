"""From a class's rules to their weights, their parts and the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from learner.aq.parts import parts_of
from learner.aq.risks import logistic_fit, shrunk_fit, theory_fit
from learner.aq.search import Candidate, Search
from learner.aq.trim import times_covered
from learner.coverage.levels import explain_levels
from learner.data.labels import Labels
from learner.regression.fits import Fit, TrainingSet
from learner.regression.models import counted, model_of
from learner.regression.reference import is_small
from learner.rules.links import Link
from learner.rules.model import Model, Rule
from learner.settings import Settings


class Weighed(NamedTuple):
    fit: Fit
    rules: list[Rule]
    parts: list[Rule]


def link_of(settings: Settings) -> Link:
    """Return the link. Unless it is adjusted, a theory's rules are independent causes."""
    return "logit" if settings.mode == "pd" or settings.adjust else "log-complement"


def weigh(
    search: Search,
    whole: TrainingSet,
    labels: Labels,
    label: str,
    found: list[Candidate],
    *,
    given: bool,
) -> Weighed:
    """Fit the rules' weights. Return the weighted rules, and the single conditions beside them."""
    encoding, settings, fixed = search.encoding, search.settings, len(whole.fixed)
    bare = [Rule(label, r.premise, r.p, r.n, r.q, exception=r.exception) for r in found]
    fit = _fit(search, whole, labels, found, bare, given)
    fit = replace(fit, coefs=np.array([float(f"{coef:.8g}") for coef in fit.coefs]))
    covered, times = times_covered(found, encoding.split)

    def finished(rule: Rule, own: Candidate, weight: float) -> Rule:
        listed = encoding.rows(own.bits)[own.p :] + 1 if settings.list_exceptions else ()
        return replace(
            rule,
            weight=weight,
            u=int((times[covered[own]] == 1).sum()),
            exception_rows=tuple(map(int, listed)),
            lifts=explain_levels(encoding, own.premise, own.exception, settings),
        )

    def part(index: int) -> Rule:
        return counted(Rule(label, fit.terms[index].conditions, 0, 0, 0.0), fit, index, settings)

    parts = [part(i) for i in range(fixed + len(found), len(fit.terms)) if fit.coefs[i]]
    parts.sort(key=lambda each: -each.weight)
    rules = list(map(finished, bare, found, fit.coefs[fixed:].tolist()))
    return Weighed(fit, rules, [*map(part, range(1, fixed)), *parts])


def aq_model(classes: Sequence[Weighed], labels: Labels, settings: Settings) -> Model:
    """Return the model of all classes. Its threshold has the best F1 in training."""
    fits = [each.fit for each in classes]
    rules = [rule for each in classes for rule in each.rules]
    parts = [part for each in classes for part in each.parts]
    return model_of("aq", labels, fits, rules, parts, link=link_of(settings), worthwhile=-1)


def _fit(
    search: Search,
    whole: TrainingSet,
    labels: Labels,
    found: list[Candidate],
    bare: list[Rule],
    given: bool,
) -> Fit:
    """Return a fit of the fixed terms, then the rules, then any parts."""
    factory, settings = whole.factory, search.settings
    rules = [term if given else replace(term, sign=1) for term in map(factory.given, bare)]
    if link_of(settings) != "logit":
        return theory_fit(whole, rules)
    if settings.mode != "pd":
        return logistic_fit(whole, rules, [])
    if not given and is_small(whole) and (folds := whole.folds(labels.patients, settings.seed)):
        return shrunk_fit(whole, folds, rules, settings.seed)
    # Given rules are tested as they were written, so nothing is added to their conditions.
    parts = [(each,) for each in parts_of(search, found, near=not given)]
    named = [each for each in parts if search.encoding.signs.of(each) is not None]
    return logistic_fit(whole, rules, [factory.given(Rule("", each, 0, 0, 0.0)) for each in named])
