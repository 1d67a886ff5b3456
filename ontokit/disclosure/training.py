"""What may be shown of a model's training counts. A figure that is masked is None.

The text and the page are written from these, so neither has a small count to let slip.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from learner.data.hierarchy import Hierarchy
from learner.rules.conditions import Condition, Conjunction, Has, HasAny, concepts_of
from learner.rules.model import Baseline, Level, LevelChoice, Model, Rule
from learner.rules.notation import consequent_words, notation, premise_words, sentence
from learner.rules.prediction import risks_of
from ontokit.disclosure.nesting import nesting
from ontokit.disclosure.small_cells import Ledger, SmallCells
from ontokit.study.evaluation import Proportion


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


def training_figures(model: Model, small: SmallCells, links: Hierarchy | None = None) -> Training:
    """Return the figures. With the study's hierarchy as `links`, also the levels around rules."""
    totals = {label: (base.positives, base.negatives) for label, base in model.baselines.items()}
    bases, nested = (
        shown_bases(totals, small),
        nesting(model.schema.hierarchy, links or Hierarchy()),
    )
    ledgers = {
        label: Ledger(small, *totals[label], nested) for label, base in bases.items() if base
    }
    shown = shown_rules(model, [(rule.p, rule.n) for rule in model.rules], ledgers, small)
    few = bool(small) and any(_has_few_uncovered(model, label, small) for label in bases)
    findings = tuple(
        _finding(number, rule, model, small, few) if show else _masked(number, rule, model)
        for number, (rule, show) in enumerate(zip(model.rules, shown, strict=True), start=1)
    )
    levels = {
        number: tuple(_levels(rule, lift, ledgers[rule.label], small) for lift in rule.lifts)
        for number, rule in enumerate(model.rules, start=1)
        if links is not None and rule.lifts and shown[number - 1]
    }
    # A bias or the threshold is a risk, from which the counts behind it could be worked out.
    whole = all(shown) and all(bases.values()) and not few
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
    )


def shown_bases(
    totals: Mapping[str, tuple[int, int]], small: SmallCells
) -> dict[str, Proportion | None]:
    """Return each class's positives and negatives. The classes add up to the rows."""
    shown = small.shown_parts([p for p, _ in totals.values()])
    return {
        label: Proportion.of(p, n) if show and not small.among(p, n) else None
        for (label, (p, n)), show in zip(totals.items(), shown, strict=True)
    }


def shown_rules(
    model: Model,
    counts: Sequence[tuple[int, int]],
    ledgers: Mapping[str, Ledger],
    small: SmallCells,
) -> list[bool]:
    """Say for each rule whether its counts may be shown. A class that is masked has no ledger."""
    shown = [
        bool(rule.linear)
        or (rule.label in ledgers and ledgers[rule.label].admits(p, n, rule.conditions))
        for rule, (p, n) in zip(model.rules, counts, strict=True)
    ]
    for label, ledger in ledgers.items():
        own = [
            i for i, r in enumerate(model.rules) if r.label == label and shown[i] and not r.linear
        ]
        for index in own[_leading_parts(ledger.totals, [counts[i] for i in own], small) :]:
            shown[index] = False
    return shown


def _leading_parts(
    whole: tuple[int, int], parts: Sequence[tuple[int, int]], small: SmallCells
) -> int:
    """Return how many parts may be shown: if they share no row, the whole less them is a count."""
    p, n = whole[0] - sum(p for p, _ in parts), whole[1] - sum(n for _, n in parts)
    kept = len(parts)
    while kept and min(p, n) >= 0 and small.among(p, n):
        kept -= 1
        p, n = p + parts[kept][0], n + parts[kept][1]
    return kept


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
    finding = replace(finding, weight=_rounded(rule.weight, small))
    if rule.linear:
        return finding
    u = None if few or small.among(rule.u, rule.p - rule.u) else rule.u
    return replace(finding, counts=Proportion.of(rule.p, rule.n), q=rule.q, u=u)


def _masked(number: int, rule: Rule, model: Model) -> Finding:
    premise, outcome = premise_words(rule, model.schema), consequent_words(rule, model)
    words = f"When {premise}, it is {'less' if rule.weight < 0 else 'more'} likely that {outcome}."
    text = notation(replace(rule, exception_rows=()), model)
    return Finding(number, rule.label, text, words, linear=False)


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

    def shown(levels: Sequence[Level]) -> tuple[Level, ...]:
        kept = tuple(each for each in levels if ledger.admits(each.p, each.n, premise(each)))
        return kept[: _leading_parts((rule.p, rule.n), [(e.p, e.n) for e in kept], small)]

    def hidden(levels: Sequence[Level], kept: Sequence[Level]) -> tuple[str, ...]:
        return tuple(sorted(each.concept for each in levels if each not in kept))  # not by their Q

    up, down = shown(lift.up), shown(lift.down)
    kept = replace(lift, up=up, down=down, carriers=shown(lift.carriers))
    return Levels(kept, hidden(lift.up, up), hidden(lift.down, down))
