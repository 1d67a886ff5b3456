"""Describe a fitted study: its training rows, its test, its flow of patients and Table 1."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from learner.data.examples import Examples, Indices
from learner.threads import alongside
from ontokit.events.record import Step
from ontokit.hierarchy import Extraction
from ontokit.mapping import Mapping
from ontokit.predictor.predictor import Predictor
from ontokit.statistics.metric import Count
from ontokit.statistics.sampling import Sampling, repeated
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.fitting import predictions_of
from ontokit.study.provenance import Provenance
from ontokit.study.rarity import Rare, rare_text
from ontokit.study.result import Flow, FlowStep, Run
from ontokit.study.rows import CountedStep, Sample, step
from ontokit.study.table_one import TableOne, table_one
from ontokit.study.testing import HeldOut
from ontokit.study.training import Training, training_figures

# From so many events and other rows on, a weight of two digits cannot tell one of them.
LARGE = 100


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
    rare = rare_text(sample, small)

    def describe() -> tuple[Training, TableOne]:
        table = _table_one(predictor, sample, train, held_out, both, rare)
        return training_figures(outcome, model, trained, bool(small)), table

    own, evaluation = alongside(
        describe, lambda: held_out.evaluate(outcome, model) if held_out else None
    )
    training, table = own
    if evaluation and (provenance.rules or provenance.recalibrated):  # such rules always recur
        rules = tuple(replace(each, recurs=None) for each in evaluation.rules)
        evaluation = replace(evaluation, rules=rules)
    return Run(
        predictor,
        mapping,
        extraction,
        provenance,
        training,
        evaluation,
        Flow(
            _flow(steps),
            _flow([step("Trained on", trained.labels.patients)])[0],
            _flow(held_out.steps if held_out else ()),
            {**outcome.facts(sample.truths()[0])},
        ),
        table,
        rare=rare,
        weights_give_counts=bool(small) and _weights_give_counts(predictor, trained),
    )


def _table_one(
    predictor: Predictor,
    sample: Sample,
    train: Indices,
    held_out: HeldOut | None,
    both: Examples | None,
    rare: Rare,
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
    return table_one(examples, groups, sampling, predictor.model.attributes(), rare.values)


def _flow(steps: Sequence[Step]) -> tuple[FlowStep, ...]:
    """Count the rows that each step leaves out, with the patients whom they belong to."""
    found = []
    for before, own in pairwise((*steps[:1], *steps)):
        # A cohort's record tells only who lost every row.
        patients = max(before.patients - own.patients, 1)
        if isinstance(before, CountedStep) and isinstance(own, CountedStep):
            kept = np.pad(own.rows_each, (0, len(before.rows_each) - len(own.rows_each)))
            patients = int(np.count_nonzero(kept < before.rows_each))
        left_out = Count(max(before.rows - own.rows, 0), patients)
        found.append(FlowStep(own.label, own.patients, Count(own.rows, own.patients), left_out))
    return tuple(found)


def _weights_give_counts(predictor: Predictor, sample: Sample) -> bool:
    """Say whether the model has a weight for each group of rows, and one of those is not large.

    Each prediction is then little else than its group's events over its rows.
    """
    model, rows = predictor.model, np.arange(sample.examples.size)
    expected = predictions_of(model, sample.examples, rows).expected
    levels, group = np.unique(expected @ np.arange(1, expected.shape[1] + 1), return_inverse=True)
    if len(levels) > 1 + (1 if model.scale else sum(bool(term.weight) for term in model.terms)):
        return False
    groups = (
        predictor.outcome.observe(truth.take(rows[group == place]))
        for truth in sample.truths()
        for place in range(len(levels))
    )
    return any(
        min(each.p or 0, each.n or 0) < LARGE
        if each.has_events
        else SmallCells(predictor.min_cell).among(each.rows or 0)
        for each in groups
    )
