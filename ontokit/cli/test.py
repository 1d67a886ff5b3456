"""`ontokit test`"""

import json
import logging
from typing import Any

import click

from learner.progress import quiet
from ontokit.cli import options


@click.command("test")
@click.argument("model", metavar="DIR")
@click.argument("data")
@options.flags("long", "flexible", "system", "encoding", "accept", "weights", "strata", "psu", "by")
@click.option("--json", "as_data", is_flag=True, help="Print every figure as JSON.")
def command(model: str, data: str, as_data: bool, **settings: Any) -> None:
    """Test a saved model on rows whose outcome is known.

    \b
    ontokit test run later_stays.csv
    """
    from ontokit.api.validation import evaluate
    from ontokit.disclosure.run import published_test
    from ontokit.report.text import evaluation_text
    from ontokit.statistics.metric import as_json
    from ontokit.storage.run_folder import saved_predictor

    evaluation = evaluate(model, data, **settings)
    with quiet(logging.ERROR):  # any warning about the model has been given
        predictor = saved_predictor(model)
    if as_data:
        _, figures = published_test(predictor, evaluation)
        click.echo(json.dumps(as_json(figures), indent=1))
    else:
        click.echo(evaluation_text(predictor, evaluation))
