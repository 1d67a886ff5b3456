"""`ontokit map`"""

import shlex
from typing import Any

import click

from learner.progress import log
from ontokit.cli import options


@click.command("map")
@click.argument("source", metavar="FILE")
@click.option(
    "--codes",
    metavar="COLUMNS[:SYSTEM]",
    multiple=True,
    help="Names or globs of columns that are judged together. Repeat it for another group.",
)
@click.option(
    "--system",
    default="icd9cm",
    show_default=True,
    metavar="NAME",
    help="icd9cm, icd9proc, icd10cm, icd10pcs, omop, prefix, plain, exact, cui, text, "
    "text:VOCABULARY, or any loaded source.",
)
@options.together(options.long, options.key, options.system_column)
@options.together(options.missing, options.encoding, options.db)
@click.option(
    "-o",
    "--output",
    default="mapping.csv",
    show_default=True,
    metavar="FILE",
    help="The mapping. If it exists, the decisions made for this data are kept.",
)
def command(source: str, output: str, **settings: Any) -> None:
    """Map codes or names to concepts, and flag the doubtful ones.

    \b
    ontokit map icd9.csv
    ontokit map stays.csv --codes 'dx*' --codes 'pr*:icd9proc' -o mapping.csv
    """
    from ontokit.mapping import map_codes

    mapping = map_codes(source, output=output, **settings)
    click.echo(mapping, err=output.startswith("/dev/"))  # there the mapping is the output
    log.info(f"Wrote {output}.")
    if mapping.doubtful().values:
        log.info(f"To settle the doubtful values, run: ontokit review {shlex.quote(output)}")
