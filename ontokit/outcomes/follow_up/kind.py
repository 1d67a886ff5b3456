"""An outcome that is a time to an event. What is predicted is its risk by a horizon."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from learner.data.examples import Examples, Floats, Indices, Mask
from learner.data.labels import Labels
from learner.errors import InputError
from learner.rules.model import Model
from ontokit.dataset.parse_columns import measurements, read_quantities
from ontokit.outcomes.classes import Classes, nominal_column, some_values
from ontokit.outcomes.follow_up.labels import TimedLabels, follow_up_of, weighted_for_censoring
from ontokit.outcomes.kind import ChanceTest, Figures, Learn, Truth
from ontokit.statistics.classification import cuts_at
from ontokit.statistics.estimates import Linearised
from ontokit.statistics.metric import Count, Metric, Observed, by_name
from ontokit.statistics.sampling import Sampling
from ontokit.statistics.survival import accuracy
from ontokit.statistics.survival.cox import hazard_ratios
from ontokit.statistics.survival.follow_up import (
    CENSORED,
    COMPETING,
    EVENT,
    FollowUp,
    median_follow_up,
    reaches_horizon,
)
from ontokit.statistics.survival.incidence import CurvePoint, incidence, incidence_curve
from ontokit.statistics.survival.training import row_weights
from ontokit.tables import match_column, text_values
from ontokit.tables.dates import date_order

_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d")


@dataclass(frozen=True, kw_only=True)
class TimeToEvent(Classes):
    time: str
    status: str
    """The columns that say when follow-up ended, and how."""
    horizon: float
    censored: tuple[str, ...]
    events: tuple[str, ...]
    competing: tuple[str, ...]
    """The values of `status`, by their meaning."""
    kind: Literal["follow_up"] = "follow_up"  # type: ignore[assignment]

    compared = ("auc", "concordance", "brier", "calibration_slope", "f1", "precision", "recall")

    @property
    def columns(self) -> list[str]:
        return [*dict.fromkeys([*super().columns, self.status, self.time])]

    @property
    def name(self) -> str:
        return f"{super().name} {self.by_horizon}"

    @property
    def by_horizon(self) -> str:
        """The horizon in words, with its unit if the column's name ends in one."""
        unit = self.time.lower().rpartition("_")[2]
        if unit in ("hours", "days", "weeks", "months", "years"):
            return f"within {self.horizon:,g} {unit.removesuffix('s' * (self.horizon == 1))}"
        return f"by {self.time} = {self.horizon:g}"

    def level_words(self, label: str) -> str:
        return f"{super().level_words(label)} {self.by_horizon}"

    def follow_up(self, table: pd.DataFrame) -> tuple[FollowUp, Mask]:
        """Return each row's follow-up, and whether its status is known."""
        values = (*self.censored, *self.events, *self.competing)
        read, unseen = nominal_column(self.status, values).read(table)
        if unseen:
            raise InputError(
                f"{self.status} holds {unseen[0]!r}, and the model knows only "
                f"{some_values(values)}. Write it as in the training data."
            )
        sizes = [len(self.censored), len(self.events), len(self.competing)]
        meanings, places = np.repeat([CENSORED, EVENT, COMPETING], sizes), read.values
        known = ~np.isnan(places)
        status = np.where(known, meanings[np.nan_to_num(places).astype(np.intp)], CENSORED)
        time = _times(table[match_column(table, self.time)], known)
        return FollowUp(time, status, self.horizon), known

    def read(self, table: pd.DataFrame, patients: Indices) -> Labels:
        follow_up, known = self.follow_up(table)
        classes = np.where(known, follow_up.event, -1).astype(np.int32)
        return TimedLabels(self.target, classes, patients, follow_up=follow_up)

    def complete(self, examples: Examples, rows: Indices, labels: Labels) -> Labels:
        return weighted_for_censoring(examples.take(rows), labels)

    def fit(self, learn: Learn, examples: Examples, labels: Labels) -> Model:
        return learn(examples, weighted_for_censoring(examples, labels))

    def to_measure(self, labels: Labels, predict: Callable[[], Floats]) -> Labels:
        assert isinstance(labels, TimedLabels)
        if not labels.follow_up.censored.any():
            return labels
        return replace(labels, follow_up=accuracy.with_bands(labels.follow_up, predict()[:, 0]))

    def observe(self, truth: Truth) -> Observed:
        return incidence(follow_up_of(truth.labels), truth.sampling)

    def over_time(self, truth: Truth) -> tuple[CurvePoint, ...]:
        return incidence_curve(follow_up_of(truth.labels), truth.sampling)

    def measure(self, truth: Truth, expected: Floats, called: Mask) -> Figures:
        base = self.observe(truth)
        metrics = accuracy.horizon_metrics(expected, called, *_followed(truth))
        metrics.insert(1, self.mean_prediction(truth, expected, base))
        return Figures(by_name(metrics), base, self.observe(truth.take(np.flatnonzero(called))))

    def with_curves(self, figures: Figures, truth: Truth, expected: Floats) -> Figures:
        if not _reaches_horizon(truth):
            return figures
        figures, (rows, known) = super().with_curves(figures, truth, expected), _known(truth)
        cuts = partial(
            cuts_at, risks=expected[rows], positive=known.positive, sampling=known.sampling
        )
        roc, decisions = (
            cuts(np.array([cut.threshold for cut in each]))
            for each in (figures.roc, figures.decision_curve)
        )
        return replace(figures, roc=roc, decision_curve=decisions)

    def overall(
        self, truths: Sequence[Truth], figures: Sequence[Figures], called: Indices
    ) -> list[Metric]:
        if not _reaches_horizon(truths[0]):
            return [*map(accuracy.not_followed, super().overall(truths, figures, called))]
        rows, known = _known(truths[0])
        return super().overall([known], figures, called[rows])

    def main_figure(self, truth: Truth, expected: Floats) -> Linearised | None:
        return accuracy.auc_at_horizon(expected, *_followed(truth))

    def effects(self, truth: Truth, terms: Any, binary: Mask) -> list[list[Metric]]:
        hazards = hazard_ratios(terms, binary, *_followed(truth))
        odds = accuracy.odds_ratios_at_horizon(terms, binary, *_followed(truth))
        return [
            [
                hazard.metric("hazard_ratio", "Adjusted hazard ratio", ()),
                ratio.metric("odds_ratio", "Adjusted odds ratio", ()),
            ]
            for hazard, ratio in zip(hazards, odds, strict=True)
        ]

    def against_chance(self, truth: Truth, expected: Floats) -> ChanceTest:
        # Rows are drawn by how long they were followed, so that foreseeing who leaves is no skill.
        follow_up, size = follow_up_of(truth.labels), len(expected)
        rows = np.flatnonzero(row_weights(np.zeros((size, 0)), follow_up, np.ones(size)).drawn)
        return super().against_chance(truth.take(rows), expected[rows])

    def table_one_groups(self, labels: Labels) -> dict[str, Mask]:
        follow_up = follow_up_of(labels)
        groups = {"Event": follow_up.event, "Competing event": follow_up.competing}
        groups["Censored"] = follow_up.censored
        groups["Event-free at the horizon"] = ~np.any([*groups.values()], axis=0)
        if not self.competing:
            del groups["Competing event"]
        return groups

    def facts(self, truth: Truth) -> dict[str, Count | Metric]:
        follow_up, sampling = _followed(truth)
        title, counts = f"Median follow-up ({self.time}, reverse Kaplan-Meier)", (sampling.count(),)
        median = median_follow_up(follow_up, sampling.weights)
        note = "not reached" if median is None else None
        return {
            title: Metric("median_follow_up", title, median, note=note, counts=counts),
            "The number of events by the horizon": sampling.count(follow_up.event),
            "The number of competing events": sampling.count(follow_up.competing),
            "The number censored before the horizon": sampling.count(follow_up.censored),
        }

    def methods_sentences(self, is_tested: bool) -> list[str]:
        # The competing values go unnamed, since one of them may be that of a few patients.
        competing = f", with every other {self.status} but {', '.join(self.censored)} competing"
        competing *= bool(self.competing)
        fit = [
            f"The model predicts the cumulative incidence {self.by_horizon}{competing}.",
            "Events were weighted by the inverse chance of being followed so long, and each "
            "censored row counted as a part of a non-event, given by cause-specific Cox models on "
            "the predictors. This assumes that censoring is independent given the predictors.",
            "Observed risks are Aalen-Johansen estimates. If censoring clearly differed between "
            "bands of predicted risk, it was estimated within each band.",
        ]
        test = [
            "The AUC, Brier score and decision curve are at the horizon, weighted by the inverse "
            "Kaplan-Meier chance of being followed, with competing events as non-events. The "
            "calibration slope and intercept and the odds ratios are from logistic regressions "
            "weighted as in training.",
            "Concordance is Harrell's, and hazard ratios are from one cause-specific Cox model on "
            "all the rules, with Efron's ties; both end at the horizon.",
        ]
        return fit + test * is_tested


