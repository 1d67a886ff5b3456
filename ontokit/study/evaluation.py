"""How well predictions do on rows whose outcome is known."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from learner.data.examples import Floats
from learner.rules.model import Model
from ontokit.dataset.patients import one_row_each
from ontokit.outcomes.kind import ChanceTest, Figures, OutcomeKind
from ontokit.statistics.metric import Count, Exact, Measured, Metric, Private, by_name
from ontokit.study.baselines import BaselineResult, against_baselines
from ontokit.study.curves import IncidenceCurves
from ontokit.study.fitting import Predictions
from ontokit.study.rarity import Rare
from ontokit.study.rows import Sample
from ontokit.study.rule_figures import RuleFigures, class_counts
from ontokit.study.totals import Total

LEVEL = 0.01
# The size of the model that the sample's size is judged by, if the search found fewer rules.
FEWEST_TERMS = 5
Verdict = Literal["beats chance", "inconclusive", "no better than chance"]


@dataclass(frozen=True, repr=False)
class Evaluation(Measured):
    """What `evaluate` returns. Its attributes are the keys of `held_out` in metrics.json.

    Attributes
    ----------
    verdict : str
        "beats chance", "inconclusive" or "no better than chance".
    classes : dict
        For each class that has rules: `auc` with `auc_low` and `auc_high`, `calibration_slope`,
        `calibration_intercept`, `f1`, `brier` and the other figures.
    rules : tuple
        For each rule: `p`, `n`, `risk` with `low` and `high`, its adjusted `odds_ratio`, and
        after cross-validation the share of the refits in which it `recurs`.
    baselines : dict
        For each baseline, such as "elixhauser": its `auc`, and the model's `difference` from it.
    subgroups : dict
        For each column of `by`, and each of its values, the figures of those rows.
    incidence : IncidenceCurves or None
        For a time to an event: curves of `everyone`, of `bands` of risk, and of the `rules`.
    folds : int or None
        The folds of a cross-validation. `rules` and `totals` then describe the training rows.
    """

    rows: Count | None
    patients: Count | None
    classes: dict[str, Figures]
    verdict: Verdict
    enough_events: bool
    patients_needed: Metric
    """About how many patients it takes to develop a model of this size."""
    baselines: dict[str, BaselineResult]
    subgroups: dict[str, dict[str, Figures]]
    """With several classes, there is an entry for each, named as in "sex, for home"."""
    predicted: dict[str, tuple[Count | None, ...]]
    """For each class that has rules, the rows that were predicted to be of it, by true class."""
    intervals: str
    """What the intervals take to be independent: "rows", "patients", or a "survey"'s units."""
    rules: tuple[RuleFigures, ...] = ()
    totals: tuple[Total, ...] = ()
    """For a score, from low to high."""
    total_range: Exact[tuple[int, int]] = (0, 0)
    """The first and last total of its card, with which all beyond them are counted."""
    folds: Exact[int | None] = None
    incidence: IncidenceCurves | None = None
    trained_on: bool = False
    """Whether the model learned from these rows, so that they test nothing."""
    rare: Private[Rare | None] = None
    """For a saved model with --min-cell, the text that few of these patients have."""

    @property
    def beats_chance(self) -> bool:
        return self.verdict == "beats chance"

    def to_json(self) -> dict[str, object]:
        figures = {name: each for name, each in super().to_json().items() if name != "rare"}
        return figures | {"beats_chance": self.beats_chance}

    def __repr__(self) -> str:
        each = (f"{f.main.title} {f.main.text()} for {label}" for label, f in self.classes.items())
        return f"On {self.rows:,} rows: {'; '.join(each)}. Verdict: {self.verdict}."


def evaluate_predictions(
    outcome: OutcomeKind,
    model: Model,
    sample: Sample,
    predictions: Predictions,
    baselines: Mapping[str, Floats] | None = None,
) -> Evaluation:
    """Measure predictions for a sample's rows. Each of the `baselines` has its own for them."""
    truths, sampling, classes = sample.truths(), sample.sampling, model.target.classes
    called = [truth.called(predictions.classes) for truth in truths]
    # A patient's rows are alike, so counting them all would overstate the evidence.
    single = one_row_each(sample.labels.patients)
    figures, tests = {}, []
    for truth, expected, calls in zip(truths, predictions.expected.T, called, strict=True):
        own = outcome.with_curves(outcome.measure(truth, expected, calls), truth, expected)
        tests.append(outcome.against_chance(truth.take(single), expected[single]))
        if (own.main.low or 0) > (0.5 if classes else 0):  # the printed interval lies above chance
            tests[-1] = tests[-1]._replace(rules_out=False)
        chance = Metric("p_value", "P against chance", tests[-1].p_value, digits=2, decimals=4)
        chance = replace(chance, counts=own.main.counts)
        figures[truth.label] = replace(own, metrics={**own.metrics, "p_value": chance})
    return Evaluation(
        by_name(outcome.overall(truths, [*figures.values()], predictions.classes)),
        rows=sampling.count(),
        patients=Count(len(single)),
        classes=figures,
        verdict=_verdict(tests),
        enough_events=any(test.has_enough for test in tests),
        patients_needed=_patients_needed(outcome, [*figures.values()], len(model.rules)),
        baselines=against_baselines(outcome, truths, predictions.expected, baselines or {}),
        subgroups=dict(_subgroups(outcome, sample, predictions.expected, called)),
        predicted={
            truth.label: class_counts(truth.take(np.flatnonzero(calls)))
            for truth, calls in zip(truths, called, strict=True)
            if classes
        },
        intervals=sampling.independent_units,
    )


def _verdict(tests: Sequence[ChanceTest]) -> Verdict:
    """Return the verdict, Bonferroni-corrected. A class with few events decides nothing."""
    judged = [test for test in tests if test.has_enough]
    if any(test.p_value * len(tests) <= LEVEL for test in judged):
        return "beats chance"
    is_ruled_out = len(judged) == len(tests) and all(test.rules_out for test in judged)
    return "no better than chance" if is_ruled_out else "inconclusive"


def _patients_needed(outcome: OutcomeKind, figures: Sequence[Figures], rules: int) -> Metric:
    terms = max(rules // len(figures), FEWEST_TERMS)
    needs = [(outcome.patients_needed(each.base, terms) or 0, each.base) for each in figures]
    most, base = max(needs, key=lambda need: need[0])
    title = f"Patients needed for {terms} terms"
    return Metric("patients_needed", title, most or None, counts=base.level.counts, digits=2)


def _subgroups(
    outcome: OutcomeKind, sample: Sample, expected: Floats, called: Sequence[np.ndarray]
) -> Iterator[tuple[str, dict[str, Figures]]]:
    for name, groups in sample.groups.items():
        values = groups.remove_unused_categories().categories
        parts = {str(value): np.flatnonzero(groups == value) for value in values}
        for truth, column, calls in zip(sample.truths(), expected.T, called, strict=True):
            figures = {
                value: outcome.measure(truth.take(rows), column[rows], calls[rows])
                for value, rows in parts.items()
            }
            title = name if len(called) == 1 else f"{name}, for {truth.label}"
            yield title, {value: replace(f, label=truth.label) for value, f in figures.items()}
