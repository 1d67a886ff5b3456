"""What a comparison finds. The field names are those of comparison.json."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from itertools import combinations

import numpy as np
import pandas as pd

from learner.data.hierarchy import Hierarchy
from learner.data.schema import Target
from learner.rules.conditions import concepts_of
from learner.rules.model import Model
from learner.rules.notation import notation
from ontokit.comparison.tasks import METHODS, Contest, FitRunner, FitTask, FoldResult
from ontokit.dataset.ontology import Ontology
from ontokit.disclosure.masking import masked
from ontokit.disclosure.quoting import class_names, without_rare_values, without_typed_values
from ontokit.statistics.metric import Count, Exact, Private
from ontokit.statistics.resampling import Estimate, Resampling
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.provenance import Provenance
from ontokit.study.rule_figures import rule_figures, rule_terms
from ontokit.study.stability import RecurringTerm, recurrences, recurring_terms

_SHARES = ("auc", "f1", "precision", "recall", "brier")


@dataclass(frozen=True)
class RecurringRule:
    """A rule learned from all rows. A count that is masked is None."""

    text: str
    label: str
    rows: Count | None
    p: Count | None
    n: Count | None
    recurs: Exact[int]
    """The splits with a rule of nearly these conditions, at any values of plain attributes."""
    terms: tuple[RecurringTerm, ...]
    q: Private[float | None] = None


@dataclass(frozen=True)
class MethodResult:
    """One method on one outcome."""

    metrics: dict[str, Estimate]
    """Those that at least two splits gave."""
    size: Exact[float]
    """The mean number of rules, of a forest's leaves, or of a regression's terms."""
    conditions: Exact[float | None]
    """The mean number in all the rules together."""
    rules: tuple[RecurringRule, ...]
    splits: Private[dict[str, list[float | None]]] = field(default_factory=dict)
    """Each metric on each split."""
    confusion: Private[list[list[float]]] = field(default_factory=list)
    """For each consequent, true and false positives, then false and true negatives, in a repeat."""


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
    rows: Count | None
    events: dict[str, Count | None]
    """The rows with each class that has rules, by its label."""
    titles: dict[str, str]
    """Those of the metrics, by name. The first two are the headlines."""
    methods: dict[str, MethodResult]
    differences: tuple[Difference, ...]
    fewest_patients: int | None
    """Those on the smallest side of the outcome. If they are masked, so is every metric."""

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
    resampling: Exact[Resampling]
    id: str | None
    """The column that kept each patient's rows together."""
    settings: Exact[dict[str, object]]
    sources: dict[str, str]
    """The release of each vocabulary."""
    provenance: Provenance
    min_cell: Exact[int] = 1

    @property
    def methods(self) -> list[str]:
        return list(self.outcomes[0].methods)

    @property
    def table(self) -> pd.DataFrame:
        rows = []
        for outcome in self.outcomes:
            for method, result in outcome.methods.items():
                row: dict[str, object] = {"outcome": outcome.outcome, "method": method}
                for metric in outcome.titles:
                    figures = astuple(each) if (each := result.metrics.get(metric)) else [None] * 3
                    row |= zip((metric, f"{metric}_low", f"{metric}_high"), figures, strict=True)
                rows.append(row | {"size": result.size, "conditions": result.conditions})
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        return self._summary().to_string(index=False)

    def _repr_html_(self) -> str:
        return self._summary().to_html(index=False)

    def _summary(self) -> pd.DataFrame:
        first, second, *_ = self.outcomes[0].titles
        names = ["outcome", "method", first, f"{first}_low", f"{first}_high", second, "size"]
        return self.table[names].round(3)


def published_comparison(comparison: Comparison) -> Comparison:
    """Return a comparison as it may be sent out."""
    small = SmallCells(comparison.min_cell)
    shown = masked(comparison, small)

    def without_metrics(outcome: OutcomeResult) -> OutcomeResult:
        methods = {name: replace(each, metrics={}) for name, each in outcome.methods.items()}
        return replace(outcome, methods=methods, differences=())

    outcomes = (without_metrics(o) if o.fewest_patients is None else o for o in shown.outcomes)
    provenance = masked(without_typed_values(comparison.provenance, small), small)
    return replace(shown, outcomes=tuple(outcomes), provenance=provenance)


