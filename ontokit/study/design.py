"""What the user says about a table: the role of each column, and the vocabulary to read it by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from learner.settings import Settings
from ontokit.files import PathLike
from ontokit.mirror import Database

Table = PathLike | pd.DataFrame
Texts = str | Sequence[str] | None
"""A flag that may be repeated, given once or as a list."""


@dataclass(frozen=True, kw_only=True)
class Design:
    codes: Texts = None
    structured: Texts = None
    nominal: Texts = None
    ordinal: Texts | Mapping[str, Sequence[object]] = None
    ignore: Texts = None
    id: str | None = None
    long: Table | None = None
    key: str | None = None
    system_column: str | None = None

    ontology: bool = True
    mapping: PathLike | None = None
    hierarchy: PathLike | None = None
    sources: Sequence[str] | None = None
    exclude: Texts = None
    strict: bool = False
    db: Database = None


def listed(texts: Texts) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or ())


def split_options(options: Mapping[str, Any]) -> tuple[Design, Settings]:
    """Sort keyword arguments, which follow the flags, into the design and the settings."""
    own = {field.name for field in fields(Design)}
    given = {name: value for name, value in options.items() if value is not None}
    return (
        Design(**{name: value for name, value in given.items() if name in own}),
        Settings(**{name: value for name, value in given.items() if name not in own}),
    )
