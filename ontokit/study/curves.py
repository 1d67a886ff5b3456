"""How the risk rose over follow-up: in all rows, in bands of the prediction, and by rule."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from learner.data.examples import Floats, Indices
from learner.rules.model import Model
from learner.rules.notation import percent
from ontokit.outcomes.kind import OutcomeKind, Truth
from ontokit.statistics.classification import bins_of
from ontokit.statistics.survival.incidence import CurvePoint

BANDS = 4
# A table of numbers at risk has every fourth point of a curve.
TABLE_STEP = 4
Curve = tuple[CurvePoint, ...]


@dataclass(frozen=True)
class IncidenceCurves:
    everyone: Curve
    bands: dict[str, Curve]
    """From low to high, by names such as "Points 3 to under 6"."""
    rules: tuple[Curve, ...]
    """Empty for a linear term, and for a rule that covers no row."""

    @property
    def by_rule(self) -> dict[str, Curve]:
        return {f"Rule {number}": each for number, each in enumerate(self.rules, 1) if each}


def incidence_curves(
    outcome: OutcomeKind, model: Model, truth: Truth, terms: Any, risks: Floats, is_crossed: bool
) -> IncidenceCurves | None:
    """Return cumulative incidence curves overall, by band and by rule; None without follow-up."""
    if not (everyone := outcome.over_time(truth)):
        return None

    def curve(rows: Indices) -> Curve:
        return outcome.over_time(truth.take(rows))

    bands = bins_of(risks, BANDS)
    if model.scale and model.scale > 0 and not is_crossed:
        points = np.rint(terms @ [rule.points for rule in model.rules])
        names = _band_names("Points", [f"{points[rows].min():.0f}" for rows in bands[1:]])
    else:
        names = _band_names("Risk", [percent(risks[rows].min()) for rows in bands[1:]])
    rules = (() if r.linear else curve(terms[:, [i]].indices) for i, r in enumerate(model.rules))
    return IncidenceCurves(everyone, dict(zip(names, map(curve, bands), strict=False)), (*rules,))


def _band_names(quantity: str, cuts: list[str]) -> list[str]:
    """Name the bands between these cuts. The ends stay open, as one patient may define them."""
    if not cuts or len({*cuts}) < len(cuts):  # the predictions hardly differ
        return []
    between = (f"{quantity} {low} to under {high}" for low, high in pairwise(cuts))
    return [f"{quantity} under {cuts[0]}", *between, f"{quantity} {cuts[-1]} or more"]
