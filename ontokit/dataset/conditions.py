"""Conditions that a user wrote, read against a table: `--where` and `--split`."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from learner.data.examples import KNOWN, Examples, Floats, Mask, Values
from learner.data.schema import Attribute, CountUnder, Schema
from learner.errors import InputError
from learner.progress import log, quiet
from learner.rules.conditions import concepts_of, holds, undecided
from learner.rules.given import with_attributes
from learner.rules.parser import Alternatives, Parser
from learner.rules.syntax import condition_texts
from ontokit.dataset.infer_types import plain_attributes
from ontokit.dataset.parse_columns import ANY_OTHER, categories, read_categories, read_numbers
from ontokit.dataset.spec import DataSpec, listed
from ontokit.tables import (
    CodeGroup,
    find_group,
    is_number,
    match_column,
    match_columns,
    text_values,
)

if TYPE_CHECKING:
    from ontokit.dataset.build import Dataset
    from ontokit.dataset.concept_names import ConceptNames


def rows_meeting(
    text: str,
    table: pd.DataFrame,
    spec: DataSpec,
    *,
    outcomes: Collection[str] = (),
    flag: str = "--where",
) -> Mask:
    """Say for each row whether it meets all the conditions, on any column or group of codes."""
    scope = TableScope(table, spec, outcomes)
    found = np.array([scope.truth(each) for each in scope.read(text, flag)])
    if unknown := np.count_nonzero(np.isnan(found).any(axis=0) & ~(found == 0).any(axis=0)):
        log.warning(f"Rows that do not meet {flag} because a value is not known: {unknown:,}.")
    met: Mask = (found == 1).all(axis=0)
    return met


def tested_columns(text: str, table: pd.DataFrame, spec: DataSpec) -> list[str]:
    """Return the plain columns that the conditions of `--split` test."""
    scope = TableScope(table, spec, ())
    with quiet(logging.ERROR):
        conditions = scope.read(text, "--split")
    return [*dict.fromkeys(name for each in conditions for name in scope.columns(each))]


@dataclass(frozen=True)
class PlainColumn:
    """How a condition reads a column, whether or not that is a predictor."""

    attribute: Attribute
    mark: str = "."
    """The decimal mark, or the order of a date's parts."""

    @classmethod
    def of(cls, table: pd.DataFrame, name: str, spec: DataSpec) -> "PlainColumn":
        """Infer how to read a column. Numbers stay numbers under --nominal, for `YEAR>=2019`."""
        values = tuple(categories(*text_values(table[name])))
        numeric = bool(values) and all(map(is_number, values))
        with quiet(logging.ERROR):
            found, marks = plain_attributes(
                table, [name], replace(spec, nominal=None) if numeric else spec
            )
        if not found or (numeric and found[0].kind == "nominal"):  # such as an identifier
            return cls(
                Attribute(name, "numeric") if numeric else Attribute(name, "nominal", values)
            )
        return cls(found[0], marks.get(name, "."))

    def read(self, table: pd.DataFrame) -> tuple[Values, list[str]]:
        """Return the column, and its texts that are none of the categories."""
        series = table[match_column(table, self.attribute.name)]
        if self.attribute.kind == "numeric":
            return read_numbers(series, self.mark), []
        return read_categories(self.attribute, series)


def truth(alternatives: Alternatives, examples: Examples) -> Floats:
    """Return for each row 1 if it meets the condition, 0 if not, and NaN if that is not known."""
    met = np.any([np.all([holds(c, examples) for c in each], 0) for each in alternatives], 0)
    unsure = np.any([undecided(c, examples) for each in alternatives for c in each], 0)
    known = examples[alternatives[0][0].attribute].state == KNOWN
    return np.where(known & (met | ~unsure), met, np.nan)


