"""Synthetic follow-up with competing death and heavy censoring, whose true risks are known."""

import numpy as np
import pandas as pd

from ontokit.statistics.survival.follow_up import FollowUp

STATUSES = np.array(["alive", "stroke", "died"])


def simulated(rows, censoring="independent", seed=0, shapes=(1, 1), death=0.15):
    """Return a table with `years` and `status`. `would` says who has a stroke within one year.

    The drug has no effect, and only late entrants get it. `shapes` are Weibull's, for each cause.
    """
    random = np.random.default_rng(seed)
    old, ill, entry = random.random(rows) < 0.4, random.random(rows) < 0.2, random.random(rows)
    drug = (entry > 0.6) & (random.random(rows) < 0.7)
    rates = 0.2 * np.exp(0.7 * old + 1.2 * ill), death * np.exp(1.6 * old) + 1e-12
    stroke, died = (
        (random.exponential(size=rows) / rate) ** (1 / (shape(ill) if callable(shape) else shape))
        for rate, shape in zip(rates, shapes, strict=True)
    )
    left = {
        "independent": random.exponential(size=rows),
        "age": random.exponential(size=rows) / np.where(old, 0.3, 2),
        "entry": np.minimum(1.6 * (1 - entry), 3 * random.exponential(size=rows)),
    }[censoring]
    times = np.array([left, stroke, died])
    table = {"old": old, "ill": ill, "drug": drug, "would": stroke < np.minimum(died, 1)}
    return pd.DataFrame(table | {"years": times.min(0), "status": STATUSES[times.argmin(0)]})


def true_risks(table):
    """Return each row's risk of a stroke within one year, for the default shapes and death."""
    old, ill = table.old.to_numpy(), table.ill.to_numpy()
    stroke, death = 0.2 * np.exp(0.7 * old + 1.2 * ill), 0.15 * np.exp(1.6 * old)
    return stroke / (stroke + death) * (1 - np.exp(-stroke - death))


def follow_up_of(table, horizon=1.0):
    status = (table.status.to_numpy()[:, None] == STATUSES).argmax(axis=1)
    return FollowUp(table.years.to_numpy(), status, horizon)


def tied(rows=300, seed=0):
    """Return a table and its follow-up, in whole tenths of a year so that many times are equal."""
    table = simulated(rows, seed=seed)
    table["years"] = np.floor(table.years * 10)
    return table, follow_up_of(table, horizon=10)
