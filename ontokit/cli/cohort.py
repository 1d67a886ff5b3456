"""`ontokit cohort`"""

import shlex

import click

from learner.progress import log
from ontokit.cli import options


@click.command("cohort")
@click.argument("design", required=False)
@click.option(
    "--example", metavar="FOLDER", help="Write synthetic claims and a design for them, and stop."
)
@options.flags("min_cell")
@options.db
@click.option(
    "-o",
    "--output",
    default="cohort.csv",
    show_default=True,
    metavar="FILE",
    help="The cohort. Beside it goes FILE.json, which learn reads.",
)
def command(
    design: str | None, example: str | None, min_cell: int, db: str | None, output: str
) -> None:
    """Build a table of patients from dated events or an OMOP source.

    \b
    ontokit cohort --example claims
    ontokit cohort claims/design.toml -o cohort.csv
    """
    from ontokit.events.build import cohort, copy_example

    if example and not design:
        written = shlex.quote(str(copy_example(example)))
        log.info(f"Wrote synthetic claims and a design. Next, run: ontokit cohort {written}")
        return
    if example or not design:
        raise click.UsageError("Give either a DESIGN file or --example FOLDER.")
    result = cohort(design, output=output, min_cell=min_cell, db=db)
    click.echo(result)
    log.info(f"Wrote {output}.")
    record = result.record
    if record.vocabulary and record.roles["codes"]:
        load = shlex.join(["ontokit", "load", record.vocabulary])
        log.info(f"learn needs the OMOP vocabulary. If it is not loaded yet, run: {load}")
    if record.outcomes:
        target = f"{next(iter(record.outcomes))}=yes"
        log.info(f"Next, run: {shlex.join(['ontokit', 'learn', output, '--target', target])}")
