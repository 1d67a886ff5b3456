"""What may be shown of a model's training counts. A figure that is masked is None.

The text and the page are written from these, so neither has a small count to let slip.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat
from math import prod

import numpy as np

from learner.data.hierarchy import Hierarchy
from learner.rules.conditions import Condition, Conjunction, Has, HasAny, concepts_of
from learner.rules.model import Baseline, Level, LevelChoice, Model, Rule
from learner.rules.notation import consequent_words, notation, premise_words, sentence
from learner.rules.prediction import risks_of
from ontokit.disclosure.ledger import Counts, Ledger
from ontokit.disclosure.nesting import nesting
from ontokit.disclosure.small_cells import SmallCells
from ontokit.statistics.estimates import Proportion


@dataclass(frozen=True)
class Finding:
    """A rule as it is published."""

    number: int
    label: str
    notation: str
    sentence: str
    linear: bool
    counts: Proportion | None = None
    q: float | None = None
    u: int | None = None
    weight: float | None = None
    points: int | None = None
    by_class: Counts = ()


@dataclass(frozen=True)
class Levels:
    """The hierarchy around a concept of a rule. `hidden` names the levels that are masked."""

    lift: LevelChoice
    hidden_up: tuple[str, ...]
    hidden_down: tuple[str, ...]


@dataclass(frozen=True)
class Training:
    rows: int | None
    bases: Mapping[str, Proportion | None]
    findings: tuple[Finding, ...]
    biases: Mapping[str, float] | None
    threshold: float | None
    few_uncovered: bool
    """Whether the risk of the rows that no rule covers rests on a small count."""
    levels: Mapping[int, tuple[Levels, ...]]
    """By the number of the rule."""
    parts: tuple[float | None, ...] = ()
    """The weight of each of the model's parts."""


def training_figures(
    model: Model, small: SmallCells, links: Hierarchy | None = None, by_class: Sequence[Counts] = ()
) -> Training:
    """With the study's hierarchy as `links`, return the levels around the rules too.

    With more than two classes, masked counts are shown only for rules that are counted `by_class`.
    """
    totals = {label: (base.positives, base.negatives) for label, base in model.baselines.items()}
    ledger = Ledger(small, totals, nesting(model.schema.hierarchy, links or Hierarchy()))
    bases = {
        label: Proportion.of(*pair) if ledger.shows(label) else None
        for label, pair in totals.items()
    }
    counts = [
        (r.p, r.n, each) for r, each in zip(model.rules, by_class or repeat(()), strict=False)
    ]
    shown = shown_rules(model, counts, ledger)
    few = bool(small) and any(_has_few_uncovered(model, label, small) for label in bases)
    findings = tuple(
        replace(
            _finding(number, rule, model, small, few),
            by_class=() if rule.linear else ledger.counts(rule.label, *own),
        )
        if show
        else _masked(number, rule, model, small)
        for number, (rule, own, show) in enumerate(zip(model.rules, counts, shown, strict=True), 1)
    )
    levels = {
        number: tuple(_levels(rule, lift, ledger, small) for lift in rule.lifts)
        for number, rule in enumerate(model.rules, start=1)
        if links is not None and rule.lifts and shown[number - 1]
    }
    parts = tuple(_part_weight(part, model, small) for part in model.parts)
    # A bias or the threshold is a risk, from which the counts behind it could be worked out.
    whole = (
        all(f.weight is not None for f in findings)
        and None not in parts
        and all(bases.values())
        and not few
    )
    biases = {label: _rounded(base.bias, small) for label, base in model.baselines.items()}
    rows = sum(next(iter(totals.values())))
    return Training(
        rows=None if small.among(rows) else rows,
        bases=bases,
        findings=findings,
        biases=biases if whole else None,
        threshold=_rounded(model.threshold, small) if whole else None,
        few_uncovered=few,
        levels=levels,
        parts=parts,
    )


