"""How well predicted risks by a horizon agree with censored follow-up."""

from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np
import scipy

from learner.data.examples import Floats, Indices, Mask
from ontokit.statistics.classification import auc_metric, bins_of, class_metrics
from ontokit.statistics.estimates import Linearised, auc, observed_risk
from ontokit.statistics.metric import Metric
from ontokit.statistics.regression import Coefficient, calibration_line, odds_ratios
from ontokit.statistics.sampling import Sampling
from ontokit.statistics.survival.concordance import concordance
from ontokit.statistics.survival.cox import unit_columns
from ontokit.statistics.survival.follow_up import FollowUp, LifeTable, censoring_weights
from ontokit.statistics.survival.incidence import (
    aalen_johansen,
    risk_interval,
    stratified_incidence,
)
from ontokit.statistics.survival.training import row_weights

NOT_FOLLOWED = "too few were followed to the horizon"
_BANDS = 5


def reaches_horizon(follow_up: FollowUp, sampling: Sampling) -> bool:
    return LifeTable.of(follow_up, sampling.weights).reaches_horizon


def not_followed(metric: Metric) -> Metric:
    """Return the metric without its numbers, for rows that do not reach the horizon."""
    return replace(metric, estimate=None, low=None, high=None, note=NOT_FOLLOWED)


def known_outcomes(follow_up: FollowUp, sampling: Sampling) -> tuple[Indices, Sampling]:
    """Return the rows that were not censored, weighted to stand for those that were."""
    rows = np.flatnonzero(~follow_up.censored)
    return rows, replace(sampling, weights=censoring_weights(follow_up, sampling.weights)).take(
        rows
    )


def auc_at_horizon(risks: Floats, follow_up: FollowUp, sampling: Sampling) -> Linearised | None:
    """Return the AUC of the events against all others, competing events too (Blanche 2013)."""
    if not reaches_horizon(follow_up, sampling):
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
    if not reaches_horizon(follow_up, sampling):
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
    return [main, slope, intercept, ranking, *others, *_banded_risk(risks, follow_up, sampling)]


def odds_ratios_at_horizon(
    terms: Any, binary: Mask, follow_up: FollowUp, sampling: Sampling
) -> list[Coefficient]:
    """Return each rule's adjusted odds ratio for having the event by the horizon."""
    if not reaches_horizon(follow_up, sampling):
        return [Coefficient(note=NOT_FOLLOWED)] * terms.shape[1]
    rows, partial = _partly_known(unit_columns(terms)[0], follow_up, sampling)
    return odds_ratios(terms[rows], binary, follow_up.event[rows], partial)


def _partly_known(
    columns: Any, follow_up: FollowUp, sampling: Sampling
) -> tuple[Indices, Sampling]:
    """Return rows and weights for a logistic regression on columns that censoring may depend on."""
    weights = sampling.weights * row_weights(columns, follow_up, sampling.weights).weights
    rows = np.flatnonzero(weights)
    return rows, replace(sampling, weights=weights).take(rows)


def _banded_risk(risks: Floats, follow_up: FollowUp, sampling: Sampling) -> list[Metric]:
    """Return the observed risk within bands of predicted risk, if that moves it beyond chance.

    It then shows that censoring depends on risk, which biases the plain Aalen-Johansen estimate.
    """
    plain = aalen_johansen(follow_up, sampling.weights)
    banded = stratified_incidence(follow_up, sampling.weights, bins_of(risks, _BANDS))
    if not plain or not banded:
        return []
    if abs(banded.value - plain.value) <= max(sqrt(sampling.variance(plain.influence)), 0.005):
        return []
    counts = sampling.count(), sampling.count(follow_up.event), sampling.count(~follow_up.event)
    risk = observed_risk(*counts, banded.value, risk_interval(banded, sampling)).level
    title, guide = "Observed risk within bands", "prefer this: censoring depends on risk"
    return [replace(risk, name="banded_risk", title=title, guide=guide)]
