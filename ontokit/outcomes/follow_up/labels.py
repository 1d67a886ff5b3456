"""Labels with follow-up, and the weights under which any learner can take them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from learner.data.examples import Examples, Indices
from learner.data.labels import Labels
from learner.errors import InputError
from ontokit.dataset.matrix import indicators, plain_columns
from ontokit.statistics.survival.follow_up import FollowUp, LifeTable
from ontokit.statistics.survival.training import row_weights

# Lower than what is asked of a whole table, so that chance in a fold stops no study.
_FEWEST_FOLLOWED = 0.005


@dataclass(frozen=True, kw_only=True)
class TimedLabels(Labels):
    """Class 1 is the event by the horizon. Class 0 is every other row, the censored too."""

    follow_up: FollowUp

    def take(self, rows: Indices) -> Labels:
        return Labels.take(replace(self, follow_up=self.follow_up.take(rows)), rows)


def follow_up_of(labels: Labels) -> FollowUp:
    assert isinstance(labels, TimedLabels)
    return labels.follow_up


def weighted_for_censoring(examples: Examples, labels: Labels) -> Labels:
    """Return labels from which a two-class fit learns the cumulative incidence at the horizon."""
    follow_up = follow_up_of(labels)
    if not follow_up.censored.any() or not follow_up.event.any():
        return labels
    own = np.ones(examples.size) if labels.weights is None else labels.weights
    positive = own.clip(min=1e-12 * own.max())  # an estimator's sample_weight may be 0
    table = LifeTable.of(follow_up, positive)
    if table.censored[-1] or table.followed[-1] < _FEWEST_FOLLOWED:
        raise InputError(
            f"Next to none of the rows to learn from were followed to {follow_up.horizon:g}. "
            "Shorten --horizon, or learn from patients who were followed longer."
        )
    found = row_weights(_predictors(examples), follow_up, positive)
    return replace(labels, weights=own * found.weights, search_rows=found.drawn)


def _predictors(examples: Examples) -> Any:
    """Return a sparse matrix of the plain columns, and of every concept with its ancestors."""
    hierarchy = examples.schema.hierarchy
    names = sorted(a.name for a in examples.schema.attributes if a.holds_concepts)
    concepts = (
        indicators(sets, hierarchy, sorted(hierarchy.above(*sets.nodes)))
        for sets in map(examples.sets, names)
    )
    blocks = [*plain_columns(examples, np.arange(examples.size)), *concepts]
    return sparse.hstack([sparse.csr_array((examples.size, 0)), *blocks], "csr", np.float64)
