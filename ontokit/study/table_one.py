"""Table 1: the cohort's characteristics, in all, by outcome, and in training and test."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from learner.data.examples import KNOWN, Examples, Floats, Mask, Sets
from learner.data.schema import Attribute
from ontokit.study.baselines import comorbidities, diagnoses
from ontokit.study.rows import UNKNOWN_GROUP

MOST_ATTRIBUTES = 40
MOST_VALUES = 12
OTHER = "(other)"
COMORBIDITY = "Charlson's group"


@dataclass(frozen=True)
class Cell:
    count: int
    """The rows that have this value or, for a number, any value."""
    share: float | None
    quartiles: tuple[float, ...] = ()


@dataclass(frozen=True)
class Characteristic:
    """The values of one name add up to the group, but for comorbidities, which overlap."""

    name: str
    value: str | None
    """None for a number, which has quartiles."""
    cells: tuple[Cell, ...]
    is_date: bool = False


@dataclass(frozen=True)
class TableOne:
    groups: dict[str, int]
    """The rows of each column: all, each class, then training and held out if both exist."""
    characteristics: tuple[Characteristic, ...]
    weighted: bool
    """Whether shares and quartiles are weighted. Counts never are."""
    omitted: int
    """The attributes that a long table leaves out. Those of the model come first."""


def table_one(
    examples: Examples, groups: Mapping[str, Mask], weights: Floats | None, used: Collection[str]
) -> TableOne:
    attributes = [a for a in examples.schema.attributes if not (a.construction or a.first_of)]
    kept = {a.name for a in sorted(attributes, key=lambda a: a.name not in used)[:MOST_ATTRIBUTES]}
    found = [row for a in attributes if a.name in kept for row in _described(a, examples)]
    if diagnoses(examples):
        titles, matrix = comorbidities("charlson", examples)
        found += [(COMORBIDITY, *pair) for pair in zip(titles, matrix.T.toarray(), strict=True)]
    dates = {attribute.name for attribute in attributes if attribute.is_date}
    return TableOne(
        {title: int(rows.sum()) for title, rows in groups.items()},
        tuple(
            Characteristic(
                name,
                value,
                tuple(_cell(column, rows, weights) for rows in groups.values()),
                name in dates,
            )
            for name, value, column in found
        ),
        weights is not None,
        len(attributes) - len(kept),
    )


def _described(
    attribute: Attribute, examples: Examples
) -> Iterator[tuple[str, str | None, Floats | Mask]]:
    name, column = attribute.name, examples[attribute.name]
    if isinstance(column, Sets):
        if attribute.kind == "set":
            yield f"Number of codes in {name}", None, np.diff(column.present.indptr).astype(float)
        return
    known = column.state == KNOWN
    if attribute.kind == "numeric":
        yield name, None, column.values
    else:
        counts = np.bincount(column.values[known & (column.values >= 0)].astype(np.intp))
        common = np.sort(np.argsort(-counts, kind="stable")[:MOST_VALUES])
        yield from ((name, attribute.domain[index], column.values == index) for index in common)
        if (rest := known & ~np.isin(column.values, common)).any():
            yield name, OTHER, rest
    if not known.all():
        yield name, UNKNOWN_GROUP, ~known


def _cell(column: Floats | Mask, group: Mask, weights: Floats | None) -> Cell:
    if column.dtype == bool:
        rows = group & column.astype(bool)
        part, whole = (
            np.count_nonzero(r) if weights is None else weights @ r for r in (rows, group)
        )
        return Cell(int(rows.sum()), float(part / whole) if whole else None)
    rows = group & ~np.isnan(column)
    if not rows.any():
        return Cell(0, None)
    cuts = [0.25, 0.5, 0.75]
    if weights is None:
        return Cell(int(rows.sum()), None, tuple(np.quantile(column[rows], cuts).tolist()))
    found = np.quantile(column[rows], cuts, method="inverted_cdf", weights=weights[rows])
    return Cell(int(rows.sum()), None, tuple(found.tolist()))