def _followed(truth: Truth) -> tuple[FollowUp, Sampling]:
    return follow_up_of(truth.labels), truth.sampling


def _reaches_horizon(truth: Truth) -> bool:
    return reaches_horizon(follow_up_of(truth.labels), truth.sampling.weights)


def _known(truth: Truth) -> tuple[Indices, Truth]:
    """Return the rows that were not censored, weighted to stand for those that were."""
    rows, sampling = accuracy.known_outcomes(*_followed(truth))
    return rows, replace(truth.take(rows), sampling=sampling)


def _times(series: pd.Series, known: Mask) -> Floats:
    """Read the times, which must be known and not negative wherever the status is known."""
    if _holds_dates(series):
        raise InputError(
            f"{series.name} holds dates, and --time takes the time from the start of follow-up. "
            "Subtract the starting date, or let ontokit cohort count the days."
        )
    times = read_quantities(series)
    for fault, rows in (("missing", np.isnan(times)), ("negative", times < 0)):
        if (rows & known).any():
            raise InputError(
                f"The time in {series.name} is {fault} in record {(rows & known).argmax() + 1:,}. "
                f"Mend it, or leave such records out with --where '{series.name}>=0'."
            )
    return np.where(known, times, 0)


def _holds_dates(series: pd.Series) -> bool:
    """Say whether the first cells are all dates, be they written as 2020-04-03 or as 20200403."""
    texts = measurements(text_values(series.dropna().head(20))[1])
    return bool(date_order(texts)) or bool(texts and all(map(_COMPACT_DATE.fullmatch, texts)))
