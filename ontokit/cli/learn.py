"""`ontokit learn`"""

import shlex
from inspect import signature
from typing import Any

import click
from click.core import ParameterSource

from learner.errors import InputError
from learner.progress import log
from ontokit.cli import options as shared
from ontokit.cli import study_options


@click.command("learn")
@click.argument("data")
@click.option(
    "--target",
    metavar="COLUMN[=VALUE]",
    multiple=True,
    help="What to predict, as in died=yes or 'days>=8'. "
    "Repeat it for a conjunction; COLUMN=* gives rules for every class.",
)
@click.option("-o", "--output", default="ontokit-run", show_default=True, metavar="DIR")
@click.option("--holdout", type=float, metavar="X", help="The share of patients to test on (0.2).")
@click.option("--test", metavar="FILE", help="Test on this table, and train on all of DATA.")
@click.option("--split", metavar="CONDITIONS", help="Test on these rows, as in 'YEAR>=2019'.")
@shared.by
@click.option(
    "--save-held-out", metavar="FILE", help="Write the held-out rows with their predictions."
)
@click.option(
    "--min-cell",
    default=1,
    metavar="N",
    help="Mask counts below N, and what reveals them, in the report and the text. CMS asks for 11.",
)
@study_options.columns
@study_options.vocabulary
@study_options.method
@study_options.settings
def command(data: str, output: str, min_cell: int, **options: Any) -> None:
    """Learn rules from a table of patients, and test them on held-out ones.

    DATA may also be an AQ21 project file, whose name ends in .aq21.

    \b
    ontokit learn stays.csv --target died=yes --codes 'dx*' --id patient -o run
    """
    from ontokit.api.study import learn, learn_project
    from ontokit.aq21 import is_project
    from ontokit.disclosure.small_cells import SmallCells
    from ontokit.report.text import run_text

    if not is_project(data):
        runs = {"": learn(data, output=output, min_cell=min_cell, **options)}
    elif any([options.pop("target"), options.pop("test")]):
        raise InputError(
            "A project file has its own Consequent and Testing_events. Set them there."
        )
    else:
        source = click.get_current_context().get_parameter_source
        typed = {n: value for n, value in options.items() if source(n) != ParameterSource.DEFAULT}
        if typed.keys() - signature(learn_project).parameters.keys():
            raise InputError("A project file declares its own attributes. Give it settings alone.")
        runs = learn_project(data, output=output, min_cell=min_cell, **typed)
    for name, run in runs.items():
        title = f"Run {name}\n" if len(runs) > 1 else ""
        click.echo(title + run_text(run, SmallCells(min_cell)), nl=bool(title))
    folder = shlex.quote(output) + ("/RUN" if len(runs) > 1 else "")
    log.info(f"Wrote {output}. To see the report, run: ontokit explore {folder}")
