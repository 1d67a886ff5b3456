"""model.json. It is plain JSON, and holds no row of the data."""

import hashlib
import json
import os
import re
from dataclasses import replace
from math import isclose
from pathlib import Path
from typing import Any, Protocol, get_type_hints

from pydantic import ConfigDict, TypeAdapter, create_model

from learner.data.schema import Attribute, Schema
from learner.errors import InputError
from learner.progress import log
from learner.rules.conditions import Among, Between, concepts_of
from learner.rules.model import Model
from ontokit.dataset.concepts import flat_hierarchy
from ontokit.dataset.table_encoder import Codes, TableEncoder
from ontokit.files import PathLike, run_file
from ontokit.mapping import CodeReader
from ontokit.predictor.predictor import Predictor
from ontokit.tables import CodeGroup

FORMAT = 3
NAME = "model.json"
MAX_BYTES = 500_000_000
_NEEDED = {"weight", "exception", "linear"}
_FORMAT_1_LINKS = {"aq": "log-complement", "ensemble": "logit"}


def _keys(kind: type, *, but: str) -> dict[str, Any]:
    return {key: hint for key, hint in get_type_hints(kind).items() if key not in but.split()}


# The file is flat: most of its keys are the fields of the model, the predictor and the encoder.
_MODEL = _keys(Model, but="schema target")
_PREDICTOR = _keys(Predictor, but="model encoder edited")
_ENCODER = _keys(TableEncoder, but="codes")
_KEYS = _MODEL | {"attributes": tuple[Attribute, ...]} | _PREDICTOR | _ENCODER
_Saved = create_model(
    "_Saved",
    __config__=ConfigDict(allow_inf_nan=False),
    **{key: (hint, None) for key, hint in _KEYS.items()},  # type: ignore[call-overload]
)
_GROUP = TypeAdapter(CodeGroup)


def model_json(predictor: Predictor) -> str:
    model, encoder = predictor.model, predictor.encoder
    values = vars(model) | vars(model.schema) | vars(predictor) | vars(encoder)
    saved = _Saved.model_construct(**{key: values[key] for key in _KEYS})
    plain = {"format": FORMAT, **saved.model_dump(mode="json")}
    texts = predictor.texts()
    plain["rules"] = [{"text": t, **rule} for t, rule in zip(texts, plain["rules"], strict=True)]
    plain["codes"], owners = {}, dict[int, str]()
    for name, codes in encoder.codes.items():
        owner = owners.setdefault(id(codes.reader), name)  # a shared reader is saved once
        plain["codes"][name] = {
            "group": _GROUP.dump_python(codes.group, mode="json"),
            "reader": codes.reader.to_json() if owner == name else owner,
        }
    plain["checksum"] = None if predictor.edited else _checksum(plain)
    return json.dumps(plain, indent=1, ensure_ascii=False) + "\n"


def _checksum(plain: dict[str, Any]) -> str:
    """Return a hash of the saved model without its threshold, which the user may edit."""
    fixed = {key: value for key, value in plain.items() if key not in ("checksum", "threshold")}
    return hashlib.sha256(json.dumps(fixed, sort_keys=True).encode()).hexdigest()


class Fitted(Protocol):
    """A run or a fitted estimator."""

    @property
    def predictor(self) -> Predictor: ...


ModelSource = PathLike | Predictor | Fitted


def read_predictor(source: ModelSource) -> Predictor:
    """Open a model.json or the folder that holds one, or take the model of a run or estimator."""
    if not isinstance(source, str | os.PathLike):
        return source if isinstance(source, Predictor) else source.predictor
    path = run_file(source, NAME) if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise InputError(f"There is no model at {path}. Give the folder that ontokit learn wrote.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes, which no model is. Check the name.")
    try:
        plain = json.loads(path.read_bytes())
        if plain["format"] <= FORMAT:
            if plain["format"] == 1:
                plain["link"] = _FORMAT_1_LINKS[plain["method"]]
            if "threshold" not in plain or any(_NEEDED - rule.keys() for rule in plain["rules"]):
                raise ValueError("a default would stand in for a lost part of the model")
            return _marked_if_edited(_checked(_predictor(plain)), plain, path)
    except (ValueError, AttributeError, LookupError, TypeError, RecursionError) as error:
        saved = path.suffix == ".json"
        fix = "Restore it, or learn it again" if saved else "Name the run's folder before the data"
        raise InputError(f"{path} is damaged, or is no ontokit model. {fix}.") from error
    raise InputError(f"{path} was saved by a newer ontokit. Upgrade ontokit to use it.")


