"""The model as the page's patient form needs it. `static/scoring.js` is the twin of `predict`."""

from dataclasses import asdict, replace

from learner.data.schema import Attribute
from learner.rules.model import Rule
from learner.rules.notation import premise_words, value_text
from ontokit.dataset.drift import Profile
from ontokit.dataset.parse_columns import script_tables
from ontokit.predictor.predictor import Predictor
from ontokit.report.code_fields import code_field
from ontokit.report.html import Json
from ontokit.report.words import LINEAR_PREDICTORS
from ontokit.study.result import Run
from ontokit.tables.values import PLACEHOLDERS


def form_data(run: Run, has_weights: bool) -> Json:
    """Return what the form needs. Without `has_weights` it gives no prediction."""
    model = run.predictor.model
    predictor = run.predictor.with_where_terms()
    where = predictor.where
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
