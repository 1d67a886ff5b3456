"""Test a finished model on a table of its own, which is read as `predict` reads it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import block_diag, csr_array

from learner.data.examples import Column, Examples, Indices, Sets, Values
from learner.errors import InputError
from learner.progress import log, quiet
from ontokit.dataset.build import Dataset
from ontokit.dataset.spec import DataSpec, Table, listed
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.predictor.predictor import Predictor
from ontokit.predictor.where import OUTSIDE_WHERE
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.baselines import baselines_for
from ontokit.study.evaluation import Evaluation
from ontokit.study.fingerprints import Fingerprints
from ontokit.study.fitting import Fold
from ontokit.study.provenance import Provenance, data_hash
from ontokit.study.rarity import rare_text
from ontokit.study.rows import KNOWN_OUTCOME, Rows, Sample, known_rows, select_rows, step, with_rows
from ontokit.study.splits import NEW_PATIENTS, SHARED_IDS, of_new_patients, trained_on
from ontokit.study.testing import HeldOut, applied
from ontokit.tables import has_column
from ontokit.tables.checks import accepted_checks

_READING = ("codes", "structured", "ordinal", "key", "system_column", "missing")


class Origin(NamedTuple):
    """The run that a model came from. A model.json without its run has only a `name`."""

    name: str
    provenance: Provenance | None
    fingerprints: Fingerprints | None


def on_test_file(
    predictor: Predictor, dataset: Dataset, training: Sample, rows: Rows, spec: DataSpec
) -> tuple[HeldOut, Examples | None]:
    """Return the test on --test, and the training and test examples stacked, if they can be."""
    long = None if spec.long is None else spec.read(spec.long)
    sample, known = sample_for(predictor, rows, spec)
    steps = rows.steps + (step(KNOWN_OUTCOME, rows.patients[known]),) * (
        len(known) < len(rows.table)
    )
    test = replace(applied(predictor.model, sample, known), steps=steps)
    try:
        with quiet():
            others = dataset.encoder.examples(
                training.examples.schema, rows.table, long, InputWarnings()
            )
    except InputError as error:
        log.warning(f"The baselines, and the test file's part of Table 1, are left out: {error}")
        return test, None
    both, size = _stacked(training.examples, others.take(known)), training.examples.size
    fold = Fold(
        predictor.outcome, both, np.arange(size), np.arange(size, both.size), training.labels
    )
    baselines = baselines_for(both, predictor.settings.adjust)
    theirs = {name: fitter(fold).predictions.expected for name, fitter in baselines.items()}
    return replace(test, baselines=theirs), both


def evaluate_saved(
    predictor: Predictor, origin: Origin, data: Table, spec: DataSpec, flexible: bool
) -> Evaluation:
    """Test a saved model on the rows of a table that it holds for, and has not learned from."""
    table, rows, spec = read_as_run(predictor, origin, data, spec)
    is_trained = bool(origin.provenance and data_hash(data, table) == origin.provenance.sha256)
    if origin.fingerprints and not is_trained:
        seen = trained_on(rows, origin.fingerprints, spec)
        is_trained = bool(seen.mean() > 0.5)  # then it is the training table, more or less
        if is_trained:
            log.warning(
                f"The model learned from {seen.sum():,} of these rows' patients. {SHARED_IDS}"
            )
        else:
            rows = rows.keep(of_new_patients(seen, "the table"), NEW_PATIENTS)
    sample, known = sample_for(predictor, rows, spec)
    found = applied(predictor.model, sample, known, flexible).evaluate(
        predictor.outcome, predictor.model
    )
    if small := SmallCells(predictor.min_cell):
        found = replace(found, rare=rare_text(sample, small))
    return replace(found, trained_on=True, verdict="inconclusive") if is_trained else found


def read_as_run(
    predictor: Predictor, origin: Origin, data: Table, spec: DataSpec
) -> tuple[pd.DataFrame, Rows, DataSpec]:
    """Read a table with the run's id, --where and survey design. Return it, and the rows used."""
    encoder, roles = predictor.encoder, origin.provenance.columns if origin.provenance else {}
    table = with_rows(encoder.read(data, spec.encoding), data)
    spec = _with_survey(replace(spec, id=encoder.id), roles, table)
    where = predictor.where.text if predictor.where else roles.get("where")
    if not where or OUTSIDE_WHERE in accepted_checks(spec.accept):
        return table, select_rows(table, spec), spec
    if own := predictor.where:
        parts = filter(None, (own, own.hindsight))
        met = np.all([predictor.rows_meeting(p, table, _long(predictor, spec)) for p in parts], 0)
        rows = select_rows(table, replace(spec, where=where), met=met)
    else:  # earlier releases kept only its text, with the run
        reading = {role: roles[role] for role in _READING if role in roles}
        rows = select_rows(table, replace(spec, where=where, **reading))
    if outside := len(table) - len(rows.table):
        log.info(f"Rows left out, as the model holds only where {where}: {outside:,}.")
    return table, rows, replace(spec, where=where)


def _with_survey(spec: DataSpec, roles: Mapping[str, Any], table: pd.DataFrame) -> DataSpec:
    survey = {role: roles[role] for role in ("weights", "strata", "psu") if role in roles}
    if not survey or spec.weights or spec.strata or spec.psu:
        return spec
    if all(has_column(table, [name]) for name in survey.values()):
        log.info(f"Using the survey's design of the run: {', '.join(survey.values())}.")
        return replace(spec, **survey)
    log.warning(
        "The run had a survey's design, and this table lacks its columns. "
        "The figures are unweighted."
    )
    return spec


def sample_for(predictor: Predictor, rows: Rows, spec: DataSpec) -> tuple[Sample, Indices]:
    """Read rows as a model does. Return those with a known outcome, and which they are."""
    warnings, long = InputWarnings(), _long(predictor, spec)
    sample = rows.sample(predictor.examples(rows.table, long, warnings), predictor.outcome, spec)
    known = known_rows(sample.labels.classes)
    warnings.warn(listed(spec.accept))
    return sample.take(known), known


def _long(predictor: Predictor, spec: DataSpec) -> pd.DataFrame | None:
    return None if spec.long is None else predictor.encoder.read(spec.long, spec.encoding)


def _stacked(one: Examples, other: Examples) -> Examples:
    """Return the rows of one and then those of the other, which has the same attributes."""
    columns: dict[str, Column] = {}
    for name, column in one.columns.items():
        state = np.r_[column.state, other[name].state]
        if isinstance(column, Sets):
            more = other.sets(name)
            nodes = [*column.nodes, *more.nodes]
            present = block_diag([column.present, more.present], "csr")
            columns[name] = Sets(nodes, csr_array(present), state)
        else:
            columns[name] = Values.of(np.r_[column.values, other.values(name).values], state)
    return Examples(one.schema, columns, one.size + other.size)
