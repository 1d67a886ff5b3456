"""How well a model does on rows whose classes are known."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from learner.data.examples import Examples, Floats, Indices
from learner.data.labels import Labels
from learner.rules.model import Model
from learner.rules.prediction import predict
from ontokit.dataset.patients import one_row_each
from ontokit.statistics.estimates import ENOUGH_EVENTS, Proportion, proportion
from ontokit.statistics.regression import OddsRatio, odds_ratios
from ontokit.statistics.sampling import Sampling
from ontokit.study.baselines import BaselineResult, against_baseline
from ontokit.study.figures import Figures, Scores, class_figures, class_scores, observed_bins
from ontokit.study.rows import Sample

LEVEL = 0.01
_CHUNK = 500_000


@dataclass(frozen=True)
class RuleFigures(Proportion):
    """The rows on which a rule fires. A linear term has none."""

    odds_ratio: OddsRatio = field(default_factory=OddsRatio)
    by_class: tuple[int, ...] = ()
    """Its rows in each class: first those that have rules, then any other."""


@dataclass(frozen=True, kw_only=True)
class Subgroup(Figures):
    label: str
    """The class that the figures are of."""


@dataclass(frozen=True)
class Total:
    """The rows that have one total of a score's points."""

    points: int
    predicted: float
    observed: Proportion
    weight: float | None = None


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns. Its fields are the keys of `held_out` in metrics.json.

    Attributes
    ----------
    classes : dict
        For each class that has rules: `auc` with `auc_low` and `auc_high`, `calibration_slope`,
        `calibration_intercept`, `f1`, `brier` and the other figures.
    rules : tuple
        For each rule: `p`, `n`, `risk` with `low` and `high`, and its adjusted `odds_ratio`.
    baselines : dict
        For "charlson" and "elixhauser": their `auc`, and the model's `difference` from it.
    subgroups : dict
        For each column of `by`, and each of its values, the figures of those rows.
    """

    rows: int
    patients: int
    accuracy: float
    balanced_accuracy: float
    classes: dict[str, Scores]
    rules: tuple[RuleFigures, ...] = field(repr=False)
    beats_chance: bool
    enough_events: bool
    trained_on: bool = False
    """Whether these are the very rows that the model learned from."""
    baselines: dict[str, BaselineResult] = field(default_factory=dict)
    subgroups: dict[str, dict[str, Subgroup]] = field(default_factory=dict, repr=False)
    """With several classes, there is an entry for each, named as in "sex, for home"."""
    totals: tuple[Total, ...] = field(default=(), repr=False)
    """For a score, from low to high."""
    predicted: dict[str, tuple[int, ...]] = field(default_factory=dict, repr=False)
    """For each class that has rules, the rows that were predicted to be of it, by true class."""
    intervals: str = "rows"
    """What the intervals take to be independent: "rows", "patients", or a "survey"'s units."""


def evaluate_model(model: Model, examples: Examples, labels: Labels) -> Evaluation:
    return evaluate_sample(model, Sample(examples, labels, Sampling.of(labels.patients)))


def evaluate_sample(
    model: Model,
    sample: Sample,
    *,
    flexible: bool = False,
    baselines: Mapping[str, Floats] | None = None,
) -> Evaluation:
    """Each of the `baselines` has its risks for these rows, by consequents."""
    labels, sampling, classes = sample.labels, sample.sampling, sample.labels.classes
    terms, probabilities, predicted, points = _predictions(model, sample.examples, flexible)
    own = [model.target.classes.index(label) for label in labels.described]
    risks, called, positive = (
        probabilities[:, own],
        predicted[:, None] == own,
        classes[:, None] == own,
    )
    columns = dict(
        zip(labels.described, zip(risks.T, called.T, positive.T, strict=True), strict=True)
    )
    # A patient's rows are alike, so counting them all would overstate the evidence.
    single = one_row_each(labels.patients)
    scores = {label: class_scores(*each, single, sampling) for label, each in columns.items()}
    events = positive[single].sum(axis=0)
    right, sizes = (
        np.bincount(classes, sampling.weights * each) for each in (predicted == classes, 1)
    )
    return Evaluation(
        rows=len(classes),
        patients=len(single),
        accuracy=float(right.sum() / sizes.sum()),
        balanced_accuracy=float(np.mean(right[sizes > 0] / sizes[sizes > 0])),
        classes=scores,
        rules=_rules(model, terms, sample),
        beats_chance=min(s.p_value for s in scores.values()) * len(scores) <= LEVEL,
        enough_events=bool(np.minimum(events, len(single) - events).max() >= ENOUGH_EVENTS),
        baselines={
            name: against_baseline(risks, theirs, positive, sampling)
            for name, theirs in (baselines or {}).items()
        },
        subgroups=dict(_subgroups(columns, sample)),
        totals=() if points is None else _totals(points, risks[:, 0], positive[:, 0], sampling),
        predicted={
            label: class_counts(labels, np.flatnonzero(rows))
            for label, (_, rows, _) in columns.items()
        },
        intervals="survey"
        if sampling.strata is not None
        else "rows"
        if sampling.is_simple
        else "patients",
    )


