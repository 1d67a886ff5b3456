"""Folds that keep each patient's rows together."""

import numpy as np

from learner.data.examples import Indices
from learner.ensemble.logistic import TrainingSet
from learner.ensemble.terms import TermFactory

FOLDS = 5
# Once this many rows of the rarer class have been held out, more folds change little.
ENOUGH_HELD_OUT = 400
# Rules must lower the held-out deviance of the base rate by this much, which chance seldom does.
CHANCE = 3.0


def folds(factory: TermFactory, patients: Indices, seed: int) -> list[TrainingSet]:
    """Return the training side of each fold, or none if a class is too rare to hold any out."""
    positive = factory.encoding.positive
    rare = positive if 2 * positive.sum() <= len(positive) else ~positive
    _, patient = np.unique(patients, return_inverse=True)
    has_rare = np.bincount(patient, rare) > 0
    count = min(FOLDS, int(has_rare.sum()))
    if count < 2:
        return []
    # Dealt like cards, the patients of the rarer class in one run, so that each fold gets some.
    shuffled = np.random.default_rng(seed).permutation(len(has_rare))
    fold = np.empty(len(has_rare), np.intp)
    fold[shuffled[np.argsort(has_rare[shuffled], kind="stable")]] = np.arange(len(fold)) % count
    needed = min(count, -(-count * ENOUGH_HELD_OUT // int(rare.sum())))
    return [TrainingSet(factory, fold[patient] != index) for index in range(needed)]
