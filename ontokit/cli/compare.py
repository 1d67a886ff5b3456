"""`ontokit compare`"""

from pathlib import Path
from typing import Any

import click

from learner.errors import InputError
from learner.progress import log
from learner.settings import Settings
from ontokit.cli.options import GroupedCommand, flags, given
from ontokit.options import DataOptions, FollowUpOptions, Knowledge


@click.command("compare", cls=GroupedCommand, first="target output method folds holdout repeats")
@click.argument("data")
@click.option(
    "--target",
    metavar="COLUMN[=VALUE]",
    multiple=True,
    help="An outcome. Repeat it for several; none is a predictor of another.",
)
@click.option("-o", "--output", default="ontokit-comparison", show_default=True, metavar="DIR")
@click.option(
    "--method",
    metavar="NAME,...",
    multiple=True,
    help="Some of aq21, aq21-og, ensemble, score, rules, forest, logistic, "
    "and the baselines, such as charlson and elixhauser. Default: all that apply.",
)
@click.option(
    "--folds", type=int, metavar="N", help="Folds of the cross-validation (5; from 50,000 rows, 3)."
)
@click.option("--holdout", type=float, metavar="X", help="In place of folds, hold out this share.")
@click.option(
    "--repeats", type=int, metavar="N", help="Split afresh N times (default: by the table's size)."
)
@click.option("--test", hidden=True)
@flags(FollowUpOptions, DataOptions, Knowledge, Settings, "min_cell", "cluster", but="by method")
def command(data: str, output: str, test: str | None, **settings: Any) -> None:
    """Test whether the ontology helps, beside a forest and logistic regression.

    \b
    ontokit compare stays.csv --target died=yes --target readmitted=yes --codes 'dx*' --id patient
    """
    if test:
        raise InputError("compare needs many splits. For one --test file, use ontokit learn.")
    from ontokit.api.comparison import compare
    from ontokit.report.comparison.page import PAGE
    from ontokit.report.comparison.text import comparison_text

    click.echo(comparison_text(compare(data, output=output, **given(settings))), nl=False)
    log.info(f"Wrote {output}. Open {Path(output, PAGE)} for the plots and the recurring rules.")
