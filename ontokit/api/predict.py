"""Apply a saved model to a table, with no database."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from learner.progress import log, progress_bar
from learner.settings import Settings
from learner.threads import threads
from ontokit.cluster import cluster_map
from ontokit.dataset.spec import Table
from ontokit.dataset.table_encoder import InputWarnings
from ontokit.events.record import Cohort
from ontokit.files import PathLike, check_output
from ontokit.graphs.later import table_for
from ontokit.graphs.record import GraphTable
from ontokit.predictor.code_lookup import with_system
from ontokit.predictor.model_file import ModelSource, read_predictor
from ontokit.predictor.predictor import Predictor
from ontokit.predictor.where import OUTSIDE_WHERE
from ontokit.tables import Part, read_chunks, read_parts, table_writer
from ontokit.tables.checks import Accept, accepted_checks

# Each chunk reads its distinct codes again, so it is as large as memory comfortably allows.
CHUNK_ROWS, CHUNK_CELLS = 250_000, 5_000_000


def predict(
    model: ModelSource,
    data: Table | Cohort | GraphTable,
    *,
    long: Table | None = None,
    flexible: bool = False,
    system: str | None = None,
    encoding: str | None = None,
    accept: Accept = None,
) -> pd.DataFrame:
    """Apply a model to a table. For a large file, use `write_predictions`.

    Parameters
    ----------
    model : path, Run or fitted estimator
        The folder that `learn` wrote, its model.json, or what was learned.
    data : path, DataFrame, Cohort or GraphTable
        The rows to score. They need only the columns that the model uses.
    long : path or DataFrame, optional
        The table with one code a row, if the model was learned with one.
    flexible : bool, default False
        Give a row that no rule covers the rule that it comes closest to.
    system : str, optional
        The system of the table's codes, such as "icd10cm", if it is not that of training.
    encoding : str, optional
        The text encoding of the files, if it is not UTF-8, UTF-16 or Windows-1252.
    accept : str or list of str, optional
        Go on past these checks. The message that stops a run names its check.

    Returns
    -------
    DataFrame
        A row for each row of `data`: its id, `prediction`, `probability` and the numbers of
        the `rules` that it meets.

    Examples
    --------
    >>> stays = pd.DataFrame({"age": range(20, 100), "died": ["no"] * 50 + ["yes"] * 30})
    >>> run = ontokit.learn(stays, target="died=yes", holdout=0)
    >>> list(ontokit.predict(run, pd.DataFrame({"age": [35, 88]}))["prediction"])
    ['no', 'yes']
    """
    predictor = with_system(read_predictor(model), system)
    parts = _predictions(predictor, data, long, flexible, encoding, accept)
    return pd.concat(parts, ignore_index=True)


def write_predictions(
    model: ModelSource,
    data: Table | Cohort | GraphTable,
    output: PathLike,
    *,
    long: Table | None = None,
    flexible: bool = False,
    system: str | None = None,
    encoding: str | None = None,
    accept: Accept = None,
    cluster: str | None = None,
) -> int:
    """Stream what `predict` returns to a file, in constant memory.

    Parameters
    ----------
    model : path, Run or fitted estimator
        The folder that `learn` wrote, its model.json, or what was learned.
    data : path, DataFrame, Cohort or GraphTable
        The rows to score. They need only the columns that the model uses.
    output : path
        The file to write: CSV, TSV, Excel or Parquet, by its ending. Never an input or a model.
    long : path or DataFrame, optional
        The table with one code a row, if the model was learned with one.
    flexible : bool, default False
        Give a row that no rule covers the rule that it comes closest to.
    system : str, optional
        The system of the table's codes, such as "icd10cm", if it is not that of training.
    encoding : str, optional
        The text encoding of the files, if it is not UTF-8, UTF-16 or Windows-1252.
    accept : str or list of str, optional
        Go on past these checks. The message that stops a run names its check.
    cluster : str, optional
        The address of a Dask scheduler, whose workers then score the parts of `data`.

    Returns
    -------
    int
        The number of rows written.

    Examples
    --------
    >>> stays = pd.DataFrame({"age": range(20, 100), "died": ["no"] * 50 + ["yes"] * 30})
    >>> run = ontokit.learn(stays, target="died=yes", holdout=0)
    >>> ontokit.write_predictions(run, stays, "predictions.csv")
    80
    """
    check_output(output, model, data, long)
    predictor, rows = with_system(read_predictor(model), system), 0
    with (
        threads(Settings.jobs),
        table_writer(output) as write,
        progress_bar("Predicting", None, "row") as bar,
    ):
        for part in _predictions(predictor, data, long, flexible, encoding, accept, cluster):
            write(part)
            rows += len(part)
            bar.update(len(part))
    return rows


def _predictions(
    predictor: Predictor,
    data: Table | Cohort | GraphTable,
    long: Table | None,
    flexible: bool,
    encoding: str | None,
    accept: Accept,
    cluster: str | None = None,
) -> Iterator[pd.DataFrame]:
    accept = accepted_checks(accept)
    second = None if long is None else predictor.encoder.read(long, encoding)
    options, warnings = predictor.encoder.options(encoding), InputWarnings()
    rows = min(CHUNK_ROWS, CHUNK_CELLS // max(len(predictor.encoder.header), 1))
    if OUTSIDE_WHERE in accept:
        predictor = replace(predictor, where=None)
    data = table_to_apply(predictor, data)

    def frames() -> Iterator[pd.DataFrame]:
        if cluster is None:
            for chunk in read_chunks(data, rows, empty_rows=True, **options):
                yield predictor.predictions(chunk, second, warnings, flexible)
            return
        score = partial(_scored, predictor, second, flexible)
        parts = read_parts(data, rows, empty_rows=True, **options)
        for scored, found in cluster_map(cluster, score, parts):
            warnings.update(found)
            yield from scored

    outside = 0
    for frame in frames():
        outside += int(frame["prediction"].isna().sum())
        yield frame
    warnings.warn(accept)
    if predictor.where and outside:
        log.warning(
            f"The model holds only where {predictor.where.text}, so {outside:,} rows that are not "
            "known to meet that have no prediction."
        )


def _scored(
    predictor: Predictor, long: pd.DataFrame | None, flexible: bool, part: Part
) -> tuple[list[pd.DataFrame], InputWarnings]:
    warnings = InputWarnings()
    return [predictor.predictions(chunk, long, warnings, flexible) for chunk in part()], warnings


def table_to_apply(predictor: Predictor, data: Table | Cohort | GraphTable) -> Table:
    """Return the table of a cohort, or that of a graph with the columns that the model reads."""
    table = data.table if isinstance(data, Cohort) else data
    return table_for(predictor.with_where_terms().model, table)
