"""Step 1 of AQ21-OG: map the code columns of a table to nodes of a hierarchy."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from learner.data.examples import KNOWN, UNKNOWN, Indices, Sets, row_sums
from learner.errors import InputError
from learner.progress import log
from ontokit.dataset.ontology import without_nodes
from ontokit.dataset.roles import Groups
from ontokit.dataset.spec import DataSpec
from ontokit.dataset.table_encoder import Codes, sets_of
from ontokit.mapping import Mapping, code_reader, map_cells, read_mapping
from ontokit.mapping.codes import loaded_codes
from ontokit.mapping.groups import UNCODED
from ontokit.mirror import Mirror
from ontokit.mirror.systems import ERAS
from ontokit.statistics.sampling import repeated
from ontokit.tables import Cells, gather
from ontokit.tables.checks import stop_unless_accepted
from ontokit.tables.missing import missing_values

_MIXED_CASE = re.compile(r"(?=\S*$)(?=.*[a-z])(?=.*[A-Z])(?=.*[\d.])")


@dataclass
class Coded:
    mapping: Mapping = field(default_factory=Mapping)
    codes: dict[str, Codes] = field(default_factory=dict)
    sets: dict[str, Sets] = field(default_factory=dict)
    cells: dict[str, Cells] = field(default_factory=dict)
    """By group, the rows that hold each value."""

    def patients(self, patients: Indices) -> dict[tuple[str, str, str], int]:
        """Count the distinct patients behind each value, by its `Entry.key`.

        `patients` numbers the rows' patients from 0.
        """
        counts: dict[tuple[str, str, str], int] = {}
        rows, repeats = np.arange(len(patients)), repeated(patients) is not None
        by_patient = csr_array((np.ones(len(rows), bool), (patients, rows))) if repeats else None
        for name, cells in self.cells.items():
            held = cells.counts
            if by_patient is not None:
                held = np.bincount((by_patient @ cells.present).indices, minlength=len(held))
            counts |= {(name, *v): n for v, n in zip(cells.values, held.tolist(), strict=True)}
        return counts

    def nodes(self) -> set[str]:
        return {node for column in self.sets.values() for node in column.nodes}

    def without(self, banned: frozenset[str], groups: Groups) -> "Coded":
        """Take the nodes of --exclude out of the data, and of every table that the model reads."""
        if not banned:
            return self
        readers = {c.reader.group: replace(c.reader, excluded=banned) for c in self.codes.values()}
        codes = {name: Codes(c.group, readers[c.reader.group]) for name, c in self.codes.items()}
        sets = {name: without_nodes(column, banned) for name, column in self.sets.items()}
        for name in (attribute.name for attribute in groups if attribute.kind == "structured"):
            emptied = (sets[name].state == KNOWN) & (np.diff(sets[name].present.indptr) == 0)
            sets[name] = replace(sets[name], state=np.where(emptied, UNKNOWN, sets[name].state))
        return replace(self, codes=codes, sets=sets)


def map_groups(
    mirror: Mirror,
    groups: Groups,
    table: pd.DataFrame,
    long: pd.DataFrame | None,
    spec: DataSpec,
    whole: bool,
) -> Coded:
    """Map each group of code columns, and return each row's nodes."""
    earlier = read_mapping(spec.mapping) if spec.mapping else None
    # Where the mirror gives no hierarchy, the titles of the codes come from the mapping.
    complete = whole or bool(spec.hierarchy) or not spec.ontology
    coded = Coded()
    missing = missing_values(spec.missing)
    for attribute, group in groups.items():
        group = group.with_sources(mirror.sources())
        cells = gather(group, table, long, missing)
        if attribute.first_of:
            codes = coded.codes[group.name] = Codes(group, coded.codes[attribute.first_of].reader)
            coded.sets[group.name] = sets_of(attribute, codes, cells, table)
            continue
        if not cells.values:
            raise InputError(f"{group.name} holds no codes. Name the columns that do with --codes.")
        _check_letter_case(mirror, group.name, cells, spec)
        mapping = map_cells(mirror, group, cells, earlier, complete=complete)
        mapping.check_systems()
        _report_doubts(group.name, mapping, cells, spec.strict)
        reader = code_reader(mirror, mapping, group, either_era=bool(spec.only))
        codes = coded.codes[group.name] = Codes(group, reader)
        coded.sets[group.name] = sets_of(attribute, codes, cells, table)
        coded.mapping += mapping
        coded.cells[group.name] = cells
    return coded


def _check_letter_case(mirror: Mirror, name: str, cells: Cells, spec: DataSpec) -> None:
    """Stop if codes that differ only in case, as Read codes do, would be taken for one."""
    for system in {system for system, _ in cells.values} - {*ERAS, *UNCODED, "omop", "exact"}:
        written = {raw.strip() for own, raw in cells.values if own == system}
        folded = {raw.upper() for raw in written}
        codes = loaded_codes(mirror, system)
        # A code such as BD3j. shows that case is meant, and no slip of typing.
        if not codes and any(map(_MIXED_CASE.match, written)):
            codes = frozenset(written)
        first: dict[str, str] = {}
        for code in sorted(code for code in codes if code.upper() in folded):
            if (other := first.setdefault(code.upper(), code)) != code:
                stop_unless_accepted(
                    "letter-case",
                    f"{name} would read {other} and {code} as one code. If letter case counts, "
                    "as in Read codes, write --codes 'COLUMNS:exact'.",
                    spec.accept,
                )


def _report_doubts(name: str, mapping: Mapping, cells: Cells, strict: bool) -> None:
    doubtful = {entry.key[1:] for entry in mapping.entries if entry.is_doubtful and entry.cells}
    if not doubtful:
        return
    touched = row_sums(cells.present, np.array([value in doubtful for value in cells.values]))
    found = (
        f"Flagged or unmapped values in {name}: {len(doubtful):,}, "
        f"in {np.count_nonzero(touched):,} of {len(touched):,} rows."
    )
    if strict:
        raise InputError(f"{found} Settle them with ontokit map and review, then give --mapping.")
    log.warning(f"{found} To settle them, use ontokit review.")
