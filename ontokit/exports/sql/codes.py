"""The steps of the exported SQL that read one group of codes, whatever its shape.

The last step has a row for each `owner` that has values: a row of the table, or a key of the long
table. Its column `concept_N` is PRESENT, UNSURE or NULL, `count_N` counts distinct members, and
`count_all` distinct codes.
"""

from dataclasses import dataclass
from string import digits

from learner.rules.model import Model
from ontokit.dataset.table_encoder import Codes
from ontokit.exports.sql import syntax as sql
from ontokit.exports.sql.code_cells import PRESENT, value_steps
from ontokit.exports.sql.code_members import REJECTED, MemberTables, by_system, stems_step
from ontokit.mapping.systems import ICD
from ontokit.predictor.code_lookup import (
    Lookup,
    counted_concepts,
    lookup,
    systems_of,
    tested_concepts,
)

__all__ = ["PRESENT", "GroupSql", "group_sql"]

# The twin of `identity`.
_IDENTITY = f"""v.code_system || ':' || CASE
      WHEN NOT {sql.is_among("v.code_system", ICD)} THEN v.spelling
      WHEN v.code_system = 'icd10cm' AND SUBSTR(v.spelling, 4) IN ('X', '.X')
      THEN SUBSTR(v.spelling, 1, 3)
      WHEN v.spelling LIKE '____%.0' AND LTRIM(SUBSTR(v.spelling, 1, 1), '{digits}') = ''
      THEN REPLACE(SUBSTR(v.spelling, 1, LENGTH(v.spelling) - 2), '.', '')
      ELSE REPLACE(v.spelling, '.', '') END"""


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
        system: lookup(codes.reader, system, wanted, concepts, whole="" in counted, compact=True)
        for system in systems_of(codes)
    }
    tables = MemberTables(model, concepts, lookups)
    legend = [f"{n}: {model.schema.hierarchy.name(concept)}" for concept, n in concepts.items()]
    steps = [
        *tables.steps(name, legend, counts=any(counted)),
        *value_steps(name, codes, model.schema, attribute, cells, source, missing),
    ]
    if tables.starts:
        steps.append(stems_step(name, {system for system, _, _ in tables.starts}))
    kept = f"CASE WHEN m.concept = {REJECTED} THEN 0 ELSE v.answer END"
    columns = ["v.owner", "MAX(v.unreadable) AS unreadable", f"MAX({kept}) AS answer"]
    for concept, number in concepts.items():
        columns.append(f"MAX(CASE WHEN m.concept = {number} THEN v.answer END) AS concept_{number}")
        if concept in counted:
            columns.append(
                f"COUNT(DISTINCT CASE WHEN m.concept = {number} AND v.answer = {PRESENT} "
                f"THEN COALESCE(NULLIF(s.code, ''), {_IDENTITY}) END) AS count_{number}"
            )
    joined = f"FROM {name}_{'stems' if tables.starts else 'values'} v{tables.joins(name)}"
    if "" in counted:
        steps.append(_identities(name, lookups))
        code = f"CASE WHEN {kept} = {PRESENT} THEN COALESCE(i.code, {_IDENTITY}) END"
        columns.append(f"COUNT(DISTINCT {code}) AS count_all")
        joined += (
            f"\n  LEFT JOIN {name}_identities i "
            "ON i.spelling = v.spelling AND i.code_system = v.code_system"
        )
    query = sql.select(columns, f"{joined}\n  GROUP BY v.owner")
    return GroupSql(
        name, concepts, [*steps, sql.step(name, f"The concepts in {attribute}.", query)]
    )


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
        by_system(rows or [("", "", "")]),
    )