def class_counts(labels: Labels, rows: Indices) -> tuple[int, ...]:
    """Count these rows in each class that has rules, and then in any other."""
    classes = labels.target.classes
    counts = np.bincount(labels.classes[rows], minlength=len(classes)).tolist()
    return tuple(
        counts[classes.index(label)] for label in dict.fromkeys([*labels.described, *classes])
    )


def _predictions(
    model: Model, examples: Examples, flexible: bool
) -> tuple[Any, Floats, Indices, Indices | None]:
    """Return the terms as a sparse matrix, the probabilities, the classes and a score's points."""
    parts = []
    for start in range(0, examples.size, _CHUNK):
        rows = np.arange(start, min(start + _CHUNK, examples.size))
        found = predict(model, examples.take(rows), flexible=flexible)
        # A rule that is only matched in part has not fired.
        terms = np.where([bool(rule.linear) for rule in model.rules], found.terms, found.terms == 1)
        parts.append((sparse.csc_array(terms), found.probabilities, found.classes, found.points))
    matrices, probabilities, classes, points = zip(*parts, strict=True)
    totals = None if points[0] is None else np.concatenate(points)
    return (
        sparse.vstack(matrices, format="csc"),
        np.concatenate(probabilities),
        np.concatenate(classes),
        totals,
    )


def _rules(model: Model, terms: Any, sample: Sample) -> tuple[RuleFigures, ...]:
    found = {}
    for label in {rule.label for rule in model.rules}:
        own = [index for index, rule in enumerate(model.rules) if rule.label == label]
        binary = np.array([not model.rules[index].linear for index in own])
        positive = sample.labels.positive(label)
        ratios = odds_ratios(terms[:, own], binary, positive, sample.sampling)
        for index, fires, ratio in zip(own, binary, ratios, strict=True):
            rows = terms[:, [index]].indices if fires else np.zeros(0, np.intp)
            risk = proportion(positive[rows], sample.sampling.take(rows))
            found[index] = RuleFigures(
                **vars(risk), odds_ratio=ratio, by_class=class_counts(sample.labels, rows)
            )
    return tuple(found[index] for index in range(len(model.rules)))


def _subgroups(
    columns: Mapping[str, Any], sample: Sample
) -> Iterator[tuple[str, dict[str, Subgroup]]]:
    for name, groups in sample.groups.items():
        parts = {
            str(value): np.asarray(groups == value)
            for value in groups.remove_unused_categories().categories
        }
        for label, (risks, called, positive) in columns.items():
            figures = {
                value: class_figures(
                    risks[rows], called[rows], positive[rows], sample.sampling.take(rows)
                )
                for value, rows in parts.items()
            }
            title = name if len(columns) == 1 else f"{name}, for {label}"
            yield (
                title,
                {value: Subgroup(**vars(each), label=label) for value, each in figures.items()},
            )


def _totals(points: Indices, risks: Floats, positive: Any, sampling: Sampling) -> tuple[Total, ...]:
    totals = np.unique(points).tolist()
    bins = observed_bins(
        [np.flatnonzero(points == total) for total in totals], risks, positive, sampling
    )
    return tuple(Total(int(total), **vars(each)) for total, each in zip(totals, bins, strict=True))
