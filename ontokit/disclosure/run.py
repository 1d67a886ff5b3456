"""A run as it may be sent out. Text, pages and tables are written from this, and nothing else."""

from dataclasses import replace

from learner.coverage.binning import roundest
from learner.rules.model import Linear, Model, Rule
from ontokit.disclosure.masking import DIGITS, coarse, masked
from ontokit.disclosure.quoting import without_rare_groups, without_rare_text, without_rare_values
from ontokit.predictor.predictor import Predictor
from ontokit.statistics.metric import MASKED, Observed
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.evaluation import Evaluation
from ontokit.study.rarity import Rare
from ontokit.study.result import Run
from ontokit.study.table_one import TableOne

# With fewer terms, each weight is close to a ratio of two counts.
FEW_TERMS = 3


def published(run: Run) -> Run:
    """Return the run with no text that few patients have, and masked by its --min-cell."""
    small = SmallCells(run.predictor.min_cell)
    shown = masked(without_rare_text(run, small), small)
    if not small:
        return shown
    model = _with_shown_counts(rounded_model(shown.predictor.model), shown)
    encoder, entries = shown.predictor.encoder, shown.mapping.entries
    # The ends of a number's range are two patients' own values.
    profiles = {name: replace(p, low=None, high=None) for name, p in encoder.profiles.items()}
    entries = tuple(each._replace(cells=small.count(each.cells) or 0) for each in entries)
    return replace(
        shown,
        predictor=replace(
            shown.predictor, model=model, encoder=replace(encoder, profiles=profiles)
        ),
        mapping=replace(shown.mapping, entries=entries),
        table_one=_without_hidden_quartiles(shown.table_one),
    )


def published_test(predictor: Predictor, evaluation: Evaluation) -> tuple[Predictor, Evaluation]:
    """Return a saved model and its figures on a table, as `test` prints them."""
    small, rare = SmallCells(predictor.min_cell), evaluation.rare or Rare()
    if not small:
        return predictor, evaluation
    model = rounded_model(without_rare_values(predictor.model, rare))
    evaluation = without_rare_groups(evaluation, predictor.model.target, rare, small)
    return replace(predictor, model=model), masked(evaluation, small)


def gives_predictions(shown: Run) -> bool:
    """Say whether a published run's weights may be shown, and so the risks that they give."""
    groups: list[Observed] = [*shown.training.bases.values()]
    groups += shown.training.rules if len(shown.predictor.model.terms) < FEW_TERMS else ()
    return not shown.weights_give_counts and all(each.level.note != MASKED for each in groups)


def rounded_model(model: Model) -> Model:
    """Return a model with none of its training counts, and weights too coarse to give one back."""
    digits = DIGITS + (len(model.terms) >= FEW_TERMS)
    scale = coarse(model.scale or 0, digits)

    def rounded(rule: Rule) -> Rule:
        weight = rule.points * scale if rule.points else coarse(rule.weight, digits)
        linear = rule.linear and _rounded_linear(rule.linear)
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
        rules=tuple(map(rounded, model.rules)),
        parts=tuple(map(rounded, model.parts)),
        baselines=baselines,
        threshold=coarse(model.threshold, digits),
    )


def _rounded_linear(linear: Linear) -> Linear:
    """Round a linear term's bounds and centre, which may be single patients' own values."""
    slack = 0 if linear.step else (linear.high - linear.low) / 100
    low, high, centre = (
        roundest(each - slack, each + slack) if slack else each
        for each in (linear.low, linear.high, linear.centre)
    )
    return Linear(linear.attribute, low, high, centre, coarse(linear.spread), linear.step)


def _with_shown_counts(model: Model, shown: Run) -> Model:
    """Give the rules the rounded number of their rows, on which importances rest."""
    rows = shown.training.rows or 1
    counted = zip(model.rules, shown.training.rules, strict=True)
    return replace(
        model,
        rules=tuple(replace(rule, n=own.rows or 0) for rule, own in counted),
        baselines={label: replace(b, negatives=rows) for label, b in model.baselines.items()},
    )


def _without_hidden_quartiles(table: TableOne) -> TableOne:
    """Drop the quartiles of cells whose count is masked: they would be patients' own values."""
    rows = (
        replace(
            row,
            cells=tuple(c if c.count is not None else replace(c, quartiles=()) for c in row.cells),
        )
        for row in table.characteristics
    )
    return replace(table, characteristics=tuple(rows))
