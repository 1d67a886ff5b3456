"""Which rows of a table a study uses, how they were sampled, and who was left out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from learner.data.examples import Examples, Floats, Indices, Mask
from learner.data.labels import Labels
from learner.data.schema import Attribute, Schema
from learner.errors import InputError
from learner.progress import log
from ontokit.dataset.conditions import rows_meeting
from ontokit.dataset.parse_columns import categories, read_categories, read_numbers
from ontokit.dataset.patients import patients_of
from ontokit.dataset.spec import DataSpec, Table, listed
from ontokit.dataset.table_encoder import TableEncoder
from ontokit.events.record import Step
from ontokit.outcomes.kind import OutcomeKind, Truth
from ontokit.statistics.sampling import Sampling, repeated
from ontokit.study.fingerprints import Fingerprints
from ontokit.study.fitting import Fold
from ontokit.tables import has_column, match_column, text_values
from ontokit.tables.values import key_numbers

MOST_GROUPS = 60
UNKNOWN_GROUP, OTHER_GROUP = "(unknown)", "(other)"
KNOWN_OUTCOME = "With a known outcome"
CONDITION_GROUPS = ("not met", "met")
Groups = Mapping[str, "pd.Categorical[Any]"]


@dataclass(frozen=True)
class Sample:
    """Rows that are ready to fit or to test on."""

    examples: Examples
    labels: Labels
    sampling: Sampling
    groups: Groups = field(default_factory=dict)
    """For each `--by`, the subgroup of each row."""

    def take(self, rows: Indices) -> "Sample":
        groups = {name: each[rows] for name, each in self.groups.items()}
        return Sample(
            self.examples.take(rows), self.labels.take(rows), self.sampling.take(rows), groups
        )

    def fold(self, outcome: OutcomeKind, held: Mask) -> Fold:
        """Return the fold that tests on the `held` rows, and learns from the others."""
        train, test = (np.flatnonzero(rows).astype(np.int32) for rows in (~held, held))
        return Fold(outcome, self.examples, train, test, self.labels.take(train))

    def truths(self) -> list[Truth]:
        """Return what became of the rows, for each consequent."""
        return [Truth(self.labels, self.sampling, label) for label in self.labels.described]


@dataclass(frozen=True)
class Rows:
    """The part of a table that is used."""

    table: pd.DataFrame
    numbers: Indices
    """The place of each row in the whole table, from 0."""
    patients: Indices
    sampling: Sampling
    steps: tuple[Step, ...]
    fingerprints: Fingerprints | None = None

    def keep(self, kept: Mask, reason: str) -> "Rows":
        if kept.all():
            return self
        table, patients = self.table[kept].reset_index(drop=True), self.patients[kept]
        steps = (*self.steps, step(reason, patients))
        return Rows(table, self.numbers[kept], patients, self.sampling.take(kept), steps)

    def labels(self, outcome: OutcomeKind) -> Labels:
        weights = self.sampling.weights
        return replace(
            outcome.read(self.table, self.patients),
            weights=None if (weights == 1).all() else weights,
        )

    def sample(self, examples: Examples, outcome: OutcomeKind, spec: DataSpec) -> Sample:
        groups = dict(_groups(self.table, by, spec) for by in listed(spec.by))
        return Sample(examples, self.labels(outcome), self.sampling, groups)


@dataclass(frozen=True)
class CountedStep(Step):
    rows_each: Indices = field(compare=False, repr=False)
    """The rows that are left of each patient."""


def step(label: str, patients: Indices) -> Step:
    """Return a step of the flow of patients. `patients` has the patient of each row left."""
    rows_each = np.bincount(patients).astype(np.int32)
    return CountedStep(label, int(np.count_nonzero(rows_each)), len(patients), rows_each)


def read_rows(data: Table, spec: DataSpec | None = None) -> pd.DataFrame:
    return with_rows((spec or DataSpec()).read(data), data)


def with_rows(table: pd.DataFrame, data: Table) -> pd.DataFrame:
    """Return the table, or refuse it if it has no rows."""
    if not len(table):
        name = "The table" if isinstance(data, pd.DataFrame) else data
        raise InputError(f"{name} has a header but no rows. Add a row for each record.")
    return table


def select_rows(
    table: pd.DataFrame, spec: DataSpec, title: str = "In the table", met: Mask | None = None
) -> Rows:
    """Return the rows that meet --where and have a weight above 0. `met` saves testing it.

    A survey's design is read from all rows, so that those kept are a domain.
    """
    patients, kept = patients_of(table, spec.id), np.ones(len(table), bool)
    if spec.where:
        kept = rows_meeting(spec.where, table, spec) if met is None else met
    if not kept.any():
        raise InputError(f"No row meets --where {spec.where!r}. Check the condition.")
    sampling = _sampling(table, spec, patients, kept)
    rows = Rows(
        table, np.arange(len(table), dtype=np.int32), patients, sampling, (step(title, patients),)
    )
    rows = rows.keep(kept, f"Meeting {spec.where}")
    if not (weighed := rows.sampling.weights > 0).all():
        if not weighed.any():
            raise InputError(f"Every weight in {spec.weights} is 0. Name the weights' column.")
        log.warning(f"Rows left out because their weight is 0: {(~weighed).sum():,}.")
    return rows.keep(weighed, "With a weight above 0")


def known_rows(classes: Indices) -> Indices:
    """Return the rows whose outcome is known, and warn if others are left out."""
    rows = np.flatnonzero(classes >= 0).astype(np.int32)
    if not len(rows):
        raise InputError("No row has a known outcome. Check the file and its target column.")
    if len(rows) < len(classes):
        log.warning(
            f"Rows left out because their outcome is not known: {len(classes) - len(rows):,}."
        )
    return rows


def used_columns(schema: Schema, encoder: TableEncoder, outcome: OutcomeKind) -> list[str]:
    """Return the table's columns that hold these attributes or the outcome."""
    groups = (codes.group for codes in encoder.codes.values() if not codes.group.key)
    used = {*(each.name for each in schema.attributes), *outcome.columns}
    used |= {name for group in groups for name in group.columns}
    return sorted(used.intersection(encoder.header))


