"""One study: read the table, choose how to test, learn, and measure."""

import os
from dataclasses import asdict, replace

import pandas as pd

from learner.data.examples import Indices, Mask
from learner.errors import InputError
from learner.progress import log
from learner.rules.model import Model
from learner.settings import warn_of_unused
from ontokit.dataset.build import Dataset, build_dataset
from ontokit.dataset.conditions import rows_meeting, tested_columns
from ontokit.dataset.graph_leaks import check_graph_leaks
from ontokit.dataset.patients import check_patient_column
from ontokit.dataset.spec import DataSpec, Table, listed
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.events.record import CohortRecord
from ontokit.graphs.later import table_for
from ontokit.graphs.record import GraphTable, read_graph_record
from ontokit.outcomes.choice import Outcome, outcome_of
from ontokit.predictor.build import predictor_of
from ontokit.predictor.where_reading import WhereReading
from ontokit.study.baselines import baselines_for, index_sentences
from ontokit.study.columns import note_columns, read_with_record
from ontokit.study.description import described
from ontokit.study.fingerprints import Fingerprints
from ontokit.study.leaks import leaks
from ontokit.study.other_table import on_test_file
from ontokit.study.plan import Plan, rule_fitter
from ontokit.study.provenance import Provenance, data_hash, file_name, provenance_of
from ontokit.study.result import Run
from ontokit.study.rows import (
    KNOWN_OUTCOME,
    Rows,
    Sample,
    known_rows,
    read_rows,
    select_rows,
    step,
    survey_columns,
    used_columns,
)
from ontokit.study.splits import held_parts, kind_of_split, settled, without_trained
from ontokit.study.testing import HeldOut, learn_and_test


def run_study(
    data: Table, record: CohortRecord | None, plan: Plan, keep_rows: bool = False
) -> tuple[Run, pd.DataFrame | None]:
    """Return the run and, if asked to `keep_rows`, the tested rows with their predictions."""
    table, spec = read_with_record(data, plan.spec, record)
    provenance = provenance_of(data, table, spec, plan.settings)
    rows, validation = select_rows(table, spec), plan.validation
    table, whole = rows.table, table
    if validation.holdout != 0 or validation.folds:
        check_patient_column(table, spec)
    outcome = outcome_of(table, plan.targets, spec, plan.follow_up, record)
    no_predictors = [*outcome.columns, *survey_columns(table, spec)]
    where = WhereReading.of(spec.where, whole, spec, no_predictors) if spec.where else None
    reserved, chosen, test_rows = [*no_predictors], None, None
    if split := validation.split:
        chosen = rows_meeting(split, table, spec, outcomes=outcome.columns, flag="--split")
        # Training would never see the values that such a column has in the test.
        reserved += (columns := tested_columns(split, table, spec))
        provenance = replace(provenance, split=split, validation=kind_of_split(table, columns))
    if (test := validation.test) is not None:
        test = test.table if isinstance(test, GraphTable) else test
        whole = read_rows(test, spec)
        test_rows = select_rows(whole, spec, "In the test file")
        if test_rows.table.equals(table):
            raise InputError(
                "The --test file holds the training rows. Test on others, or use --folds."
            )
        name, sha256 = file_name(test), data_hash(test, whole)
        provenance = replace(provenance, validation="file", test_file=name, test_sha256=sha256)
    if spec.graph:
        provenance = replace(provenance, cohort=(spec.graph.methods,))
    if record:
        provenance = replace(provenance, cohort=record.methods)
        rows = replace(rows, steps=(*(record.attrition or rows.steps[:1]), *rows.steps[1:]))

    # From here on the data is arrays.
    build = plan.rules.build if plan.rules else build_dataset
    dataset = build(table, reserved, spec, patients=rows.patients)
    note_columns(dataset, outcome.columns)
    sample = rows.sample(dataset.examples, outcome, spec)
    check_graph_leaks(table, spec, sample.labels, outcome.columns)
    used = used_columns(dataset.examples.schema, dataset.encoder, outcome)
    rows = replace(rows, fingerprints=Fingerprints.of(table, used, dataset.encoder.id))
    if test_rows and rows.fingerprints:
        test_rows = without_trained(test_rows, rows.fingerprints, spec)
    if not keep_rows:
        table = whole = pd.DataFrame()  # the fit needs the memory
        rows = replace(rows, table=table)
    plan = replace(plan, spec=spec)
    warn_of_unused(asdict(plan.settings), [plan.method or outcome.methods[0]])
    run, held_out = study_sample(
        plan, provenance, dataset, outcome, rows, sample, chosen, test_rows
    )
    tested = _tested_table(run, held_out, test_rows or rows, spec) if keep_rows else None
    return replace(run, predictor=where.added_to(run.predictor)) if where else run, tested


