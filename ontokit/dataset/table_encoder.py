"""How a table becomes examples. A model keeps this, so that every later file is read alike."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from learner.data.examples import KNOWN, UNKNOWN, Column, Examples, Sets, Values
from learner.data.hierarchy import Hierarchy
from learner.data.schema import Attribute, Schema
from learner.errors import InputError
from learner.rules.model import Model
from ontokit.dataset.drift import (
    InputWarnings,
    Profile,
    filled_share,
    guessed_profile,
    number_profile,
    some,
)
from ontokit.dataset.parse_columns import read_categories, read_numbers, states
from ontokit.files import PathLike
from ontokit.mapping import CodeReader
from ontokit.mapping.reader import UNPLACED
from ontokit.mapping.systems.unlisted import under_prefixes
from ontokit.tables import (
    Cells,
    CodeGroup,
    gather,
    match_column,
    match_columns,
    read_table,
    text_values,
)
from ontokit.tables.missing import emptied
from ontokit.tables.numbers import NumberFormat, units_of

__all__ = ["Codes", "InputWarnings", "TableEncoder", "sets_of"]


@dataclass(frozen=True)
class Codes:
    """The columns that hold a set or structured attribute, and the reader of their codes."""

    group: CodeGroup
    reader: CodeReader


@dataclass(frozen=True)
class TableEncoder:
    codes: Mapping[str, Codes]
    """By attribute."""
    decimals: Mapping[str, str]
    """The `NumberFormat.mark` of each numeric attribute."""
    id: str | None
    header: tuple[str, ...]
    """Every column of the training table."""
    missing: tuple[str, ...] = ()
    """The values and globs of --missing."""
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    """By attribute, and by yes/no column."""

    def only(self, attributes: Collection[str]) -> "TableEncoder":
        """Return the encoder of these attributes alone."""
        kept = {name: codes for name, codes in self.codes.items() if name in attributes}
        ticks = (codes.group for codes in kept.values() if codes.group.shape == "ticks")
        names = {*attributes, *(name for group in ticks for name in group.columns)}
        return replace(
            self,
            codes=kept,
            decimals={name: mark for name, mark in self.decimals.items() if name in attributes},
            profiles={name: seen for name, seen in self.profiles.items() if name in names},
        )

    def profiled(self, table: pd.DataFrame, columns: Mapping[str, Column]) -> "TableEncoder":
        """Return the encoder with a profile of each training column, to check later tables by."""
        profiles = {}
        for name, column in columns.items():
            if isinstance(column, Sets):
                profiles[name] = Profile(filled_share(column), _unplaced_share(column))
                for own, answers in _yes_no_columns(self.codes[name].group, table):
                    profiles.setdefault(own, Profile(filled_share(answers)))
            elif name in self.decimals and not self.format(name).is_date:  # later dates are usual
                texts = [] if table[name].dtype.kind in "iufm" else text_values(table[name])[1]
                profiles[name] = number_profile(column, "%" in units_of(texts))
            else:
                profiles[name] = Profile(filled_share(column))
        return replace(self, profiles=profiles)

    def with_guessed_profiles(self, model: Model) -> "TableEncoder":
        """Return the encoder with profiles guessed from the rules, if it was saved with none."""
        guessed = {name: guessed_profile(model, name) for name in model.attributes()}
        return replace(self, profiles=self.profiles or guessed)

    def format(self, name: str) -> NumberFormat:
        seen = self.profiles.get(name, Profile(guessed=True))
        return NumberFormat(self.decimals.get(name, "."), seen.whole, seen.fraction, seen.guessed)

    def read(self, source: PathLike | pd.DataFrame, encoding: str | None = None) -> pd.DataFrame:
        """Read a later table as the training table was read."""
        return read_table(source, **self.options(encoding))

    def options(self, encoding: str | None) -> dict[str, Any]:
        """Return the keywords of `read_table` that give cells as this model knows them."""
        groups = [codes.group for codes in self.codes.values()]
        coded = [c for g in groups if g.shape == "cells" and g.system != "text" for c in g.columns]
        is_legacy = all(seen.guessed for seen in self.profiles.values())
        return {
            "encoding": encoding,
            "missing": self.missing,
            "keys": [self.id, *(group.key for group in groups)],
            "codes": [] if is_legacy else [*coded, *self.decimals],
            "numbers": [name for name in self.decimals if not self.format(name).is_date],
            "compact": True,
            "excel_formats": not is_legacy,
        }

    def examples(
        self,
        schema: Schema,
        table: pd.DataFrame,
        long: pd.DataFrame | None,
        warnings: InputWarnings,
    ) -> Examples:
        """Return a table's rows as examples, and note in `warnings` how they differ."""
        for attribute in schema.attributes:  # report a missing column before any bad cell
            if not (attribute.holds_concepts or attribute.construction):
                match_column(table, attribute.name)
        columns: dict[str, Column] = {}
        known = {*schema.hierarchy.parents, *schema.hierarchy.names}
        for attribute in schema.attributes:
            if attribute.holds_concepts:
                sets = self._sets(attribute, schema.hierarchy, table, long, warnings)
                columns[attribute.name] = replace(sets, nodes=under_prefixes(sets.nodes, known))
            elif not attribute.construction:
                columns[attribute.name] = self.plain(attribute, table, warnings)
        return Examples(schema, columns, len(table))

    def plain(self, attribute: Attribute, table: pd.DataFrame, warnings: InputWarnings) -> Values:
        """Return the values of a nominal, ordinal or numeric attribute."""
        name, series = attribute.name, table[match_column(table, attribute.name)]
        if self.missing:
            series = emptied(series, self.missing, lists=True)
        if attribute.kind == "numeric":
            values, unseen = read_numbers(series, self.format(name)), list[str]()
        else:
            values, unseen = read_categories(attribute, series)
        warnings.tally(name, self.profiles.get(name)).add(values, unseen)
        return values

    def _sets(
        self,
        attribute: Attribute,
        hierarchy: Hierarchy,
        table: pd.DataFrame,
        long: pd.DataFrame | None,
        warnings: InputWarnings,
    ) -> Sets:
        name, codes = attribute.name, self.codes[attribute.name]
        of_set = self.codes.get(attribute.first_of or "")
        group = self._with_present_columns((of_set or codes).group, table, warnings)
        group = (group.first_listed() or codes.group) if of_set else group
        if self.missing and group.key and long is not None:
            long = self._without_missing(long, group)
        elif self.missing and not group.key:
            table = self._without_missing(table, group)
        cells = gather(group, table, long, self.missing)
        sets = sets_of(attribute, replace(codes, group=group), cells, table)
        if not of_set:  # the first-listed code is checked with its set
            self._check(name, group, cells, sets, warnings)
            if not attribute.path:  # a later graph may have only new nodes
                warnings.faults |= codes.reader.faults(cells, hierarchy)
        for column, answers in _yes_no_columns(group, table):
            warnings.tally(column, self.profiles.get(column)).add(answers)
        return sets

    def _check(
        self, name: str, group: CodeGroup, cells: Cells, sets: Sets, warnings: InputWarnings
    ) -> None:
        reader = self.codes[name].reader
        if other := reader.other_system(cells):
            raise InputError(other)
        tally = warnings.tally(name, self.profiles.get(name), group.key)
        tally.add(sets)
        tally.later |= reader.later_codes(cells)
        tally.counts["codes"] += int(cells.counts.sum())
        for value, count in zip(cells.values, cells.counts.tolist(), strict=True):
            if count and not reader.placed(*value):
                tally.unplaced[value[1]] += count

    def _without_missing(self, table: pd.DataFrame, group: CodeGroup) -> pd.DataFrame:
        names = match_columns(table, group.columns)
        return table.assign(**{name: emptied(table[name], self.missing) for name in names})

    def _with_present_columns(
        self, group: CodeGroup, table: pd.DataFrame, warnings: InputWarnings
    ) -> CodeGroup:
        """Return the group with the numbered columns that this table has, be they fewer or more."""
        if group.key or group.shape == "ticks" or len(group.columns) == 1:
            return group
        trained, known = (
            {name.lower() for name in names} for names in (group.columns, self.header)
        )
        found = Counter(series for name in trained for series in _name_patterns(name))
        numbered = {series for series, count in found.items() if count > 1}
        kept = [name for name in map(str, table) if name.lower() in trained]
        added = [
            n for n in map(str, table) if n.lower() not in known and _name_patterns(n) & numbered
        ]
        if kept + added and (added or len(kept) < len(trained)):
            warnings.doubts.add(
                f"Training had {len(trained)} columns of {group.name}, and this table has others. "
                f"Reading {some(kept + added)}."
            )
            return replace(group, columns=(*kept, *added))
        return group