def outcome_name(target: Target) -> str:
    """Return an outcome as --target names it."""
    ((column, value),) = target.consequents[0].terms
    (relation,) = target.consequents[0].relations or ("=",)
    return f"{column}{relation}{value}" if len(target.consequents) == 1 and value else column


def outcome_result(
    runner: FitRunner, index: int, results: Mapping[FitTask, FoldResult], ontology: Ontology
) -> OutcomeResult:
    """Sum up the results of all the methods on one outcome."""
    contest, plan, methods = runner.contests[index], runner.resampling, {}
    for method in (name for name in METHODS if FitTask(index, name, 0) in results):
        splits = [results[FitTask(index, method, split)] for split in range(plan.splits)]
        whole, models = (
            results.get(FitTask(index, method, None)),
            [s.model for s in splits if s.model],
        )
        values = {name: [s.metrics[name].estimate for s in splits] for name in splits[0].metrics}
        estimates = {name: _estimate(name, each, plan, 0)[0] for name, each in values.items()}
        methods[method] = MethodResult(
            {name: each for name, each in estimates.items() if each},
            float(np.mean([each.size for each in splits])),
            float(np.mean([*map(_conditions, models)])) if models else None,
            _rules(whole.model, models, contest, method, ontology) if whole and whole.model else (),
            values,
            (np.sum([each.confusion for each in splits], axis=0) / plan.repeats).tolist(),
        )
    bases = {truth.label: contest.outcome.observe(truth) for truth in contest.sample.truths()}
    names = class_names(contest.outcome.target, contest.rare)
    return OutcomeResult(
        outcome_name(contest.outcome.target),
        contest.sample.sampling.count(),
        {names.get(label, label): base.p for label, base in bases.items() if base.has_events},
        {name: metric.title for name, metric in splits[0].metrics.items()},
        methods,
        tuple(differences_of(methods, plan)),
        contest.outcome.fewest_patients(contest.sample.labels),
    )


def _estimate(
    metric: str, values: Sequence[float | None], plan: Resampling, least: float
) -> tuple[Estimate | None, float | None]:
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return None, None
    estimate, p_value = plan.estimate(known)
    return estimate.within(least, 1) if metric in _SHARES else estimate, p_value


def differences_of(methods: Mapping[str, MethodResult], plan: Resampling) -> Iterator[Difference]:
    """Yield the paired difference of each two methods in each metric."""
    for metric in next(iter(methods.values())).splits:
        for against, method in combinations(methods, 2):
            pairs = zip(
                methods[method].splits[metric], methods[against].splits[metric], strict=True
            )
            gaps = [None if own is None or other is None else own - other for own, other in pairs]
            estimate, p_value = _estimate(metric, gaps, plan, -1)
            if estimate:
                yield Difference(metric, method, against, estimate, p_value)


def _conditions(model: Model) -> int:
    """Count the conditions. Each concept of an `or` counts, and so does a linear term."""
    counts = (max(len(concepts_of(condition)), 1) for condition in model.conditions())
    return sum(counts) + sum(bool(rule.linear) for rule in model.rules)


def _rules(
    model: Model, others: Sequence[Model], contest: Contest, method: str, ontology: Ontology
) -> tuple[RecurringRule, ...]:
    sample, hierarchy = contest.sample, ontology.hierarchy
    counted = model if method == "aq21" else model.with_hierarchy(hierarchy)
    figures = rule_figures(
        contest.outcome, model, sample, rule_terms(counted, sample.examples), False
    )
    model = model.with_hierarchy(Hierarchy({}, {c: ontology.label(c) for c in model.concepts()}))
    model = without_rare_values(model, contest.rare)
    counts = recurrences(model, others, hierarchy)
    return tuple(
        RecurringRule(
            notation(rule, model),
            rule.label,
            own.rows,
            own.p,
            own.n,
            recurs,
            recurring_terms(rule, model.schema, others, hierarchy),
            rule.q,
        )
        for rule, own, recurs in zip(model.rules, figures, counts, strict=True)
        if not rule.linear
    )
