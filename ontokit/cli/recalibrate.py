"""`ontokit recalibrate`"""

import shlex
from typing import Any

import click

from learner.progress import log
from ontokit.cli import options


@click.command("recalibrate")
@click.argument("model", metavar="DIR")
@click.argument("data")
@click.option("-o", "--output", required=True, metavar="DIR", help="The folder to write.")
@options.flags("long", "system", "encoding", "accept", "weights", "strata", "psu", "by", "min_cell")
def command(model: str, data: str, output: str, **settings: Any) -> None:
    """Move a model to a new site: keep its rules, and fit its intercept and slope anew.

    \b
    ontokit recalibrate run other_hospital.csv -o moved
    """
    from ontokit.api.validation import recalibrate

    click.echo(recalibrate(model, data, output=output, **options.given(settings)), nl=False)
    log.info(f"Wrote {output}. To see the report, run: ontokit explore {shlex.quote(output)}")
