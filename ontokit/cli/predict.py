"""`ontokit predict`"""

from typing import Any

import click

from learner.progress import log
from ontokit.cli import options


@click.command("predict")
@click.argument("model", metavar="DIR")
@click.argument("data")
@click.option("-o", "--output", default="predictions.csv", show_default=True, metavar="FILE")
@options.together(options.long, options.flexible, options.system, options.encoding, options.cluster)
@options.flags("accept")
def command(model: str, data: str, output: str, **settings: Any) -> None:
    """Apply a saved model to new rows. It needs no database.

    \b
    ontokit predict run new_stays.csv -o predictions.csv
    """
    from ontokit.api.predict import write_predictions

    rows = write_predictions(model, data, output, **settings)
    log.info(f"Wrote {rows:,} predictions to {output}.")
