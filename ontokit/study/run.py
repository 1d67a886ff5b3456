"""One study: read the table, hold patients out, learn, and evaluate."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike as OsPath

import numpy as np
import pandas as pd

from learner.data.labels import Labels
from learner.progress import log
from learner.rules.model import Model
from learner.rules.prediction import term_values
from learner.settings import Settings
from ontokit.dataset.build import Dataset, build_dataset
from ontokit.dataset.conditions import read_rules, rows_meeting, tested_columns
from ontokit.dataset.outcome import Outcome, outcome_of
from ontokit.dataset.spec import DataSpec, Table
from ontokit.events.record import CohortRecord, Step
from ontokit.files import PathLike
from ontokit.predictor.predictor import Predictor, fit_predictor
from ontokit.study.columns import note_columns, read_with_record
from ontokit.study.evaluation import Evaluation, class_counts, evaluate_model
from ontokit.study.held_out import KNOWN_OUTCOME, from_file, from_same_table
from ontokit.study.leaks import leaks
from ontokit.study.provenance import data_hash, file_name, provenance_of
from ontokit.study.result import Flow, Run
from ontokit.study.rows import Sample, design_columns, known_rows, select_rows, step
from ontokit.study.validation import Validation, kind_of_split, rows_to_test, split_rows

Rules = PathLike | Sequence[str] | None


def run_study(
    data: Table,
    record: CohortRecord | None,
    targets: Sequence[str],
    spec: DataSpec,
    settings: Settings,
    validation: Validation,
    rules: Rules = None,
    keep_rows: bool = False,
) -> tuple[Run, pd.DataFrame | None]:
    """Return the run and, if asked to `keep_rows`, the held-out rows with their predictions."""
    table, spec = read_with_record(data, spec, record)
    provenance = provenance_of(data, table, spec, settings, validation.share)
    rows = select_rows(table, spec)
    table = rows.table
    outcome = outcome_of(table, targets, spec)
    reserved, chosen, test_rows = [*outcome.columns, *design_columns(table, spec)], None, None
    if split := validation.split:
        chosen = rows_meeting(split, table, spec, outcomes=outcome.columns, flag="--split")
        # Training would never see the values that such a column has in the test.
        reserved += (columns := tested_columns(split, table, spec))
        provenance = replace(provenance, split=split, validation=kind_of_split(table, columns))
    if (test := validation.test) is not None:
        whole, test_rows = rows_to_test(test, table, spec)
        provenance = replace(
            provenance,
            validation="file",
            test_file=file_name(test),
            test_sha256=data_hash(test, whole),
        )

    dataset = build_dataset(table, reserved, spec, patients=rows.patients)
    note_columns(dataset, outcome.columns)
    by_hand = (
        None if rules is None else read_rules(rules, dataset, outcome.target, settings.method, spec)
    )
    sample = rows.sample(dataset.examples, outcome, spec)
    if not keep_rows:
        rows, table = replace(rows, table=pd.DataFrame()), pd.DataFrame()  # free it for the fit
    labels = sample.labels
    known = known_rows(labels.classes)
    train, held = split_rows(labels, known, validation.share, chosen, settings.seed)
    warnings = dict(leaks(dataset.examples.take(known), labels.take(known)))
    for warning in warnings.values():
        log.warning(warning)
    log.info(f"Learning from {len(train):,} rows.")
    predictor = fit_predictor(dataset, outcome, labels, train, settings, by_hand)

    if test_rows is None:
        tested = from_same_table(predictor, rows, sample, train, held)
    else:
        tested = from_file(predictor, dataset, sample.take(train), test_rows, spec)
    run = Run(
        _with_row_numbers(predictor, rows.numbers),
        tested.evaluation,
        dataset.mapping,
        dataset.ontology.extraction,
        replace(
            provenance,
            predictors=tuple(attribute.name for attribute in dataset.examples.schema.attributes),
            rules=None
            if rules is None
            else str(rules)
            if isinstance(rules, str | OsPath)
            else "a list",
            cohort=record.methods if record else (),
        ),
        Flow(
            _steps(record, rows.steps, labels, known),
            step("Trained on", labels.patients[train]),
            tested.steps,
        ),
        tested.table_one,
        warnings,
        _rule_counts(predictor.model, sample, train),
    )
    return run, tested.saved(predictor, spec) if keep_rows else None


def _steps(
    record: CohortRecord | None, steps: tuple[Step, ...], labels: Labels, known: np.ndarray
) -> tuple[Step, ...]:
    if record and record.attrition:
        steps = (*record.attrition, *steps[1:])
    if len(known) < len(labels.classes):
        steps += (step(KNOWN_OUTCOME, labels.patients[known]),)
    return steps


def _rule_counts(model: Model, sample: Sample, train: np.ndarray) -> tuple[tuple[int, ...], ...]:
    if len(model.baselines) <= 2:
        return ()
    examples = sample.examples.take(train).under(model.schema)
    fired = (train[term_values([rule], examples)[:, 0] != 0] for rule in model.rules)
    return tuple(class_counts(sample.labels, rows) for rows in fired)


def _with_row_numbers(predictor: Predictor, numbers: np.ndarray) -> Predictor:
    """Listed exceptions name rows of the file, and not of the part that --where kept."""
    rules = tuple(
        replace(
            rule, exception_rows=tuple(int(numbers[row - 1]) + 1 for row in rule.exception_rows)
        )
        for rule in predictor.model.rules
    )
    return replace(predictor, model=replace(predictor.model, rules=rules))


def fit_and_test(
    dataset: Dataset, outcome: Outcome, labels: Labels, settings: Settings, share: float
) -> tuple[Predictor, Evaluation | None]:
    """The core of a study, for a dataset that is ready."""
    train, test = split_rows(labels, known_rows(labels.classes), share, None, settings.seed)
    log.info(f"Learning from {len(train):,} rows.")
    predictor = fit_predictor(dataset, outcome, labels, train, settings)
    if not len(test):
        return predictor, None
    return predictor, evaluate_model(
        predictor.model, dataset.examples.take(test), labels.take(test)
    )
