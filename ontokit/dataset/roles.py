"""The part that each column of a table plays in a study."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from learner.data.schema import Attribute
from learner.errors import InputError
from ontokit.dataset.infer_types import plain_attributes
from ontokit.dataset.spec import Design, listed
from ontokit.tables import CodeGroup, find_group, match_column, match_columns

Groups = dict[Attribute, CodeGroup]


@dataclass(frozen=True)
class Roles:
    id: str | None
    groups: Groups
    plain: list[Attribute]
    decimals: dict[str, str]


def roles_of(
    table: pd.DataFrame, long: pd.DataFrame | None, outcomes: Collection[str], design: Design
) -> Roles:
    """Every column is a plain attribute unless it is an outcome, or `design` says otherwise."""
    identifier = match_column(table, design.id) if design.id else None
    key = match_column(table, design.key) if design.key else None
    reserved = {*outcomes, identifier, key}
    reserved |= {name for spec in listed(design.ignore) for name in match_columns(table, spec)}
    usable = [name for name in table if name not in reserved or (name == key and long is not None)]
    groups = _groups(table[usable], long, design)
    for group in groups.values():
        if not group.key:
            reserved |= {*group.columns, group.system_column}
    plain, decimals = plain_attributes(table, [str(n) for n in table if n not in reserved], design)
    if not plain and not groups:
        raise InputError("No column is left to predict from. Add some, or shorten --ignore.")
    if not groups and (design.mapping or design.hierarchy or design.exclude):
        raise InputError("Say with --codes which columns hold the codes.")
    return Roles(identifier, groups, plain, decimals)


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
