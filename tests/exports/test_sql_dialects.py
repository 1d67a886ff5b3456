"""Each dialect is parsed, translated back, and run on DuckDB. benchmarks/dialects.py runs two."""

import re
from dataclasses import replace
from functools import cache, partial

import duckdb
import pytest
import sqlglot
from sqlglot import exp

import ontokit
from ontokit.exports.sql.syntax import identifier
from ontokit.exports.sql.translation import rewritten
from ontokit.exports.sql.warehouses import WAREHOUSES
from tests.exports import dialect_checks as checks
from tests.exports.test_sql import query_of
from tests.exports.test_sql_columns import CASES
from tests.stays import stays
from tests.studies import Study

dialects = pytest.mark.parametrize("dialect", WAREHOUSES)
TYPES = {"bigquery": "STRING", "spark": "string"}
SPLITS = r"(, LATERAL SPLIT_TO_TABLE|CROSS APPLY STRING_SPLIT)(\(.*?\)) AS pieces"


def is_text(node):
    if isinstance(node, exp.Case):
        return any(is_text(branch.args["true"]) for branch in node.args["ifs"])
    if isinstance(node, exp.Paren | exp.Coalesce | exp.Add):
        return any(map(is_text, node.iter_expressions()))
    return isinstance(node, exp.DPipe) or node.is_string or node.is_type("text", "nvarchar")


def for_duckdb(node, dialect):
    """Stand in for what SQLGlot does not translate back."""
    match node:
        case exp.Collate() | exp.Cast() if node.key == "collate" or node.is_type("binary"):
            return node.this
        case exp.Typeof():
            return exp.func("REPLACE", node.copy(), "'VARCHAR'", f"'{TYPES[dialect]}'")
        case exp.DataType() if node.is_type("float"):
            return exp.DataType.build("double")
        case exp.Like() if dialect == "bigquery":
            return exp.Escape(this=node.copy(), expression=exp.Literal.string("\\"))
        case exp.National():
            return exp.Literal.string(node.name)
        case exp.Add() if is_text(node):
            return exp.DPipe(this=node.left, expression=node.right)
        case exp.Convert():
            return exp.cast(node.expression, "text")
        case exp.Length() if dialect == "sqlserver":
            return exp.Length(this=exp.func("RTRIM", node.this))
        case exp.Anonymous(name="NCHAR"):
            return exp.Literal.string(chr(node.expressions[0].to_py()))
    return node


@cache
def translated_back(query, dialect):
    query = re.sub(r"FORMAT\(.*?'en-US'\)", "NULL", query)  # DuckDB's floats keep their digits
    query = re.sub(SPLITS, r"CROSS JOIN UNNEST(STRING_SPLIT\2) AS pieces(value)", query)
    (tree,) = sqlglot.parse(query, WAREHOUSES[dialect].dialect)
    return rewritten(tree, partial(for_duckdb, dialect=dialect)).sql("duckdb")


def on_duckdb(dialect, query, **tables):
    with duckdb.connect(config={"threads": 1}) as connection:
        for name, table in tables.items():
            connection.register("given", table)
            connection.execute(f"CREATE TABLE {identifier(name)} AS FROM given")
        return connection.sql(translated_back(query, dialect)).df()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """A study with lists of codes, numbers and categories. Two rows differ in id alone."""
    folder = tmp_path_factory.mktemp("small")
    rows = stays(300).assign(id=range(300)).drop(columns="patient")
    codes = rows[["dx1", "dx2", "dx3"]]
    rows = rows.drop(columns=[*codes]).assign(dx=codes.agg("|".join, axis=1))
    rules = "[dx has 486]\n[age >= 70] & [dx has 414]\n[sex = F]\n[the number of dx in 410 >= 1]"
    (folder / "rules.txt").write_text(rules)
    options = {"codes": "dx", "id": "id", "rules": folder / "rules.txt", "method": "ensemble"}
    ontokit.learn(rows, "died=yes", holdout=0, output=folder / "run", **options)
    rows.loc[1] = {**rows.loc[0], "id": 1}
    rows.loc[2, "dx"] = "|".join(["311"] * 600 + ["486"])  # beyond the limits on recursion
    return Study(folder / "run", rows, None)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return cache(lambda name: checks.awkward_study(tmp_path_factory.mktemp("text"), name))


