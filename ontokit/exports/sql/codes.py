"""The steps of the exported SQL that read one group of codes, whatever its shape.

The last step has a row for each `owner` that has values: a row of the table, or a key of the long
table. Its column `concept_N` is PRESENT, UNSURE or NULL, and `count_N` counts distinct members.
"""

from dataclasses import dataclass
from itertools import product

from learner.data.schema import CountUnder
from learner.rules.model import Model
from ontokit.dataset.table_encoder import Codes
from ontokit.exports.sql import syntax as sql
from ontokit.mapping.systems import code_system
from ontokit.predictor.code_lookup import lookup, systems_of, tested_concepts
from ontokit.tables import CodeGroup
from ontokit.tables.codes.spelling import LIST_PADDING, NO, UNANSWERED, YES, system_meant

UNSURE, PRESENT = 1, 2
_REJECTED = 0  # in the place of a concept's number
_NO_MEMBER = ("", "", _REJECTED, 0)  # a list of VALUES cannot be empty
_MARK = "\N{BROKEN BAR}"  # stands in for a separator of several characters


@dataclass(frozen=True)
class GroupSql:
    name: str
    """That of the last step."""
    concepts: dict[str, int]
    steps: list[str]


def group_sql(
    name: str, codes: Codes, model: Model, attribute: str, cells: dict[str, str], source: str
) -> GroupSql:
    """`source` is the step that holds an `owner`, and the text of each column as in `cells`."""
    group = codes.group
    concepts = {c: number for number, c in enumerate(tested_concepts(model, attribute), start=1)}
    steps = [
        _lookup(name, codes, model, concepts),
        sql.step(f"{name}_cells", f"Each cell of {attribute}.", _cells(group, cells, source)),
    ]
    found = f"{name}_cells"
    if group.separator:
        steps += _parts(name, group.separator)
        found = f"{name}_parts"
    purpose = "Each value as it is looked up."
    steps.append(sql.step(f"{name}_values", purpose, _values(codes, found)))
    counted = {a.construction for a in model.schema.attributes}
    columns = [
        "v.owner",
        "MAX(v.unreadable) AS unreadable",
        f"MAX(CASE WHEN m.concept = {_REJECTED} THEN 0 ELSE v.answer END) AS answer",
    ]
    for concept, number in concepts.items():
        columns.append(f"MAX(CASE WHEN m.concept = {number} THEN v.answer END) AS concept_{number}")
        if CountUnder(attribute, concept) in counted:
            columns.append(
                f"COUNT(DISTINCT CASE WHEN m.concept = {number} AND v.answer = {PRESENT} "
                f"THEN m.node END) AS count_{number}"
            )
    joined = (
        f"FROM {name}_values v\n  LEFT JOIN {name}_members m "
        "ON m.spelling = v.spelling AND m.code_system = v.code_system\n  GROUP BY v.owner"
    )
    steps.append(sql.step(name, f"The concepts in {attribute}.", sql.select(columns, joined)))
    return GroupSql(name, concepts, steps)


def _lookup(name: str, codes: Codes, model: Model, concepts: dict[str, int]) -> str:
    reader, group = codes.reader, codes.group
    under: dict[str, list[int]] = {}
    for concept, number in concepts.items():
        for node in sorted(model.schema.hierarchy.below(concept)):
            under.setdefault(node, []).append(number)
    place = {node: number for number, node in enumerate(under, start=1)}
    rows: list[tuple[str, str, int, int]] = []
    for system in systems_of(codes):
        found = lookup(reader, system, under)
        rows += [(system, spelling, _REJECTED, 0) for spelling in found.rejected]
        for spelling, nodes in found.members.items():
            rows += [(system, spelling, c, place[node]) for node in nodes for c in under[node]]
    legend = [f"{n}: {model.schema.hierarchy.name(concept)}" for concept, n in concepts.items()]
    return sql.step(
        f"{name}_members (code_system, spelling, concept, node)",
        f"Every way to write a member of each concept of {group.name}. A rejected value has 0.",
        "".join(f"  {sql.comment(line)}\n" for line in legend) + sql.values(rows or [_NO_MEMBER]),
    )


