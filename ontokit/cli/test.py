"""`ontokit test`"""

import json
import logging
from dataclasses import asdict
from typing import Any

import click

from learner.progress import quiet
from ontokit.cli import options


@click.command("test")
@click.argument("model", metavar="DIR")
@click.argument("data")
@options.flags("long", "flexible", "system", "encoding", "accept", "weights", "strata", "psu", "by")
@click.option("--json", "as_json", is_flag=True, help="Print every figure as JSON, unmasked.")
def command(model: str, data: str, as_json: bool, **settings: Any) -> None:
    """Score a saved model on rows whose outcome is known.

    \b
    ontokit test run later_stays.csv
    """
    from ontokit.api.study import evaluate
    from ontokit.predictor.model_file import read_predictor
    from ontokit.report.text import evaluation_text
    from ontokit.storage.run_folder import small_cells_of

    small = small_cells_of(model)
    with small.in_notes():
        evaluation = evaluate(model, data, **settings)
    if as_json:
        click.echo(json.dumps(asdict(evaluation), indent=1))
        return
    with quiet(logging.ERROR):  # any warning about the model has been given
        predictor = read_predictor(model)
    click.echo(evaluation_text(predictor, evaluation, small))
