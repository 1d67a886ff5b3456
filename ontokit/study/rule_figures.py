"""What was observed among the rows of each rule."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from learner.data.examples import Examples
from learner.rules.model import Model
from learner.rules.prediction import term_columns
from learner.threads import chunks, parallel
from ontokit.outcomes.kind import OutcomeKind, Truth
from ontokit.statistics.metric import Count, Exact, Metric, Observed, by_name
from ontokit.study.fitting import CHUNK_ROWS
from ontokit.study.rows import Sample


@dataclass(frozen=True)
class RuleFigures(Observed):
    """The rows on which a rule fires. A linear term has none."""

    effects: Mapping[str, Metric] = field(default_factory=dict)
    """Such as its odds ratio. Each also reads as an attribute."""
    by_class: tuple[Count | None, ...] = ()
    recurs: Exact[float | None] = None
    """The share of a cross-validation's refits in which it, or a near concept, comes back."""

    def __getattr__(self, name: str) -> Metric:
        effects: Mapping[str, Metric] = vars(self).get("effects", {})
        if name not in effects:
            raise AttributeError(f"This rule has no figure {name!r}")
        return effects[name]

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            **self.effects,
            "by_class": self.by_class,
            "recurs": self.recurs,
        }


def rule_terms(model: Model, examples: Examples) -> Any:
    """Return a sparse matrix of rows by rules: whether each fires, or a linear term's value."""
    examples = examples.under(model.schema)

    def part(rows: slice) -> Any:
        columns = [*term_columns(model.rules, examples.take(rows))]
        fired = [np.flatnonzero(column) for column in columns]
        values = np.concatenate([[], *map(np.take, columns, fired)])
        indices = np.concatenate([np.zeros(0, np.intp), *fired]).astype(np.int32)
        starts = np.cumsum([0, *map(len, fired)], dtype=np.int32)
        return sparse.csc_array((values, indices, starts), (rows.stop - rows.start, len(fired)))

    return sparse.vstack(parallel(part, chunks(examples.size, CHUNK_ROWS)), format="csc")


def rule_figures(
    outcome: OutcomeKind, model: Model, sample: Sample, terms: Any, with_effects: bool = True
) -> tuple[RuleFigures, ...]:
    """Return each rule's rows and, `with_effects`, what it adds to the others of its class."""
    found = {}
    for truth in sample.truths():
        own = [index for index, rule in enumerate(model.rules) if rule.label == truth.label]
        binary = np.array([not model.rules[index].linear for index in own], bool)
        effects = outcome.effects(truth, terms[:, own], binary) if own and with_effects else []
        base = outcome.observe(truth) if effects else None
        for place, index in enumerate(own):
            covered = truth.take(terms[:, [index]].indices[: None if binary[place] else 0])
            observed = outcome.observe(covered)
            cells = _cells(observed, base) if base else ()
            metrics = [replace(each, counts=cells) for each in effects[place]] if effects else []
            found[index] = RuleFigures(
                **vars(observed), effects=by_name(metrics), by_class=class_counts(covered)
            )
    return tuple(found[index] for index in range(len(model.rules)))


def _cells(part: Observed, whole: Observed) -> tuple[Count, ...]:
    """Return the counts of a rule's table: its own, and those that it leaves."""
    pairs = ((part.rows, whole.rows), (part.p, whole.p), (part.n, whole.n))
    known = [(own, every) for own, every in pairs if own is not None and every is not None]
    left = (Count(every - own, every.patients - own.patients) for own, every in known)
    return (*(own for own, _ in known), *left)


def class_counts(truth: Truth) -> tuple[Count, ...]:
    """Count the rows in each class that has rules, and then in any other."""
    labels = truth.labels
    order = dict.fromkeys([*labels.described, *labels.target.classes])
    return tuple(truth.sampling.count(labels.positive(c)) for c in order if labels.target.classes)