@dialects
def test_a_dialect_agrees_with_predict(small, dialect):
    checks.assert_agrees(dialect, partial(on_duckdb, dialect), small)


def test_each_dialect_joins_a_long_table(tmp_path):
    study = checks.long_study(tmp_path)
    for dialect in WAREHOUSES:
        checks.assert_agrees(dialect, partial(on_duckdb, dialect), study)


@dialects
def test_users_text_stays_text(awkward, dialect):
    name = checks.NAMES.get(dialect, checks.NAMES["other"])
    checks.assert_agrees(dialect, partial(on_duckdb, dialect), awkward(name), name)
    query = query_of(awkward(name).folder, dialect=dialect, table=name)
    assert not re.search(r"\$[({]|\\\n|\nGO\n", query, re.IGNORECASE)


@dialects
@pytest.mark.parametrize("case", ["point", "fraction", "year first"])
def test_a_dialect_reads_numbers_and_dates(dialect, case):
    *written, expected = CASES[case]
    found = checks.numbers_read(dialect, partial(on_duckdb, dialect), written, [*expected])
    assert dict(zip(expected, found, strict=True)) == expected


@dialects
def test_nothing_is_left_that_a_warehouse_refuses_or_reads_otherwise(small, dialect):
    query = query_of(small.folder, dialect=dialect)
    for word in ("MATERIALIZED", "RECURSIVE", "ROW_NUMBER", "ORDER BY", "IN (SELECT", "1.00 AS"):
        assert word in query_of(small.folder)
        assert word not in query
    assert not re.search(r"^\w+ \(", query, re.MULTILINE)  # a list of a step's columns


def test_sql_server_gets_unicode_a_binary_collation_and_all_arguments(awkward):
    query = query_of(awkward(checks.NAMES["other"]).folder, dialect="sqlserver")
    for text in ("N'心'", "COLLATE Latin1_General_100_BIN2", "N'![x]%'"):
        assert text in query
    calls = sqlglot.parse_one("SELECT ROUND(x), SUBSTR(x, 2)")
    calls = rewritten(calls, WAREHOUSES["sqlserver"].rewrite)
    assert calls.sql("tsql") == "SELECT ROUND(x, 0), SUBSTRING(x, 2, 1073741824)"


def test_snowflake_gets_no_decimal_constant(small):
    tree = sqlglot.parse_one(query_of(small.folder, dialect="snowflake"), "snowflake")
    assert all(each.is_int for each in tree.find_all(exp.Literal) if each.is_number)


@pytest.mark.parametrize(
    ("dialect", "options", "cause"),
    [
        ("bigquery", {}, "cannot have '\"' in the name"),
        ("spark", {"table": "${x}"}, r"cannot have '\$\{' in the name"),
        ("sqlserver", {"table": "$(x)"}, r"cannot have '\$\(' in the name"),
        ("oracle", {}, "one of bigquery, snowflake, spark, sqlserver"),
    ],
)
def test_what_a_dialect_cannot_say_is_refused(awkward, tmp_path, dialect, options, cause):
    folder = awkward(checks.NAMES["other"]).folder
    with pytest.raises(ontokit.InputError, match=cause):
        ontokit.export(folder, "sql", tmp_path / "model.sql", dialect=dialect, **options)
    assert not (tmp_path / "model.sql").exists()


def test_a_query_past_the_warehouses_limit_is_refused(small, monkeypatch):
    monkeypatch.setitem(WAREHOUSES, "bigquery", replace(WAREHOUSES["bigquery"], most_characters=99))
    with pytest.raises(ontokit.InputError, match="BigQuery takes 99"):
        ontokit.export(small.folder, "sql", dialect="bigquery")


def test_the_command_offers_each_dialect_for_sql_alone(cli, small):
    assert f"[{'|'.join(WAREHOUSES)}]" in cli("export", "--help").output
    words = "export", small.folder, "--dialect", "BigQuery", "--table", "my-project.claims.stays"
    assert "FROM `my-project`.`claims`.`stays`" in cli(*words, "--format", "sql").output
    assert "for --format sql alone" in cli(*words, "--format", "rules", status=1).output
