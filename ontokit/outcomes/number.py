"""An outcome that is a number, such as a cost or the days of a stay."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Any, Literal

import numpy as np
import pandas as pd
import scipy
from scipy import sparse

from learner.data.examples import Floats, Indices, Mask
from learner.data.labels import Labels
from learner.data.schema import Target
from ontokit.dataset.missing_codes import missing_codes
from ontokit.dataset.parse_columns import categories, read_quantities
from ontokit.dataset.spec import DataSpec, listed
from ontokit.outcomes.kind import ChanceTest, Figures, OutcomeKind, Truth
from ontokit.statistics.classification import SLOPE_GUIDE
from ontokit.statistics.estimates import Linearised, interval, mean_of
from ontokit.statistics.metric import Metric, Observed, by_name
from ontokit.statistics.regression import ENOUGH_IN_CELL, Coefficient, linear_regression
from ontokit.statistics.sample_size import patients_for_number
from ontokit.statistics.sampling import Z95, distinct
from ontokit.tables import has_column, match_column, match_columns, text_values
from ontokit.tables.checks import stop_unless_accepted

MOST_CLASSES = 10
ENOUGH_PATIENTS = 20
_DECIMALS = 12  # the unit may be a small one
# About the rank correlation that an AUC of 0.6 has with its classes.
USEFUL_CORRELATION = 0.15
# A band such as 10-19, or a label such as 2a, is none.
_NUMBER = re.compile(r"[-+($€£ ]*\.?\d[\d.,' ]*([eE][-+]?\d+)?[ )%$€£]*")
_NAMES_A_CODE = re.compile(
    r"(?i)(^|[\W_])(id|code|cd|drg|icd\d*|dx|diag|diagnosis|cpt|zip|type|class|category|group|"
    r"label|disposition|source|cause|site)[\W_]?\d*$"
)


@dataclass(frozen=True)
class Number(OutcomeKind):
    kind: Literal["number"] = "number"

    methods = ("ensemble", "score")
    quantity = "expected value"
    compared = ("r2", "mae", "rmse", "calibration_slope")

    @property
    def name(self) -> str:
        return self.columns[0]

    def level_words(self, label: str) -> str:
        return f"mean of {label}"

    def read(self, table: pd.DataFrame, patients: Indices) -> Labels:
        values = read_quantities(table[match_column(table, self.name)])
        return Labels(self.target, -np.isnan(values).astype(np.int32), patients, values=values)

    def regression(self, columns: Any, rows: Indices, labels: Labels, label: str) -> Floats:
        from learner.families import link_for  # it loads the compiler
        from learner.regression.ridge import fit_glm

        y = labels.outcomes(label)
        return fit_glm(columns, y, link_for(y), labels.weights, rows=rows).expected(columns)

    def results(self, classes: Indices, expected: Floats) -> dict[str, Any]:
        return {"prediction": expected[:, 0]}

    def observe(self, truth: Truth) -> Observed:
        return Observed(truth.sampling.count(), _mean("mean", "Mean", truth.values, truth))

    def measure(self, truth: Truth, expected: Floats, called: Mask) -> Figures:
        base, errors = self.observe(truth), truth.values - expected
        squared = _mean("rmse", "Root mean squared error", errors**2, truth)
        ends = (squared.estimate, squared.low, squared.high)
        root, low, high = (None if each is None else sqrt(max(each, 0)) for each in ends)
        _, slope = linear_regression(
            np.c_[np.ones(len(errors)), expected], truth.values, truth.sampling
        )
        if not np.ptp(expected):
            slope = Coefficient(note="every row has the same prediction")
        mae = _mean("mae", "Mean absolute error", abs(errors), truth)
        metrics = [
            self.main_metric(truth, self.main_figure(truth, expected), False),
            self.mean_prediction(truth, expected, base),
            replace(mae, guide="in the outcome's own unit", in_subgroups=True),
            replace(squared, estimate=root, low=low, high=high),
            slope.metric("calibration_slope", "Calibration slope", mae.counts, guide=SLOPE_GUIDE),
        ]
        return Figures(by_name(metrics), base)

    def overall(
        self, truths: Sequence[Truth], figures: Sequence[Figures], called: Indices
    ) -> list[Metric]:
        return [figures[0].metrics[name] for name in ("r2", "mae", "rmse")]

    def main_figure(self, truth: Truth, expected: Floats) -> Linearised | None:
        """Return R²: the share of the variance in these rows that the predictions explain."""
        y, weights = truth.values, truth.sampling.weights
        if not np.ptp(y):
            return None
        left = mean_of((y - expected) ** 2, weights)
        whole = mean_of((y - mean_of(y, weights).value) ** 2, weights)
        share = left.value / whole.value
        return Linearised(1 - share, (share * whole.influence - left.influence) / whole.value)

    def main_metric(self, truth: Truth, found: Linearised | None, is_difference: bool) -> Metric:
        metric = _metric("r2", "R²", found, truth)
        return replace(metric, guide="0 is the mean alone, 1 is perfect", in_subgroups=True)

    def effects(self, truth: Truth, terms: Any, binary: Mask) -> list[list[Metric]]:
        columns = sparse.hstack([np.ones((terms.shape[0], 1)), terms])
        _, *found = linear_regression(columns, truth.values, truth.sampling)
        covered = terms.sum(axis=0)
        is_few = binary & (np.minimum(covered, terms.shape[0] - covered) < ENOUGH_IN_CELL)
        found = [
            Coefficient(note="too few rows") if few else c
            for c, few in zip(found, is_few, strict=True)
        ]
        metrics = (each.metric("difference", "Adjusted difference", ()) for each in found)
        return [[replace(each, decimals=_DECIMALS)] for each in metrics]

    def against_chance(self, truth: Truth, expected: Floats) -> ChanceTest:
        """Test Spearman's correlation, whose variance under shuffling is 1 / (n - 1)."""
        ranks = pd.DataFrame({"y": truth.values, "expected": expected}).rank().to_numpy()
        correlation = np.corrcoef(ranks.T)[0, 1] if np.ptp(ranks, axis=0).all() else 0
        error = 1 / sqrt(max(len(ranks) - 1, 1))
        rules_out = bool(correlation + Z95 * error < USEFUL_CORRELATION)
        return ChanceTest(
            float(scipy.special.ndtr(-correlation / error)),
            len(ranks) >= ENOUGH_PATIENTS,
            rules_out,
        )

    def patients_needed(self, base: Observed, terms: int) -> int:
        return patients_for_number(terms)

    def fewest_patients(self, labels: Labels) -> int:
        return distinct(labels.patients) // 2

    def methods_sentences(self, is_tested: bool) -> list[str]:
        return [
            "Performance is given as R², the mean absolute error and the slope of the outcome on "
            "its prediction. Each rule's adjusted difference is from one least squares regression "
            "on all the rules, with sandwich standard errors."
        ] * is_tested


