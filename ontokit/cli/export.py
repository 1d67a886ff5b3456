"""`ontokit export`"""

from typing import Any

import click

from learner.progress import log
from ontokit.cli.options import db, system


@click.command("export")
@click.argument("folder", metavar="DIR")
@click.option(
    "--format",
    type=click.Choice(
        ["sql", "sparql", "rules", "codes", "aq21", "sssom", "tables"], case_sensitive=False
    ),
    required=True,
    help="One SELECT that predicts; the nodes of a graph that meet each rule; the rules, as "
    "--rules reads them; the codes under each condition; "
    "an AQ21 project; the mapping; a manuscript's tables.",
)
@click.option("-o", "--output", metavar="FILE", help="Default: standard output.")
@click.option(
    "--table",
    default="data",
    show_default=True,
    metavar="NAME",
    help="The table that the SQL reads.",
)
@click.option(
    "--long-table",
    default="long",
    show_default=True,
    metavar="NAME",
    help="Its table of codes, if the run had --long.",
)
@click.option(
    "--dialect",
    type=click.Choice(["bigquery", "snowflake", "spark", "sqlserver"], case_sensitive=False),
    help="The warehouse that will run the SQL. Default: SQLite, PostgreSQL and DuckDB.",
)
@system
@click.option("--data", metavar="FILE", help="The rows of an AQ21 project. Default: the run's own.")
@db
def command(folder: str, format: str, output: str | None, **options: Any) -> None:
    """Write a run as SQL, SPARQL, rules, a list of codes, an AQ21 project, SSSOM or tables.

    \b
    ontokit export run --format sql --table stays -o model.sql
    """
    from ontokit.exports import export

    export(folder, format, output, **options)
    if output:
        log.info(f"Wrote {output}.")
