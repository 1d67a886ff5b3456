"""`ontokit graph`"""

import shlex
from typing import Any

import click

from learner.progress import log
from ontokit.cli import options


def _names(flag: str, metavar: str, help: str) -> options.Decorator:
    return click.option(flag, metavar=metavar, multiple=True, help=help)


@click.command("graph")
@click.argument("graphs", metavar="GRAPH...", nargs=-1, required=True)
@click.option("--nodes", required=True, metavar="TABLE", help="A row for each node to describe.")
@click.option("--id", required=True, metavar="COLUMN", help="Its column that names the node.")
@click.option("--links", default=2, show_default=True, metavar="N", help="The most in a path.")
@_names("--only", "PREDICATE,...", "Follow no other predicates.")
@_names("--exclude", "NAME,...", "Predicates not to follow, and classes of the nodes not to list.")
@_names("--keep", "PATH,...", "Keep these whole, though they pass through a hub or have many ends.")
@_names("--codes", "PREDICATE:SYSTEM", "It leads to codes, as in diagnosis:icd10cm.")
@_names("--numeric", "PREDICATE,...", "Their objects are numbers.")
@_names("--nominal", "PREDICATE,...", "Their numbers are categories, or the names of nodes.")
@options.flags("encoding")
@click.option(
    "-o",
    "--output",
    default="table.csv",
    show_default=True,
    metavar="FILE",
    help="The table. Beside it goes FILE.json, which learn and predict read.",
)
def command(graphs: tuple[str, ...], output: str, **settings: Any) -> None:
    """Make a table from an RDF graph or a table of links, with columns for each path.

    \b
    ontokit graph drugs.ttl --nodes patients.csv --id patient -o table.csv
    """
    from ontokit.graphs.build import graph

    click.echo(graph(graphs, output=output, **settings))
    log.info(
        f"Wrote {output}. Next, run: ontokit learn {shlex.quote(output)} --target COLUMN=VALUE"
    )
