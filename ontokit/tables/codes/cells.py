"""Gather a group's cells into a sparse matrix of rows by distinct values."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from learner.errors import InputError
from learner.progress import log
from learner.threads import chunks, parallel
from ontokit.tables.codes.groups import CodeGroup
from ontokit.tables.codes.keys import shared_keys
from ontokit.tables.codes.spelling import YES, is_tick, is_unsure, system_meant
from ontokit.tables.columns import match_column, match_columns
from ontokit.tables.values import shared_values, text_values

_BLOCK_CELLS = 250_000  # worked on at a time, which bounds the scratch memory

SystemText = tuple[str, str]  # system, raw text
Integers = NDArray[np.integer]


@dataclass(frozen=True)
class Cells:
    """What each row of a table holds in one group."""

    values: list[SystemText]  # distinct and sorted, with no placeholders
    counts: NDArray[np.int64]  # the rows that hold each value
    present: sparse.csr_array  # bool, rows x values
    unsure: sparse.csr_array | None = None  # the same, for yes/no answers that are unknown

    def tally(self) -> dict[SystemText, int]:
        return dict(zip(self.values, self.counts.tolist(), strict=True))


def gather(
    group: CodeGroup,
    table: pd.DataFrame,
    long: pd.DataFrame | None = None,
    missing: tuple[str, ...] = (),
) -> Cells:
    """Return the set of values that each row of `table` holds, whatever the group's shape."""
    holder = table if group.key is None else long
    if holder is None:
        raise InputError(
            f"The codes of {group.name} come from a second table, joined on {group.key}. "
            "Give it with --long."
        )
    ticks = group.shape == "ticks"
    values, present, unsure = _ticks(group, holder) if ticks else _codes(group, holder, missing)
    if group.key is not None:
        rows, keys = _joins(table, holder, group.key)
        present = rows @ (keys @ present)
        if unsure is not None:
            unsure = (rows @ (keys @ unsure)) > present
    counts = np.zeros(len(values), np.int64)
    for block in chunks(present.nnz, _BLOCK_CELLS):
        counts += np.bincount(present.indices[block], minlength=len(values))
    if group.shape == "cells" and not counts.all():
        held = np.flatnonzero(counts)
        values, counts, present = [values[i] for i in held], counts[held], present[:, held]
    present.sort_indices()
    return Cells(values, counts, present, unsure if unsure is not None and unsure.nnz else None)


def _codes(
    group: CodeGroup, table: pd.DataFrame, missing: tuple[str, ...]
) -> tuple[list[SystemText], sparse.csr_array, None]:
    columns, texts = shared_values(table[name] for name in match_columns(table, group.columns))
    row_systems, systems = _systems(group, table)

    def block(rows: slice) -> sparse.csr_array:
        cells = np.stack([places.take(codes[rows]) for places, codes in columns], axis=1)
        if row_systems is not None:  # each text is counted once under each system
            cells = np.where(cells < 0, -1, cells + row_systems[rows, None] * len(texts))
        return _indicators(cells, len(systems) * len(texts))

    blocks = parallel(block, chunks(len(table), max(_BLOCK_CELLS // len(columns), 1)))
    present = sparse.vstack(blocks, "csr") if len(blocks) > 1 else blocks[0]
    del blocks

    values = [(system, text) for system in systems for text in texts]
    parts = [group.values_in(text, system, missing) for system, text in values]
    if any(own != [value] for own, value in zip(parts, values, strict=True)):
        values = sorted(set(chain.from_iterable(parts)))
        present = present @ _parts_matrix(parts, values)
    if row_systems is not None and "" in systems:
        _check_systems(group, table, row_systems == systems.index(""), present)
    return values, present, None


def _parts_matrix(parts: list[list[SystemText]], distinct: list[SystemText]) -> sparse.csr_array:
    place = {text: index for index, text in enumerate(distinct)}
    indices = np.array([place[text] for own in parts for text in own], np.int32)
    return _matrix(indices, np.array([len(own) for own in parts], np.int32), len(distinct))


def _indicators(cells: Integers, width: int) -> sparse.csr_array:
    """Return a matrix that marks, in each row, the places that the row lists. -1 is none."""
    cells = np.sort(cells, axis=1)
    filled = cells >= 0
    filled[:, 1:] &= cells[:, 1:] != cells[:, :-1]
    return _matrix(cells[filled], np.einsum("ij->i", filled, dtype=np.int32), width)


def _matrix(indices: Integers, lengths: Integers, width: int) -> sparse.csr_array:
    starts = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=starts[1:])
    return sparse.csr_array((np.ones(len(indices), bool), indices, starts), (len(lengths), width))


def _systems(group: CodeGroup, table: pd.DataFrame) -> tuple[Integers | None, list[str]]:
    """Return each row's index into the sorted systems, where "" stands for none that is known."""
    if group.system_column is None:
        return None, [group.system]
    codes, texts = text_values(table[match_column(table, group.system_column)])
    meant = [system_meant(text, group.system) or "" for text in [*texts, ""]]
    systems = sorted(set(meant))
    return np.array([systems.index(system) for system in meant], np.int32).take(codes), systems


def _check_systems(
    group: CodeGroup, table: pd.DataFrame, unnamed: NDArray[np.bool], present: sparse.csr_array
) -> None:
    lost = np.flatnonzero(unnamed & (np.diff(present.indptr) > 0))
    if len(lost):
        column = match_column(table, str(group.system_column))
        raise InputError(
            f"A row with codes has {str(table[column].iloc[lost[0]])!r} in {column}, which names "
            "no system. Write 9 or 10 (or 0) in every such row."
        )


def _ticks(
    group: CodeGroup, table: pd.DataFrame
) -> tuple[list[SystemText], sparse.csr_array, sparse.csr_array]:
    names = sorted(group.columns)
    present, unsure = [], []
    for name in names:
        codes, texts = text_values(table[match_column(table, name)])
        if odd := [text for text in texts if not is_tick(text)]:
            raise InputError(f"{name!r} holds {odd[0]!r}. Write yes, no or unknown there.")
        present.append(np.array([*(text.lower() in YES for text in texts), False]).take(codes))
        unsure.append(np.array([*map(is_unsure, texts), True]).take(codes))
    return (
        [(group.system, name) for name in names],
        sparse.csr_array(np.stack(present, axis=1)),
        sparse.csr_array(np.stack(unsure, axis=1)),
    )


def _joins(
    table: pd.DataFrame, long: pd.DataFrame, key: str
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the matrices of rows by keys, and of keys by rows of the long table."""
    own, theirs = shared_keys(table, long, key)
    count = int(own.max(initial=-1)) + 1
    if len(table) and not count:
        log.warning(f"No {key} of these {len(table):,} rows is in the long table: none has codes.")
    return _indicators(own[:, None], count), _indicators(theirs[:, None], count).T.tocsr()
