"""How well predicted risks by a horizon agree with censored follow-up."""

from dataclasses import replace
from typing import Any

import numpy as np
import scipy

from learner.data.examples import Floats, Indices, Mask
from ontokit.statistics.classification import auc_metric, bins_of, class_metrics
from ontokit.statistics.estimates import Linearised, auc
from ontokit.statistics.metric import Metric
from ontokit.statistics.regression import Coefficient, calibration_line, odds_ratios
from ontokit.statistics.sampling import Sampling
from ontokit.statistics.survival.concordance import concordance
from ontokit.statistics.survival.cox import unit_columns
from ontokit.statistics.survival.follow_up import (
    FollowUp,
    LifeTable,
    censoring_weights,
    life_tables,
    reaches_horizon,
)
from ontokit.statistics.survival.training import row_weights

NOT_FOLLOWED = "too few were followed to the horizon"
# Censoring depends on risk if a log-rank test says so at this level, and one band is this many
# times as likely as another to be followed to the horizon.
_LEVEL, _RATIO = 0.001, 1.5


def with_bands(follow_up: FollowUp, risks: Floats) -> FollowUp:
    """Return the follow-up with bands of predicted risk, if censoring clearly depends on risk.

    Estimates that pool the bands would then be biased, as when the young leave sooner.
    """
    ones, censored = np.ones(len(risks)), follow_up.censored
    table = LifeTable.of(follow_up, ones)
    exposures = (table.censored / table.at_risk).cumsum()[table.place]
    for count in (5, 3, 2):  # the most bands that all reach the horizon
        bands = np.zeros(len(risks), np.intp)
        for band, rows in enumerate(bins_of(risks, count)):
            bands[rows] = band
        banded = replace(follow_up, bands=bands)
        if len(tables := life_tables(banded, ones)) > 1:
            observed, expected = np.bincount(bands, censored), np.bincount(bands, exposures) + 1e-9
            p_value = scipy.special.chdtrc(
                len(tables) - 1, ((observed - expected) ** 2 / expected).sum()
            )
            chances = [each.followed[-1] for _, each in tables]
            return (
                banded if p_value < _LEVEL and max(chances) > _RATIO * min(chances) else follow_up
            )
    return follow_up


def not_followed(metric: Metric) -> Metric:
    """Return the metric without its numbers, for rows that do not reach the horizon."""
    return replace(metric, estimate=None, low=None, high=None, note=NOT_FOLLOWED)


def known_outcomes(follow_up: FollowUp, sampling: Sampling) -> tuple[Indices, Sampling]:
    """Return the rows that were not censored, weighted to stand for those that were."""
    return _weighted(sampling, censoring_weights(follow_up, sampling.weights))


def auc_at_horizon(risks: Floats, follow_up: FollowUp, sampling: Sampling) -> Linearised | None:
    """Return the AUC of the events against all others, competing events too (Blanche 2013)."""
    if not reaches_horizon(follow_up, sampling.weights):
        return None
    return auc(risks, follow_up.event, censoring_weights(follow_up, sampling.weights))


def horizon_metrics(
    risks: Floats, called: Mask, follow_up: FollowUp, sampling: Sampling
) -> list[Metric]:
    """Return the metrics of a class, allowing for censoring, and the concordance."""
    event = follow_up.event
    ranking = auc_metric(concordance(risks, follow_up, sampling.weights), event, sampling)
    ranking = replace(
        ranking, name="concordance", title="Concordance", guide="", in_subgroups=False
    )
    if not reaches_horizon(follow_up, sampling.weights):
        return [*map(not_followed, class_metrics(risks, called, event, sampling)), ranking]
    rows, known = known_outcomes(follow_up, sampling)
    main, slope, intercept, *others = class_metrics(risks[rows], called[rows], event[rows], known)
    if follow_up.censored.any():
        scores = scipy.special.logit(np.clip(risks, 1e-12, 1 - 1e-12))
        rows, partial = _partly_known((scores - scores.mean())[:, None], follow_up, sampling)
        line = calibration_line(risks[rows], event[rows], partial)
        slope, intercept = (
            replace(metric, **found._asdict())
            for metric, found in zip((slope, intercept), line, strict=True)
        )
    return [main, slope, intercept, ranking, *others]


def odds_ratios_at_horizon(
    terms: Any, binary: Mask, follow_up: FollowUp, sampling: Sampling
) -> list[Coefficient]:
    """Return each rule's adjusted odds ratio for having the event by the horizon."""
    if not reaches_horizon(follow_up, sampling.weights):
        return [Coefficient(note=NOT_FOLLOWED)] * terms.shape[1]
    rows, partial = _partly_known(unit_columns(terms)[0], follow_up, sampling)
    return odds_ratios(terms[rows], binary, follow_up.event[rows], partial)


def _partly_known(
    columns: Any, follow_up: FollowUp, sampling: Sampling
) -> tuple[Indices, Sampling]:
    """Return rows and weights for a logistic regression on columns that censoring may depend on."""
    factors = row_weights(columns, follow_up, sampling.weights).weights
    return _weighted(sampling, sampling.weights * factors)


def _weighted(sampling: Sampling, weights: Floats) -> tuple[Indices, Sampling]:
    rows = np.flatnonzero(weights)
    return rows, replace(sampling, weights=weights).take(rows)
