"""Learn a model from a sample, and test it beside the baselines."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from learner.data.examples import Floats, Indices, Mask
from learner.progress import log, progress_bar, quiet
from learner.rules.model import Model
from learner.threads import alongside
from ontokit.events.record import Step
from ontokit.outcomes.kind import OutcomeKind
from ontokit.study.curves import incidence_curves
from ontokit.study.evaluation import Evaluation, evaluate_predictions
from ontokit.study.fitting import Fitter, Fold, Predictions, Trial, pooled, predictions_of
from ontokit.study.rows import Sample, step
from ontokit.study.rule_figures import rule_figures, rule_terms
from ontokit.study.splits import NEW_PATIENTS, of_new_patients
from ontokit.study.stability import recurrences
from ontokit.study.totals import total_figures


@dataclass(frozen=True)
class HeldOut:
    """The rows that tested a model, and what was predicted for them."""

    sample: Sample
    rows: Indices
    """Their places in the table that they came from."""
    predictions: Predictions
    baselines: dict[str, Floats] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    refits: Sequence[Model] = ()
    """The folds' models, if the predictions are out of fold."""

    def evaluate(self, outcome: OutcomeKind, model: Model) -> Evaluation:
        """Measure the predictions, and the model's own rules and totals on the same rows."""
        labels = outcome.to_measure(self.sample.labels, lambda: self.predictions.expected)
        sample = replace(self.sample, labels=labels)
        found = evaluate_predictions(outcome, model, sample, self.predictions, self.baselines)
        terms = rule_terms(model, sample.examples)
        rules = rule_figures(outcome, model, sample, terms)
        if self.refits:
            counts = recurrences(model, self.refits, sample.examples.schema.hierarchy)
            shares = (count / len(self.refits) for count in counts)
            rules = tuple(replace(r, recurs=s) for r, s in zip(rules, shares, strict=True))
        truth, expected = sample.truths()[0], self.predictions.expected[:, 0]
        if model.scale:
            ends, totals = total_figures(outcome, model, truth, terms)
            found = replace(found, totals=totals, total_range=ends)
        curves = incidence_curves(outcome, model, truth, terms, expected, bool(self.refits))
        return replace(found, rules=rules, incidence=curves, folds=len(self.refits) or None)


def learn_and_test(
    outcome: OutcomeKind,
    sample: Sample,
    held: Sequence[Mask],
    fitter: Fitter,
    baselines: Mapping[str, Fitter],
) -> tuple[Model, Indices, HeldOut | None]:
    """Return the model, its training rows, and its test on the `held` rows.

    One part is held out of the model. Several are folds: the model then learns from all rows.
    """
    patients, is_crossed = sample.labels.patients, len(held) > 1
    folds = [sample.fold(outcome, part) for part in held]
    steps = [] if is_crossed else [step("Held out", patients[folds[0].test])]
    if not is_crossed and (seen := np.isin(patients[held[0]], patients[~held[0]])).any():
        folds = [replace(folds[0], test=folds[0].test[of_new_patients(seen, "--split")])]
        steps.append(step(NEW_PATIENTS, patients[folds[0].test]))
    final = sample.fold(outcome, np.zeros(len(patients), bool)) if is_crossed else folds[0]
    log.debug(f"Learning from {len(final.train):,} rows.")
    rows = np.sort(np.concatenate([fold.test for fold in folds]))

    def baseline(own: Fitter) -> Floats:
        return pooled(folds, [*map(own, folds)]).expected

    trial, theirs = alongside(
        lambda: fitter(final), lambda: {name: baseline(each) for name, each in baselines.items()}
    )
    assert trial.model
    if not len(rows):
        return trial.model, final.train, None
    trials = _refits(fitter, folds) if is_crossed else [trial]
    refits = [each.model for each in trials if each.model and is_crossed]
    test = HeldOut(sample.take(rows), rows, pooled(folds, trials), theirs, tuple(steps), refits)
    return trial.model, final.train, test


def applied(model: Model, sample: Sample, rows: Indices, flexible: bool = False) -> HeldOut:
    """Return the test of a finished model on a sample, whose places in its table are `rows`."""
    examples = sample.examples
    return HeldOut(
        sample, rows, predictions_of(model, examples, np.arange(examples.size), flexible)
    )


def _refits(fitter: Fitter, folds: Sequence[Fold]) -> list[Trial]:
    trials = []
    with progress_bar("Cross-validating", len(folds), "fold") as bar, quiet(logging.ERROR):
        for fold in folds:
            trials.append(fitter(fold))
            bar.update()
    return trials
