"""Table 1: the cohort's characteristics, in all, by outcome, and in training and test."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from learner.data.examples import KNOWN, Examples, Floats, Mask, Sets
from learner.data.factorize import looked_up
from learner.data.schema import Attribute
from learner.threads import parallel
from ontokit.dataset.indices import INDICES, diagnosis_sets
from ontokit.statistics.metric import Count, Exact, Metric, ratio
from ontokit.statistics.sampling import Sampling
from ontokit.study.rows import OTHER_GROUP, UNKNOWN_GROUP

MOST_ATTRIBUTES = 40
MOST_VALUES = 12
COMORBIDITY = "Charlson's group"
Line = tuple[str, str | None, Floats | Mask]  # a name, its value if it has one, and the column


@dataclass(frozen=True)
class Cell:
    count: Count | None
    """The rows that have this value or, for a number, any value."""
    share: Metric | None = None
    quartiles: Exact[tuple[float, ...]] = ()

    def to_json(self) -> dict[str, object]:
        return vars(self) | {"share": self.share and self.share.estimate}


@dataclass(frozen=True)
class Characteristic:
    """One line of Table 1: a category, a comorbidity or a number, with a cell for each group."""

    name: str
    value: str | None
    """None for a number, which has quartiles."""
    cells: tuple[Cell, ...]
    is_date: bool = False


@dataclass(frozen=True)
class TableOne:
    groups: dict[str, Count | None]
    """The rows of each column: all, each class, then training and held out if both exist."""
    characteristics: tuple[Characteristic, ...]
    weighted: bool
    """Whether shares and quartiles are weighted. Counts never are."""
    omitted: Exact[int]
    """The attributes that a long table leaves out. Those of the model come first."""


def table_one(
    examples: Examples,
    groups: Mapping[str, Mask],
    sampling: Sampling,
    used: Collection[str],
    rare: Mapping[str, Collection[str]],
) -> TableOne:
    """Describe each group of rows. The `rare` values of an attribute are counted as others."""
    attributes = [a for a in examples.schema.attributes if not (a.construction or a.first_of)]
    kept = {a.name for a in sorted(attributes, key=lambda a: a.name not in used)[:MOST_ATTRIBUTES]}
    found = [
        row
        for a in attributes
        if a.name in kept
        for row in _described(a, examples, rare.get(a.name, ()))
    ]
    if diagnosis_sets(examples):
        matrix, places = INDICES["charlson"].groups(examples)
        pairs = zip(INDICES["charlson"].titles, matrix.T.toarray(), strict=True)
        found += [(COMORBIDITY, title, looked_up(met, places)) for title, met in pairs]
    dates = {attribute.name for attribute in attributes if attribute.is_date}
    sizes = {title: sampling.count(rows) for title, rows in groups.items()}

    def characteristic(line: Line) -> Characteristic:
        name, value, column = line
        cells = (_cell(column, groups[title], size, sampling) for title, size in sizes.items())
        return Characteristic(name, value, tuple(cells), name in dates)

    lines = tuple(parallel(characteristic, found))
    return TableOne({**sizes}, lines, sampling.is_weighted, len(attributes) - len(kept))


def _described(attribute: Attribute, examples: Examples, rare: Collection[str]) -> Iterator[Line]:
    name, column = attribute.name, examples[attribute.name]
    if isinstance(column, Sets):
        if attribute.is_countable:
            yield f"Number of codes in {name}", None, np.diff(column.present.indptr).astype(float)
        return
    known = column.state == KNOWN
    if attribute.kind == "numeric":
        yield name, None, column.values
    else:
        counts = np.trim_zeros(examples.frequencies(name), "b")
        ranked = np.argsort(-counts, kind="stable")[:MOST_VALUES]
        common = sorted(index for index in ranked if attribute.domain[index] not in rare)
        distinct, places = column.factorized
        for index in common:
            yield name, attribute.domain[index], looked_up(distinct == index, places)
        if (rest := known & ~looked_up(np.isin(distinct, common), places)).any():
            yield name, OTHER_GROUP, rest
    if not known.all():
        yield name, UNKNOWN_GROUP, ~known


def _cell(column: Floats | Mask, group: Mask, size: Count, sampling: Sampling) -> Cell:
    if column.dtype == bool:
        count = sampling.count(np.logical_and(group, column))
        return Cell(count, ratio("share", "Share", count, size))
    rows = group & ~np.isnan(column)
    if not rows.any():
        return Cell(Count(0))
    cuts, weights = [0.25, 0.5, 0.75], sampling.weights[rows] if sampling.is_weighted else 1
    if np.all(weights == 1):
        found = np.quantile(column[rows], cuts, overwrite_input=True)
    else:
        found = np.quantile(column[rows], cuts, method="inverted_cdf", weights=weights)
    return Cell(sampling.count(rows), None, tuple(found.tolist()))
