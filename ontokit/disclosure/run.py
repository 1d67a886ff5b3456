"""A run as it may be sent out. Text, pages and tables are written from this, and nothing else."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from learner.rules.conditions import Among, Condition
from learner.rules.model import Model, Rule
from ontokit.disclosure.masking import DIGITS, coarse, masked
from ontokit.statistics.metric import MASKED, Observed
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.result import Run
from ontokit.study.table_one import TableOne

# With fewer terms, each weight is close to a ratio of two counts.
FEW_TERMS = 3


def published(run: Run) -> Run:
    """Return the run with no value that few patients have, and masked by its --min-cell."""
    small = SmallCells(run.predictor.min_cell)
    shown = masked(run, small)
    model = without_rare_values(run.predictor.model, run.rare_values)
    if small:
        model = _with_shown_counts(rounded_model(model), shown)
    table_one = _without_hidden_quartiles(shown.table_one)
    return replace(shown, predictor=replace(run.predictor, model=model), table_one=table_one)


def gives_predictions(shown: Run) -> bool:
    """Say whether a published run's weights may be shown, and so the risks that they give."""
    groups: list[Observed] = [*shown.training.bases.values()]
    groups += shown.training.rules if len(shown.predictor.model.terms) < FEW_TERMS else ()
    return all(each.level.note != MASKED for each in groups)


def rounded_model(model: Model) -> Model:
    """Return a model with none of its training counts, and weights too coarse to give one back."""
    digits = DIGITS + (len(model.terms) >= FEW_TERMS)
    scale = coarse(model.scale or 0, digits)

    def rounded(rule: Rule) -> Rule:
        weight = rule.points * scale if rule.points else coarse(rule.weight, digits)
        linear = rule.linear and replace(rule.linear, spread=coarse(rule.linear.spread))
        return replace(rule, p=0, n=0, q=0, u=0, lifts=(), weight=weight, linear=linear)

    baselines = {
        label: replace(
            each,
            positives=0,
            negatives=0,
            bias=coarse(each.bias, digits),
            emphasis=coarse(each.emphasis),
        )
        for label, each in model.baselines.items()
    }
    return replace(
        model,
        rules=tuple(replace(rounded(rule), exception_rows=()) for rule in model.rules),
        parts=tuple(map(rounded, model.parts)),
        baselines=baselines,
        threshold=coarse(model.threshold, digits),
    )


def _with_shown_counts(model: Model, shown: Run) -> Model:
    """Give the rules the rounded number of their rows, on which importances rest."""
    rows = shown.training.rows or 1
    counted = zip(model.rules, shown.training.rules, strict=True)
    return replace(
        model,
        rules=tuple(replace(rule, n=own.rows or 0) for rule, own in counted),
        baselines={label: replace(b, negatives=rows) for label, b in model.baselines.items()},
    )


def without_rare_values(model: Model, rare: Mapping[str, Collection[str]]) -> Model:
    """Put a number in the place of each rare category, and list no exception's rows."""
    names = {
        (each.name, value): f"(rare value {number})"
        for each in model.schema.attributes
        for number, value in enumerate((v for v in each.domain if v in rare.get(each.name, ())), 1)
    }

    def values(attribute: str, texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(names.get((attribute, text), text) for text in texts)

    def conditions(given: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return tuple(
            Among(c.attribute, values(c.attribute, c.values)) if isinstance(c, Among) else c
            for c in given
        )

    def renamed(rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        return tuple(
            replace(
                rule,
                conditions=conditions(rule.conditions),
                exception=conditions(rule.exception),
                exception_rows=(),
            )
            for rule in rules
        )

    attributes = (replace(a, domain=values(a.name, a.domain)) for a in model.schema.attributes)
    schema = replace(model.schema, attributes=tuple(attributes))
    return replace(model, schema=schema, rules=renamed(model.rules), parts=renamed(model.parts))


def _without_hidden_quartiles(table: TableOne) -> TableOne:
    """The quartiles of a few patients are their own values."""
    rows = (
        replace(
            row,
            cells=tuple(c if c.count is not None else replace(c, quartiles=()) for c in row.cells),
        )
        for row in table.characteristics
    )
    return replace(table, characteristics=tuple(rows))
