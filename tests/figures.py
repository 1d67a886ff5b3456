"""The figures of predictions that are given as arrays."""

import numpy as np

from learner.data.labels import Labels
from ontokit.outcomes.classes import Classes
from ontokit.outcomes.kind import Truth
from ontokit.outcomes.targets import target_of
from ontokit.statistics.sampling import Sampling

OUTCOME = Classes(target_of("ill", ("no", "yes"), ["yes"]), named=True, exhaustive=True)


def truth_of(positive, sampling=None):
    sampling = sampling or Sampling.of(np.arange(len(positive)))
    return Truth(Labels(OUTCOME.target, positive.astype(int), sampling.units), sampling, "yes")


def figures_of(risks, called, positive, sampling=None):
    truth = truth_of(positive, sampling)
    return OUTCOME.with_curves(OUTCOME.measure(truth, risks, called), truth, risks)
