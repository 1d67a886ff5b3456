"""`compare`: several methods on the same splits, in one call."""

from typing import Any

from ontokit.files import PathLike
from ontokit.report.comparison import write_comparison
from ontokit.report.comparison_masking import masked
from ontokit.report.folder import check_folder
from ontokit.report.masking import SmallCells
from ontokit.study.comparison import run_comparison
from ontokit.study.design import Table, Texts, listed, split_options
from ontokit.study.resampling import resampling_of
from ontokit.study.standings import Comparison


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
    design, settings = split_options(options)
    resampling, small = resampling_of(folds, holdout, repeats, settings.seed), SmallCells(min_cell)
    if output is not None:
        check_folder(output)
    with small.in_notes():
        found = run_comparison(
            data, listed(target), listed(method), design, settings, resampling, cluster
        )
    comparison = masked(found, small)
    if output is not None:
        write_comparison(comparison, output)
    return comparison
