"""Name the narrower concept where it carries a term's finding and fits about as well."""

from collections.abc import Iterator

from learner.regression.fits import Fit, Optimum
from learner.regression.growth import ROUGH
from learner.regression.terms import Term, TermFactory
from learner.rules.conditions import Condition, Has, HasAny, concepts_of, is_absence

# A narrower concept may raise the loss by this share of the term's Wald statistic, or by half the
# cost of a condition, which is what a few rows can change on a small table.
SACRIFICE = 0.01
# The share is larger if the wider concept hides the finding: its title is vague, and its other
# rows have under DILUTED of the narrower concept's risk.
SACRIFICE_IF_HIDDEN, DILUTED = 0.4, 0.6
# A narrower concept carries the finding if it has more than this share of the wider's positives.
MAJORITY = 0.5


def at_informative_levels(fit: Optimum, *, vague_only: bool) -> Optimum:
    """Return the fit with each concept replaced by the lowest descendant that fits as well."""
    hierarchy = fit.sample.factory.encoding.schema.hierarchy
    for index, term in enumerate(fit.terms[fit.fixed :], fit.fixed):
        asked = [c for c in term.conditions if not is_absence(c)]
        for concept in [Has(c.attribute, each) for c in asked for each in concepts_of(c)]:
            if not vague_only or concept.concept in hierarchy.vague:
                fit = _lowered(fit, index, concept)
    return fit


def _lowered(fit: Optimum, index: int, own: Has) -> Optimum:
    factory, term = fit.sample.factory, fit.terms[index]
    loss, wald = fit.loss(), fit.wald_statistics()[index]
    taken = {other.key for other in fit.terms if other is not term}
    for concept in _main_members(factory, own, term):
        narrower = factory.rule(_exchanged(c, own, concept) for c in term.conditions)
        if narrower and narrower.key not in taken:
            terms = (*fit.terms[:index], narrower, *fit.terms[index + 1 :])
            share = SACRIFICE_IF_HIDDEN if _hides(factory, own, concept, term) else SACRIFICE
            leeway = max(share * wald, fit.sample.penalty.cost / 2)
            ceiling = loss + leeway - fit.sample.penalty.costs(terms).sum()
            trial = Fit(fit.sample, terms, fit.coefs).refit(ROUGH, ceiling)
            fit = trial if trial.loss() <= loss + leeway else fit
    return fit


def _main_members(factory: TermFactory, own: Has, term: Term) -> Iterator[str]:
    """Yield the concepts below, a level at a time, that have most of the concept's positives."""
    encoding, concept = factory.encoding, own.concept

    def positives(node: str) -> int:
        return encoding.count(encoding.cover(Has(own.attribute, node)), term.bits)[0]

    while children := factory.children(own.attribute, concept):
        concept = max(children, key=positives)
        if positives(concept) <= MAJORITY * positives(own.concept):
            return
        if concept not in encoding.schema.hierarchy.vague:
            yield concept


def _hides(factory: TermFactory, wider: Has, narrower: str, term: Term) -> bool:
    encoding = factory.encoding
    covers = (encoding.cover(Has(wider.attribute, each)) for each in (wider.concept, narrower))
    (all_p, all_n), (p, n) = (encoding.count(cover, term.bits) for cover in covers)
    diluted = (all_p - p) * (p + n) < DILUTED * p * (all_p + all_n - p - n)
    return diluted and wider.concept in encoding.schema.hierarchy.vague


def _exchanged(condition: Condition, old: Has, new: str) -> Condition:
    if isinstance(condition, HasAny) and condition.attribute == old.attribute:
        concepts = sorted(new if each == old.concept else each for each in condition.concepts)
        return HasAny(old.attribute, tuple(concepts))
    return Has(old.attribute, new) if condition == old else condition