class TableScope:
    """The columns and groups of a raw table. Each is read when a condition first names it."""

    def __init__(
        self, table: pd.DataFrame, spec: DataSpec, outcomes: Collection[str], later: bool = False
    ) -> None:
        """Conditions that are read for `later` tables know the category `ANY_OTHER`."""
        self._table, self._spec, self._outcomes, self._later = table, spec, outcomes, later
        self._plain: dict[str, PlainColumn] = {}
        self._parser = Parser(self._attribute, lambda a, text: self._names.concepts(a, text))

    def read(self, text: str, flag: str) -> list[Alternatives]:
        try:
            return [self._parser.condition(part) for part in condition_texts(text)]
        except InputError as error:
            raise InputError(f"In {flag}: {error}") from error

    def columns(self, alternatives: Alternatives) -> tuple[str, ...]:
        """Return the plain columns behind a condition: none if it is on codes."""
        condition = alternatives[0][0]
        made = self._parser.constructed.get(condition.attribute)
        if made is None:
            return () if concepts_of(condition) else (condition.attribute,)
        return (
            () if isinstance(made.construction, CountUnder) else Schema((made,)).sources(made.name)
        )

    def reading(
        self, conditions: Sequence[Alternatives]
    ) -> tuple[tuple[Attribute, ...], dict[str, str], "Dataset | None"]:
        """Return the attributes that conditions test, their decimal marks, and any coded data."""
        names = [*dict.fromkeys(each[0][0].attribute for each in conditions)]
        made = [self._parser.constructed[n] for n in names if n in self._parser.constructed]
        names += [source for each in made for source in Schema((each,)).sources(each.name)]
        read = [
            self._attribute(n) for n in dict.fromkeys(names) if n not in self._parser.constructed
        ]
        marks = {a.name: self._plain[a.name].mark for a in read if a.kind == "numeric"}
        coded = self._names.dataset if any(each.holds_concepts for each in read) else None
        if graph := self._spec.graph:
            read = [replace(each, path=graph.columns.get(each.name)) for each in read]
        return (*read, *made), marks, coded

    def truth(self, alternatives: Alternatives) -> Floats:
        if plain := [self._plain[name] for name in self.columns(alternatives)]:
            values = {each.attribute.name: each.read(self._table)[0] for each in plain}
            schema = Schema(tuple(each.attribute for each in plain))
            examples = Examples(schema, values, len(self._table))
        else:
            examples = self._names.dataset.examples
        return truth(alternatives, with_attributes(examples, self._parser.constructed.values()))

    def _attribute(self, text: str) -> Attribute:
        """Return the attribute of a column or group. A first-listed column is read as codes."""
        name = match_column([*dict.fromkeys([*map(str, self._table), *self._groups])], text)
        if name in self._groups or name in self._set_columns:
            coded = {each.name: each for each in self._names.dataset.examples.schema.attributes}
            if name in coded:
                return coded[name]
        if name not in self._plain:
            self._plain[name] = PlainColumn.of(self._table, name, self._spec)
        own = self._plain[name].attribute
        is_open = self._later and own.kind == "nominal"
        return replace(own, domain=(*own.domain, ANY_OTHER)) if is_open else own

    @cached_property
    def _set_columns(self) -> set[str]:
        paths = self._spec.graph.columns.items() if self._spec.graph else ()
        of_graph = {name for name, path in paths if path.measure in ("ends", "codes")}
        return of_graph | {name for group in self._groups.values() for name in group.columns}

    @cached_property
    def _groups(self) -> dict[str, CodeGroup]:
        spec, table = self._spec, self._table
        unused = {name for each in listed(spec.ignore) for name in match_columns(table, each)}
        unused |= {*self._outcomes, spec.id or ""}
        usable = table[[name for name in table if name == spec.key or name not in unused]]
        with quiet(logging.ERROR):  # the study itself gives the same warnings
            long = None if spec.long is None else spec.read(spec.long)
            groups = [
                find_group(each, usable, long=long, key=spec.key, system_column=spec.system_column)
                for each in listed(spec.codes)
            ]
            groups += [find_group(each, usable) for each in listed(spec.structured)]
        return {group.name: group for group in groups}

    @cached_property
    def _names(self) -> "ConceptNames":
        """The look-up of concepts. It sees every code and ancestor, whatever rules may name."""
        # These load the mirror's database code, which `predict` does not need.
        from ontokit.dataset.build import build_dataset
        from ontokit.dataset.concept_names import ConceptNames

        spec = replace(self._spec, ontology=True, exclude=None, strict=False)
        used = {*self._set_columns, *(group.system_column for group in self._groups.values())}
        others = [str(name) for name in self._table if name not in used]
        with quiet(logging.ERROR):
            return ConceptNames(build_dataset(self._table, others, spec, whole=False), spec)
