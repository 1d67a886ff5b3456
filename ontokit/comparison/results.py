"""What a comparison finds. The field names are those of comparison.json."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from learner.rules.conditions import concepts_of
from learner.rules.model import Model
from ontokit.comparison.stability import RecurringRule, recurring_rules
from ontokit.comparison.tasks import METRICS, FoldResult
from ontokit.dataset.ontology import Ontology
from ontokit.statistics.resampling import Estimate, Resampling
from ontokit.study.provenance import Provenance

_SUMMARY = ["outcome", "method", "auc", "auc_low", "auc_high", "f1", "size"]


@dataclass(frozen=True)
class MethodResult:
    """One method on one outcome. A metric that is masked is left out."""

    metrics: dict[str, Estimate]
    splits: dict[str, list[float]]
    """Each metric on each split."""
    confusion: list[list[float]]
    """For each consequent, true and false positives, then false and true negatives, in a repeat."""
    size: float
    """The mean number of rules, of a forest's leaves, or of a regression's terms."""
    conditions: float | None
    """The mean number in all the rules together."""
    rules: tuple[RecurringRule, ...]


@dataclass(frozen=True)
class Difference:
    """A metric of `method` less that of `against`, paired by split."""

    metric: str
    method: str
    against: str
    estimate: Estimate
    p_value: float | None

    def reversed(self) -> "Difference":
        mean, low, high = self.estimate.mean, self.estimate.low, self.estimate.high
        turned = Estimate(0 - mean, 0 - high, 0 - low)
        return replace(self, method=self.against, against=self.method, estimate=turned)

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out 0."""
        return self.p_value is not None and self.p_value < 0.05


@dataclass(frozen=True)
class OutcomeResult:
    """All the methods on one outcome."""

    outcome: str
    rows: int
    events: dict[str, int] | None
    """The rows of each consequent, by its label. None if they are masked."""
    methods: dict[str, MethodResult]
    differences: tuple[Difference, ...]

    def difference(self, metric: str, method: str, against: str) -> Difference | None:
        for found in self.differences:
            if found.metric == metric and {found.method, found.against} == {method, against}:
                return found if found.method == method else found.reversed()
        return None


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` returns. Its fields are the keys of comparison.json.

    Attributes
    ----------
    table : DataFrame
        A row for each outcome and method, with each metric and its 95% interval.
    methods : list of str
        The methods that ran.
    outcomes : tuple
        For each outcome, its `methods` by name and their paired `differences`.
    """

    outcomes: tuple[OutcomeResult, ...]
    resampling: Resampling
    id: str | None
    """The column that kept each patient's rows together."""
    settings: dict[str, object]
    sources: dict[str, str]
    """The release of each vocabulary."""
    provenance: Provenance
    min_cell: int = 1

    @property
    def methods(self) -> list[str]:
        return list(self.outcomes[0].methods)

    @property
    def table(self) -> pd.DataFrame:
        rows = []
        for outcome in self.outcomes:
            for method, result in outcome.methods.items():
                row: dict[str, object] = {"outcome": outcome.outcome, "method": method}
                for metric in METRICS:
                    figures = astuple(each) if (each := result.metrics.get(metric)) else [None] * 3
                    row |= zip((metric, f"{metric}_low", f"{metric}_high"), figures, strict=True)
                rows.append(row | {"size": result.size, "conditions": result.conditions})
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        return self.table[_SUMMARY].round(3).to_string(index=False)

    def _repr_html_(self) -> str:
        return self.table[_SUMMARY].round(3).to_html(index=False)


def method_result(
    results: Sequence[FoldResult], whole: FoldResult | None, plan: Resampling, ontology: Ontology
) -> MethodResult:
    """Sum up a method's `results` on the splits. `whole` is its fit to every row, if it has one."""
    splits = {name: [result.metrics[name] for result in results] for name in METRICS}
    models = [result.model for result in results if result.model]
    return MethodResult(
        {name: plan.estimate(values)[0].within(0, 1) for name, values in splits.items()},
        splits,
        (np.sum([result.confusion for result in results], axis=0) / plan.repeats).tolist(),
        float(np.mean([result.size for result in results])),
        float(np.mean([_conditions(model) for model in models])) if models else None,
        recurring_rules(whole.model, models, ontology) if whole and whole.model else (),
    )


def _conditions(model: Model) -> int:
    """Each concept of an `or` counts, and so does a linear term."""
    counts = (max(len(concepts_of(condition)), 1) for condition in model.conditions())
    return sum(counts) + sum(bool(rule.linear) for rule in model.rules)


def differences_of(methods: Mapping[str, MethodResult], plan: Resampling) -> tuple[Difference, ...]:
    found = []
    for metric in METRICS:
        for against, method in combinations(methods, 2):
            gaps = np.subtract(methods[method].splits[metric], methods[against].splits[metric])
            estimate, p_value = plan.estimate(gaps.tolist())
            found.append(Difference(metric, method, against, estimate.within(-1, 1), p_value))
    return tuple(found)
