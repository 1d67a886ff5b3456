"""What drives a model: its importances and interactions, as the page shows them."""

from dataclasses import replace

from learner.rules import importance
from learner.rules.conditions import Between
from learner.rules.model import Model
from learner.rules.notation import condition_words
from ontokit.disclosure.training import Training
from ontokit.report import plots
from ontokit.report.html import Json

MOST_LISTED = 200


def drivers(model: Model, training: Training) -> Json:
    """Importances are percentages of the top rule's. A rule that is masked adds nothing to them."""
    kept = [finding for finding in training.findings if finding.weight]
    rules = tuple(replace(model.rules[f.number - 1], weight=f.weight or 0) for f in kept)
    parts = (replace(p, weight=w) for p, w in zip(model.parts, training.parts, strict=True) if w)
    model, schema = replace(model, rules=rules, parts=tuple(parts)), model.schema
    features = [item for item in importance.feature_importances(model).items() if item[1]]
    if not features:
        return {}
    attributes = [(f.words(schema), value) for f, value in features if f.concept is None]
    concepts = [
        (
            schema.hierarchy.name(f.concept)
            + ", first-listed" * bool(schema[f.attribute].first_of),
            value,
        )
        for f, value in features
        if f.concept
    ]
    importances = importance.rule_importances(model)
    top = max(importances, default=0) or 1

    def stretch(each: importance.Range) -> str:
        words = condition_words(Between(each.attribute, each.low, each.high), schema)
        return f"each step, where {words}" if each.linear else words

    def effect(each: importance.Range) -> str:
        """A range that is half a rule has no effect of its own."""
        if all(len(model.rules[index].every_condition) > 1 for index in each.rules):
            return "only as part of longer rules"
        return f"{'raises' if each.raises else 'lowers'} the model's risk of {each.label}"

    def row(each: importance.Pair | importance.Range, **words: object) -> Json:
        numbers = [kept[index].number for index in each.rules]
        return {"importance": 100 * each.importance / top, "rules": numbers, **words}

    return {
        "rules": {f.number: 100 * v / top for f, v in zip(kept, importances, strict=True)},
        "attributes": plots.bar_plot(attributes),
        "concepts": plots.bar_plot(concepts) if concepts else None,
        "pairs": [
            row(p, one=p.one.words(schema), other=p.other.words(schema))
            for p in importance.pairs(model)[:MOST_LISTED]
        ],
        "ranges": [
            row(r, words=stretch(r), effect=effect(r))
            for r in importance.ranges(model)[:MOST_LISTED]
        ],
    }
