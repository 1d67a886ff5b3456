"""Columns that give the outcome away, as those filled in after it do."""

from collections.abc import Iterator

import numpy as np

from learner.data.examples import KNOWN, Column, Examples, Mask, Sets, Values
from learner.data.labels import Labels

# Real predictors stay far below this correlation with the outcome.
_CORRELATION = 0.85
# Rarer values are pooled, since a value of one row always "predicts" that row.
_RARE = 5
_UNLIKELY = 1e-6


def leaks(examples: Examples, labels: Labels) -> Iterator[tuple[str, str]]:
    """Yield each suspect column with a warning, which holds no count."""
    sides = {label: labels.positive(label) for label in labels.target.classes}
    described = labels.described
    if labels.values is not None:
        described = ["above its median"]
        sides = {described[0]: labels.values > np.median(labels.values)}
    sides = {label: rows for label, rows in sides.items() if rows.sum() >= _RARE}
    advice = "If it is not known when the prediction is made, leave it out with --ignore."
    for attribute in examples.schema.attributes:
        if attribute.construction or attribute.first_of:
            continue
        name, column = attribute.name, examples[attribute.name]
        filled = _filled(column)
        if only := [label for label, rows in sides.items() if _filled_only_for(filled, rows)]:
            yield name, f"{name} is filled in only where the outcome is {only[0]}. {advice}"
        elif not isinstance(column, Sets):
            ordered = attribute.kind != "nominal"
            if any(_gives_away(column, ordered, sides[c]) for c in described if c in sides):
                yield name, f"{name} all but gives the outcome away. {advice}"


def _filled(column: Column) -> Mask:
    filled: Mask = column.state == KNOWN
    return filled & (np.diff(column.present.indptr) > 0) if isinstance(column, Sets) else filled


def _filled_only_for(filled: Mask, rows: Mask) -> bool:
    """Return whether a column is filled almost only in these rows, beyond chance."""
    count, own = int(filled.sum()), int((filled & rows).sum())
    strays = (count - own) / max(int((~rows).sum()), 1)
    share = own / int(rows.sum())
    return (
        share >= 0.2
        and strays <= share / 200
        and own >= 0.95 * count
        and rows.mean() ** count < _UNLIKELY
    )


def _gives_away(column: Values, ordered: bool, positive: Mask) -> bool:
    """Say whether some of the values, or those beyond a cut, are nearly the positives."""
    values = column.factorized
    unknown_first = int(np.isnan(values.values[-1]))
    p, sizes = (
        np.roll(values.sums(each), unknown_first).astype(float) for each in (positive, None)
    )
    if ordered and _best_correlation(p, sizes) >= _CORRELATION:
        return True
    rare = sizes < _RARE
    p, sizes = np.r_[p[~rare], p[rare].sum()], np.r_[sizes[~rare], sizes[rare].sum()]
    order = np.argsort(p / np.maximum(sizes, 1))
    return _best_correlation(p[order], sizes[order]) >= _CORRELATION


def _best_correlation(p: np.ndarray, sizes: np.ndarray) -> float:
    """Return the largest phi coefficient of any cut between these groups."""
    hits, called, events, rows = p.cumsum(), sizes.cumsum(), p.sum(), sizes.sum()
    spread = np.sqrt(called * (rows - called) * events * (rows - events))
    return float((abs(hits * rows - called * events) / np.maximum(spread, 1)).max())
