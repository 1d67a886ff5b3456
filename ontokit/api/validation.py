"""`evaluate` and `recalibrate`: a saved model meets the patients of another table."""

from dataclasses import replace

from ontokit.api.parameters import documented
from ontokit.api.predict import table_to_apply
from ontokit.dataset.spec import Table, Texts, split_options
from ontokit.events.record import Cohort
from ontokit.files import PathLike
from ontokit.graphs.record import GraphTable
from ontokit.predictor.code_lookup import with_system
from ontokit.predictor.model_file import ModelSource
from ontokit.report.text import run_text
from ontokit.statistics.small_cells import SmallCells
from ontokit.storage.run_folder import (
    check_folder,
    saved_model_file,
    saved_origin,
    saved_predictor,
    write_run,
)
from ontokit.study.evaluation import Evaluation
from ontokit.study.other_table import evaluate_saved
from ontokit.study.recalibration import run_recalibration
from ontokit.study.result import Run


@documented
def evaluate(
    model: ModelSource,
    data: Table | Cohort | GraphTable,
    *,
    long: Table | None = None,
    flexible: bool = False,
    system: str | None = None,
    encoding: str | None = None,
    accept: Texts = None,
    weights: str | None = None,
    strata: str | None = None,
    psu: str | None = None,
    by: Texts = None,
) -> Evaluation:
    """Compare a model's predictions with the outcomes in a table.

    Only rows that meet the run's `where` count, and none of a patient whom the model learned from.

    Parameters
    ----------
    model : path, Run or fitted estimator
        A path is the folder that `learn` wrote, or a model file.
    data : path, DataFrame, Cohort or GraphTable
        The rows to test on, with the outcome in a column named as in training.
    system : str, optional
        The system of this table's codes, if it is not that of training.
    weights : str, optional
        The column of a survey's weights. If none of `weights`, `strata` and `psu` is given, those
        of the run apply where the table has them.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> stays = pd.DataFrame({"age": range(100), "died": ["no"] * 70 + ["yes"] * 30})
    >>> run = ontokit.learn(stays[::2], "died=yes", holdout=0)
    >>> ontokit.evaluate(run, stays[1::2]).rows
    50
    """
    spec, _ = split_options(locals())
    predictor = with_system(saved_predictor(model), system)
    with SmallCells(predictor.min_cell).in_notes():
        return evaluate_saved(
            predictor, saved_origin(model), table_to_apply(predictor, data), spec, flexible
        )


@documented
def recalibrate(
    model: ModelSource,
    data: Table | Cohort | GraphTable,
    *,
    output: PathLike | None = None,
    long: Table | None = None,
    system: str | None = None,
    encoding: str | None = None,
    accept: Texts = None,
    weights: str | None = None,
    strata: str | None = None,
    psu: str | None = None,
    by: Texts = None,
    min_cell: int | None = None,
) -> Run:
    """Move a model to a new site: keep its rules, and fit its intercept and slope to a table.

    A score keeps its points. The new fit is tested by cross-validation.

    Parameters
    ----------
    model : path, Run or fitted estimator
        A path is the folder that `learn` wrote, or a model file.
    data : path, DataFrame or Cohort
        The new patients, with the outcome in a column named as in training.
    min_cell : int, optional
        As for `learn`. By default, the model's own.

    Returns
    -------
    Run

    Examples
    --------
    >>> here = pd.DataFrame({"smoker": ["yes", "no"] * 100})
    >>> here["ill"] = [row % 2 == 0 and row % 10 > 0 or row % 10 == 1 for row in range(200)]
    >>> there = here.assign(ill=[row % 10 < 3 for row in range(200)])
    >>> moved = ontokit.recalibrate(ontokit.learn(here, "ill=True", holdout=0), there)
    >>> ontokit.predict(moved, there[:2]).probability.round(1).tolist()
    [0.4, 0.2]
    """
    spec, _ = split_options(locals())
    predictor = with_system(saved_predictor(model), system)
    small = SmallCells(predictor.min_cell if min_cell is None else min_cell)
    if output is not None:
        check_folder(output, saved_model_file(model), data, long)
    predictor = replace(predictor, min_cell=small.least)
    with small.in_notes():
        run = run_recalibration(
            predictor, saved_origin(model), table_to_apply(predictor, data), spec
        )
    run = replace(run, summary=run_text(run))
    if output is not None:
        write_run(run, output)
    return run
