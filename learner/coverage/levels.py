"""Record what a rule would cover one level up and down the hierarchy from each concept."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from learner.coverage.encoding import Encoding
from learner.coverage.kernels import Bits
from learner.coverage.quality import quality
from learner.rules.conditions import Condition, Conjunction, Has, HasAny, concepts_of
from learner.rules.model import Level, LevelChoice
from learner.settings import Settings

MOST_LEVELS = 8


def explain_levels(
    encoding: Encoding, premise: Conjunction, exception: Conjunction, settings: Settings
) -> tuple[LevelChoice, ...]:
    """Return a record for each concept of the premise that has a place in the hierarchy."""
    records = []
    for condition in premise:
        rest = encoding.cover_all((other for other in premise if other != condition), exception)
        for concept in filter(encoding.schema.hierarchy.__contains__, concepts_of(condition)):
            records.append(_explain(encoding, condition, concept, rest, settings))
    return tuple(records)


def _explain(
    encoding: Encoding, condition: Condition, concept: str, rest: Bits, settings: Settings
) -> LevelChoice:
    hierarchy, attribute = encoding.schema.hierarchy, condition.attribute

    def level(node: str, p: int, n: int) -> Level:
        return Level(node, p, n, quality(p, n, encoding.positives, encoding.negatives, settings.w))

    def moved(node: str) -> Level:
        concepts = tuple(node if each == concept else each for each in concepts_of(condition))
        other = HasAny(attribute, concepts)
        cover = encoding.cover(
            replace(condition, concept=node) if isinstance(condition, Has) else other
        )
        return level(node, *encoding.count(cover, rest))

    def levels(nodes: Iterable[str]) -> tuple[Level, ...]:
        ranked = sorted(map(moved, nodes), key=lambda each: (-each.q, -each.p, each.concept))
        return tuple(ranked[:MOST_LEVELS])

    def usable(node: str) -> bool:
        return encoding.column(attribute, node) >= 0

    up = levels(hierarchy.parents.get(concept, ()))
    down = levels(filter(usable, hierarchy.children.get(concept, ())))
    if any(map(usable, hierarchy.above(concept) - {concept})):
        reason = _comparison(moved(concept), up, settings, encoding.negatives > 0)
    else:
        reason = "rules may climb no higher" if up else "it is the top of the hierarchy"
    members = _members(encoding, attribute, concept, rest & encoding.cover(condition))
    return LevelChoice(attribute, concept, reason, up, down, tuple(level(*m) for m in members))


def _comparison(here: Level, up: tuple[Level, ...], settings: Settings, has_risk: bool) -> str:
    """Say how the best level above differs. It gives no count, since counts may be masked."""
    if settings.method == "aq":
        if settings.mode == "tf" and min(level.n for level in up) > here.n == 0:
            return "one level up covers a negative"
        if up[0].q < here.q:
            return "one level up has a lower Q"
    rows, rows_up = here.p + here.n, up[0].p + up[0].n
    if rows_up == rows:
        return "one level up covers the same rows"
    if not rows or not rows_up:
        return f"one level up covers {'some' if rows_up else 'no'} rows"
    more = f"one level up covers {'more' if rows_up > rows else 'fewer'} rows"
    risk = ("the same", "a higher", "a lower")[np.sign(up[0].p * rows - here.p * rows_up)]
    return f"{more}, at {risk} risk" if has_risk else more


def _members(
    encoding: Encoding, attribute: str, concept: str, cover: Bits
) -> list[tuple[str, int, int]]:
    """Return with their p and n the recorded values under a concept that most of the rows have."""
    sets, rows = encoding.examples.sets(attribute), encoding.rows(cover)
    p, n = (
        np.bincount(sets.present[part].indices, minlength=len(sets.nodes))
        for part in np.split(rows, encoding.count(cover)[:1])
    )
    under = encoding.values_under(attribute, concept)
    if encoding.schema[attribute].path:  # its cells list each class beside the members
        under &= np.array(sets.nodes) != concept
    found = [
        (sets.nodes[i], int(p[i]), int(n[i])) for i in np.flatnonzero(under * (p + n)).tolist()
    ]
    return sorted(found, key=lambda each: (-each[1] - each[2], each[0]))[:MOST_LEVELS]
