"""How a run was made: what a methods section needs."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd

from learner.rules.syntax import clauses, condition_texts, split, unquoted
from learner.settings import Settings
from ontokit.dataset.patients import patients_of
from ontokit.dataset.spec import DataSpec, Table, listed
from ontokit.statistics.metric import Exact, Private
from ontokit.statistics.sampling import distinct
from ontokit.tables import has_column, match_column, text_values

_LIBRARIES = ("ontokit", "numpy", "pandas", "numba", "scipy", "scikit-learn", "statsmodels")


@dataclass(frozen=True)
class Provenance:
    file: str | None
    sha256: str
    rows: int | None
    seed: Exact[int]
    holdout: Exact[float | None]
    """None if the held-out rows were not drawn at random."""
    ontology: bool
    """Whether rules could use a hierarchy."""
    excluded: tuple[str, ...]
    columns: dict[str, Any]
    """The options that gave the columns their roles, and chose and weighted the rows."""
    versions: dict[str, str]
    only: tuple[str, ...] = ()
    predictors: tuple[str, ...] = ()
    """The attributes that the search was offered."""
    validation: str | None = None
    """How it was tested: "folds", "random", "temporal" or "external" (by `split`), or "file"."""
    split: str | None = None
    test_file: str | None = None
    test_sha256: str | None = None
    rules: str | None = None
    """Where rules that were written by hand came from. No search was made then."""
    constraints: dict[str, list[str]] = field(default_factory=dict)
    """The items of `raises`, `lowers` and `ban`."""
    recalibrated: str | None = None
    """The model whose rules were kept, if only the intercept and slope were fitted."""
    cohort: tuple[str, ...] = ()
    """Sentences on how the table was built from dated events."""
    indices: tuple[str, ...] = ()
    """Sentences on how the published indices, as rules or as baselines, were worked out."""
    typed: Private[dict[str, int]] = field(default_factory=dict)
    """The patients who have each value that a --where or a --by names."""


def provenance_of(
    data: Table, table: pd.DataFrame, spec: DataSpec, settings: Settings
) -> Provenance:
    return Provenance(
        file=file_name(data),
        sha256=data_hash(data, table),
        rows=len(table),
        seed=settings.seed,
        holdout=None,
        ontology=spec.ontology and bool(spec.codes or spec.structured or spec.graph),
        excluded=tuple(listed(spec.exclude)),
        columns=spec.roles(),
        versions={"python": python_version()} | {name: version(name) for name in _LIBRARIES},
        only=tuple(listed(spec.only)),
        typed=dict(_typed_values(table, spec)),
    )


def _typed_values(table: pd.DataFrame, spec: DataSpec) -> Iterator[tuple[str, int]]:
    texts = (
        each for given in (spec.where or "", *listed(spec.by)) for each in condition_texts(given)
    )
    for subject, relation, operand in (clause for text in texts for clause in clauses(text)[:1]):
        if relation in ("=", "!=", "in", "not in") and has_column(table, [unquoted(subject)]):
            places, values = text_values(table[match_column(table, unquoted(subject))])
            patients = patients_of(table, spec.id)
            for text in {unquoted(each) for each in (operand, *split(operand, r",|\sor\s"))}:
                same = [i for i, value in enumerate(values) if value.lower() == text.lower()]
                # A patient who is left out by name is not in a later table either.
                if same or (relation in ("!=", "not in") and not re.search(r",|\sor\s|^$", text)):
                    yield text, distinct(patients[np.isin(places, same)])


def file_name(data: Table) -> str | None:
    return None if isinstance(data, pd.DataFrame) else str(Path(data))


def data_hash(data: Table, table: pd.DataFrame) -> str:
    """Return the SHA-256 of the file, or of the cells of a table that is not one file."""
    if not isinstance(data, pd.DataFrame) and Path(data).is_file():
        return file_hash(Path(data))
    digest = hashlib.sha256()
    for name in table:
        cells = table[name].astype(str) if table[name].dtype == object else table[name]
        digest.update(pd.util.hash_pandas_object(cells, index=False).to_numpy().tobytes())
    return digest.hexdigest()


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