def _predictor(plain: dict[str, Any]) -> Predictor:
    saved = _Saved.model_validate(plain)

    def given(keys: dict[str, Any]) -> dict[str, Any]:
        return {key: getattr(saved, key) for key in keys if key in plain}

    schema = Schema(saved.attributes, flat_hierarchy(saved.concepts))
    saved_readers = {name: each["reader"] for name, each in plain["codes"].items()}
    readers = {n: CodeReader.from_json(r) for n, r in saved_readers.items() if isinstance(r, dict)}
    codes = {
        name: Codes(
            _GROUP.validate_python(each["group"]), readers.get(name) or readers[each["reader"]]
        )
        for name, each in plain["codes"].items()
    }
    model = Model(schema=schema, target=saved.outcome.target, **given(_MODEL))
    encoder = TableEncoder(codes=codes, **given(_ENCODER)).with_guessed_profiles(model)
    return Predictor(model=model, encoder=encoder, **given(_PREDICTOR))


def _marked_if_edited(predictor: Predictor, plain: dict[str, Any], path: Path) -> Predictor:
    if plain["format"] > 1:
        edited = plain.get("checksum") != _checksum(plain)
    else:  # it has no checksum, but each rule's text should still say what its conditions do
        texts = zip(plain["rules"], predictor.texts(), strict=True)
        edited = any(_bare(rule.get("text", "")) != _bare(text) for rule, text in texts)
    if edited:
        log.warning(
            f"{path} was edited by hand, so its training counts are not to be trusted. A rule does "
            "what its `conditions` say, not its `text`. To change rules and count them anew, use "
            "export --format rules and learn --rules."
        )
    return replace(predictor, edited=edited)


def _bare(text: str) -> str:
    """Leave out what the first release wrote otherwise: quotes, and `<= 0` for a count."""
    return re.sub(r'["\\]|<(?== 0\])', "", text)


def _checked(predictor: Predictor) -> Predictor:
    """Refuse a file whose parts do not fit together, which would otherwise predict wrongly."""
    model = predictor.model
    labels = {consequent.label for consequent in model.target.consequents}
    fits = [
        labels == model.baselines.keys() and bool(labels),
        model.target.is_number or labels <= {*model.target.classes},
        model.target.is_number or len(model.target.classes) == max(len(labels), 2),
        model.target.is_number == (model.link in ("identity", "log")),
        all(rule.label in labels for rule in model.terms),
        model.link != "log-complement" or all(rule.weight >= 0 for rule in model.terms),
        model.scale is None or all(rule.points is not None for rule in model.terms),
        all(
            isclose(r.weight, (r.points or 0) * (model.scale or 0)) for r in model.rules if r.points
        ),
        all(rule.linear.step >= 0 for rule in model.terms if rule.linear),
        all(predictor.concepts[concept].members for concept in model.concepts()),
        all(
            model.schema[name].holds_concepts == (name in predictor.encoder.codes)
            for name in model.attributes()
        ),
    ]
    for condition in model.conditions():
        attribute = model.schema[condition.attribute]
        fits += [
            bool(concepts_of(condition)) == attribute.holds_concepts,
            isinstance(condition, Between) == (attribute.kind == "numeric"),
            not isinstance(condition, Among) or {*condition.values} <= {*attribute.domain},
        ]
    if not all(fits):
        raise ValueError("the parts of the model disagree")
    return predictor
