"""`learn`, `evaluate` and `compare`: a whole study in one call."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from learner.errors import InputError
from learner.progress import log
from ontokit.aq21 import is_project, run_project
from ontokit.comparison.resampling import resampling_of
from ontokit.comparison.results import Comparison
from ontokit.comparison.run import run_comparison
from ontokit.dataset.spec import DataSpec, Table, Texts, given_settings, listed, split_options
from ontokit.disclosure.comparison import masked
from ontokit.disclosure.small_cells import SmallCells
from ontokit.files import PathLike
from ontokit.mapping import read_mapping
from ontokit.predictor.model_file import read_predictor
from ontokit.report.comparison.files import write_comparison
from ontokit.report.run_folder import MAPPING, check_folder, training_hash, write_run
from ontokit.study.evaluation import Evaluation, evaluate_table
from ontokit.study.run import Run, data_hash, read_rows, run_study


def learn(
    data: Table,
    target: Texts = None,
    *,
    output: PathLike | None = None,
    holdout: float | None = None,
    test: Table | None = None,
    min_cell: int = 1,
    **options: Any,
) -> Run:
    """Learn rules from a table, test them on held-out patients, and write the run to `output`.

    `target` is COLUMN[=VALUE], or a list of those that must all hold. The `options` follow the
    flags of `ontokit learn`: `codes="dx*"`, `id="patient"`, `ontology=False`, `max_rules=10`.
    `min_cell=11` masks counts from 1 to 10 in report.html and rules.txt, not in the run returned.
    """
    if is_project(data):
        raise InputError(f"{data} may hold several runs. Use ontokit.learn_project for it.")
    spec, settings = split_options(options)
    small = SmallCells(min_cell)
    if output is not None:
        check_folder(output)
        spec = _keeping_decisions(spec, Path(output, MAPPING))
    with small.in_notes():
        run = run_study(data, listed(target), spec, settings, holdout, test)
    if output is not None:
        write_run(run, output, small)
    return run


def learn_project(
    project: PathLike,
    *,
    output: PathLike | None = None,
    holdout: float | None = None,
    min_cell: int = 1,
    **options: Any,
) -> dict[str, Run]:
    """Run an AQ21 project file, and return its runs by name.

    A single run is written to `output`; several, each to a folder in it. Settings among the
    `options`, such as `max_rules=5`, override those of the file.
    """
    spec, _ = split_options(options)
    if spec.roles() or spec.mapping or spec.hierarchy or spec.exclude or not spec.ontology:
        raise InputError("A project file declares its own attributes. Give it settings alone.")
    small = SmallCells(min_cell)
    if output is not None:
        check_folder(output)
    with small.in_notes():
        runs = dict(run_project(Path(project), given_settings(options), holdout))
    for number, (name, run) in enumerate(runs.items() if output is not None else (), start=1):
        part = name if re.fullmatch(r"\w[\w.-]*", name) else f"run {number}"
        write_run(run, Path(output or "", part if len(runs) > 1 else ""), small)
    return runs


def evaluate(
    model: PathLike, data: Table, *, long: Table | None = None, flexible: bool = False
) -> Evaluation:
    """Compare a saved model's predictions with the outcomes in `data`."""
    predictor, table = read_predictor(model), read_rows(data)
    evaluation = evaluate_table(predictor, table, long, flexible)
    return replace(evaluation, trained_on=data_hash(data, table) == training_hash(model))


def compare(
    data: Table,
    target: Texts = None,
    *,
    output: PathLike | None = None,
    method: Texts = None,
    folds: int | None = None,
    holdout: float | None = None,
    repeats: int | None = None,
    min_cell: int = SmallCells.least,
    cluster: str | None = None,
    **options: Any,
) -> Comparison:
    """Test rules, with and without the ontology, beside a forest and logistic regression.

    `target` is COLUMN[=VALUE], or a list of separate outcomes. `method` picks from "aq21",
    "aq21-og", "ensemble", "forest" and "logistic". The other `options` are those of `learn`.
    `min_cell` masks the result as well as the files in `output`.
    """
    spec, settings = split_options(options)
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
