"""The model as the page's patient form needs it. `static/scoring.js` is the twin of `predict`."""

from dataclasses import asdict, replace

from learner.data.schema import Attribute, Equality
from learner.rules.model import Rule
from learner.rules.notation import outcome_words, premise_words, value_text
from ontokit.dataset.drift import Profile
from ontokit.dataset.parse_columns import script_tables
from ontokit.disclosure.small_cells import SmallCells
from ontokit.disclosure.training import Training
from ontokit.predictor.predictor import Predictor
from ontokit.report.code_fields import code_field
from ontokit.report.html import Json
from ontokit.study.result import Run
from ontokit.tables.values import PLACEHOLDERS


def form_data(run: Run, training: Training, small: SmallCells) -> Json:
    predictor, model = run.predictor, run.predictor.model
    weighted = training.biases is not None
    return {
        "link": model.link,
        "classes": model.target.classes,
        "labels": [consequent.label for consequent in model.target.consequents],
        "outcomes": [outcome_words(consequent) for consequent in model.target.consequents],
        "emphases": [baseline.emphasis for baseline in model.baselines.values()],
        "scored": model.scale is not None,
        "biases": list(training.biases.values()) if training.biases else None,
        "threshold": training.threshold,
        "placeholders": sorted(PLACEHOLDERS),
        "numbers": script_tables(predictor.encoder.missing),
        "attributes": [
            code_field(attribute, predictor, run.mapping, small)
            if attribute.holds_concepts
            else _plain(attribute, predictor, small)
            for attribute in model.schema.attributes
        ],
        "rules": [
            _rule(rule, finding.weight if weighted else None, predictor)
            for rule, finding in zip(model.rules, training.findings, strict=True)
        ],
        "parts": [
            _rule(part, weight, predictor)
            for part, weight in zip(model.parts, training.parts, strict=True)
            if weighted
        ],
    }


def _rule(rule: Rule, weight: float | None, predictor: Predictor) -> Json:
    plain = asdict(replace(rule, lifts=()))
    shown = {key: plain[key] for key in ("label", "conditions", "exception", "linear", "points")}
    return shown | {"words": premise_words(rule, predictor.model.schema), "weight": weight}


def _plain(attribute: Attribute, predictor: Predictor, small: SmallCells) -> Json:
    if small and attribute.kind == "nominal":
        attribute = replace(attribute, domain=_named_values(attribute, predictor))
    if attribute.kind != "numeric" or attribute.construction:
        return asdict(attribute)
    profile = predictor.encoder.profiles.get(attribute.name, Profile())
    ends = [end for end in (profile.low, profile.high) if end is not None]
    return asdict(attribute) | {
        "format": asdict(predictor.encoder.format(attribute.name)),
        "range": ends,
        "range_words": " to ".join(value_text(attribute, end) for end in ends),
    }


def _named_values(attribute: Attribute, predictor: Predictor) -> tuple[str, ...]:
    """Leave out the values that no rule names: one may belong to very few patients."""
    model = predictor.model
    parts = [c for c in model.conditions() if c.attribute == attribute.name]
    named = {value for condition in parts for value in getattr(condition, "values", ())}
    for other in model.schema.attributes:
        if other.construction and attribute.name in model.schema.sources(other.name):
            if isinstance(other.construction, Equality):
                return attribute.domain
            named.add(getattr(other.construction, "value", ""))
    return tuple(value for value in attribute.domain if value in named)
