"""Test a finished model on a table of its own, which is read as `predict` reads it."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import block_diag, csr_array

from learner.data.examples import Column, Examples, Indices, Sets, Values
from learner.errors import InputError
from learner.progress import log, quiet
from ontokit.dataset.build import Dataset
from ontokit.dataset.spec import DataSpec, Table, listed
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.predictor.code_lookup import with_system
from ontokit.predictor.predictor import Predictor
from ontokit.study.baselines import baselines_for
from ontokit.study.evaluation import Evaluation
from ontokit.study.fitting import Fold
from ontokit.study.provenance import Provenance, data_hash
from ontokit.study.rows import KNOWN_OUTCOME, Rows, Sample, known_rows, select_rows, step, with_rows
from ontokit.study.testing import HeldOut, applied
from ontokit.tables import has_column


def on_test_file(
    predictor: Predictor, dataset: Dataset, training: Sample, rows: Rows, spec: DataSpec
) -> tuple[HeldOut, Examples | None]:
    """Return the test on the `rows` of --test, and all the attributes of both files, stacked."""
    long = None if spec.long is None else spec.read(spec.long)
    sample, known = sample_for(predictor, rows, long, spec)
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
    predictor: Predictor,
    training: Provenance | None,
    data: Table,
    spec: DataSpec,
    system: str | None,
    flexible: bool,
) -> Evaluation:
    """Test a saved model on a table, with the survey design of its run where that applies."""
    predictor = with_system(predictor, system)
    encoder, model = predictor.encoder, predictor.model
    table = with_rows(encoder.read(data, spec.encoding), data)
    spec = _with_survey(replace(spec, id=encoder.id), training, table)
    long = None if spec.long is None else encoder.read(spec.long, spec.encoding)
    sample, known = sample_for(predictor, select_rows(table, spec), long, spec)
    evaluation = applied(model, sample, known, flexible).evaluate(predictor.outcome, model)
    if training and data_hash(data, table) == training.sha256:
        return replace(evaluation, trained_on=True, verdict="inconclusive")
    return evaluation


def _with_survey(spec: DataSpec, training: Provenance | None, table: pd.DataFrame) -> DataSpec:
    roles = training.columns if training else {}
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


def sample_for(
    predictor: Predictor, rows: Rows, long: pd.DataFrame | None, spec: DataSpec
) -> tuple[Sample, Indices]:
    """Read rows as a model does. Return those with a known outcome, and which they are."""
    warnings = InputWarnings()
    sample = rows.sample(predictor.examples(rows.table, long, warnings), predictor.outcome, spec)
    known = known_rows(sample.labels.classes)
    warnings.warn(listed(spec.accept))
    return sample.take(known), known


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
            columns[name] = Values(np.r_[column.values, other.values(name).values], state)
    return Examples(one.schema, columns, one.size + other.size)