def _mean(name: str, title: str, values: Floats, truth: Truth) -> Metric:
    found = mean_of(values, truth.sampling.weights) if len(values) else None
    mean = replace(_metric(name, title, found, truth), decimals=_DECIMALS)
    is_impossible = mean.low is not None and mean.low < 0 <= values.min()
    return replace(mean, low=0.0) if is_impossible else mean


def _metric(name: str, title: str, found: Linearised | None, truth: Truth) -> Metric:
    rows = truth.sampling.count()
    low, high = interval(*found, truth.sampling, rows.patients) if found else (None, None)
    return Metric(name, title, found.value if found else None, low, high, counts=(rows,))


def number_of(table: pd.DataFrame, targets: Sequence[str], spec: DataSpec | None) -> Number | None:
    """Return the outcome if the one target is a bare column of over ten different numbers."""
    if len(targets) != 1 or not has_column(table, [targets[0].strip()]):
        return None
    if targets[0].strip() not in table and {*"<=>"} & {*targets[0]}:
        return None  # as a pattern, [x > 8] would match a column x
    spec, name = spec or DataSpec(), match_column(table, targets[0].strip())
    classes = [n for each in listed(spec.nominal) for n in match_columns(table, each)]
    texts = categories(*text_values(table[name]))
    numbers = [text for text in texts if _NUMBER.fullmatch(text)]
    if name in (*classes, *spec.orders()) or len(numbers) <= max(MOST_CLASSES, len(texts) / 2):
        return None
    mend = f"For a class of each, write --target '{name}=*'; for one of them, {name}={numbers[0]}."
    outcome = Number(Target.number(name))
    values = outcome.read(table, np.arange(len(table))).outcomes(name)
    if codes := ",".join(f"{code:g}" for code in missing_codes(values)):
        cause = f"In {name}, {codes} may stand for a missing value. If so, give --missing={codes}."
        stop_unless_accepted("missing-codes", cause, spec.accept)
    if sign := _sign_of_codes(name, numbers, values[~np.isnan(values)]):
        cause = f"{name} seems to hold codes: {sign}. {mend}"
        stop_unless_accepted("coded-outcome", cause, spec.accept)
    return outcome


def _sign_of_codes(name: str, texts: Sequence[str], values: Floats) -> str | None:
    """Say why these numbers look like codes or labels, if they do."""
    distinct_values = np.unique(values)
    if padded := [text for text in texts if re.match(r"0\d", text)]:
        return f"{padded[0]} starts with a zero"
    if _NAMES_A_CODE.search(name):
        return "its name says so"
    if (values != values.round()).any():
        return None
    if len(distinct_values) == len(values) > 50 and np.median(np.diff(distinct_values)) == 1:
        return "it numbers the rows"
    # A few whole numbers, each common, far apart and unevenly spaced, measure nothing.
    gaps, counts = np.diff(distinct_values), np.unique(values, return_counts=True)[1]
    is_uneven = np.median(gaps) > 1 and np.gcd.reduce(gaps.astype(np.int64)) == 1
    if is_uneven and np.median(counts) >= 10:
        return f"it has only {len(distinct_values)} whole numbers, with uneven gaps"
    return None
