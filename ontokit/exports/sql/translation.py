"""The exported query in a warehouse's dialect.

SQLGlot translates the syntax. Before that, whatever relies on how SQLite, PostgreSQL and DuckDB
work is replaced. It is found by the names that the other modules give to steps and columns.
"""

import re
from functools import reduce

import sqlglot
from sqlglot import exp

from learner.errors import InputError
from ontokit.exports.sql import syntax as sql
from ontokit.exports.sql.warehouses import WAREHOUSES, Rewrite, Warehouse

Steps = dict[str, exp.Expr]


def warehouse_named(name: str) -> Warehouse:
    if name not in WAREHOUSES:
        raise InputError(f"--dialect must be one of {', '.join(WAREHOUSES)}, not {name!r}.")
    return WAREHOUSES[name]


def translated(query: str, warehouse: Warehouse) -> str:
    """Return a query of `model_sql` for this warehouse, with a line for each step."""
    result = sqlglot.parse_one(query)
    _check_names(result, warehouse)
    result.set("order", None)
    steps = {s.alias: _with_column_names(s) for s in result.args["with_"].pop().expressions}
    _spell_out_lists(steps)
    _read_columns(steps, warehouse)
    lines = [
        f"{name} AS ({(_split if name.endswith('_split') else _written)(step, warehouse)})"
        for name, step in _with_owner(steps).items()
    ]
    text = "WITH\n" + ",\n".join(lines) + f"\n{_written(result, warehouse)};\n"
    if len(text) > warehouse.most_characters:
        raise InputError(
            f"The query has {len(text):,} characters, and {warehouse.title} takes "
            f"{warehouse.most_characters:,}. Learn a smaller model with --max-rules, or use "
            "ontokit predict."
        )
    return text


def _written(node: exp.Expr, warehouse: Warehouse) -> str:
    node = rewritten(rewritten(node, warehouse.rewrite), _as_plain_text)
    strict = sqlglot.ErrorLevel.RAISE
    return node.sql(warehouse.dialect, copy=False, comments=False, unsupported_level=strict)


def _split(recursive: exp.Expr, warehouse: Warehouse) -> str:
    """Split lists of codes without recursion, which Spark 3 lacks and SQL Server ends at 100."""
    first = recursive.this
    marked = first.selects[2].unalias()
    mark = marked.find(exp.Literal, bfs=False)
    parts = marked, mark, first.args["from_"], first.args["where"]
    *cut, source, where = (_written(part.copy(), warehouse) for part in parts)
    pieces = warehouse.split.format(*cut)
    return f"SELECT owner, code_system, value AS part {source} {pieces} {where}"


def _check_names(query: exp.Expr, warehouse: Warehouse) -> None:
    for name in query.find_all(exp.Identifier):
        if barred := re.search(warehouse.barred, name.name):
            raise InputError(
                f"A query for {warehouse.title} cannot have {barred[0]!r} in the name "
                f"{name.name!r}. Rename that column, class or table, or use ontokit predict."
            )


def _with_column_names(step: exp.CTE) -> exp.Expr:
    """Return a step's query, which now names its columns. BigQuery takes no list of them."""
    names = step.alias_column_names
    for listed in step.find_all(exp.Values):  # it gives the step's last columns
        own = names[-len(listed.expressions[0].expressions) :]
        listed.args["alias"].set("columns", [*map(exp.to_identifier, own)])
    for select in step.find_all(exp.Select):
        for column, name in zip(select.selects, names, strict=False):
            if not column.is_star:
                column.replace(column.as_(name))
    query: exp.Expr = step.this.pop()
    return query


def _spell_out_lists(steps: Steps) -> None:
    """Put the values in the place of each `IN (SELECT`, which a warehouse would plan as a join."""
    lists = {
        name: [row.expressions for row in steps.pop(name).find_all(exp.Tuple)]
        for name in ("_placeholders", "_shapes")
        if name in steps
    }
    for test in [test for step in steps.values() for test in step.find_all(exp.In)]:
        if query := test.args.get("query"):
            rows = lists[query.find(exp.Table).name]
            if mark := query.find(exp.Literal):
                rows = [row for row in rows if row[0] == mark]
            test.set("query", None)
            test.set("expressions", [row[-1].copy() for row in rows])


def _read_columns(steps: Steps, warehouse: Warehouse) -> None:
    """Read the user's columns, whose types are unknown, in the warehouse's own way."""

    def own(template: str, user: exp.Expr) -> exp.Expr:
        column = next(each for each in user.find_all(exp.Column) if each.table == "t")
        return exp.Var(this=template.format(column.sql(warehouse.dialect, comments=False)))

    for column in steps["_texts"].expressions:
        if column.alias.endswith("_typed"):
            column.set("this", own(f"CASE WHEN {warehouse.is_typed} THEN 1 END", column))
        elif column.alias.endswith("_stored"):
            stored = f"CASE WHEN {warehouse.is_typed} THEN {warehouse.number} END"
            column.set("this", own(stored, column))
    for step in filter(None, map(steps.get, ["_texts", "_long_texts"])):
        for cast in [*step.find_all(exp.Cast)]:
            cast.replace(own(warehouse.text, cast))
    for branch in steps["_rows"].find_all(exp.If):
        if (stored := branch.args["true"].name).endswith("_stored"):
            digits = stored.replace("_stored", "_digits")
            branch.set("this", exp.condition(f"{digits} IS NOT NULL AND {stored} IS NOT NULL"))


def _with_owner(steps: Steps) -> Steps:
    """Return the steps, with a row's cells of codes as its `owner` in the place of its number.

    A warehouse reads a step anew for each use, and could number the rows differently each time.
    Rows with the same cells share an owner, and have the same concepts.
    """
    cells = {
        column.name
        for name, step in steps.items()
        if name.endswith("_cells") and step.args["from_"].name == "_texts"
        for column in step.find_all(exp.Column)
        if column.name.startswith("cell_")
    }
    parts = [f"COALESCE(CAST(LENGTH({c}) AS TEXT) || ':' || {c}, '-')" for c in sorted(cells)]
    owner = sql.chained(parts, " || ") or "''"
    read = steps.pop("_texts")
    read.set("expressions", [column for column in read.expressions if column.alias != "owner"])
    owned = sqlglot.parse_one(f"SELECT *, {owner} AS owner FROM _read")
    return {"_read": read, "_texts": owned, **steps}


def rewritten(root: exp.Expr, rewrite: Rewrite) -> exp.Expr:
    """Rewrite every node, from the leaves up."""
    holder = exp.Paren(this=root)
    for node in reversed([*root.walk()]):
        parent, key, index = node.parent, node.arg_key, node.index
        if (new := rewrite(node)) is not node and parent and key:
            parent.set(key, new, index)
    result: exp.Expr = holder.this.pop()
    return result


def _as_plain_text(node: exp.Expr) -> exp.Expr:
    """Cut a string in two wherever a client would take a part of it for its own."""
    if not (node.is_string or isinstance(node, exp.National)):
        return node
    parts: list[exp.Expr] = []
    for text in sql.VARIABLE.split(node.name):
        if isinstance(node, exp.National):  # T-SQL drops a \ with its newline; GO ends a batch
            for line in filter(None, re.split("([\r\n])", text)):
                char = exp.Anonymous(this="NCHAR", expressions=[exp.Literal.number(ord(line[0]))])
                parts.append(char if line in "\r\n" else exp.National(this=line))
        else:
            parts.append(exp.Literal.string(text))
    if not parts or parts == [node]:
        return node
    return exp.paren(reduce(lambda a, b: exp.DPipe(this=a, expression=b), parts), copy=False)
