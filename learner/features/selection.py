"""How much an attribute says about the class, and the selection of attributes by it."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtrc, xlogy

from learner.coverage.binning import COARSE_CUTS, binned, quantile_cuts
from learner.data.examples import Examples, Floats, Indices
from learner.data.schema import Attribute


def contingency(values: Floats, classes: Indices) -> Indices:
    """Return the counts of each known value, in rising order, by class."""
    known = ~np.isnan(values)
    levels, level = np.unique(values[known], return_inverse=True)
    width = int(classes.max()) + 1
    counts = np.bincount(level * width + classes[known], minlength=len(levels) * width)
    return counts.reshape(-1, width)


def g_statistic(table: Indices) -> float:
    return 2 * (_entropy(table.sum(axis=0)) + _entropy(table.sum(axis=1)) - _entropy(table))


def log_significance(table: Indices) -> float:
    """Return -log of the p-value of the G test, which compares tables of any size fairly."""
    freedom, statistic = (len(table) - 1) * (table.shape[1] - 1), max(g_statistic(table), 0)
    if freedom <= 0:
        return 0.0
    chance = chdtrc(freedom, statistic)
    return float(-np.log(chance)) if chance else (statistic - freedom) / 2


def with_best_attributes(
    examples: Examples, classes: Indices, most: int, adjusted: tuple[str, ...] = ()
) -> Examples:
    """Keep the `most` attributes with the highest gain ratio, beside concepts and `adjusted`."""
    schema = examples.schema
    plain = [a for a in schema.attributes if not a.holds_concepts and a.name not in adjusted]
    plain.sort(key=lambda attribute: -_gain_ratio(attribute, examples, classes))
    needed = {source for a in plain[:most] for source in (a.name, *schema.sources(a.name))}
    kept = tuple(a for a in schema.attributes if a.holds_concepts or a.name in {*needed, *adjusted})
    return examples.under(replace(schema, attributes=kept))


def _gain_ratio(attribute: Attribute, examples: Examples, classes: Indices) -> float:
    column = examples.values(attribute.name)
    values = column.values
    if attribute.kind == "numeric":
        values = binned(values, quantile_cuts(column, COARSE_CUTS))
    table = contingency(values, classes)
    if len(table) < 2:
        return 0.0
    # Less what chance gives a table of this size, or a rare value would look informative.
    gain = g_statistic(table) - (len(table) - 1) * (table.shape[1] - 1)
    return float(gain / 2 / _entropy(table.sum(axis=1)) * table.sum() / len(values))


def _entropy(counts: Indices) -> float:
    """Return the entropy in nats, times the number of rows."""
    return float(xlogy(counts.sum(), counts.sum()) - xlogy(counts, counts).sum())
