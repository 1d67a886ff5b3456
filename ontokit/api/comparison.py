"""`compare`: several methods on the same splits."""

from collections.abc import Sequence
from functools import partial

from learner.settings import Settings
from ontokit.api.parameters import documented
from ontokit.api.study import Rules, planned
from ontokit.comparison.results import Comparison, published_comparison
from ontokit.comparison.run import run_comparison
from ontokit.dataset.spec import (
    Ordinal,
    Table,
    Texts,
    listed,
)
from ontokit.events.record import Cohort
from ontokit.files import PathLike
from ontokit.graphs.record import GraphTable
from ontokit.mirror import Database
from ontokit.statistics.resampling import resampling_of
from ontokit.statistics.small_cells import SmallCells
from ontokit.storage.comparison_folder import check_comparison_folder, write_comparison


@documented
def compare(
    data: Table | Cohort | GraphTable,
    target: Texts = None,
    *,
    output: PathLike | None = None,
    time: str | None = None,
    horizon: float | None = None,
    censored: Texts = None,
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
    accept: Texts = None,
    where: str | None = None,
    weights: str | None = None,
    strata: str | None = None,
    psu: str | None = None,
    rules: Rules = None,
    raises: Texts = None,
    lowers: Texts = None,
    ban: Texts = None,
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
    adjust: Texts = None,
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
        Some of "aq21", "aq21-og", "ensemble", "score", "rules", "forest", "logistic", "charlson"
        and "elixhauser". By default all that apply.
    folds : int, optional
        The folds of the cross-validation. By default 5, or 3 from 50,000 rows on.
    holdout : float, optional
        In place of folds, hold out this share of the patients.
    repeats : int, optional
        How often to split afresh. By default, less often for a larger table.
    min_cell : int
        Hide counts of fewer patients and round all others, in the result as well as in the files.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> stays = pd.DataFrame({"age": range(100), "died": ["no"] * 70 + ["yes"] * 30})
    >>> ontokit.compare(stays, "died=yes", method="aq21,logistic", repeats=1).methods
    ['aq21', 'logistic']
    """
    table, record, plan = planned(locals() | dict.fromkeys(["method", "folds", "holdout"]))
    small = SmallCells(plan.min_cell)
    resampling = partial(resampling_of, folds, holdout, repeats, plan.settings.seed)
    if output is not None:
        check_comparison_folder(output, table, long, rules)
    with small.in_notes():
        found = run_comparison(table, record, plan, listed(method), resampling, cluster)
    comparison = published_comparison(found)
    if output is not None:
        write_comparison(comparison, output)
    return comparison
