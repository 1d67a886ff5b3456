"""`learn`, `evaluate` and `compare`: a whole study in one call."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from learner.errors import InputError
from learner.progress import log
from learner.settings import Settings
from ontokit.api.parameters import documented
from ontokit.aq21 import is_project, run_project
from ontokit.comparison.resampling import resampling_of
from ontokit.comparison.results import Comparison
from ontokit.comparison.run import run_comparison
from ontokit.dataset.spec import (
    DataSpec,
    Ordinal,
    Table,
    Texts,
    given_options,
    listed,
    split_options,
)
from ontokit.disclosure.comparison import masked
from ontokit.disclosure.small_cells import SmallCells
from ontokit.files import PathLike
from ontokit.mapping import read_mapping
from ontokit.mirror import Database
from ontokit.predictor.model_file import ModelSource, read_predictor
from ontokit.report.comparison.files import write_comparison
from ontokit.report.run_folder import MAPPING, check_folder, training_hash, write_run
from ontokit.study.evaluation import Evaluation, evaluate_table
from ontokit.study.run import Run, data_hash, read_rows, run_study


@documented
def learn(
    data: Table,
    target: Texts = None,
    *,
    output: PathLike | None = None,
    holdout: float | None = None,
    test: Table | None = None,
    min_cell: int = 1,
    codes: Texts = None,
    structured: Texts = None,
    nominal: Texts = None,
    ordinal: Ordinal = None,
    ignore: Texts = None,
    id: str | None = None,
    long: Table | None = None,
    key: str | None = None,
    system_column: str | None = None,
    missing: Texts = None,
    encoding: str | None = None,
    ontology: bool = True,
    mapping: PathLike | None = None,
    hierarchy: PathLike | None = None,
    sources: Sequence[str] | None = None,
    only: Texts = None,
    exclude: Texts = None,
    strict: bool = False,
    db: Database = None,
    method: str = Settings.method,
    max_rules: int | None = None,
    max_conditions: int | None = None,
    min_support: int | None = None,
    min_depth: int = Settings.min_depth,
    construct: bool = False,
    chimerge: int | None = None,
    max_attributes: int | None = None,
    w: float = Settings.w,
    mode: str = Settings.mode,
    maxstar: int = Settings.maxstar,
    maxrule: int = Settings.maxrule,
    epsilon: float = Settings.epsilon,
    ambiguity: str | None = None,
    trim: str = Settings.trim,
    min_unique: int = Settings.min_unique,
    lef: str | None = None,
    significance: float = Settings.significance,
    exceptions: bool = False,
    list_exceptions: bool = False,
    source: str = Settings.source,
    linear: bool = False,
    seed: int = Settings.seed,
    jobs: int = Settings.jobs,
) -> Run:
    """Learn rules from a table, and test them on held-out patients.

    Parameters
    ----------
    target : str or list of str
        ``COLUMN[=VALUE]``, or several that must all hold. ``COLUMN=*`` gives rules for every class.
    holdout : float, optional
        The share of the patients to test on. By default 0.2.
    test : path or DataFrame, optional
        Test on this table, and train on all of `data`.

    Returns
    -------
    Run
        The rules and their held-out figures. `min_cell` masks what is written and printed, not
        the fields of this object.

    Examples
    --------
    >>> stays = pd.DataFrame({"dx": ["428.0", "428.1", "427.31", "486"] * 50})
    >>> stays["died"] = ["yes", "yes", "no", "no"] * 50
    >>> run = ontokit.learn(stays, "died=yes", codes="dx")
    >>> run.rules
    ['[died = yes] <= [dx has Heart failure (428)]']
    >>> run.held_out.classes["yes"].auc
    1.0
    """
    spec, settings = split_options(locals())
    if is_project(data):
        raise InputError(f"{data} may hold several runs. Use ontokit.learn_project for it.")
    small = SmallCells(min_cell)
    if output is not None:
        check_folder(output)
        spec = _keeping_decisions(spec, Path(output, MAPPING))
    with small.in_notes():
        run = run_study(data, listed(target), spec, settings, holdout, test)
    return _written(run, output, small)


@documented
def learn_project(
    project: PathLike,
    *,
    output: PathLike | None = None,
    holdout: float | None = None,
    min_cell: int = 1,
    method: str | None = None,
    max_rules: int | None = None,
    max_conditions: int | None = None,
    min_support: int | None = None,
    min_depth: int | None = None,
    construct: bool | None = None,
    chimerge: int | None = None,
    max_attributes: int | None = None,
    w: float | None = None,
    mode: str | None = None,
    maxstar: int | None = None,
    maxrule: int | None = None,
    epsilon: float | None = None,
    ambiguity: str | None = None,
    trim: str | None = None,
    min_unique: int | None = None,
    lef: str | None = None,
    significance: float | None = None,
    exceptions: bool | None = None,
    list_exceptions: bool | None = None,
    source: str | None = None,
    linear: bool | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    db: Database = None,
    sources: Sequence[str] | None = None,
    strict: bool = False,
) -> dict[str, Run]:
    """Run an AQ21 project file. A setting that is given overrides the file's own.

    Parameters
    ----------
    project : path
        The file, whose name ends in ``.aq21``.
    output : path, optional
        The folder to write. Several runs each get a folder in it.
    holdout : float, optional
        The share of the events to test on. By default, the file's ``Testing_events``.
    db : path or URL, optional
        Not read, since a project file declares its own hierarchies.
    sources : list of str, optional
        Not read either.
    strict : bool
        Not read either: a value outside its domain always stops the run.

    Returns
    -------
    dict of str to Run
        The runs, by name.

    Examples
    --------
    >>> _ = Path("small.aq21").write_text('''
    ... Attributes { smoker nominal {yes, no}  outcome nominal {good, poor} }
    ... Runs { first { Consequent = [outcome=poor] Mode = TF } }
    ... Events {
    ...   yes, poor
    ...   no, good
    ... }''')
    >>> ontokit.learn_project("small.aq21")["first"].rules
    ['[outcome = poor] <= [smoker = yes]']
    """
    given, small = given_options(locals(), Settings), SmallCells(min_cell)
    if output is not None:
        check_folder(output)
    with small.in_notes():
        runs = dict(run_project(Path(project), given, holdout))
    for number, (name, run) in enumerate(runs.items(), start=1):
        part = name if re.fullmatch(r"\w[\w.-]*", name) else f"run {number}"
        runs[name] = _written(
            run, Path(output, part) if output and len(runs) > 1 else output, small
        )
    return runs


@documented
def evaluate(
    model: ModelSource, data: Table, *, long: Table | None = None, flexible: bool = False
) -> Evaluation:
    """Compare a model's predictions with the outcomes in a table.

    Parameters
    ----------
    model : path, Run or fitted estimator
        A path is the folder that `learn` wrote, or a model file.
    data : path or DataFrame
        The rows to test on, with the outcome in a column named as in training.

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
    predictor, table = read_predictor(model), read_rows(data, DataSpec())
    evaluation = evaluate_table(predictor, table, long, flexible)
    return replace(evaluation, trained_on=data_hash(data, table) == training_hash(model))