def _cells(group: CodeGroup, cells: dict[str, str], source: str) -> str:
    def by_slot(texts: list[str]) -> str:
        cases = (f"\n      WHEN {slot} THEN {text}" for slot, text in enumerate(texts))
        return f"CASE slots.column1{''.join(cases)} END"

    system = _system(group, cells[group.system_column]) if group.system_column else None
    columns = [
        "owner",
        f"{system or f'CAST({sql.literal(group.system)} AS TEXT)'} AS code_system",
        f"{by_slot([cells[name] for name in group.columns])} AS cell",
    ]
    if group.shape == "ticks":
        columns.append(f"{by_slot([*map(sql.literal, group.columns)])} AS question")
    slots = ", ".join(f"({slot})" for slot in range(len(group.columns)))
    return sql.select(columns, f"FROM {source} CROSS JOIN (VALUES {slots}) AS slots")


def _system(group: CodeGroup, cell: str) -> str:
    """Return the twin of `system_meant`."""
    kinds = "", "cm", "dx", "proc", "pcs"
    written: dict[str, list[str]] = {}
    for text in map("".join, product(("", "icd"), ("", "0"), ("9", "10", "0"), kinds)):
        written.setdefault(str(system_meant(text, group.system)), []).extend([text, f"{text}.0"])
    squeezed = sql.without(f"LOWER({cell})", " _-")
    cases = (
        f"\n      WHEN {sql.is_among(squeezed, texts)} THEN {sql.literal(system)}"
        for system, texts in written.items()
    )
    return f"CASE{''.join(cases)} END"


def _parts(name: str, separator: str) -> list[str]:
    """The two databases share no function that finds a character, but RTRIM can do it."""
    mark = sql.literal(separator if len(separator) == 1 else _MARK)
    marked = "cell" if len(separator) == 1 else f"REPLACE(cell, {sql.literal(separator)}, {mark})"
    head = f"LENGTH(RTRIM(rest, REPLACE(rest, {mark}, '')))"
    split = (
        f"  SELECT owner, code_system, {mark} || {marked}, CAST('' AS TEXT) FROM {name}_cells\n"
        f"  WHERE NOT {sql.is_placeholder('LOWER(cell)')}\n  UNION ALL\n"
        f"  SELECT owner, code_system, SUBSTR(rest, 1, {head} - 1),\n    SUBSTR(rest, {head} + 1)\n"
        f"  FROM {name}_split WHERE rest <> ''"
    )
    part = sql.as_text(f"TRIM(part, {sql.literal(LIST_PADDING)})")
    return [
        sql.step(f"{name}_split (owner, code_system, rest, part)", "Split lists of codes.", split),
        sql.step(
            f"{name}_parts",
            "Each code of a list.",
            sql.select(["owner", "code_system", f"{part} AS cell"], f"FROM {name}_split"),
        ),
    ]


def _values(codes: Codes, source: str) -> str:
    unreadable = "code_system IS NULL"
    written, answer = "cell", str(PRESENT)
    kept = f"cell <> '' AND NOT {sql.is_placeholder('LOWER(cell)')}"
    if codes.group.shape == "ticks":
        yes, no = (sql.is_among("LOWER(cell)", words) for words in (YES, NO))
        unreadable = f"NOT ({sql.is_among('LOWER(cell)', YES | UNANSWERED)}) AND {kept}"
        written, answer = "question", f"CASE WHEN {yes} THEN {PRESENT} ELSE {UNSURE} END"
        kept = f"cell IS NULL OR NOT ({no})"
    spelled = "".join(
        f"\n      WHEN {sql.literal(system)} THEN {normalise_sql(system, written)}"
        for system in systems_of(codes)
    )
    columns = [
        "owner",
        "code_system",
        f"CASE code_system{spelled} END AS spelling",
        f"{answer} AS answer",
        f"CASE WHEN {unreadable} THEN 1 ELSE 0 END AS unreadable",
    ]
    return sql.select(columns, f"FROM {source}\n  WHERE {kept}")


def normalise_sql(system: str, column: str) -> str:
    """Return the twin of `CodeSystem.normalise`."""
    rules, text = code_system(system), f"UPPER(CAST({column} AS TEXT))"
    for old, new in rules.replaced.items():
        text = f"REPLACE({text}, {sql.literal(old)}, {sql.literal(new)})"
    return f"RTRIM(LTRIM({text}, {sql.literal(rules.before)}), {sql.literal(rules.after)})"
