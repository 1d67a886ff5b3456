"""model.json. It is plain JSON, and holds no row of the data."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from pydantic import ConfigDict, TypeAdapter, with_config

from learner.data.schema import Attribute, Schema
from learner.errors import InputError
from learner.rules.conditions import Among, Between, Has
from learner.rules.model import Baseline, Link, Model, Rule
from learner.settings import Settings
from ontokit.dataset.ontology import Concept, flat_hierarchy
from ontokit.dataset.outcome import Outcome
from ontokit.dataset.table_encoder import Codes, TableEncoder
from ontokit.files import PathLike
from ontokit.mapping import CodeReader
from ontokit.predictor.predictor import Predictor
from ontokit.tables import CodeGroup

FORMAT = 1
NAME = "model.json"
MAX_BYTES = 500_000_000
_NEEDED = {"weight", "exception", "linear"}
_FORMAT_1_LINKS = {"aq": "log-complement", "ensemble": "logit"}


@dataclass(frozen=True)
class _SavedCodes:
    group: CodeGroup
    reader: dict[str, Any]


@with_config(ConfigDict(allow_inf_nan=False))
@dataclass(frozen=True)
class _Saved:
    format: int
    method: str
    link: Link
    rules: tuple[Rule, ...]
    outcome: Outcome
    baselines: dict[str, Baseline]
    threshold: float
    search: dict[str, int]
    settings: Settings
    sources: dict[str, str]
    id: str | None
    header: tuple[str, ...]
    attributes: tuple[Attribute, ...]
    decimals: dict[str, str]
    concepts: dict[str, Concept]
    codes: dict[str, _SavedCodes]


_ADAPTER = TypeAdapter(_Saved)


def model_json(predictor: Predictor) -> str:
    model, encoder = predictor.model, predictor.encoder
    saved = _Saved(
        FORMAT,
        model.method,
        model.link,
        model.rules,
        predictor.outcome,
        dict(model.baselines),
        model.threshold,
        dict(model.search),
        predictor.settings,
        dict(predictor.sources),
        encoder.id,
        encoder.header,
        model.schema.attributes,
        dict(encoder.decimals),
        dict(predictor.concepts),
        {
            name: _SavedCodes(codes.group, codes.reader.to_json())
            for name, codes in encoder.codes.items()
        },
    )
    plain = _ADAPTER.dump_python(saved, mode="json")
    texts = predictor.texts()
    plain["rules"] = [{"text": t, **rule} for t, rule in zip(texts, plain["rules"], strict=True)]
    return json.dumps(plain, indent=1, ensure_ascii=False) + "\n"


class Fitted(Protocol):
    """A run or a fitted estimator."""

    @property
    def predictor(self) -> Predictor: ...


ModelSource = PathLike | Predictor | Fitted


def read_predictor(source: ModelSource) -> Predictor:
    """Open a model.json or the folder that holds one, or take the model of a run or estimator."""
    if not isinstance(source, str | os.PathLike):
        return source if isinstance(source, Predictor) else source.predictor
    path = Path(source, NAME) if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise InputError(f"There is no model at {path}. Give the folder that ontokit learn wrote.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes, which no model is. Check the name.")
    try:
        plain = json.loads(path.read_bytes())
        if plain["format"] <= FORMAT:
            if plain["format"] == 1:
                plain["link"] = _FORMAT_1_LINKS[plain["method"]]
            if any(_NEEDED - rule.keys() for rule in plain["rules"]):
                raise ValueError("a default would stand in for a lost part of a rule")
            return _checked(_predictor(_ADAPTER.validate_python(plain)))
    except (ValueError, AttributeError, LookupError, TypeError, RecursionError) as error:
        saved = path.suffix == ".json"
        fix = "Restore it, or learn it again" if saved else "Name the run's folder before the data"
        raise InputError(f"{path} is damaged, or is no ontokit model. {fix}.") from error
    raise InputError(f"{path} was saved by a newer ontokit. Upgrade ontokit to use it.")


def _predictor(saved: _Saved) -> Predictor:
    schema = Schema(saved.attributes, flat_hierarchy(saved.concepts))
    model = Model(
        saved.method, saved.link, schema, saved.outcome.target, saved.baselines, saved.rules
    )
    codes = {
        name: Codes(codes.group, CodeReader.from_json(codes.reader))
        for name, codes in saved.codes.items()
    }
    return Predictor(
        replace(model, threshold=saved.threshold, search=saved.search),
        saved.concepts,
        TableEncoder(codes, saved.decimals, saved.id, saved.header),
        saved.outcome,
        saved.settings,
        saved.sources,
    )


def _checked(predictor: Predictor) -> Predictor:
    """Refuse a file whose parts do not fit together, which would otherwise predict wrongly."""
    model = predictor.model
    labels = {consequent.label for consequent in model.target.consequents}
    fits = [
        labels == model.baselines.keys() and labels <= {*model.target.classes},
        len(model.target.classes) == max(len(labels), 2) and bool(labels),
        all(rule.label in labels for rule in model.rules),
        model.link == "logit" or all(rule.weight >= 0 for rule in model.rules),
        all(predictor.concepts[concept].members for concept in model.concepts()),
        all(
            model.schema[name].holds_concepts == (name in predictor.encoder.codes)
            for name in model.attributes()
        ),
    ]
    for condition in model.conditions():
        attribute = model.schema[condition.attribute]
        fits += [
            isinstance(condition, Has) == attribute.holds_concepts,
            isinstance(condition, Between) == (attribute.kind == "numeric"),
            not isinstance(condition, Among) or {*condition.values} <= {*attribute.domain},
        ]
    if not all(fits):
        raise ValueError("the parts of the model disagree")
    return predictor
