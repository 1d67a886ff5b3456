"""Turn `--target` into classes, and read the class of each row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from learner.data.examples import Floats, Indices, Values
from learner.data.labels import Labels
from learner.data.schema import Attribute, Consequent, Target
from learner.errors import InputError
from learner.progress import log
from ontokit.dataset.parse_columns import categories, fold, read_categories
from ontokit.tables import match_column, text_values

MAX_CLASSES = 50
EVERY_CLASS = "*"


@dataclass(frozen=True)
class Outcome:
    target: Target
    named: bool
    """Whether the user named the value to predict, so that probabilities are of that value."""
    exhaustive: bool
    """Whether the classes are all the values of the column, so that any other is a mistake."""

    @property
    def columns(self) -> list[str]:
        return [column for column, _ in self.target.consequents[0].terms]

    def labels(self, table: pd.DataFrame, patients: Indices) -> Labels:
        return Labels(self.target, self.classes_of(table), patients)

    def classes_of(self, table: pd.DataFrame) -> Indices:
        """Return each row's index into the classes, or -1 where its outcome is not known."""
        if self.exhaustive:
            values, strangers = _read(table, self.columns[0], self.target.classes)
            if strangers:
                raise InputError(
                    f"{self.columns[0]} holds {strangers[0]!r}, but the model's classes are "
                    f"{_some(self.target.classes)}. Write the outcome as in the training data."
                )
            return np.nan_to_num(values.values, nan=-1).astype(np.int32)
        terms = self.target.consequents[0].terms
        found = np.array([_read(table, column, [value])[0].values for column, value in terms])
        fails, holds = (found == -1).any(axis=0), (found == 0).all(axis=0)
        return np.select([fails, holds], [0, 1], -1).astype(np.int32)


def _read(table: pd.DataFrame, column: str, domain: Sequence[str]) -> tuple[Values, list[str]]:
    series = table[match_column(table, column)]
    return read_categories(Attribute(column, "nominal", tuple(domain)), series)


def outcome_of(table: pd.DataFrame, specs: Sequence[str]) -> Outcome:
    """Read COLUMN[=VALUE]. Several, each with its value, are a conjunction."""
    if not specs:
        raise InputError("Say what to predict, with --target COLUMN=VALUE.")
    parts = [_parse(table, spec) for spec in specs]
    terms = tuple((column, value) for column, value, _ in parts if value not in ("", EVERY_CLASS))
    column, value, classes = parts[0]
    if len(parts) > 1:
        if len({column for column, _ in terms}) < len(parts):
            raise InputError("Several targets must all hold: give each its own COLUMN=VALUE.")
        label = " and ".join(f"{column}={value}" for column, value in terms)
        return Outcome(Target((f"not ({label})", label), (Consequent(label, terms),)), True, False)
    if terms:
        rest = [other for other in classes if other != value]
        pair = (rest[0] if len(rest) == 1 else f"not {value}", value)
        return Outcome(target_of(column, pair, [value]), True, len(rest) == 1)
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{column} has {len(classes):,} values, and the limit is {MAX_CLASSES} classes. "
            f"Name one, as in --target {column}={classes[0]}, or group them first."
        )
    described = classes
    if len(classes) == 2 and value != EVERY_CLASS:
        described = [classes[rarer_of(_read(table, column, classes)[0].values)]]
        log.info(f"The rules describe {column} = {described[0]}, the rarer class.")
    return Outcome(target_of(column, classes, described), False, True)


def target_of(column: str, classes: Sequence[str], described: Sequence[str]) -> Target:
    consequents = tuple(Consequent(label, ((column, label),)) for label in described)
    return Target(tuple(classes), consequents)


def rarer_of(classes: Indices | Floats) -> int:
    """Return which of the classes 0 and 1 has fewer rows. A tie goes to 1."""
    return int((classes == 1).sum() <= (classes == 0).sum())


def _parse(table: pd.DataFrame, spec: str) -> tuple[str, str, list[str]]:
    """Return the column, the value as the table spells it, and all the column's values."""
    name, _, value = (spec, "", "") if spec in table else spec.partition("=")
    column = match_column(table, name.strip())
    classes = list(categories(*text_values(table[column])))
    if len(classes) < 2:
        held = f"only one class, {classes[0]!r}" if classes else "no known value"
        raise InputError(f"The target {column} has {held}. Rules need rows of two classes or more.")
    spelled = {"": "", EVERY_CLASS: EVERY_CLASS} | {fold(label): label for label in classes}
    if fold(value.strip()) not in spelled:
        raise InputError(f"No row has {column} = {value!r}. Use one of: {_some(classes)}.")
    return column, spelled[fold(value.strip())], classes


def _some(values: Sequence[str]) -> str:
    return ", ".join(value[:40] for value in values[:10]) + (", ..." if len(values) > 10 else "")