def sets_of(attribute: Attribute, codes: Codes, cells: Cells, table: pd.DataFrame) -> Sets:
    """Return the hierarchy nodes of the values that each row holds."""
    meanings = [codes.reader.nodes(*value) for value in cells.values]
    flat = [node for nodes in meanings for node in nodes]
    place = {node: index for index, node in enumerate(dict.fromkeys(flat))}
    present, unsure = cells.present, cells.unsure
    if len(place) < len(flat) or any(len(nodes) != 1 for nodes in meanings):
        starts = np.cumsum([0, *map(len, meanings)], dtype=np.int32)
        indices = np.array([place[node] for node in flat], np.int32)
        to_nodes = csr_array(
            (np.ones(len(flat), bool), indices, starts), (len(meanings), len(place))
        )
        present, unsure = present @ to_nodes, None if unsure is None else unsure @ to_nodes
    state = np.zeros(len(table), np.int8)
    if attribute.kind == "structured":
        found, texts = text_values(table[match_column(table, codes.group.columns[0])])
        state = states(texts)[found]
        state[(state == KNOWN) & (np.diff(present.indptr) == 0)] = UNKNOWN  # rejected, or a dash
    return Sets(list(place), present, state, unsure)


def _yes_no_columns(group: CodeGroup, table: pd.DataFrame) -> Iterator[tuple[str, Values]]:
    """Yield each yes/no column of a group, since one may be empty while the others are not."""
    for name in group.columns if group.shape == "ticks" and not group.key else ():
        yield name, read_categories(Attribute(name, "nominal"), table[match_column(table, name)])[0]


def _unplaced_share(sets: Sets) -> float:
    unplaced = sets.count({node for node in sets.nodes if node.endswith(UNPLACED)}).sum()
    return float(f"{unplaced / max(sets.present.nnz, 1):.1g}")


def _name_patterns(name: str) -> set[tuple[str, ...]]:
    """Return what stands before and after each number in a name: dx and code for dx_3_code."""
    sides = ((name[: number.start()], name[number.end() :]) for number in re.finditer(r"\d+", name))
    return {tuple(re.sub(r"[\W_]", "", side.lower()) for side in pair) for pair in sides}
