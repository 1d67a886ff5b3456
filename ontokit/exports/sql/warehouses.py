"""What each warehouse needs that SQLGlot does not know to write. The SQL here is its own."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

Rewrite = Callable[[exp.Expr], exp.Expr]
_BINARY = "Latin1_General_100_BIN2"


@dataclass(frozen=True)
class Warehouse:
    title: str
    dialect: str
    """SQLGlot's name for it."""
    text: str
    """A column as text that is compared letter by letter, whatever the column's collation."""
    is_typed: str
    """Whether a column holds numbers and not text."""
    number: str
    """The value of such a column, since its text may have lost digits."""
    split: str
    """The join that cuts a text at a mark, and gives each piece as `value`."""
    rewrite: Rewrite = lambda node: node
    """Returns a node of the query as this warehouse must have it."""
    barred: str = "(?!)"
    """A pattern for what it cannot have in a name."""
    most_characters: float = math.inf


def _for_bigquery(node: exp.Expr) -> exp.Expr:
    match node:
        case exp.Escape(this=exp.Like() as like):  # there is no ESCAPE, and a backslash escapes
            pattern = like.expression.find(exp.Literal)
            doubled = pattern.name.replace("\\", "\\\\")
            pattern.set(
                "this", re.sub("!(.)", lambda m: "!" if m[1] == "!" else f"\\{m[1]}", doubled)
            )
            return like
        case exp.Values():  # SQLGlot would name the columns in every row, at thrice the length
            first, *others = node.expressions
            named = map(exp.alias_, first.expressions, node.alias_column_names)
            rows = [exp.Struct(expressions=[*named])]
            rows += [r if r.expressions[1:] else exp.Struct(**r.args) for r in others]
            return exp.Unnest(expressions=[exp.Array(expressions=rows)])
    return node


def _for_snowflake(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Literal) and node.is_number and not node.is_int:
        return exp.cast(exp.Literal.string(node.name), "DOUBLE")  # else it is a rounded decimal
    return node


def _for_sqlserver(node: exp.Expr) -> exp.Expr:
    match node:
        case exp.Literal(is_string=True):  # without N, what the code page lacks becomes "?"
            return exp.National(this=node.name)
        case exp.Cast() if node.is_type("text"):
            return _binary(exp.cast(node.this, "NVARCHAR(MAX)", dialect="tsql", copy=False))
        case exp.Values():  # one row sets the collation of all
            for cell in node.expressions[0].expressions:
                if not cell.is_number:
                    cell.replace(_binary(cell.copy()))
        case exp.Escape():  # a bracket would start a class of characters
            pattern = node.this.expression.find(exp.National)
            pattern.set("this", pattern.name.replace("[", "!["))
        case exp.Length():  # LEN leaves out trailing spaces
            ended = exp.DPipe(this=node.this, expression=exp.National(this="."))
            return exp.paren(exp.Length(this=ended) - 1)
        case exp.Substring() if not node.args.get("length"):
            node.set("length", exp.Literal.number(2**30))
        case exp.Round() if not node.args.get("decimals"):
            node.set("decimals", exp.Literal.number(0))
    return node


def _binary(text: exp.Expr) -> exp.Expr:
    return exp.paren(exp.Collate(this=text, expression=exp.var(_BINARY)), copy=False)


# Such a column turns '01' into a number.
_COERCES = "CAST(COALESCE(NULLIF({0}, {0}), '01') AS VARCHAR(50)) <> '01'"

WAREHOUSES = {
    "bigquery": Warehouse(
        "BigQuery",
        "bigquery",
        text="COLLATE(CAST({0} AS STRING), '')",
        is_typed="TYPEOF({0}) <> 'STRING'",
        number="CAST({0} AS FLOAT64)",
        split="CROSS JOIN UNNEST(SPLIT({0}, {1})) AS value",
        rewrite=_for_bigquery,
        barred=r'[!"$()*,./;?@[\\\]^`{}~\r\n]',
        most_characters=1_024_000,
    ),
    "snowflake": Warehouse(
        "Snowflake",
        "snowflake",
        text="COLLATE(CAST({0} AS VARCHAR), '')",
        is_typed=_COERCES,
        number="CAST({0} AS DOUBLE)",
        split=", LATERAL SPLIT_TO_TABLE({0}, {1}) AS pieces",
        rewrite=_for_snowflake,
    ),
    "spark": Warehouse(
        "Spark",
        "spark",
        # Spark writes the float 10000000 as 1.0E7, which is no key and no missing value.
        # The way through BINARY drops a collation, in a syntax that Spark 3 has too.
        text="CASE WHEN TYPEOF({0}) IN ('float', 'double')"
        " AND CAST({0} AS STRING) RLIKE 'E([7-9]|1[0-7])$'"
        " THEN REGEXP_REPLACE(CAST(TRY_CAST(CAST({0} AS STRING) AS DECIMAL(38, 10)) AS STRING),"
        " '[.]?0+$', '')"
        " ELSE CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING) END",
        is_typed="TYPEOF({0}) NOT RLIKE '^(string|varchar|char)'",
        number="CAST(CAST({0} AS STRING) AS DOUBLE)",
        split=r"LATERAL VIEW EXPLODE(SPLIT({0}, '\\Q' || {1} || '\\E')) pieces AS value",
        barred=r"\$\{",
    ),
    "sqlserver": Warehouse(
        "SQL Server 2022 or later",
        "tsql",
        # Only style 3 keeps more than six digits of a float. Style 121 puts a date's year first.
        text="(COALESCE(CASE WHEN CONVERT(NVARCHAR(50), {0}, 3) <> CONVERT(NVARCHAR(50), {0}, 121)"
        " THEN FORMAT(TRY_CAST(CONVERT(NVARCHAR(50), {0}, 3) AS FLOAT),"
        " IIF(DATALENGTH({0}) = 4, 'G7', 'G15'), 'en-US') END,"
        f" CONVERT(NVARCHAR(MAX), {{0}}, 121)) COLLATE {_BINARY})",
        is_typed=_COERCES,
        number="CAST({0} AS FLOAT)",
        split="CROSS APPLY STRING_SPLIT({0}, {1}) AS pieces",
        rewrite=_for_sqlserver,
        barred=r"\$\(|[\r\n]",
    ),
}
