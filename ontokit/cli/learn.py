"""`ontokit learn`"""

import logging
import shlex
from inspect import signature
from typing import Any

import click

from learner.errors import InputError
from learner.progress import log
from learner.settings import Settings
from ontokit.cli.options import GroupedCommand, flags, given, verbose
from ontokit.options import DataOptions, FollowUpOptions, Knowledge, Validation


@click.command("learn", cls=GroupedCommand, first="target output codes id ignore method max_rules")
@click.argument("data")
@click.option(
    "--target",
    metavar="COLUMN[=VALUE]",
    multiple=True,
    help="What to predict: died=yes, 'days>=8', or a column of numbers such as cost. "
    "Repeat it for a conjunction; COLUMN=* gives rules for every class.",
)
@click.option(
    "-o",
    "--output",
    default="ontokit-run",
    show_default=True,
    metavar="DIR",
    help="The folder to write.",
)
@flags(FollowUpOptions, Validation, DataOptions, Knowledge, Settings, "min_cell", "save_held_out")
@verbose
def command(data: str, output: str, min_cell: int, **options: Any) -> None:
    """Learn rules or a score from a table, and test them on patients that they have not seen.

    DATA may also be an AQ21 project file, whose name ends in .aq21.

    \b
    ontokit learn stays.csv --target died=yes --codes 'dx*' --id patient -o run
    """
    from ontokit.api.study import learn, learn_project
    from ontokit.aq21 import is_project
    from ontokit.report.text import run_text

    if not is_project(data):
        runs = {"": learn(data, output=output, min_cell=min_cell, **given(options))}
    elif any([options.pop("target"), options.pop("test")]):
        raise InputError(
            "A project file has its own Consequent and Testing_events. Set them there."
        )
    else:
        typed = given(options)
        if typed.keys() - signature(learn_project).parameters.keys():
            raise InputError("A project file declares its own attributes. Give it settings alone.")
        runs = learn_project(data, output=output, min_cell=min_cell, **typed)
    for name, run in runs.items():
        title = f"Run {name}\n" if len(runs) > 1 else ""
        click.echo(title + run_text(run, log.isEnabledFor(logging.DEBUG)), nl=bool(title))
    folder = shlex.quote(output) + ("/RUN" if len(runs) > 1 else "")
    log.info(f"Wrote {output}. To see the report, run: ontokit explore {folder}")
