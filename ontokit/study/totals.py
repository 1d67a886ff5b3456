"""The totals of a score: which are possible, and what was observed at each."""

from dataclasses import dataclass
from math import floor
from typing import Any

import numpy as np

from learner.data.examples import Floats, Indices
from learner.rules.links import expected_of
from learner.rules.model import Linear, Model
from learner.rules.prediction import STEP_SLACK
from ontokit.outcomes.kind import Bin, OutcomeKind, Truth
from ontokit.statistics.metric import Exact

# Beyond these risks, further totals tell nothing new, and are counted with the last.
_LOWEST, _HIGHEST = 0.001, 0.99


@dataclass(frozen=True, kw_only=True)
class Total(Bin):
    """The rows that have one total of a score's points."""

    points: Exact[int]


def steps_of(linear: Linear) -> range:
    """Return the values that a term in steps can take."""
    ends = ((end - linear.centre) / (linear.step or 1) for end in (linear.low, linear.high))
    first, last = (floor(end + STEP_SLACK) for end in ends)
    return range(first, last + 1)


def possible_totals(model: Model) -> Indices:
    """Return the totals from the least that the points can add up to, to the most."""
    values = ((0, *steps_of(rule.linear)) if rule.linear else (0, 1) for rule in model.rules)
    added = [np.multiply(r.points or 0, each) for r, each in zip(model.rules, values, strict=True)]
    return np.arange(sum(map(min, added)), sum(map(max, added)) + 1)


def total_range(model: Model, seen: Indices | None = None) -> tuple[int, int]:
    """Return the lowest and highest total on a card. A numeric outcome uses those `seen`."""
    if model.target.is_number and seen is not None:
        return int(seen.min()), int(seen.max())
    totals = possible_totals(model)
    if not model.target.is_number:
        risks = _expected(model, totals)
        inside = np.flatnonzero((risks >= _LOWEST) & (risks <= _HIGHEST))
        totals = totals[max(inside[0] - 1, 0) : inside[-1] + 2] if len(inside) else totals
    return int(totals[0]), int(totals[-1])


def total_figures(
    outcome: OutcomeKind, model: Model, truth: Truth, terms: Any
) -> tuple[tuple[int, int], tuple[Total, ...]]:
    """Return a score's `total_range`, and what was predicted and observed at each total in it."""
    points = np.rint(terms @ [rule.points for rule in model.rules]).astype(int)
    ends = total_range(model, points)
    counted = points.clip(*ends)
    totals = np.unique(counted).tolist()
    rows = [np.flatnonzero(counted == total) for total in totals]
    bins = outcome.observe_bins(truth, _expected(model, points), rows)
    return ends, tuple(Total(**vars(b), points=t) for b, t in zip(bins, totals, strict=True))


def _expected(model: Model, totals: Indices) -> Floats:
    (bias,) = (each.bias for each in model.baselines.values())
    return expected_of(model.link, bias + (model.scale or 0) * totals.astype(np.float64))
