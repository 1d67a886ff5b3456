"""The steps of the exported SQL that turn a group's cells into values: the twin of `gather`."""

import string
from itertools import product

from learner.data.schema import Schema
from ontokit.dataset.table_encoder import Codes
from ontokit.exports.sql import syntax as sql
from ontokit.exports.sql.columns import is_missing
from ontokit.mapping.systems import code_system
from ontokit.predictor.code_lookup import systems_of
from ontokit.tables import CodeGroup
from ontokit.tables.codes.spelling import (
    BUILT_IN,
    LIST_PADDING,
    NO,
    NUMERALS,
    UNANSWERED,
    YES,
    system_meant,
)

UNSURE, PRESENT = 1, 2
_MARK = "\N{BROKEN BAR}"  # stands in for a separator of several characters


def _character(place: int, among: str) -> str:
    return sql.is_among(f"LOWER(SUBSTR(cell, {place}, 1))", among)


# What only the codes of one era look like. E and V start diagnoses of both.
_ONLY_IN = {
    "icd9cm": _character(1, string.digits),
    "icd10cm": f"{_character(2, string.digits)} AND ({_character(1, 'abcdfghijklmnopqrstuwxyz')}"
    f" OR {_character(1, 'e')} AND {_character(4, '.')})",
    "icd9proc": f"LENGTH(cell) < 6 AND {_character(1, string.digits)}",
    "icd10pcs": "LENGTH(cell) = 7",
}


def value_steps(
    name: str,
    codes: Codes,
    schema: Schema,
    attribute: str,
    cells: dict[str, str],
    source: str,
    missing: tuple[str, ...],
) -> list[str]:
    """Return the steps up to NAME_values: owner, code_system, spelling, answer and unreadable."""
    group = codes.group
    slots = sql.values([slot] for slot in range(len(group.columns)))
    steps = [
        sql.step(f"{name}_slots (slot)", f"The columns of {attribute}.", slots),
        sql.step(f"{name}_cells", "Each cell.", _cells(name, group, cells, source)),
    ]
    if group.separator:
        steps += _parts(name, [group.separator, *group.other_separators])
    found = f"{name}_parts" if group.separator else f"{name}_cells"
    if group.shape == "ticks":
        steps.append(sql.step(f"{name}_written", "Each answer but no.", _answers(found)))
    else:
        era, era_steps = _era(codes, schema, attribute, found)
        written = _written(group, found, era)
        steps += [*era_steps, sql.step(f"{name}_written", "Each value, with its system.", written)]
    cases = "".join(
        f"\n      WHEN {sql.literal(system)} THEN {normalise_sql(system, 'cell')}"
        for system in systems_of(codes)
    )
    spelling = f"CASE code_system{cases} ELSE cell END AS spelling"
    kept = "1 = 1" if group.shape == "ticks" else _is_code(group, missing)
    columns = ["owner", "code_system", spelling, "answer", "unreadable"]
    query = sql.select(columns, f"FROM {name}_written\n  WHERE {kept}")
    return [*steps, sql.step(f"{name}_values", "Each value as it is looked up.", query)]


def _cells(name: str, group: CodeGroup, cells: dict[str, str], source: str) -> str:
    def by_slot(texts: list[str]) -> str:
        cases = (f"\n      WHEN {slot} THEN {text}" for slot, text in enumerate(texts))
        return f"CASE slot{''.join(cases)} END"

    system = _system(group, cells[group.system_column]) if group.system_column else None
    columns = [
        "owner",
        f"{system or f'CAST({sql.literal(group.system)} AS TEXT)'} AS code_system",
        f"{by_slot([cells[name] for name in group.columns])} AS cell",
    ]
    if group.shape == "ticks":
        columns.append(f"{by_slot([*map(sql.literal, group.columns)])} AS question")
    return sql.select(columns, f"FROM {source} CROSS JOIN {name}_slots")


def _system(group: CodeGroup, cell: str) -> str:
    """Return SQL that reads a cell of the system column, as `system_meant` does."""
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


def _parts(name: str, separators: list[str]) -> list[str]:
    """Return the steps that split lists of codes. RTRIM finds a separator in every database."""
    mark, marked = sql.literal(separators[0] if len(separators[0]) == 1 else _MARK), "cell"
    for separator in (each for each in map(sql.literal, separators) if each != mark):
        marked = f"REPLACE({marked}, {separator}, {mark})"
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


