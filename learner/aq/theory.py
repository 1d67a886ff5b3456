"""Theory formation: a complete and consistent cover, by extension against the negatives."""

from collections.abc import Iterator

import numpy as np

from learner.aq.extension import extend_against
from learner.aq.lef import Offer, best_offer, lef_of
from learner.aq.optimise import optimise
from learner.aq.search import Candidate, Remainder, Search
from learner.coverage import kernels
from learner.coverage.kernels import Bits
from learner.coverage.quality import evidence
from learner.progress import progress_bar
from learner.rules.conditions import (
    Condition,
    Conjunction,
    Has,
    are_kin,
    conjunction,
    has_kin,
    is_empty,
)


def form_theory(search: Search) -> list[Candidate]:
    """Grow stars until all positives are covered. Return all their rules, to select from."""
    encoding, lef = search.encoding, lef_of(search)
    uncovered, found = encoding.everyone.copy(), []
    with progress_bar("Covering", encoding.positives, "case") as bar:
        while len(seeds := kernels.positions_of(uncovered[: encoding.split])):
            seed = int(encoding.row_at[search.random.choice(seeds)])
            remainder = Remainder(uncovered, encoding.split)
            star = [optimise(search, rule, remainder) for rule in _star(search, seed, uncovered)]
            counts = [remainder.count(rule.bits) for rule in star]
            offers = [
                Offer(r, p, search.quality(p, n), p) for r, (p, n) in zip(star, counts, strict=True)
            ]
            best = best_offer(offers, lef, search)
            uncovered[: encoding.split] &= ~best.rule.bits[: encoding.split]
            found += star
            bar.update(best.new_p)
    return found


def _star(search: Search, seed: int, uncovered: Bits) -> list[Candidate]:
    """Specialise rules for the seed against one negative after another, until they cover none."""
    encoding, settings = search.encoding, search.settings
    negatives = encoding.everyone.copy()
    negatives[: encoding.split] = 0
    totals = encoding.count(uncovered)

    def rank(rule: Candidate) -> tuple[float, int, int]:
        p, n = encoding.count(rule.bits, uncovered)
        return -evidence(p, n, *totals), -p, len(rule.premise)

    star, finished = [search.candidate(())], []
    while True:
        finished += [rule for rule in star if not (rule.bits & negatives).any()]
        star = [rule for rule in star if rule not in finished]
        if not star or len(finished) >= settings.maxrule:
            return sorted(finished, key=rank)[: settings.maxrule]
        remaining = star[0].bits & negatives
        word = search.random.choice(np.flatnonzero(remaining))
        position = 64 * int(word) + int(kernels.positions_of(remaining[word : word + 1])[0])
        extensions = extend_against(search, seed, int(encoding.row_at[position]))
        touched = [rule for rule in star if kernels.has_bit(rule.bits, position)]
        premises = dict.fromkeys(
            premise for rule in touched for premise in _specialise(search, rule, extensions, seed)
        )
        if premises:
            rivals = [rule for rule in star if rule not in touched]
            rivals += map(search.candidate, premises)
            star = sorted(rivals, key=rank)[: settings.maxstar]
        else:
            # Nothing that holds for the seed fails for this row: it stays, as an exception.
            negatives &= ~kernels.bits_of(np.array([position], np.int32), len(negatives))


def _specialise(
    search: Search, rule: Candidate, extensions: list[Condition], seed: int
) -> Iterator[Conjunction]:
    for extension in extensions:
        premise = conjunction([*rule.premise, extension])
        if any(are_kin(extension, other, search.hierarchy) for other in rule.premise):
            premise = _without_kin(search, premise, seed)
        if not has_kin(premise, search.hierarchy) and not any(map(is_empty, premise)):
            yield premise


def _without_kin(search: Search, premise: Conjunction, seed: int) -> Conjunction:
    """Drop an implied concept, and sink one that has an absent descendant to the seed's value."""
    hierarchy, kept = search.hierarchy, set(premise)
    concepts = [condition for condition in premise if isinstance(condition, Has)]
    for upper in concepts:
        for lower in concepts:
            related = lower != upper and lower.attribute == upper.attribute
            if not related or upper.concept not in hierarchy.above(lower.concept):
                continue
            if upper.present == lower.present:
                kept.discard(upper if upper.present else lower)
            else:
                values = search.encoding.examples.sets(upper.attribute).of_row(seed)
                under = [value for value in values if upper.concept in hierarchy.above(value)]
                under = [v for v in under if search.encoding.column(upper.attribute, v) >= 0]
                kept.discard(upper)
                kept.add(Has(upper.attribute, min(under, default=upper.concept)))
    return conjunction(kept)
