"""Apply a saved model to a table, with no database."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from learner.errors import InputError
from learner.progress import progress_bar
from ontokit.cluster import cluster_map
from ontokit.dataset.spec import Table
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.files import PathLike
from ontokit.predictor.model_file import read_predictor
from ontokit.predictor.predictor import Predictor
from ontokit.tables import Part, read_chunks, read_parts, read_table, table_writer

CHUNK_ROWS = 100_000


def predict(
    model: PathLike, data: Table, *, long: Table | None = None, flexible: bool = False
) -> pd.DataFrame:
    """Return a row for each row of `data`: its id, `prediction`, `probability` and `rules`.

    `model` is the folder that `learn` wrote. For a large file, use `write_predictions`.
    """
    return pd.concat(_predictions(read_predictor(model), data, long, flexible), ignore_index=True)


def write_predictions(
    model: PathLike,
    data: Table,
    output: PathLike,
    *,
    long: Table | None = None,
    flexible: bool = False,
    cluster: str | None = None,
) -> int:
    """Stream what `predict` returns to a file, in constant memory. Return the number of rows.

    `cluster` is the address of a Dask scheduler, whose workers then score the parts of `data`.
    """
    predictor, rows = read_predictor(model), 0
    inputs = [Path(each) for each in (data, long) if not isinstance(each, pd.DataFrame | None)]
    if Path(output).resolve() in (path.resolve() for path in inputs):
        raise InputError(f"{output} is the input. Name another file to write with -o.")
    with table_writer(output) as write, progress_bar("Predicting", None, "row") as bar:
        for part in _predictions(predictor, data, long, flexible, cluster):
            write(part)
            rows += len(part)
            bar.update(len(part))
    return rows


def _predictions(
    predictor: Predictor,
    data: Table,
    long: Table | None,
    flexible: bool,
    cluster: str | None = None,
) -> Iterator[pd.DataFrame]:
    second, warnings = None if long is None else read_table(long), InputWarnings()
    if cluster is None:
        for chunk in read_chunks(data, CHUNK_ROWS):
            yield predictor.predictions(chunk, second, warnings, flexible)
    else:
        score = partial(_scored, predictor, second, flexible)
        for frames, found in cluster_map(cluster, score, read_parts(data, CHUNK_ROWS)):
            warnings.update(found)
            yield from frames
    warnings.warn()


def _scored(
    predictor: Predictor, long: pd.DataFrame | None, flexible: bool, part: Part
) -> tuple[list[pd.DataFrame], InputWarnings]:
    warnings = InputWarnings()
    return [predictor.predictions(chunk, long, warnings, flexible) for chunk in part()], warnings
