"""Extension against a negative: the most general conditions that hold for a seed, not for it."""

from collections.abc import Iterator

import numpy as np

from learner.aq.search import Search
from learner.coverage.binning import cut_between
from learner.data.examples import IRRELEVANT, KNOWN, UNKNOWN
from learner.data.schema import Attribute
from learner.rules.conditions import Among, Between, Condition, Has, is_absence


def extend_against(search: Search, seed: int, negative: int) -> list[Condition]:
    """Return the conditions that tell two rows apart, of the most trustworthy kind there is.

    First come definite differences, then the absence of a concept that few rows have, which
    invites chains of negations, and last a value that is merely unknown for the negative.
    """
    examples = search.encoding.examples
    tiers: tuple[list[Condition], ...] = ([], [], [])
    for attribute in examples.schema.attributes:
        own, other = examples[attribute.name].state[[seed, negative]]
        if own not in (KNOWN, IRRELEVANT) or other == IRRELEVANT:
            continue
        extend = _concepts if attribute.holds_concepts else _values
        for condition in extend(search, attribute, seed, negative):
            parts = search.meets(condition, seed) and not search.meets(condition, negative)
            if parts and search.encoding.signs.permits((condition,)):
                rare_absence = is_absence(condition) and condition not in search.absences
                tiers[2 if other == UNKNOWN else rare_absence].append(condition)
    return next(filter(None, tiers), [])


def _values(search: Search, attribute: Attribute, seed: int, negative: int) -> Iterator[Condition]:
    name, domain = attribute.name, attribute.domain
    pair = search.encoding.examples.values(name).take(np.array([seed, negative]))
    own, other = pair.values.tolist()
    own_known, other_known = pair.state == KNOWN
    if attribute.kind == "numeric":
        ends = own if own_known else None, other if other_known else None
        yield from _bounds(search, attribute, *ends)
    elif not other_known:
        yield Among(name, (domain[int(own)],) if own_known else domain)
    elif attribute.kind == "ordinal":
        sides = domain[: int(other)], domain[int(other) + 1 :]
        yield from (Among(name, side) for side in sides if side)
    elif rest := tuple(value for value in domain if value != domain[int(other)]):
        yield Among(name, rest)


def _bounds(
    search: Search, attribute: Attribute, own: float | None, other: float | None
) -> Iterator[Between]:
    """Yield bounds near the two values. Either value may be missing."""
    name = attribute.name
    if cuts := search.fixed_cuts(name):
        pivot = other if other is not None else own or 0.0
        before = sum(cut.above <= pivot for cut in cuts)
        for cut in cuts[max(before - 1, 0) : before + 1]:
            yield from cut.sides(name)
    elif own is not None and other is not None:
        epsilon = search.settings.epsilon if attribute.epsilon is None else attribute.epsilon
        if own != other:
            share = epsilon if own < other else 1 - epsilon
            yield from cut_between(min(own, other), max(own, other), share).sides(name)
    else:
        pivot = own if own is not None else (other or 0.0) + 1
        yield from (Between(name, pivot, None), Between(name, None, pivot))


def _concepts(search: Search, attribute: Attribute, seed: int, negative: int) -> Iterator[Has]:
    """Yield the highest concepts that only the seed has, and those that only the negative has."""
    name, hierarchy = attribute.name, search.hierarchy
    sets = search.encoding.examples.sets(name)

    def usable(row: int) -> set[str]:
        nodes = hierarchy.above(*sets.of_row(row))
        return {node for node in nodes if search.encoding.column(name, node) >= 0}

    own, other = usable(seed), usable(negative)
    for only, present in ((own - other, True), (other - own, False)):
        for node in sorted(only):
            if only.isdisjoint(hierarchy.parents.get(node, ())):
                yield Has(name, node, present)
