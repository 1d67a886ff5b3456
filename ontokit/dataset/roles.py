"""The part that each column of a table plays in a study."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from learner.data.schema import Attribute
from learner.errors import InputError
from ontokit.dataset.infer_types import plain_attributes
from ontokit.dataset.patients import repeated_rows
from ontokit.dataset.spec import DataSpec, listed
from ontokit.tables import CodeGroup, find_group, match_column, match_columns
from ontokit.tables.checks import accepted_checks, stop_unless_accepted
from ontokit.tables.codes.groups import warn_of_split

Groups = dict[Attribute, CodeGroup]


@dataclass(frozen=True)
class Roles:
    id: str | None
    groups: Groups
    plain: list[Attribute]
    decimals: dict[str, str]


def roles_of(
    table: pd.DataFrame, long: pd.DataFrame | None, outcomes: Collection[str], spec: DataSpec
) -> Roles:
    """Return the columns' roles. Any that is no outcome, and that `spec` omits, is plain."""
    accepted_checks(spec.accept)  # refuses a misspelt name
    identifier = match_column(table, spec.id) if spec.id else None
    key = match_column(table, spec.key) if spec.key else None
    reserved = {*outcomes, identifier, key}
    reserved |= {name for pattern in listed(spec.ignore) for name in match_columns(table, pattern)}
    usable = [name for name in table if name not in reserved or (name == key and long is not None)]
    groups = _groups(table[usable], long, spec)
    if key and long is not None:
        _check_repeated_keys(table[key], spec)
    for group in groups.values():
        if not group.key:
            reserved |= {*group.columns, group.system_column}
    plain, decimals = plain_attributes(table, [str(n) for n in table if n not in reserved], spec)
    if not plain and not groups and not spec.graph:
        raise InputError("No column is left to predict from. Add some, or shorten --ignore.")
    if not groups and (spec.mapping or spec.hierarchy or spec.exclude):
        raise InputError("Say with --codes which columns hold the codes.")
    return Roles(identifier, groups, plain, decimals)


def _check_repeated_keys(keys: pd.Series, spec: DataSpec) -> None:
    """Stop if rows share their codes: a patient's first stay would get those of the later ones."""
    if repeats := repeated_rows(keys):
        stop_unless_accepted(
            "repeated-keys",
            f"{repeats:,} of {len(keys):,} rows repeat another's {keys.name}, and would get all "
            "the same codes. If each stay has its own, give --key the column that names the stay.",
            spec.accept,
        )


def _groups(table: pd.DataFrame, long: pd.DataFrame | None, spec: DataSpec) -> Groups:
    found = [
        (
            "set",
            find_group(pattern, table, long=long, key=spec.key, system_column=spec.system_column),
        )
        for pattern in listed(spec.codes)
    ]
    found += [("structured", find_group(pattern, table)) for pattern in listed(spec.structured)]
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
    sets = {attribute.name: group for attribute, group in groups.items() if attribute.kind == "set"}
    warn_of_split(sets.values())
    for name, group in sets.items():
        first = group.first_listed()
        if first and all(first.columns != other.columns for other in groups.values()):
            groups[Attribute(first.name, "structured", first_of=name)] = first
    return groups
