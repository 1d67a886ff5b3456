"""How a table becomes examples. A model keeps this, so that every later file is read alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from learner.data.examples import KNOWN, UNKNOWN, Column, Examples, Sets
from learner.data.schema import Attribute, Schema
from learner.progress import log
from ontokit.dataset.parse_columns import read_categories, read_numbers, states
from ontokit.mapping import CodeReader
from ontokit.tables import Cells, CodeGroup, gather, match_column, text_values


@dataclass(frozen=True)
class Codes:
    """The source of a set or structured attribute."""

    group: CodeGroup
    reader: CodeReader


@dataclass
class InputWarnings:
    """What a later file holds that training did not prepare for, gathered over its chunks."""

    unplaced: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    unseen: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    doubts: set[str] = field(default_factory=set)

    def update(self, other: "InputWarnings") -> None:
        self.doubts |= other.doubts
        for name, counts in other.unplaced.items():
            self.unplaced[name].update(counts)
        for name, values in other.unseen.items():
            self.unseen[name] |= values

    def warn(self) -> None:
        for doubt in sorted(self.doubts):
            log.warning(doubt)
        for name, counts in self.unplaced.items():
            log.warning(
                f"Could not place {len(counts):,} of the values in {name} ({counts.total():,} "
                f"cells), so they count under no concept: {_some([*dict(counts.most_common())])}."
            )
        for name, values in self.unseen.items():
            log.warning(
                f"Values of {name} that training never had meet no condition: "
                f"{_some(sorted(values))}."
            )


@dataclass(frozen=True)
class TableEncoder:
    codes: Mapping[str, Codes]
    """By attribute."""
    decimals: Mapping[str, str]
    """The decimal mark of each numeric attribute, for values that could be read with either."""
    id: str | None
    header: tuple[str, ...]
    """Every column of the training table."""

    def only(self, attributes: Collection[str]) -> "TableEncoder":
        return replace(
            self,
            codes={name: codes for name, codes in self.codes.items() if name in attributes},
            decimals={name: mark for name, mark in self.decimals.items() if name in attributes},
        )

    def examples(
        self,
        schema: Schema,
        table: pd.DataFrame,
        long: pd.DataFrame | None,
        warnings: InputWarnings,
    ) -> Examples:
        for attribute in schema.attributes:  # a wrong file shows best by the columns that it lacks
            if not (attribute.holds_concepts or attribute.construction):
                match_column(table, attribute.name)
        columns: dict[str, Column] = {}
        for attribute in schema.attributes:
            if attribute.holds_concepts:
                columns[attribute.name] = self._sets(attribute, table, long, warnings)
            elif not attribute.construction:
                columns[attribute.name] = self.plain(attribute, table, warnings)
        return Examples(schema, columns, len(table))

    def plain(self, attribute: Attribute, table: pd.DataFrame, warnings: InputWarnings) -> Column:
        series = table[match_column(table, attribute.name)]
        if attribute.kind == "numeric":
            return read_numbers(series, self.decimals.get(attribute.name))
        values, strangers = read_categories(attribute, series)
        if strangers:
            warnings.unseen[attribute.name].update(strangers[:100])
        return values

    def _sets(
        self,
        attribute: Attribute,
        table: pd.DataFrame,
        long: pd.DataFrame | None,
        warnings: InputWarnings,
    ) -> Sets:
        codes = self.codes[attribute.name]
        group = self._as_laid_out(codes.group, table, warnings)
        cells = gather(group, table, long)
        warnings.doubts.update(codes.reader.doubts(cells))
        for value, count in zip(cells.values, cells.counts.tolist(), strict=True):
            if not codes.reader.placed(*value):
                warnings.unplaced[attribute.name][value[1]] += count
        return sets_of(attribute, codes, cells, table)

    def _as_laid_out(
        self, group: CodeGroup, table: pd.DataFrame, warnings: InputWarnings
    ) -> CodeGroup:
        """Follow a file that has fewer or more numbered code columns than training had."""
        if group.key or group.shape == "ticks" or len(group.columns) == 1:
            return group
        trained, known = (
            {name.lower() for name in names} for names in (group.columns, self.header)
        )
        found = Counter(series for name in trained for series in _series_of(name))
        numbered = {series for series, count in found.items() if count > 1}
        kept = [name for name in map(str, table) if name.lower() in trained]
        added = [n for n in map(str, table) if n.lower() not in known and _series_of(n) & numbered]
        if kept + added and (added or len(kept) < len(trained)):
            warnings.doubts.add(
                f"Training had {len(trained)} columns of {group.name}, and this table has others. "
                f"Reading {_some(kept + added)}."
            )
            return replace(group, columns=(*kept, *added))
        return group


def sets_of(attribute: Attribute, codes: Codes, cells: Cells, table: pd.DataFrame) -> Sets:
    """Turn the values that each row holds into hierarchy nodes."""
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


def _series_of(name: str) -> set[tuple[str, ...]]:
    """Return what stands before and after each number in a name: dx and code for dx_3_code."""
    sides = ((name[: number.start()], name[number.end() :]) for number in re.finditer(r"\d+", name))
    return {tuple(re.sub(r"[\W_]", "", side.lower()) for side in pair) for pair in sides}


def _some(values: Sequence[str]) -> str:
    more = f" and {len(values) - 8:,} more" if len(values) > 8 else ""
    return ", ".join(value[:40] for value in values[:8]) + more
