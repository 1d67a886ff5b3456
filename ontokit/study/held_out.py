"""Test a fitted model beside the baselines, on rows of its own table or of another."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from learner.data.examples import Column, Examples, Floats, Indices, Sets, Values
from learner.data.labels import Labels
from learner.errors import InputError
from learner.progress import log, quiet
from ontokit.dataset.build import Dataset
from ontokit.dataset.spec import DataSpec, Table
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.events.record import Step
from ontokit.predictor.code_lookup import with_system
from ontokit.predictor.predictor import Predictor
from ontokit.study.baselines import baseline_risks
from ontokit.study.evaluation import Evaluation, evaluate_sample
from ontokit.study.provenance import Provenance, data_hash
from ontokit.study.rows import Rows, Sample, known_rows, select_rows, step, with_rows
from ontokit.study.table_one import TableOne, table_one
from ontokit.study.validation import NEW_PATIENTS, of_new_patients
from ontokit.tables import has_column

KNOWN_OUTCOME = "With a known outcome"


@dataclass(frozen=True)
class Tested:
    table_one: TableOne
    evaluation: Evaluation | None = None
    steps: tuple[Step, ...] = ()
    rows: Rows | None = None
    held: Indices = field(default_factory=lambda: np.zeros(0, np.intp))
    """The `rows` that were tested on."""
    baselines: dict[str, Floats] = field(default_factory=dict)

    def saved(self, predictor: Predictor, spec: DataSpec) -> pd.DataFrame:
        """Return the held-out rows as they were read, with their number and their predictions."""
        if self.rows is None:
            raise InputError("No rows are held out, so there are none to save.")
        table = self.rows.table.iloc[self.held].reset_index(drop=True)
        long = None if spec.long is None else spec.read(spec.long)
        found = predictor.predictions(table, long, InputWarnings(), False)
        keys = {codes.group.key for codes in predictor.encoder.codes.values()} | {
            predictor.encoder.id
        }
        found = found.drop(columns=[name for name in found if name in keys])
        described = [consequent.label for consequent in predictor.model.target.consequents]
        for name, risks in self.baselines.items():
            for label, column in zip(described, risks.T, strict=True):
                found[f"{name}_probability" + f"_{label}" * (len(described) > 1)] = column
        found.insert(0, "row", self.rows.numbers[self.held] + 1)
        return table.join(found.rename(columns={name: f"ontokit_{name}" for name in table}))


def from_same_table(
    predictor: Predictor, rows: Rows, sample: Sample, train: Indices, held: Indices
) -> Tested:
    examples, labels = sample.examples, sample.labels
    if not len(held):
        return Tested(_table_one(predictor, examples, labels, train, held))
    steps = [step("Held out", labels.patients[held])]
    trained_on = np.isin(labels.patients[held], labels.patients[train])
    if trained_on.any():
        held = held[of_new_patients(trained_on, "--split")]
        steps.append(step(NEW_PATIENTS, labels.patients[held]))
    baselines = baseline_risks(examples, labels, train, held)
    evaluation = evaluate_sample(predictor.model, sample.take(held), baselines=baselines)
    return Tested(
        _table_one(predictor, examples, labels, train, held),
        evaluation,
        tuple(steps),
        rows,
        held,
        baselines,
    )


def from_file(
    predictor: Predictor, dataset: Dataset, training: Sample, rows: Rows, spec: DataSpec
) -> Tested:
    long = None if spec.long is None else spec.read(spec.long)
    sample, known = sample_for(predictor, rows, long, spec)
    steps = rows.steps + (step(KNOWN_OUTCOME, rows.patients[known]),) * (
        len(known) < len(rows.table)
    )
    examples, labels = training.examples, training.labels
    train, held, baselines = np.arange(examples.size), known[:0], {}
    try:
        with quiet():
            others = dataset.encoder.examples(examples.schema, rows.table, long, InputWarnings())
    except InputError as error:
        log.warning(f"The baselines, and the test file's part of Table 1, are left out: {error}")
    else:
        examples = _stacked(examples, others.take(known))
        labels, held = _stacked_labels(labels, sample.labels), np.arange(len(train), examples.size)
        baselines = baseline_risks(examples, labels, train, held)
    evaluation = evaluate_sample(predictor.model, sample, baselines=baselines)
    return Tested(
        _table_one(predictor, examples, labels, train, held),
        evaluation,
        steps,
        rows,
        known,
        baselines,
    )


def evaluate_saved(
    predictor: Predictor,
    training: Provenance | None,
    data: Table,
    spec: DataSpec,
    system: str | None,
    flexible: bool,
) -> Evaluation:
    """Test a model on a table, which is read as the model says."""
    predictor = with_system(predictor, system)
    encoder = predictor.encoder
    spec, table = replace(spec, id=encoder.id), with_rows(encoder.read(data, spec.encoding), data)
    design = {
        role: name
        for role in ("weights", "strata", "psu")
        if training and (name := training.columns.get(role))
    }
    if design and not (spec.weights or spec.strata or spec.psu):
        if all(has_column(table, [name]) for name in design.values()):
            log.info(f"Using the survey's design of the run: {', '.join(design.values())}.")
            spec = replace(spec, **design)
        else:
            log.warning(
                "The run had a survey's design, and this table lacks its columns. "
                "The figures are unweighted."
            )
    long = None if spec.long is None else encoder.read(spec.long, spec.encoding)
    sample, _ = sample_for(predictor, select_rows(table, spec), long, spec)
    evaluation = evaluate_sample(predictor.model, sample, flexible=flexible)
    return replace(
        evaluation, trained_on=training is not None and data_hash(data, table) == training.sha256
    )


def sample_for(
    predictor: Predictor, rows: Rows, long: pd.DataFrame | None, spec: DataSpec
) -> tuple[Sample, Indices]:
    """Read rows as a model does. Return those with a known outcome, and which they are."""
    warnings = InputWarnings()
    sample = rows.sample(predictor.examples(rows.table, long, warnings), predictor.outcome, spec)
    known = known_rows(sample.labels.classes)
    warnings.warn()
    return sample.take(known), known


def _table_one(
    predictor: Predictor, examples: Examples, labels: Labels, train: Indices, held: Indices
) -> TableOne:
    trained, tested = np.zeros((2, examples.size), bool)
    trained[train], tested[held] = True, True
    used = trained | tested
    name = " and ".join(predictor.outcome.columns)
    groups = {"All": used}
    for label in labels.target.classes:
        groups[label if name in label else f"{name}: {label}"] = used & labels.positive(label)
    if len(held):
        groups |= {"Training": trained, "Held out": tested}
    return table_one(examples, groups, labels.weights, predictor.model.attributes())


def _stacked(one: Examples, other: Examples) -> Examples:
    columns: dict[str, Column] = {}
    for name, column in one.columns.items():
        state = np.r_[column.state, other[name].state]
        if isinstance(column, Sets):
            more = other.sets(name)
            present = sparse.csr_array(sparse.block_diag([column.present, more.present]))
            columns[name] = Sets([*column.nodes, *more.nodes], present, state)
        else:
            columns[name] = Values(np.r_[column.values, other.values(name).values], state)
    return Examples(one.schema, columns, one.size + other.size)


def _stacked_labels(one: Labels, other: Labels) -> Labels:
    patients = np.r_[one.patients, other.patients + one.patients.max() + 1]
    both = replace(one, classes=np.r_[one.classes, other.classes], patients=patients)
    if one.weights is None and other.weights is None:
        return both
    weights = [
        np.ones(len(each.classes)) if each.weights is None else each.weights
        for each in (one, other)
    ]
    return replace(both, weights=np.concatenate(weights))
