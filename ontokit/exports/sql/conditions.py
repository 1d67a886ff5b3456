"""The steps of the exported SQL that read a table, and each condition over them."""

from learner.data.schema import CountAcross, CountUnder, Equality
from learner.rules.conditions import Among, Between, Condition, Has, HasAny, concepts_of
from learner.rules.model import Linear
from learner.rules.notation import comparison
from learner.rules.prediction import STEP_SLACK
from ontokit.dataset.parse_columns import ANY_OTHER
from ontokit.exports.sql import columns
from ontokit.exports.sql import syntax as sql
from ontokit.exports.sql.codes import PRESENT, GroupSql, group_sql
from ontokit.predictor.predictor import Predictor


class SqlReading:
    """`steps` lead up to `source`, a FROM clause with one row, `r`, for each row of the table."""

    def __init__(self, predictor: Predictor, table: str, long_table: str) -> None:
        self._model, self._encoder = predictor.model, predictor.encoder
        self._schema, groups = self._model.schema, [c.group for c in self._encoder.codes.values()]
        plain = [a for a in self._schema.attributes if not a.holds_concepts and not a.construction]
        self._numeric = [a.name for a in plain if a.kind == "numeric"]
        keys = [group.key for group in groups if group.key]
        own, long = [*(a.name for a in plain), *keys], list(keys)
        for group in groups:
            (long if group.key else own).extend(filter(None, [*group.columns, group.system_column]))
        self._cells, long_cells = _cell_names(own), _cell_names(long)
        self.identifiers = [*dict.fromkeys(filter(None, [self._encoder.id, *keys]))] or [
            *self._cells
        ]
        """What tells rows apart, since a table has no order. `r` has them as id_1, id_2..."""
        self.steps = [sql.PLACEHOLDER_STEP, *self._row_steps(table, keys)]
        if keys:
            self.steps += _long_steps(long_table, long_cells, keys[0])
        self._groups: dict[str, GroupSql] = {}
        self.source = "FROM _rows r"
        for place, (attribute, codes) in enumerate(self._encoder.codes.items(), start=1):
            joined = bool(codes.group.key)
            held = (long_cells, "_long") if joined else (self._cells, "_texts")
            made = group_sql(
                f"_codes{place}", codes, self._model, attribute, *held, self._encoder.missing
            )
            self._groups[attribute] = made
            self.steps += made.steps
            owner = "r.long_key" if joined else "r.owner"
            self.source += f"\n  LEFT JOIN {made.name} ON {made.name}.owner = {owner}"

    def _row_steps(self, table: str, keys: list[str]) -> list[str]:
        ids = [f"t.{sql.identifier(n)} AS id_{i}" for i, n in enumerate(self.identifiers, start=1)]
        first = ["ROW_NUMBER() OVER () AS owner", *ids]
        last = [f"{columns.key(self._cells[key])} AS long_key" for key in keys[:1]]
        return columns.row_steps(table, self._cells, self._encoder, first, last)

    def unreadable(self) -> list[str]:
        """Return the conditions under which `predict` would refuse a row."""
        numbers = [columns.is_unreadable(f"r.{self._cells[n]}") for n in self._numeric]
        return [*numbers, *(f"{group.name}.unreadable = 1" for group in self._groups.values())]

    def condition(self, condition: Condition) -> str:
        """Return what is true where the condition holds, and false or NULL elsewhere."""
        attribute = self._schema[condition.attribute]
        match condition:
            case Among(_, values) if isinstance(attribute.construction, Equality):
                test = sql.is_among(self._equality(attribute.construction), values)
            case Among(name, values) if ANY_OTHER in values:
                others = self._has_value(name, *(v for v in attribute.domain if v not in values))
                unknown = sql.is_placeholder(f"LOWER(r.{self._cells[name]})")
                test = f"NOT ({others} OR {unknown})"
            case Among(name, values):
                test = self._has_value(name, *values)
            case Between(name, low, high):
                ends = [comparison(s, e) for s, e in ((">=", low), ("<=", high)) if e is not None]
                tests = [f"{self._number(name)} {sign} {sql.real(end)}" for sign, end in ends]
                test = " AND ".join(tests) or f"{self._number(name)} IS NOT NULL"
            case Has(name, concept, False):
                group = self._groups[name]
                test = f"{group.name}.concept_{group.concepts[concept]} IS NULL"
                if attribute.kind == "structured":
                    test += f" AND {group.name}.answer = {PRESENT}"
            case Has(name) | HasAny(name):
                group = self._groups[name]
                found = [
                    f"{group.name}.concept_{group.concepts[c]}" for c in concepts_of(condition)
                ]
                test = f"{PRESENT} IN ({', '.join(found)})"
        if attribute.construction or attribute.kind == "set":
            return test
        codes = self._encoder.codes.get(attribute.name)
        cell = self._cells[codes.group.columns[0] if codes else attribute.name]
        return f"({test} OR r.{cell} = '*')"

    def linear(self, linear: Linear) -> str:
        value = self._number(linear.attribute)
        low, high, centre = map(sql.real, (linear.low, linear.high, linear.centre))
        clipped = f"CASE WHEN {value} < {low} THEN {low} WHEN {value} > {high} THEN {high}"
        term = f"CAST(COALESCE({clipped} ELSE {value} END - ({centre}), 0) AS DOUBLE PRECISION)"
        return (
            sql.floor(f"{term} / {sql.real(linear.step)} + {STEP_SLACK}") if linear.step else term
        )

    def _has_value(self, name: str, *values: str) -> str:
        if self._schema[name].kind == "numeric":
            return f"{self._number(name)} IN ({', '.join(sql.real(float(v)) for v in values)})"
        domain = [value for value in self._schema[name].domain if value != ANY_OTHER]
        return columns.has_value(f"r.{self._cells[name]}", values, domain)

    def _number(self, name: str) -> str:
        match self._schema[name].construction:
            case CountUnder(attribute, concept):
                group = self._groups[attribute]
                which = group.concepts[concept] if concept else "all"
                return f"COALESCE({group.name}.count_{which}, 0)"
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


def _long_steps(table: str, cells: dict[str, str], key: str) -> list[str]:
    # Without its table, SQLite would take the name of a missing column for a string.
    texts = [f"{sql.as_text(f't.{sql.identifier(name)}')} AS {own}" for name, own in cells.items()]
    keyed = ["*", f"{columns.key(cells[key])} AS owner"]
    return [
        sql.step("_long_texts", "The long table.", sql.select(texts, f"FROM {table} t")),
        sql.step("_long", "Its keys.", sql.select(keyed, "FROM _long_texts")),
    ]