def study_sample(
    plan: Plan,
    provenance: Provenance,
    dataset: Dataset,
    outcome: Outcome,
    rows: Rows,
    sample: Sample,
    chosen: Mask | None = None,
    test_rows: Rows | None = None,
) -> tuple[Run, HeldOut | None]:
    """Learn from the rows of a sample whose outcome is known, and test as the plan says.

    `chosen` are the rows that meet --split, and `test_rows` those of --test.
    """
    known, steps = known_rows(sample.labels.classes), rows.steps
    if len(known) < sample.examples.size:
        sample = sample.take(known)
        steps += (step(KNOWN_OUTCOME, sample.labels.patients),)
    fitter = rule_fitter(plan, dataset, outcome)
    validation = settled(plan.validation, outcome, sample.labels)
    chosen = None if chosen is None else chosen[known]
    held = held_parts(validation, sample.labels, chosen, plan.settings.seed)
    suspects = dict(leaks(sample.examples, sample.labels))
    for warning in suspects.values():
        log.warning(warning)

    baselines = baselines_for(sample.examples, fitter.settings.adjust) if held[0].any() else {}
    model, train, held_out = learn_and_test(outcome, sample, held, fitter, baselines)
    model = _with_row_numbers(model, rows.numbers[known][train])
    predictor = predictor_of(model, dataset, outcome, fitter.settings)
    predictor, both = replace(predictor, min_cell=plan.min_cell), None
    if test_rows:
        if paths := read_graph_record(plan.validation.test):
            later = table_for(predictor.model, GraphTable(test_rows.table, paths))
            test_rows = replace(test_rows, table=later)
        held_out, both = on_test_file(predictor, dataset, sample, test_rows, plan.spec)

    rules = plan.knowledge.rules
    provenance = replace(
        provenance,
        holdout=validation.holdout,
        validation=provenance.validation
        or ("folds" if validation.folds else "random" if validation.holdout else None),
        constraints={k: listed(v) for k, v in vars(plan.knowledge).items() if v and k != "rules"},
        predictors=tuple(attribute.name for attribute in sample.examples.schema.attributes),
        rules=str(rules) if isinstance(rules, str | os.PathLike) else "a list" if rules else None,
        indices=index_sentences(
            sample.examples, plan.rules.index if plan.rules else None, baselines
        ),
    )
    run = described(
        predictor,
        dataset.mapping,
        dataset.ontology.extraction,
        provenance,
        sample,
        train,
        held_out,
        both,
        steps,
    )
    if held_out and not test_rows:
        held_out = replace(held_out, rows=known[held_out.rows])
    fingerprints = rows.fingerprints and rows.fingerprints.take(known[train])
    return replace(run, leaks=suspects, usage=dataset.usage, fingerprints=fingerprints), held_out


def _with_row_numbers(model: Model, numbers: Indices) -> Model:
    """Make the listed exceptions name rows of the file, and not places among the training rows."""
    rules = (
        replace(rule, exception_rows=tuple(int(numbers[n - 1]) + 1 for n in rule.exception_rows))
        for rule in model.rules
    )
    return replace(model, rules=tuple(rules))


def _tested_table(run: Run, held_out: HeldOut | None, rows: Rows, spec: DataSpec) -> pd.DataFrame:
    """Return the tested rows as they were read, with their number and their predictions."""
    if held_out is None:
        raise InputError("No rows are held out, so there are none to save.")
    table, predictor = rows.table.iloc[held_out.rows].reset_index(drop=True), run.predictor
    labels, own = held_out.sample.labels.described, held_out.predictions
    if held_out.refits:  # each fold has rules of its own, so only the predictions can be given
        found = pd.DataFrame(predictor.outcome.results(own.classes, own.expected))
        found = found.assign(**dict(zip(predictor.class_columns(), own.expected.T, strict=False)))
    else:
        long = None if spec.long is None else spec.read(spec.long)
        found = predictor.predictions(table, long, InputWarnings(), False)
        found = found.loc[:, "prediction":]
    name = "prediction" if predictor.model.target.is_number else "probability"
    for baseline, expected in held_out.baselines.items():
        for label, column in zip(labels, expected.T, strict=True):
            found[f"{baseline}_{name}" + f"_{label}" * (len(labels) > 1)] = column
    found.insert(0, "row", rows.numbers[held_out.rows] + 1)
    return table.join(found.rename(columns={name: f"ontokit_{name}" for name in table}))