def _answers(source: str) -> str:
    yes, no = (sql.is_among("LOWER(cell)", words) for words in (YES, NO))
    known = (
        f"{sql.is_among('LOWER(cell)', YES | UNANSWERED)} OR {sql.is_placeholder('LOWER(cell)')}"
    )
    columns = [
        "owner",
        "code_system",
        "question AS cell",
        f"CASE WHEN {yes} THEN {PRESENT} ELSE {UNSURE} END AS answer",
        f"CASE WHEN NOT ({known}) THEN 1 ELSE 0 END AS unreadable",
    ]
    return sql.select(columns, f"FROM {source}\n  WHERE cell IS NULL OR NOT ({no})")


def _era(codes: Codes, schema: Schema, attribute: str, source: str) -> tuple[str, list[str]]:
    """Return the name and text of a step that tells from all cells which ICD revision they are of.

    Its `era` is NULL where `predict` would stop. A first-listed code follows its set.
    """
    own, reader = codes.group.system, codes.reader
    other = code_system(own).other_era
    if not other or codes.group.system_column or any(b.rival for b in reader.codebooks.values()):
        return "", []
    names = [each.name for each in schema.attributes]
    if (whole := schema[attribute].first_of) in names:
        return f"_era{names.index(whole)}", []

    def count(system: str, distinct: str = "DISTINCT ") -> str:
        return f"COUNT({distinct}CASE WHEN {_ONLY_IN[system]} THEN cell END)"

    mostly, then = f"{count(other)}\n      > {count(own)}", sql.literal(other)
    if not reader.either_era:
        mostly += f"\n      AND {count(other)} > 1 AND {count(other, '')}\n      > {count(own, '')}"
        then = "NULL"
    name = f"_era{names.index(attribute)}"
    era = f"CAST(CASE WHEN {mostly}\n      THEN {then} ELSE {sql.literal(own)} END AS TEXT) AS era"
    purpose = f"The table is of {other} if most of its distinct codes can only be of that."
    return name, [sql.step(name, purpose, sql.select([era], f"FROM {source}"))]


def _written(group: CodeGroup, source: str, era: str) -> str:
    """Return SQL that gives each value its system, as `own_system` does."""
    declared, systems, texts = "era" if era else "code_system", [], []
    for name in group.named_systems:
        head = f"SUBSTR(cell, 1, {len(name) + 1})"
        test = f"{f'LOWER({head})' if name in BUILT_IN else head} = {sql.literal(f'{name}:')}"
        systems.append(f"\n      WHEN {test} THEN {sql.literal(name)}")
        texts.append(f"\n      WHEN {test} THEN TRIM(SUBSTR(cell, {len(name) + 2}), ' ')")

    def chosen(cases: list[str], otherwise: str) -> str:
        return (
            f"CASE WHEN cell NOT LIKE '%:%' THEN {otherwise}{''.join(cases)} ELSE {otherwise} END"
        )

    columns = [
        "owner",
        f"{chosen(systems, declared)} AS code_system",
        f"{chosen(texts, 'cell')} AS cell",
        f"{PRESENT} AS answer",
        f"CASE WHEN {declared} IS NULL THEN 1 ELSE 0 END AS unreadable",
    ]
    return sql.select(
        columns, f"FROM {source}{f' CROSS JOIN {era}' if era else ''} WHERE cell <> ''"
    )


def _is_code(group: CodeGroup, missing: tuple[str, ...]) -> str:
    blanks = [sql.is_placeholder("LOWER(cell)")]
    if missing:
        blanks.append(is_missing("cell", missing))
    if group.drops_negatives:
        blanks.append(f"(cell LIKE '-%' AND LTRIM(SUBSTR(cell, 2), {sql.literal(NUMERALS)}) = '')")
    return f"NOT ({' OR '.join(blanks)})"


def normalise_sql(system: str, column: str) -> str:
    """Return SQL that normalises a column, as `CodeSystem.normalise` does."""
    rules, text = code_system(system), f"CAST({column} AS TEXT)"
    text = f"UPPER({text})" if rules.folds_case else text
    for old, new in rules.replaced.items():
        text = f"REPLACE({text}, {sql.literal(old)}, {sql.literal(new)})"
    return f"RTRIM(LTRIM({text}, {sql.literal(rules.before)}), {sql.literal(rules.after)})"
