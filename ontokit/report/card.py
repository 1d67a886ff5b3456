"""A score as a card that two people add up alike: its items, and what each total predicts."""

from dataclasses import dataclass

import numpy as np

from learner.data.schema import CountUnder
from learner.rules.conditions import Has, HasAny, concepts_of
from learner.rules.links import expected_of
from learner.rules.model import Linear, Model, Rule
from learner.rules.notation import attribute_words, premise_words, value_text
from ontokit.dataset.indices import SECONDARY
from ontokit.mirror.systems import grouper_of
from ontokit.outcomes.kind import OutcomeKind
from ontokit.predictor.code_lookup import code_summary, tested_concepts
from ontokit.predictor.predictor import Predictor
from ontokit.report import words
from ontokit.report.words import Sheet
from ontokit.statistics.metric import MASKED, Metric
from ontokit.study.evaluation import Evaluation
from ontokit.study.totals import possible_totals, steps_of, total_range


@dataclass(frozen=True)
class Item:
    index: int
    """Its place in `model.rules`."""
    words: str
    points: int
    bands: tuple[tuple[str, int], ...] = ()
    """For a number or a count, each band with its points."""


def score_items(model: Model) -> list[Item]:
    """Return a score's items in the card's order: yes/no items by falling points, then bands."""
    items = (_item(index, rule, model) for index, rule in enumerate(model.rules))
    return sorted(items, key=lambda item: (bool(item.bands), -item.points))


def group_codes(predictor: Predictor) -> dict[str, dict[str, list[str]]]:
    """Return the codes of each grouper's group in a score, as ranges by system, by its name."""
    model = predictor.model
    return {
        predictor.concepts[concept].name: code_summary(predictor, attribute, concept)
        for attribute in predictor.encoder.codes
        for concept in tested_concepts(model, attribute)
        if grouper_of(concept)
    }


def _item(index: int, rule: Rule, model: Model) -> Item:
    schema, points = model.schema, rule.points or 0
    if rule.linear and rule.linear.step:
        title = attribute_words(rule.linear.attribute, schema)
        if isinstance(made := schema[rule.linear.attribute].construction, CountUnder):
            under = f" under {schema.hierarchy.name(made.concept)}" if made.concept else ""
            title = f"the number of different codes in {made.attribute}{under}"
        return Item(index, title, points, _bands(rule.linear, points, model))
    text, (condition, *others) = premise_words(rule, schema), rule.every_condition or [None]
    sets = [each.name for each in schema.attributes if each.kind == "set"]
    is_presence = isinstance(condition, HasAny) or (
        isinstance(condition, Has) and condition.present
    )
    # As in a comorbidity index, where a severe form replaces the mild one.
    absent = [each.concept for each in others if isinstance(each, Has) and not each.present]
    is_plain = len(absent) == len(others) and len({c.attribute for c in rule.conditions}) == 1
    is_plain &= not rule.exception
    if condition and is_presence and is_plain and not schema[condition.attribute].path:
        names = " or ".join(map(schema.hierarchy.name, concepts_of(condition)))
        names += "".join(f", without {schema.hierarchy.name(each)}" for each in absent)
        if of_set := schema[condition.attribute].first_of:
            text = f"{names}, listed first in {of_set}"
        elif sets == [condition.attribute] and sets[0].startswith(SECONDARY):
            text = f"{names}, among {sets[0]}"
        elif sets == [condition.attribute]:
            text = names
    return Item(index, text, points)


def _bands(linear: Linear, points: int, model: Model) -> tuple[tuple[str, int], ...]:
    attribute, steps = model.schema[linear.attribute], steps_of(linear)
    is_count = isinstance(attribute.construction, CountUnder) and linear.step == 1

    def start(step: int) -> str:
        return value_text(attribute, round(linear.centre + step * linear.step, 10))

    def band(step: int) -> str:
        if step == steps[-1]:
            return f"{start(step)} or more"
        if step == steps[0] and not (is_count and start(step) == "0"):
            return f"under {start(step + 1)}"
        return start(step) if is_count else f"{start(step)} to under {start(step + 1)}"

    return tuple((band(step), step * points) for step in steps)


def totals_table(
    model: Model, outcome: OutcomeKind, evaluation: Evaluation | None, has_weights: bool
) -> Sheet | None:
    """Return what each total of a score predicts, beside what was observed."""
    if not model.scale:
        return None
    (bias,) = (each.bias for each in model.baselines.values())
    low, high = evaluation.total_range if evaluation else total_range(model)
    seen = {total.points: total.observed for total in evaluation.totals} if evaluation else {}
    form = Metric("", "", is_percent=not model.target.is_number)
    rows, possible = [], possible_totals(model).tolist()
    for total in range(low, high + 1):
        expected = float(expected_of(model.link, np.array(bias + model.scale * total)))
        end = " or less" * (possible[0] < total == low) + " or more" * (
            possible[-1] > total == high
        )
        row = [f"{total}{end}", form.number(expected) if has_weights else MASKED]
        if observed := seen.get(total):
            row += [words.events_text(observed), observed.level.text()]
        rows.append(row + ["none", ""] * (evaluation is not None and not observed))
    source = words.rules_source(evaluation)
    headings = [f"{source} {'rows' if model.target.is_number else 'events'}", "Observed (95% CI)"]
    note = f"The {words.LINEAR_PREDICTORS[model.link]} is {bias:.3g} + {model.scale:.3g} x total. "
    return Sheet(
        f"From total to {outcome.quantity}",
        ["Total", outcome.quantity.capitalize(), *headings * (evaluation is not None)],
        rows,
        note * has_weights + "The first and last rows predict for the total that they name.",
    )
