"""What the user says about a table: the role of each column, and the vocabulary to read it by."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from learner.settings import Settings
from ontokit.files import PathLike
from ontokit.graphs.record import GraphRecord
from ontokit.options import DataOptions, Ordinal, Texts
from ontokit.tables import read_table
from ontokit.tables.values import cell_text

__all__ = ["DataSpec", "Ordinal", "Table", "Texts", "given_options", "listed", "split_options"]

Table = PathLike | pd.DataFrame


@dataclass(frozen=True, kw_only=True)
class DataSpec(DataOptions):
    graph: GraphRecord | None = None
    """The paths of the columns, if `ontokit graph` made the table."""

    def read(self, source: Table) -> pd.DataFrame:
        return read_table(
            source,
            encoding=self.encoding,
            missing=listed(self.missing),
            keys=[self.id, self.key, self.weights, self.strata, self.psu],
            codes=[*listed(self.codes), *listed(self.structured)],
            compact=True,
        )

    def roles(self) -> dict[str, Any]:
        """Return the options about columns that were given, as plain data."""
        roles: dict[str, Any] = {
            name: listed(getattr(self, name))
            for name in ("codes", "structured", "nominal", "ignore", "missing", "by")
        }
        single = ("id", "key", "system_column", "where", "weights", "strata", "psu")
        roles |= {name: getattr(self, name) for name in single}
        roles["ordinal"] = self.orders()
        roles["long"] = None if isinstance(self.long, pd.DataFrame | None) else str(self.long)
        return {name: value for name, value in roles.items() if value}

    def orders(self) -> dict[str, list[str]]:
        """Return the values of each ordinal column, from low to high."""
        if isinstance(self.ordinal, Mapping):
            return {name: list(map(cell_text, order)) for name, order in self.ordinal.items()}
        parts = (pattern.partition("=") for pattern in listed(self.ordinal))
        return {name: [value.strip() for value in order.split(",")] for name, _, order in parts}


def listed(texts: Texts) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or ())


def split_options(options: Mapping[str, Any]) -> tuple[DataSpec, Settings]:
    """Pick the spec and the settings out of keyword arguments, which follow the flags."""
    settings = given_options(options, Settings)
    settings["adjust"] = tuple(listed(settings.get("adjust")))
    return DataSpec(**given_options(options, DataSpec)), Settings(**settings)


def given_options(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """Return the options that are fields of `kind`. A grid search gives numpy's numbers."""
    return {
        field.name: value.item() if isinstance(value, np.generic) else value
        for field in fields(kind)
        if (value := options.get(field.name)) is not None
    }
