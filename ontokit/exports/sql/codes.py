"""The steps of the exported SQL that read one group of codes, whatever its shape.

The last step has a row for each `owner` that has values: a row of the table, or a key of the long
table. Its column `concept_N` is PRESENT, UNSURE or NULL, `count_N` counts distinct members, and
`count_all` distinct codes.
"""

from dataclasses import dataclass

from learner.rules.model import Model
from ontokit.dataset.table_encoder import Codes
from ontokit.exports.sql import syntax as sql
from ontokit.exports.sql.code_cells import PRESENT, value_steps
from ontokit.mapping.systems import ICD
from ontokit.predictor.code_lookup import (
    Lookup,
    counted_concepts,
    lookup,
    systems_of,
    tested_concepts,
)

__all__ = ["PRESENT", "GroupSql", "group_sql"]

_REJECTED = 0  # in the place of a concept's number
_NO_MEMBER = ("", "", _REJECTED, "")  # a list of VALUES cannot be empty


@dataclass(frozen=True)
class GroupSql:
    name: str
    """That of the last step."""
    concepts: dict[str, int]
    steps: list[str]


def group_sql(
    name: str,
    codes: Codes,
    model: Model,
    attribute: str,
    cells: dict[str, str],
    source: str,
    missing: tuple[str, ...] = (),
) -> GroupSql:
    """Return a group's steps. The step `source` has an `owner`, and the columns in `cells`."""
    concepts = {c: number for number, c in enumerate(tested_concepts(model, attribute), start=1)}
    wanted, counted = model.schema.hierarchy.below(*concepts), counted_concepts(model, attribute)
    lookups = {
        system: lookup(codes.reader, system, wanted, concepts, whole="" in counted)
        for system in systems_of(codes)
    }
    steps = [
        _members(name, attribute, model, concepts, lookups),
        *value_steps(name, codes, model.schema, attribute, cells, source, missing),
    ]
    kept = f"CASE WHEN m.concept = {_REJECTED} THEN 0 ELSE v.answer END"
    columns = ["v.owner", "MAX(v.unreadable) AS unreadable", f"MAX({kept}) AS answer"]
    for concept, number in concepts.items():
        columns.append(f"MAX(CASE WHEN m.concept = {number} THEN v.answer END) AS concept_{number}")
        if concept in counted:
            columns.append(
                f"COUNT(DISTINCT CASE WHEN m.concept = {number} AND v.answer = {PRESENT} "
                f"THEN COALESCE(NULLIF(m.node, ''), '*' || v.spelling) END) AS count_{number}"
            )
    joined = (
        f"FROM {name}_values v\n  LEFT JOIN {name}_members m "
        f"ON m.spelling = {_key(lookups.get('prefix'))} AND m.code_system = v.code_system"
    )
    if "" in counted:
        steps.append(_identities(name, lookups))
        dotless = (
            f"CASE WHEN {sql.is_among('v.code_system', ICD)} THEN REPLACE(v.spelling, '.', '')"
        )
        identity = f"COALESCE(i.code, v.code_system || ':' || {dotless} ELSE v.spelling END)"
        columns.append(
            f"COUNT(DISTINCT CASE WHEN {kept} = {PRESENT} THEN {identity} END) AS count_all"
        )
        joined += (
            f"\n  LEFT JOIN {name}_identities i "
            "ON i.spelling = v.spelling AND i.code_system = v.code_system"
        )
    query = sql.select(columns, f"{joined}\n  GROUP BY v.owner")
    return GroupSql(
        name, concepts, [*steps, sql.step(name, f"The concepts in {attribute}.", query)]
    )


def _members(
    name: str, attribute: str, model: Model, concepts: dict[str, int], lookups: dict[str, Lookup]
) -> str:
    under: dict[str, list[int]] = {}
    for concept, number in concepts.items():
        for node in sorted(model.schema.hierarchy.below(concept)):
            under.setdefault(node, []).append(number)
    place = {node: str(number) for number, node in enumerate(under, start=1)}
    rows: list[tuple[str, str, int, str]] = []
    for system, found in lookups.items():
        rows += [(system, spelling, _REJECTED, "") for spelling in found.rejected]
        for spelling, nodes in found.members.items():
            rows += [(system, spelling, c, place[node]) for node in nodes for c in under[node]]
        for prefix, nodes in found.prefixes.items():
            rows += [
                (system, f"{prefix}*", c, "") for c in (under[nodes[0]] if nodes else [_REJECTED])
            ]
    legend = [f"{n}: {model.schema.hierarchy.name(concept)}" for concept, n in concepts.items()]
    return sql.step(
        f"{name}_members (code_system, spelling, concept, node)",
        f"Every way to write a member of each concept of {attribute}. A rejected value has 0.",
        "".join(f"  {sql.comment(line)}\n" for line in legend) + sql.values(rows or [_NO_MEMBER]),
    )


def _key(found: Lookup | None) -> str:
    """Return what a value is looked up by: a code of the system `prefix` by its start, as I50*."""
    if not (found and found.prefixes):
        return "v.spelling"
    decided = f" OR v.spelling IN ({', '.join(map(sql.literal, found.read))})" * bool(found.read)
    starts = "".join(
        f"\n    WHEN SUBSTR(v.spelling, 1, {len(start)}) = {sql.literal(start)} "
        f"THEN {sql.literal(f'{start}*')}"
        for start in found.prefixes
    )
    return f"CASE WHEN v.code_system <> 'prefix'{decided} THEN v.spelling{starts} END"


def _identities(name: str, lookups: dict[str, Lookup]) -> str:
    rows = [
        (system, spelling, code)
        for system, found in lookups.items()
        for spelling, codes in found.identities(system).items()
        for code in codes
    ]
    return sql.step(
        f"{name}_identities (code_system, spelling, code)",
        "The values that count as another code than the one that they spell.",
        sql.values(rows or [("", "", "")]),
    )
