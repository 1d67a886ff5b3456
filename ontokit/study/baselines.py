"""What rules must beat: logistic models on comorbidity groups and the plain columns."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from learner.data.examples import Examples, Floats, Indices, Mask
from learner.data.hierarchy import Hierarchy
from learner.data.labels import Labels
from ontokit.dataset.matrix import indicators, plain_columns
from ontokit.mirror import split_node
from ontokit.mirror.groupers import grouper, groups_of
from ontokit.statistics.estimates import auc, has_enough_events, interval, logit_interval
from ontokit.statistics.sampling import Sampling

BASELINES = {"charlson": "Charlson", "elixhauser": "Elixhauser"}
_DIAGNOSES = ("icd9cm", "icd10cm")


@dataclass(frozen=True)
class BaselineResult:
    """With several classes, each figure is the mean over them."""

    auc: float | None = None
    auc_low: float | None = None
    auc_high: float | None = None
    difference: float | None = None
    """The model's AUC less the baseline's, on the same rows. `low` and `high` are its interval."""
    low: float | None = None
    high: float | None = None


def diagnoses(examples: Examples) -> list[str]:
    """Return the attributes that hold ICD diagnoses, which are what the groups are defined on."""
    return [
        attribute.name
        for attribute in examples.schema.attributes
        if attribute.holds_concepts
        and not attribute.first_of
        and any(
            (code := split_node(node)) and code[0] in _DIAGNOSES
            for node in examples.sets(attribute.name).nodes
        )
    ]


def comorbidities(name: str, examples: Examples) -> tuple[list[str], Any]:
    """Return the titles of a baseline's groups, and a sparse matrix of rows by groups."""
    source = grouper(name.upper())
    titles = {group: source.tree.name(group) for group in source.codes.values()}
    found = sparse.csr_array((examples.size, len(titles)), dtype=bool)
    for sets in map(examples.sets, diagnoses(examples)):
        groups = Hierarchy(dict(zip(sets.nodes, groups_of(name.upper(), sets.nodes), strict=True)))
        found = found + indicators(sets, groups, list(titles))
    return list(titles.values()), found


def baseline_columns(name: str, examples: Examples, train: Indices) -> Any:
    blocks = [comorbidities(name, examples)[1], *plain_columns(examples, train)]
    return sparse.hstack(blocks, format="csr", dtype=np.float64)


def fit_baseline(columns: Any, positive: Mask, weights: Floats | None) -> Any:
    """A light ridge penalty keeps a rare group's weight finite."""
    from sklearn.exceptions import ConvergenceWarning  # slow to import
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        shares = None if weights is None else weights / weights.mean()
        return LogisticRegression(max_iter=500, tol=1e-5).fit(columns, positive, shares)


def baseline_risks(
    examples: Examples, labels: Labels, train: Indices, test: Indices
) -> dict[str, Floats]:
    """Fit each baseline on `train`, and return its risks for `test`, by consequents."""
    found, trained = {}, labels.take(train)
    for name in BASELINES if diagnoses(examples) else ():
        columns = baseline_columns(name, examples, train)
        fits = (
            fit_baseline(columns[train], trained.positive(label), trained.weights)
            for label in labels.described
        )
        risks = np.transpose([fit.predict_proba(columns[test])[:, 1] for fit in fits])
        found[name] = risks / risks.sum(axis=1, keepdims=True) if risks.shape[1] > 1 else risks
    return found


def against_baseline(
    ours: Floats, theirs: Floats, positive: Mask, sampling: Sampling
) -> BaselineResult:
    """Compare two matrices of risks, as DeLong's paired test does."""
    means = []
    for risks in (ours, theirs):
        each = [auc(*pair, sampling.weights) for pair in zip(risks.T, positive.T, strict=True)]
        if not (known := [found for found in each if found]):
            return BaselineResult()
        means.append([np.mean(parts, axis=0) for parts in zip(*known, strict=True)])
    (own, own_influence), (base, influence) = means
    gap = float(own - base)
    if not all(has_enough_events(column, sampling) for column in positive.T):
        return BaselineResult(float(base), difference=gap)
    least, most = logit_interval(base, influence, sampling)
    low, high = interval(gap, own_influence - influence, sampling)
    return BaselineResult(float(base), least, most, gap, low, high)
