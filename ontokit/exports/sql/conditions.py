"""The steps of the exported SQL that read a table, and each condition over them."""

from learner.data.schema import CountAcross, CountUnder, Equality
from learner.rules.conditions import Among, Between, Condition, Has
from learner.rules.model import Linear
from learner.rules.notation import number
from ontokit.exports.sql import columns
from ontokit.exports.sql import syntax as sql
from ontokit.exports.sql.codes import PRESENT, GroupSql, group_sql
from ontokit.predictor.predictor import Predictor


class SqlReading:
    """`steps` lead up to `source`, a FROM clause with one row, `r`, for each row of the table."""

    def __init__(self, predictor: Predictor, table: str, long_table: str) -> None:
        self._model, self._reading = predictor.model, predictor.encoder
        self._schema, groups = self._model.schema, [c.group for c in self._reading.codes.values()]
        plain = [a for a in self._schema.attributes if not a.holds_concepts and not a.construction]
        self._numeric = [a.name for a in plain if a.kind == "numeric"]
        keys = [group.key for group in groups if group.key]
        own, long = [*(a.name for a in plain), *keys], list(keys)
        for group in groups:
            (long if group.key else own).extend(filter(None, [*group.columns, group.system_column]))
        self._cells, long_cells = _cell_names(own), _cell_names(long)
        self.identifiers = [*dict.fromkeys(filter(None, [self._reading.id, *keys]))] or [
            *self._cells
        ]
        """What tells rows apart, since a table has no order. `r` has them as id_1, id_2..."""
        self.steps = [sql.PLACEHOLDER_STEP, *self._row_steps(table, keys)]
        if keys:
            self.steps += _long_steps(long_table, long_cells, keys[0])
        self._groups: dict[str, GroupSql] = {}
        self.source = "FROM _rows r"
        for place, (attribute, codes) in enumerate(self._reading.codes.items(), start=1):
            joined = bool(codes.group.key)
            held = (long_cells, "_long") if joined else (self._cells, "_texts")
            made = group_sql(f"_codes{place}", codes, self._model, attribute, *held)
            self._groups[attribute] = made
            self.steps += made.steps
            owner = "r.long_key" if joined else "r.owner"
            self.source += f"\n  LEFT JOIN {made.name} ON {made.name}.owner = {owner}"

    def _row_steps(self, table: str, keys: list[str]) -> list[str]:
        texts, digits, numbers = ["ROW_NUMBER() OVER () AS owner"], ["*"], ["*"]
        for place, name in enumerate(self.identifiers, start=1):
            texts.append(f"t.{sql.identifier(name)} AS id_{place}")
        texts += _texts(self._cells)
        for name in self._numeric:
            cell, decimal = self._cells[name], self._reading.decimals.get(name, ".")
            texts.append(f"{columns.stored_number(f't.{sql.identifier(name)}')} AS {cell}_stored")
            digits.append(f"{columns.digits(cell, decimal, '_texts')} AS {cell}_digits")
            value = columns.number(f"{cell}_digits", cell, f"{cell}_stored")
            numbers.append(f"{value} AS {cell}_number")
        if keys:
            numbers.append(f"{columns.key(self._cells[keys[0]])} AS long_key")
        return [
            sql.step("_texts", "The cells as text.", sql.select(texts, f"FROM {table} t")),
            sql.step("_digits", "Numbers in plain digits.", sql.select(digits, "FROM _texts")),
            sql.step("_rows", "Numbers as numbers.", sql.select(numbers, "FROM _digits")),
        ]

    def unreadable(self) -> list[str]:
        """Return the conditions under which `predict` would refuse a row."""
        numbers = [columns.is_no_number(f"r.{self._cells[n]}_digits") for n in self._numeric]
        return [*numbers, *(f"{group.name}.unreadable = 1" for group in self._groups.values())]

    def condition(self, condition: Condition) -> str:
        """Return what is true where the condition holds, and false or NULL elsewhere."""
        attribute = self._schema[condition.attribute]
        match condition:
            case Among(_, values) if isinstance(attribute.construction, Equality):
                test = sql.is_among(self._equality(attribute.construction), values)
            case Among(name, values):
                test = self._has_value(name, *values)
            case Between(name, low, high):
                ends = [(">=", low), ("<=", high)]
                tests = [f"{self._number(name)} {s} {number(e)}" for s, e in ends if e is not None]
                test = " AND ".join(tests) or f"{self._number(name)} IS NOT NULL"
            case Has(name, concept, present):
                group = self._groups[name]
                found = f"{group.name}.concept_{group.concepts[concept]}"
                test = f"{found} = {PRESENT}" if present else f"{found} IS NULL"
                if not present and attribute.kind == "structured":
                    test += f" AND {group.name}.answer = {PRESENT}"
        if attribute.construction or attribute.kind == "set":
            return test
        codes = self._reading.codes.get(attribute.name)
        cell = self._cells[codes.group.columns[0] if codes else attribute.name]
        return f"({test} OR r.{cell} = '*')"

    def linear(self, linear: Linear) -> str:
        value, low, high = self._number(linear.attribute), number(linear.low), number(linear.high)
        clipped = f"CASE WHEN {value} < {low} THEN {low} WHEN {value} > {high} THEN {high}"
        return f"COALESCE({clipped} ELSE {value} END - ({number(linear.centre)}), 0)"

    def _has_value(self, name: str, *values: str) -> str:
        if self._schema[name].kind == "numeric":
            return f"{self._number(name)} IN ({', '.join(number(float(v)) for v in values)})"
        return columns.has_value(f"r.{self._cells[name]}", values, self._schema[name].domain)

    def _number(self, name: str) -> str:
        match self._schema[name].construction:
            case CountUnder(attribute, concept):
                group = self._groups[attribute]
                return f"COALESCE({group.name}.count_{group.concepts[concept]}, 0)"
            case CountAcross(names, value):
                hits = [f"CASE WHEN {self._has_value(n, value)} THEN 1 ELSE 0 END" for n in names]
                return f"({sql.chained(hits, ' + ')})"
        return f"r.{self._cells[name]}_number"

    def _equality(self, equality: Equality) -> str:
        left, right = self._schema[equality.left], self._schema[equality.right]
        if left.kind == "numeric":
            one, other = self._number(left.name), self._number(right.name)
            return f"CASE WHEN {one} = {other} THEN 'yes' WHEN {one} <> {other} THEN 'no' END"
        same = "".join(
            f"WHEN {self._has_value(left.name, v)} AND {self._has_value(right.name, v)} THEN 'yes' "
            for v in left.domain
            if v in right.domain
        )
        known = (self._has_value(side.name, *side.domain) for side in (left, right))
        return f"CASE {same}WHEN {' AND '.join(known)} THEN 'no' END"


def _cell_names(columns: list[str]) -> dict[str, str]:
    return {name: f"cell_{place}" for place, name in enumerate(dict.fromkeys(columns), start=1)}


def _texts(cells: dict[str, str]) -> list[str]:
    # Without its table, SQLite would take the name of a missing column for a string.
    return [f"{sql.as_text(f't.{sql.identifier(name)}')} AS {cell}" for name, cell in cells.items()]


def _long_steps(table: str, cells: dict[str, str], key: str) -> list[str]:
    keyed = ["*", f"{columns.key(cells[key])} AS owner"]
    return [
        sql.step("_long_texts", "The long table.", sql.select(_texts(cells), f"FROM {table} t")),
        sql.step("_long", "Its keys.", sql.select(keyed, "FROM _long_texts")),
    ]
