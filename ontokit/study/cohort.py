"""Steps 1 to 4 of AQ21-OG: from a table to examples over a repaired hierarchy."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from learner.errors import InputError
from learner.examples import IRRELEVANT, Column, Examples, Indices, Sets
from learner.progress import log
from learner.schema import Attribute, Schema
from ontokit.mapping import Mapping, code_reader, map_cells, read_mapping
from ontokit.mirror import Mirror, open_mirror
from ontokit.study.attributes import plain_attributes
from ontokit.study.design import Design, listed
from ontokit.study.exclusion import excluded_nodes, without_nodes
from ontokit.study.ontology import Ontology, ontology_of
from ontokit.study.reading import Codes, Reading, Surprises, sets_of
from ontokit.tables import CodeGroup, find_group, gather, match_columns, read_table
from ontokit.tables.values import PLACEHOLDERS

Groups = dict[Attribute, CodeGroup]


@dataclass(frozen=True)
class Cohort:
    examples: Examples
    patients: Indices
    """A number for each row, equal for the rows of one patient."""
    reading: Reading
    mapping: Mapping
    ontology: Ontology


def read_cohort(
    table: pd.DataFrame, outcomes: Collection[str], design: Design, *, whole: bool = True
) -> Cohort:
    """Read every column but the `outcomes`.

    Without `whole`, map and extract only what learning needs, and not the study's full record.
    """
    identifier = match_columns(table, [design.id])[0] if design.id else None
    reserved = {*outcomes, identifier}
    reserved |= {name for spec in listed(design.ignore) for name in match_columns(table, spec)}
    usable = table[[name for name in table if name not in reserved or name == design.key]]
    long = None if design.long is None else read_table(design.long)
    groups = _groups(usable, long, design)
    for group in groups.values():
        reserved |= {group.key} if group.key else {*group.columns, group.system_column}
    plain, decimals = plain_attributes(table, [str(n) for n in table if n not in reserved], design)
    if not plain and not groups:
        raise InputError("No column is left to predict from. Add some, or shorten --ignore.")

    codes: dict[str, Codes] = {}
    sets: dict[str, Sets] = {}
    mapping, ontology = Mapping(), Ontology()
    if groups:
        mirror = open_mirror(design.db)
        codes, sets, mapping = _map(mirror, groups, table, long, design, whole)
        nodes = {node for column in sets.values() for node in column.nodes}
        ontology = ontology_of(mirror, mapping, nodes, design, whole)
        ontology = replace(ontology, excluded=excluded_nodes(mirror, ontology, design))
    elif design.mapping or design.hierarchy or design.exclude:
        raise InputError("Say with --codes which columns hold the codes.")

    reading = Reading(codes, decimals, identifier, tuple(map(str, table)))
    columns: dict[str, Column] = {n: without_nodes(s, ontology.excluded) for n, s in sets.items()}
    columns |= {a.name: reading.plain(a, table, Surprises()) for a in plain}
    if starred := [name for name, column in columns.items() if (column.state == IRRELEVANT).any()]:
        log.warning(f"A * in {', '.join(starred)} means irrelevant: it meets every condition.")
    examples = Examples(Schema((*plain, *groups), ontology.hierarchy), columns, len(table))
    return Cohort(examples, patients_of(table, identifier), reading, mapping, ontology)


def patients_of(table: pd.DataFrame, identifier: str | None) -> Indices:
    """Number the patients. A row without an id is a patient of its own."""
    own = np.arange(len(table))
    if identifier is None:
        return own
    ids, distinct = table[identifier].factorize()
    unknown = ids < 0
    if table[identifier].dtype.kind not in "iuf":
        placeholders = pd.Index(distinct).astype("str").str.strip().str.lower().isin(PLACEHOLDERS)
        unknown |= np.append(placeholders, True)[ids]
    return pd.factorize(np.where(unknown, len(distinct) + own, ids))[0]


def _groups(table: pd.DataFrame, long: pd.DataFrame | None, design: Design) -> Groups:
    found = [
        (
            "set",
            find_group(spec, table, long=long, key=design.key, system_column=design.system_column),
        )
        for spec in listed(design.codes)
    ]
    found += [("structured", find_group(spec, table)) for spec in listed(design.structured)]
    if long is not None and not any(group.key for _, group in found):
        raise InputError("Say with --codes which column of the long table holds the codes.")
    groups: Groups = {}
    for kind, group in found:
        if kind == "structured" and (len(group.columns) > 1 or group.separator):
            raise InputError(
                f"--structured takes one code a row, and {group.name} has more. Use --codes."
            )
        taken = {*(attribute.name for attribute in groups), *table} - {*group.columns}
        if group.name in taken or any(group.name == other.name for other in groups):
            group = replace(group, name=f"{group.name} ({group.columns[0]}, {group.system})")
        groups[Attribute(group.name, "set" if kind == "set" else "structured")] = group
    return groups


def _map(
    mirror: Mirror,
    groups: Groups,
    table: pd.DataFrame,
    long: pd.DataFrame | None,
    design: Design,
    whole: bool,
) -> tuple[dict[str, Codes], dict[str, Sets], Mapping]:
    earlier = read_mapping(design.mapping) if design.mapping else None
    # Where the mirror gives no hierarchy, the titles of the codes come from the mapping.
    complete = whole or bool(design.hierarchy) or not design.ontology
    codes, sets, mapping = {}, {}, Mapping()
    for attribute, group in groups.items():
        cells = gather(group, table, long)
        if not cells.values:
            raise InputError(f"{group.name} holds no codes. Name the columns that do with --codes.")
        own = map_cells(mirror, group, cells, earlier, complete=complete)
        codes[group.name] = Codes(group, code_reader(mirror, own, group))
        sets[group.name] = sets_of(attribute, codes[group.name], cells, table)
        mapping += own
        if doubtful := {
            entry.key[1:] for entry in own.entries if entry.is_doubtful and entry.cells
        }:
            rows = np.count_nonzero(cells.present @ np.array([v in doubtful for v in cells.values]))
            _report_doubts(group, len(doubtful), int(rows), len(table), design.strict)
    return codes, sets, mapping


def _report_doubts(group: CodeGroup, values: int, rows: int, total: int, strict: bool) -> None:
    found = (
        f"Flagged or unmapped values in {group.name}: {values:,}, in {rows:,} of {total:,} rows."
    )
    if strict:
        raise InputError(f"{found} Settle them with ontokit map and review, then give --mapping.")
    log.warning(
        f"{found} Each is read as its proposal if it has one, and otherwise as a code with no "
        "ancestors. To settle them, use ontokit review."
    )
