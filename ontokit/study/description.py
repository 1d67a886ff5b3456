"""Describe a fitted study: its training rows, its test, its flow of patients and Table 1."""

from dataclasses import replace
from itertools import compress

import numpy as np

from learner.data.examples import Examples, Indices
from ontokit.events.record import Step
from ontokit.hierarchy import Extraction
from ontokit.mapping import Mapping
from ontokit.predictor.predictor import Predictor
from ontokit.statistics.metric import Count
from ontokit.statistics.sampling import Sampling, repeated
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.provenance import Provenance
from ontokit.study.result import Flow, Run
from ontokit.study.rows import Sample, step
from ontokit.study.table_one import TableOne, table_one
from ontokit.study.testing import HeldOut
from ontokit.study.training import training_figures


def described(
    predictor: Predictor,
    mapping: Mapping,
    extraction: Extraction | None,
    provenance: Provenance,
    sample: Sample,
    train: Indices,
    held_out: HeldOut | None,
    both: Examples | None,
    steps: tuple[Step, ...],
) -> Run:
    """Return the run. With a test file, `both` has the sample's rows and then those tested."""
    outcome, model, small = predictor.outcome, predictor.model, SmallCells(predictor.min_cell)
    trained = sample if len(train) == sample.examples.size else sample.take(train)
    rare = rare_values(sample, small)
    evaluation = held_out.evaluate(outcome, model) if held_out else None
    if evaluation and (
        provenance.rules or provenance.recalibrated
    ):  # given rules come back by construction
        rules = tuple(replace(each, recurs=None) for each in evaluation.rules)
        evaluation = replace(evaluation, rules=rules)
    return Run(
        predictor,
        mapping,
        extraction,
        provenance,
        training_figures(outcome, model, trained, bool(small)),
        evaluation,
        Flow(
            tuple(replace(each, rows=Count(each.rows, each.patients)) for each in steps),
            step("Trained on", trained.labels.patients),
            held_out.steps if held_out else (),
            {**outcome.facts(sample.truths()[0])},
        ),
        _table_one(predictor, sample, train, held_out, both, rare),
        rare_values=rare,
    )


def _table_one(
    predictor: Predictor,
    sample: Sample,
    train: Indices,
    held_out: HeldOut | None,
    both: Examples | None,
    rare: dict[str, frozenset[str]],
) -> TableOne:
    examples, sampling = both or sample.examples, sample.sampling
    by_outcome = predictor.outcome.table_one_groups(sample.labels)
    is_trained, is_tested = np.zeros((2, examples.size), bool)
    is_trained[train] = True
    if held_out and both:
        own, other = sample.labels, held_out.sample.labels
        more = predictor.outcome.table_one_groups(other)
        by_outcome = {title: np.r_[rows, more[title]] for title, rows in by_outcome.items()}
        patients = np.r_[own.patients, other.patients + own.patients.max() + 1]
        weights = np.r_[sampling.weights, held_out.sample.sampling.weights]
        sampling, is_tested = Sampling(weights, patients, None, repeated(patients)), ~is_trained
    elif held_out and len(train) < examples.size:
        is_tested[held_out.rows] = True
    used = is_trained | is_tested
    groups = {"All": used} | {title: used & rows for title, rows in by_outcome.items()}
    if is_tested.any():
        groups |= {"Training": is_trained, "Held out": is_tested}
    return table_one(examples, groups, sampling, predictor.model.attributes(), rare)


def rare_values(sample: Sample, small: SmallCells) -> dict[str, frozenset[str]]:
    """Return for each nominal attribute the values that too few patients have to be quoted."""
    rare = {}
    for attribute in sample.examples.schema.attributes:
        if attribute.kind == "nominal" and not attribute.construction:
            values, size = sample.examples.values(attribute.name).values, len(attribute.domain)
            held = values[values >= 0].astype(np.int64)
            if (patients := sample.sampling.patients) is not None:
                held = np.unique(patients[values >= 0].astype(np.int64) * size + held) % size
            is_rare = np.bincount(held, minlength=size) < small.fewest_quoted
            rare[attribute.name] = frozenset(compress(attribute.domain, is_rare))
    return rare
