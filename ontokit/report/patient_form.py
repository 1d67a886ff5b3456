"""The model as the page's patient form needs it. `static/scoring.js` is the twin of `predict`."""

from dataclasses import asdict, replace

from learner.data.schema import Attribute
from learner.rules.model import Model, Rule
from learner.rules.notation import premise_words, value_text
from ontokit.dataset.drift import Profile
from ontokit.dataset.parse_columns import script_tables
from ontokit.predictor.predictor import Predictor
from ontokit.predictor.where import Where
from ontokit.report.code_fields import code_field
from ontokit.report.html import Json
from ontokit.report.words import LINEAR_PREDICTORS
from ontokit.study.result import Run
from ontokit.study.rows import OTHER_GROUP
from ontokit.tables.values import PLACEHOLDERS


def form_data(run: Run, has_weights: bool) -> Json:
    """Return what the form needs. Without `has_weights` it gives no prediction."""
    model = run.predictor.model
    where = run.predictor.where and _on_offered_values(run.predictor.where, model)
    predictor = replace(run.predictor, where=where).with_where_terms()
    return {
        "link": model.link,
        "linear_predictor": LINEAR_PREDICTORS[model.link],
        "classes": model.target.classes,
        "labels": [*model.baselines],
        "outcomes": [*map(predictor.outcome.level_words, model.baselines)],
        "emphases": [each.emphasis for each in model.baselines.values()],
        "scored": model.scale is not None,
        "biases": [each.bias for each in model.baselines.values()] if has_weights else None,
        "threshold": model.threshold if has_weights else None,
        "placeholders": sorted(PLACEHOLDERS),
        "numbers": script_tables(predictor.encoder.missing),
        "attributes": [
            code_field(attribute, predictor)
            if attribute.holds_concepts
            else _plain(attribute, predictor)
            for attribute in predictor.model.schema.attributes
        ],
        "where": where and {"text": where.text, "conditions": asdict(where)["conditions"]},
        "rules": [_rule(rule, has_weights, predictor) for rule in model.rules],
        "parts": [_rule(part, True, predictor) for part in model.parts if has_weights],
    }


def _rule(rule: Rule, has_weight: bool, predictor: Predictor) -> Json:
    plain = asdict(replace(rule, lifts=()))
    shown = {key: plain[key] for key in ("label", "conditions", "exception", "linear", "points")}
    weight = rule.weight if has_weight else None
    return shown | {"words": premise_words(rule, predictor.model.schema), "weight": weight}


def _plain(attribute: Attribute, predictor: Predictor) -> Json:
    if attribute.kind != "numeric" or attribute.construction:
        return asdict(attribute)
    profile = predictor.encoder.profiles.get(attribute.name, Profile())
    ends = [end for end in (profile.low, profile.high) if end is not None]
    return asdict(attribute) | {
        "format": asdict(predictor.encoder.format(attribute.name)),
        "range": ends,
        "range_words": " to ".join(value_text(attribute, end) for end in ends),
    }


def _on_offered_values(where: Where, model: Model) -> Where:
    """Keep the categories that the user typed or the model shows. Any other may be rare text."""
    shown = {(each.name, value) for each in model.schema.attributes for value in each.domain}
    for own in (each for each in where.attributes if each.kind == "nominal"):
        kept = (v for v in own.domain if (own.name, v) in shown or v.lower() in where.text.lower())
        where = where.with_categories(replace(own, domain=(*kept, OTHER_GROUP)))
    return where