def survey_columns(table: pd.DataFrame, spec: DataSpec) -> list[str]:
    """Return the columns of the weights, strata and PSUs."""
    return [match_column(table, name) for name in (spec.weights, spec.strata, spec.psu) if name]


def _sampling(table: pd.DataFrame, spec: DataSpec, patients: Indices, kept: Mask) -> Sampling:
    if not survey_columns(table, spec):
        return Sampling.of(patients)
    weights = _weights(table, spec.weights, kept) if spec.weights else np.ones(len(table))
    strata = _numbered(table, spec.strata, "--strata", kept) if spec.strata else 0 * patients
    inner = _numbered(table, spec.psu, "--psu", kept) if spec.psu else patients
    known, units = (strata >= 0) & (inner >= 0), np.zeros(len(table), np.intp)
    # PSUs are often numbered 1, 2 within each stratum.
    width = int(inner.max()) + 1
    pairs, units[known] = np.unique(
        (strata.astype(np.int64) * width + inner)[known], return_inverse=True
    )
    sizes = np.bincount(pairs // width)
    if spec.psu and len(pairs) < 2:
        raise InputError(f"{spec.psu} holds one PSU, which gives no interval. Check --psu.")
    if lonely := int((sizes == 1).sum()):
        log.warning(
            f"Strata with a single PSU: {lonely:,} of {np.count_nonzero(sizes):,}. Each is set "
            "against the mean of all PSUs, which tends to widen the intervals."
        )
    return Sampling(weights, units, pairs // width, repeated(patients))


def _weights(table: pd.DataFrame, name: str, kept: Mask) -> Floats:
    weights = read_numbers(table[match_column(table, name)], None).values
    for fault, rows in (("missing", np.isnan(weights)), ("negative", weights < 0)):
        if (rows & kept).any():
            raise InputError(
                f"The weight in {name} is {fault} in record {(rows & kept).argmax() + 1:,}. Mend "
                f"it, or leave such records out with --where '{name}>0'."
            )
    return weights


def _numbered(table: pd.DataFrame, name: str, flag: str, kept: Mask) -> Indices:
    numbers = key_numbers(table[match_column(table, name)])
    if (empty := (numbers < 0) & kept).any():
        raise InputError(
            f"{name} is empty in record {empty.argmax() + 1:,}. {flag} needs a value in each."
        )
    return numbers


def _groups(table: pd.DataFrame, by: str, spec: DataSpec) -> tuple[str, "pd.Categorical[Any]"]:
    if not has_column(table, [by]) and any(sign in by for sign in ("=", "<", ">", " has ")):
        met = rows_meeting(by, table, spec, flag="--by")
        return by, pd.Categorical.from_codes(met.astype(int), pd.Index(CONDITION_GROUPS))
    name = match_column(table, by)
    values = tuple(categories(*text_values(table[name])))
    if len(values) > MOST_GROUPS:
        raise InputError(
            f"{name} has {len(values):,} values, and --by takes up to {MOST_GROUPS}. Group them "
            f"first, or give a condition, as in --by '{name}>={values[len(values) // 2]}'."
        )
    places = read_categories(Attribute(name, "nominal", values), table[name])[0].values
    codes = np.nan_to_num(places, nan=len(values)).astype(int)
    return name, pd.Categorical.from_codes(codes, pd.Index([*values, UNKNOWN_GROUP]))
