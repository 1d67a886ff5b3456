"""How often the 95% intervals cover a known truth, in synthetic test sets.

    python -m benchmarks.intervals [--draws 2000]

The truth is each figure on 300 times as many patients. A patient's stays share a frailty.
"""

import argparse

import numpy as np
from scipy import sparse
from scipy.special import expit

from ontokit.statistics.estimates import auc, logit_interval, proportion
from ontokit.statistics.regression import calibration_line, odds_ratios
from ontokit.statistics.sampling import Sampling
from ontokit.study.baselines import against_baselines
from tests.figures import OUTCOME, truth_of

FIGURES = ["risk", "AUC", "difference", "odds ratio", "slope", "intercept"]
PATIENTS, PSUS, STRATA = 1_500, 100, 10


def draw(random, design, scale=1):
    """Return which of three rules fire, the outcomes, and the sampling."""
    if design == "survey":
        units = np.repeat(np.arange(PSUS * scale), 30)
    else:
        stays = 1 + random.poisson(2 * (design == "repeated patients"), PATIENTS * scale)
        units = np.repeat(np.arange(PATIENTS * scale), stays)
    shared = random.normal(size=(2, units.max() + 1))[:, units] * (0.4 if design == "survey" else 1)
    rules = shared[0][:, None] + random.normal(size=(len(units), 3)) > [1.2, 0.6, 0]
    positive = random.random(len(units)) < expit(rules @ [1.2, 0.8, 0.5] + 1.2 * shared[1] - 2)
    if design != "survey":
        return rules, positive, Sampling.of(units)
    weights = random.uniform(1, 4, len(units)) * (1 + rules[:, 2])
    return rules, positive, Sampling(weights, units, np.arange(PSUS * scale) % STRATA)


def figures(rules, positive, sampling):
    """Return each figure with the two ends of its interval."""
    risks, worse = expit(rules @ [1, 0.8, 0.3] - 1.6), expit(rules @ [0, 1, 1.1] - 1.6)
    risk = proportion(positive[rules[:, 0]], sampling.take(rules[:, 0]))
    area = auc(risks, positive, sampling.weights)
    truths, theirs = [truth_of(positive, sampling)], {"worse": worse[:, None]}
    gap = against_baselines(OUTCOME, truths, risks[:, None], theirs)["worse"]
    ratio = odds_ratios(sparse.csc_array(rules * 1.0), np.ones(3, bool), positive, sampling)[0]
    return [
        (risk.risk, risk.low, risk.high),
        (area.value, *logit_interval(*area, sampling)),
        (gap.difference, gap.low, gap.high),
        (ratio.estimate, ratio.low, ratio.high),
        *(part[:3] for part in calibration_line(risks, positive, sampling)),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=2_000)
    draws, random = parser.parse_args().draws, np.random.default_rng(0)
    print(f"{'':<18}" + "".join(f"{name:>12}" for name in FIGURES))
    for design in ("independent rows", "repeated patients", "survey"):
        truth = np.array(figures(*draw(random, design, scale=300)))[:, 0]
        found = np.array([figures(*draw(random, design)) for _ in range(draws)])
        covered = ((found[:, :, 1] <= truth) & (truth <= found[:, :, 2])).mean(axis=0)
        print(f"{design:<18}" + "".join(f"{100 * share:>12.1f}" for share in covered), flush=True)


if __name__ == "__main__":
    main()
