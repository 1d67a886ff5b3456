"""Record what a rule would cover one level up and down the hierarchy from each concept."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from learner.coverage.encoding import Encoding
from learner.coverage.kernels import Bits
from learner.coverage.quality import quality
from learner.rules.conditions import Conjunction, Has, are_kin
from learner.rules.model import Level, LevelChoice
from learner.settings import Settings

MOST_LEVELS = 8


def explain_levels(
    encoding: Encoding, premise: Conjunction, exception: Conjunction, settings: Settings
) -> tuple[LevelChoice, ...]:
    """Return a record for each concept of the premise that has a place in the hierarchy."""
    return tuple(
        _explain(encoding, condition, premise, exception, settings)
        for condition in premise
        if isinstance(condition, Has) and condition.concept in encoding.schema.hierarchy
    )


def _explain(
    encoding: Encoding,
    condition: Has,
    premise: Conjunction,
    exception: Conjunction,
    settings: Settings,
) -> LevelChoice:
    hierarchy, concept, w = encoding.schema.hierarchy, condition.concept, settings.w
    others = [other for other in premise if other != condition]
    rest = encoding.cover_all(others, exception)

    def level(node: str) -> Level:
        p, n = encoding.count(encoding.cover(replace(condition, concept=node)), rest)
        return Level(node, p, n, quality(p, n, encoding.positives, encoding.negatives, w))

    def levels(nodes: Iterable[str]) -> tuple[Level, ...]:
        ranked = sorted(map(level, nodes), key=lambda each: (-each.q, -each.p, each.concept))
        return tuple(ranked[:MOST_LEVELS])

    def usable(nodes: Iterable[str]) -> list[str]:
        return [node for node in nodes if encoding.column(condition.attribute, node) >= 0]

    parents = hierarchy.parents.get(concept, ())
    up, down = levels(parents), levels(usable(hierarchy.children.get(concept, ())))
    if not condition.present:
        reason = "the absence of a wider group would cover fewer"
    elif not usable(parents):
        reason = "rules may climb no higher" if up else "it is the top of the hierarchy"
    else:
        wider = replace(condition, concept=up[0].concept)
        kin = any(are_kin(wider, other, hierarchy) for other in others)
        reason = _obstacle(level(concept), up, kin, settings)
    carriers = _carriers(encoding, condition, rest & encoding.cover(condition), w)
    return LevelChoice(condition.attribute, concept, reason, up, down, carriers)


def _obstacle(here: Level, up: tuple[Level, ...], kin: bool, settings: Settings) -> str:
    """Say why a concept that could have been lifted was not."""
    if settings.mode == "tf" and min(level.n for level in up) > here.n:
        return "one level up covers a negative"
    if up[0].q < here.q:
        return "one level up has a lower Q"
    if kin:
        return "one level up would hold another concept of the rule"
    if up[0].p == here.p:
        return "one level up adds no positive"
    if settings.trim == "specific":
        return "it was chosen before the rule was trimmed"
    return "one level up adds little that the other rules miss"


def _carriers(encoding: Encoding, condition: Has, cover: Bits, w: float) -> tuple[Level, ...]:
    if not condition.present:
        return ()
    sets, rows = encoding.examples.sets(condition.attribute), encoding.rows(cover)
    positives, _ = encoding.count(cover)
    p, n = (
        np.bincount(sets.present[part].indices, minlength=len(sets.nodes))
        for part in (rows[:positives], rows[positives:])
    )
    members = encoding.schema.hierarchy.below(condition.concept)
    found = [index for index in np.flatnonzero(p).tolist() if sets.nodes[index] in members]
    found.sort(key=lambda index: (-p[index], sets.nodes[index]))
    totals = encoding.positives, encoding.negatives
    return tuple(
        Level(sets.nodes[i], int(p[i]), int(n[i]), quality(int(p[i]), int(n[i]), *totals, w))
        for i in found[:MOST_LEVELS]
    )