@documented
def compare(
    data: Table,
    target: Texts = None,
    *,
    output: PathLike | None = None,
    method: Texts = None,
    folds: int | None = None,
    holdout: float | None = None,
    repeats: int | None = None,
    min_cell: int = 1,
    cluster: str | None = None,
    codes: Texts = None,
    structured: Texts = None,
    nominal: Texts = None,
    ordinal: Ordinal = None,
    ignore: Texts = None,
    id: str | None = None,
    long: Table | None = None,
    key: str | None = None,
    system_column: str | None = None,
    missing: Texts = None,
    encoding: str | None = None,
    ontology: bool = True,
    mapping: PathLike | None = None,
    hierarchy: PathLike | None = None,
    sources: Sequence[str] | None = None,
    only: Texts = None,
    exclude: Texts = None,
    strict: bool = False,
    db: Database = None,
    max_rules: int | None = None,
    max_conditions: int | None = None,
    min_support: int | None = None,
    min_depth: int = Settings.min_depth,
    construct: bool = False,
    chimerge: int | None = None,
    max_attributes: int | None = None,
    w: float = Settings.w,
    mode: str = Settings.mode,
    maxstar: int = Settings.maxstar,
    maxrule: int = Settings.maxrule,
    epsilon: float = Settings.epsilon,
    ambiguity: str | None = None,
    trim: str = Settings.trim,
    min_unique: int = Settings.min_unique,
    lef: str | None = None,
    significance: float = Settings.significance,
    exceptions: bool = False,
    list_exceptions: bool = False,
    source: str = Settings.source,
    linear: bool = False,
    seed: int = Settings.seed,
    jobs: int = Settings.jobs,
) -> Comparison:
    """Test rules, with and without the ontology, beside a forest and logistic regression.

    Parameters
    ----------
    target : str or list of str
        ``COLUMN[=VALUE]``, or several separate outcomes. None is a predictor of another.
    method : str or list of str, optional
        Some of "aq21", "aq21-og", "ensemble", "forest" and "logistic". By default all.
    folds : int, optional
        The folds of the cross-validation. By default 5.
    holdout : float, optional
        In place of folds, hold out this share of the patients.
    repeats : int, optional
        How often to split afresh.
    min_cell : int
        Mask counts from 1 to `min_cell` - 1, in the result as well as in the files.
    cluster : str, optional
        The address of a Dask scheduler, whose workers then do the fits.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> stays = pd.DataFrame({"age": range(100), "died": ["no"] * 70 + ["yes"] * 30})
    >>> ontokit.compare(stays, "died=yes", method="aq21,logistic", repeats=1).methods
    ['aq21', 'logistic']
    """
    spec, settings = split_options(locals() | {"method": None})
    resampling, small = resampling_of(folds, holdout, repeats, settings.seed), SmallCells(min_cell)
    if output is not None:
        check_folder(output)
    with small.in_notes():
        found = run_comparison(
            data, listed(target), listed(method), spec, settings, resampling, cluster
        )
    comparison = masked(found, small)
    if output is not None:
        write_comparison(comparison, output)
    return comparison


def _written(run: Run, output: PathLike | None, small: SmallCells) -> Run:
    if output is not None:
        write_run(run, output, small)
    return replace(run, min_cell=small.least)


def _keeping_decisions(spec: DataSpec, earlier: Path) -> DataSpec:
    """A curator's work in the output folder is about to be overwritten, so it must be read."""
    if not earlier.is_file() or not (spec.codes or spec.structured):
        return spec
    if spec.mapping and earlier.samefile(spec.mapping):
        return spec
    if not any(entry.is_curated for entry in read_mapping(earlier).entries):
        return spec
    if spec.mapping is None:
        log.info(f"Keeping the decisions in {earlier}.")
        return replace(spec, mapping=earlier)
    earlier.with_suffix(".previous.csv").write_bytes(earlier.read_bytes())
    return spec
