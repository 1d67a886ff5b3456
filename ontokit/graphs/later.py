"""Give the table of a later graph the columns that a model learned from."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from learner.data.schema import CLASS, Attribute, GraphPath
from learner.errors import InputError
from learner.progress import log
from learner.rules.conditions import concepts_of
from learner.rules.model import Model
from ontokit.files import PathLike
from ontokit.graphs.record import GraphRecord, GraphTable, path_name, read_graph_record, step_name
from ontokit.graphs.terms import local_name, name_in
from ontokit.tables import is_number, read_table

Data = TypeVar("Data", bound=PathLike | pd.DataFrame)

_NUMBERS = ("value", "least", "greatest", "mean")
_EMPTY = {"ends": "", "codes": "", "count": 0, "values": 0}
_AGAIN = "Run ontokit graph again"


def table_for(model: Model, data: Data | GraphTable) -> Data | pd.DataFrame:
    """Return the data with each of the model's paths under the name that it had in training.

    A path that the graph lacks leads nowhere. One that was left out of the table is an error.
    """
    table = data.table if isinstance(data, GraphTable) else data
    paths = {a: a.path for a in model.schema.attributes if a.path}
    record = read_graph_record(data) if paths else None
    if record is None:
        return table
    by_path = {path: name for name, path in record.columns.items()}
    sources = {attribute: _column(path, by_path) for attribute, path in paths.items()}
    for attribute, path in paths.items():
        if cause := _fault(model, attribute, path, sources[attribute], record):
            raise InputError(f"The model needs {attribute.name}, {cause}.")
    if absent := sorted({path_name(paths[a].steps) for a, name in sources.items() if not name}):
        log.warning(f"No listed node has the path {', '.join(absent)} in this graph.")
    if all(attribute.name == name for attribute, name in sources.items()):
        return table
    frame = read_table(table)
    if lost := [name for name in sources.values() if name and name not in frame]:
        raise InputError(f"The model needs {lost[0]}, which is no longer in the table. {_AGAIN}.")
    columns: dict[str, Any] = {
        attribute.name: frame[name] if name else _EMPTY.get(paths[attribute].measure, np.nan)
        for attribute, name in sources.items()
    }
    return frame.assign(**columns)


def _column(path: GraphPath, by_path: dict[GraphPath, str]) -> str | None:
    """Return the path's column. A node's only number is also its least, greatest and mean."""
    if path in by_path or path.measure not in _NUMBERS:
        return by_path.get(path)
    return by_path.get(replace(path, measure="mean" if path.measure == "value" else "value"))


def _local_names(path: GraphPath) -> list[tuple[str, bool]]:
    return [(local_name(step.predicate), step.backward) for step in path.steps]


def _fault(
    model: Model, attribute: Attribute, path: GraphPath, name: str | None, record: GraphRecord
) -> str | None:
    """Return why the table cannot stand for this path, and what to do."""
    tested = {
        c for t in model.conditions() if t.attribute == attribute.name for c in concepts_of(t)
    }
    if excluded := [step for step in path.steps if step.predicate in record.excluded]:
        return f"but {step_name(excluded[0])} was left out. {_AGAIN} with the training's flags"
    if tested.intersection(record.excluded):
        return f"but a class of it was left out. {_AGAIN} with the training's flags"
    if len(path.steps) > record.links:
        return f"which is longer than this table's paths. {_AGAIN} with --links {len(path.steps)}"
    if hub := next((steps for steps in record.hubs if path.steps[: len(steps)] == steps), None):
        return f"which passes through a hub in this graph. {_AGAIN} with --keep '{path_name(hub)}'"
    if name in record.classes_only and not all(concept.startswith(CLASS) for concept in tested):
        keep = path_name(record.columns[name].steps)
        return f"of which this table has only the classes. {_AGAIN} with --keep '{keep}'"
    for twin in () if name else record.columns.values():
        if twin.steps != path.steps and _local_names(twin) == _local_names(path):
            old, new = next(p for p in zip(path.steps, twin.steps, strict=True) if p[0] != p[1])
            return f"but this graph has {new.predicate} for {old.predicate}. Use the same IRIs"
    others = {each.measure for each in record.columns.values() if each.steps == path.steps}
    # Among numbers, the lack of a text such as "unknown" is no sign of another reading.
    texts = path.measure == "ends" and not any(is_number(name_in(c)) for c in tested)
    counted = path.measure in ("count", "values")
    if not name and others and (counted or others - {"count", "values", *_NUMBERS * texts}):
        return (
            f"whose objects were read as another kind. {_AGAIN} with the --codes, --numeric or "
            "--nominal that reads them as in training"
        )
    return None