def shown_rules(
    model: Model, counts: Sequence[tuple[int, int, Counts]], ledger: Ledger
) -> list[bool]:
    """Say for each rule whether its p and n may be shown, given also its rows by class."""
    groups = [
        ledger.counts(rule.label, *own) for rule, own in zip(model.rules, counts, strict=True)
    ]
    shown = [
        bool(rule.linear) or (ledger.shows(rule.label) and ledger.admits(group, rule.conditions))
        for rule, group in zip(model.rules, groups, strict=True)
    ]
    counted = [index for index, rule in enumerate(model.rules) if shown[index] and not rule.linear]
    for label in (*model.baselines, None):
        own = [i for i in counted if shown[i] and label in (None, model.rules[i].label)]
        for index in own[ledger.leading_parts([groups[i] for i in own]) :]:
            shown[index] = False
    return shown


def _part_weight(part: Rule, model: Model, small: SmallCells) -> float | None:
    """Its counts are never shown, but its weight would hint at a small one."""
    base = model.baselines[part.label]
    rare = small.among(part.p, part.n, base.positives - part.p, base.negatives - part.n)
    return None if rare else _rounded(part.weight, small)


def _has_few_uncovered(model: Model, label: str, small: SmallCells) -> bool:
    """A model does not count the rows that no rule covers, so they are estimated."""
    base: Baseline = model.baselines[label]
    rows = base.positives + base.negatives
    rules = [rule for rule in model.rules if rule.label == label and not rule.linear]
    uncovered = rows * prod(1 - (rule.p + rule.n) / rows for rule in rules)
    risk = float(risks_of(model.link, np.array(base.bias)))
    # On the logit scale rules may lower the risk too, and the bias is no plain ratio of counts.
    plain = model.link == "log-complement" or len(rules) < 3
    return plain and uncovered * min(risk, 1 - risk) < small.least


def _finding(number: int, rule: Rule, model: Model, small: SmallCells, few: bool) -> Finding:
    listed = replace(rule, exception_rows=()) if small else rule
    words = notation(listed, model), sentence(rule, model)
    finding = Finding(number, rule.label, *words, bool(rule.linear))
    finding = replace(finding, weight=_rounded(rule.weight, small), points=rule.points)
    if rule.linear:
        return finding
    u = None if few or small.among(rule.u, rule.p - rule.u) else rule.u
    return replace(finding, counts=Proportion.of(rule.p, rule.n), q=rule.q, u=u)


def _masked(number: int, rule: Rule, model: Model, small: SmallCells) -> Finding:
    """Whole points are too coarse to give a count away, once there are several items."""
    premise, outcome = premise_words(rule, model.schema), consequent_words(rule, model)
    words = f"When {premise}, it is {'less' if rule.weight < 0 else 'more'} likely that {outcome}."
    text = notation(replace(rule, exception_rows=()), model)
    weight = (
        _rounded(rule.weight, small) if rule.points is not None and len(model.rules) > 2 else None
    )
    return Finding(number, rule.label, text, words, linear=False, weight=weight, points=rule.points)


def _rounded(value: float, small: SmallCells) -> float:
    """Exact weights could be solved for the overlaps of the rules."""
    return float(f"{value:.3g}") if small else value


def _levels(rule: Rule, lift: LevelChoice, ledger: Ledger, small: SmallCells) -> Levels:
    if not small:
        return Levels(lift, (), ())

    def moved(condition: Condition, concept: str) -> Condition:
        if condition.attribute != lift.attribute or lift.concept not in concepts_of(condition):
            return condition
        if isinstance(condition, HasAny):
            return replace(
                condition,
                concepts=tuple(concept if c == lift.concept else c for c in condition.concepts),
            )
        return replace(condition, concept=concept) if isinstance(condition, Has) else condition

    def premise(level: Level) -> Conjunction:
        return tuple(moved(condition, level.concept) for condition in rule.conditions)

    def counts(group: Level | Rule) -> Counts:
        return ledger.counts(rule.label, group.p, group.n)

    def shown(levels: Sequence[Level]) -> tuple[Level, ...]:
        kept = tuple(each for each in levels if ledger.admits(counts(each), premise(each)))
        return kept and kept[: ledger.leading_parts([*map(counts, kept)], counts(rule))]

    def hidden(levels: Sequence[Level], kept: Sequence[Level]) -> tuple[str, ...]:
        return tuple(sorted(each.concept for each in levels if each not in kept))  # not by their Q

    up, down = shown(lift.up), shown(lift.down)
    kept = replace(lift, up=up, down=down, carriers=shown(lift.carriers))
    return Levels(kept, hidden(lift.up, up), hidden(lift.down, down))
