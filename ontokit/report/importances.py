"""What drives a model: its importances and interactions, as the page shows them."""

from learner.rules import importance
from learner.rules.conditions import Between
from learner.rules.model import Model
from learner.rules.notation import condition_words
from ontokit.outcomes.kind import OutcomeKind
from ontokit.report import plots
from ontokit.report.html import Json

MOST_LISTED = 200


def drivers(model: Model, outcome: OutcomeKind) -> Json:
    """Return the importances of rules, attributes and pairs, as percentages of the top rule's."""
    schema = model.schema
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
        """Say what the range does. One that is only part of its rules has no effect alone."""
        if all(len(model.rules[index].every_condition) > 1 for index in each.rules):
            return "only as part of longer rules"
        return f"{'raises' if each.raises else 'lowers'} the {outcome.level_words(each.label)}"

    def row(each: importance.Pair | importance.Range, **words: object) -> Json:
        numbers = [index + 1 for index in each.rules]
        return {"importance": 100 * each.importance / top, "rules": numbers, **words}

    return {
        "rules": [100 * each / top for each in importances],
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
