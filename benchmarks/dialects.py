"""Run the exported SQL on Spark, or on ZetaSQL for BigQuery, and compare it with `predict`.

    pip install pyspark zetasql
    python -m benchmarks.dialects spark|bigquery

Spark needs Java. ZetaSQL is Google's reference implementation of BigQuery's language, not BigQuery.
The tables are synthetic.
"""

import argparse
import os
import re
import sys
import tempfile
import traceback
from functools import partial
from pathlib import Path

import pandas as pd

from tests.exports import dialect_checks as checks
from tests.exports.test_sql_columns import CASES
from tests.studies import KINDS


def rows_of(table):
    return table.astype(object).where(table.notna(), None).to_numpy().tolist()


def spark(folder, ansi):
    from pyspark.sql import SparkSession, types

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "3g",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.sql.adaptive.enabled": False,  # on a small table, planning is all the work
        "spark.sql.codegen.wholeStage": False,
        "spark.sql.ansi.enabled": ansi,
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.warehouse.dir": str(folder),
    }
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    kinds = {"f": types.DoubleType(), "i": types.LongType()}
    text = types.StringType("UTF8_LCASE")  # the query must not take on a column's collation

    def run(query, **tables):
        for name, table in tables.items():
            fields = [types.StructField(c, kinds.get(table[c].dtype.kind, text)) for c in table]
            frame = session.createDataFrame(rows_of(table), types.StructType(fields))
            frame.createOrReplaceTempView(f"`{name.replace('`', '``')}`")
        result = session.sql(query)
        return pd.DataFrame(result.collect(), columns=result.columns)

    return run


def zetasql(query, **tables):
    from zetasql import api, types

    kinds = {"f": types.TypeKind.TYPE_DOUBLE, "i": types.TypeKind.TYPE_INT64}
    language = types.LanguageOptions.maximum_features()
    language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
    feature = types.LanguageFeature
    language.enabled_language_features += [
        feature.FEATURE_ANNOTATION_FRAMEWORK,
        feature.FEATURE_COLLATION_SUPPORT,
    ]
    catalog = api.CatalogBuilder("study")
    catalog.with_builtin_functions(types.ZetaSQLBuiltinFunctionOptions(language_options=language))
    for name, table in tables.items():
        built = api.TableBuilder(name)
        for column in table:
            built.add_column(
                column, kinds.get(table[column].dtype.kind, types.TypeKind.TYPE_STRING)
            )
        catalog.add_table(built.build())
    builder = api.PreparedQuery.builder().set_sql(query).set_catalog(catalog.build())
    builder.set_analyzer_options(types.AnalyzerOptions(language_options=language))
    builder.set_table_content({n: api.create_table_content(rows_of(t)) for n, t in tables.items()})
    with builder.prepare() as prepared:
        rows = prepared.execute().content.table_data.row
        fields = ([cell.to_proto().ListFields() for cell in row.cell] for row in rows)
        values = [[cell[0][1] if cell else None for cell in row] for row in fields]
        return pd.DataFrame(values, columns=[column.name for column in prepared.columns])


def all_checks(dialect, run, folder, rules):
    def reads(written, expected):
        found = checks.numbers_read(dialect, run, written, [*expected])
        assert dict(zip(expected, found, strict=True)) == expected, found

    agrees = partial(checks.assert_agrees, dialect, run)
    for name, (*written, expected) in CASES.items():
        yield f"numbers and dates: {name}", partial(reads, written, expected)
    name = checks.NAMES.get(dialect, checks.NAMES["other"])
    yield (
        "quotes and backslashes",
        partial(agrees, checks.awkward_study(folder / "text", name), name),
    )
    yield "floats as keys", partial(agrees, checks.long_study(folder / "keys"))
    for kind in KINDS:
        study = checks.warehouse_study(folder / kind[1], *kind, rules=rules)
        yield f"{' '.join(kind)}: text", partial(agrees, study)
        yield f"{' '.join(kind)}: typed", partial(agrees, checks.typed(study))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("dialect", choices=["spark", "bigquery"])
    parser.add_argument("--no-ansi", action="store_true", help="as Spark 3 is set by default")
    parser.add_argument("--rules", type=int, default=110, help="drawn at random, for each model")
    parser.add_argument("--only", default="", help="a regular expression for the checks' names")
    options, failed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run = spark(folder, not options.no_ansi) if options.dialect == "spark" else zetasql
        for name, check in all_checks(options.dialect, run, folder, options.rules):
            if re.search(options.only, name):
                try:
                    check()
                    print(f"{name:<48}agrees", flush=True)
                except Exception as error:
                    failed = True
                    print(
                        f"{name:<48}FAILS",
                        traceback.format_exception_only(error)[0][:900],
                        flush=True,
                    )
    sys.exit(failed)


if __name__ == "__main__":
    main()
