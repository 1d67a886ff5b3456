"""`masked`: the one function that every figure passes on its way out.

It is safe by default. Any whole number is taken for a count, and any other number for a figure,
unless its field is declared `Exact`.
"""

from collections.abc import Mapping
from dataclasses import MISSING, Field, fields, is_dataclass, replace
from statistics import fmean
from typing import Any, TypeVar

from ontokit.statistics.estimates import wilson
from ontokit.statistics.metric import MASKED, Metric
from ontokit.statistics.small_cells import SmallCells

Figure = TypeVar("Figure")

DIGITS = 2
# From so many patients on, even a third digit is too coarse to tell one of them.
MANY = 2_000


def masked(value: Figure, small: SmallCells) -> Figure:
    """Return a copy in which small counts are None, and all else is rounded."""
    shown: Figure = _masked(value, small) if small else value
    return shown


def coarse(value: float, digits: int = DIGITS) -> float:
    """Round to a few significant digits."""
    return float(f"{value:.{digits}g}")


def _masked(value: Any, small: SmallCells) -> Any:
    match value:
        case bool():
            return value
        case int():
            return small.count(value)
        case float():
            return coarse(value)
        case Metric():
            return _metric(value, small)
        case Mapping():
            return {key: _masked(each, small) for key, each in value.items()}
        case list() | tuple():
            return type(value)(_masked(each, small) for each in value)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{each.name: _field(value, each, small) for each in fields(value)})
    return value


def _field(holder: Any, field: Field[Any], small: SmallCells) -> Any:
    value, rule = getattr(holder, field.name), getattr(field.type, "__metadata__", ())
    if "private" in rule:
        return field.default if field.default_factory is MISSING else field.default_factory()
    return value if "exact" in rule else _masked(value, small)


def _metric(metric: Metric, small: SmallCells) -> Metric:
    counts = tuple(shown for each in metric.counts if (shown := small.count(each)) is not None)
    if len(counts) < len(metric.counts):
        return replace(metric, estimate=None, low=None, high=None, note=MASKED, counts=())
    if metric.is_ratio and metric.estimate is not None:
        return replace(_ratio(metric, counts[0], fmean(counts[1:])), counts=counts)
    digits = min(metric.digits, DIGITS + (min(counts, default=0) >= MANY))
    numbers = (metric.estimate, metric.low, metric.high)
    estimate, low, high = (None if each is None else coarse(each, digits) for each in numbers)
    return replace(metric, estimate=estimate, low=low, high=high, counts=counts, digits=digits)


def _ratio(metric: Metric, part: int, whole: float) -> Metric:
    """Make a ratio and its interval anew from the rounded counts.

    What weights, censoring or repeated patients did to them is kept, as two coarse factors.
    """
    exact_part, exact_whole = metric.counts[0], fmean(metric.counts[1:])
    estimate = metric.estimate or 0
    factor = coarse(estimate * exact_whole / exact_part, DIGITS + 1) if exact_part else 1
    share = min(factor * part / whole, 1)
    if metric.low is None or metric.high is None:
        return replace(metric, estimate=share)
    plain_low, plain_high = wilson(estimate, exact_whole)
    design_effect = coarse(((metric.high - metric.low) / (plain_high - plain_low)) ** 2)
    low, high = wilson(share, whole / max(design_effect, 0.01))
    return replace(metric, estimate=share, low=low, high=high)
