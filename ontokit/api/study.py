"""`learn`: a whole study in one call."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from learner.errors import InputError
from learner.progress import log
from learner.settings import Settings
from learner.threads import threads
from ontokit.api.parameters import documented
from ontokit.aq21 import is_project, run_project
from ontokit.dataset.graph_paths import with_graph
from ontokit.dataset.spec import (
    DataSpec,
    Ordinal,
    Table,
    Texts,
    given_options,
    listed,
)
from ontokit.events.record import Cohort, CohortRecord, read_record
from ontokit.files import PathLike, check_output, run_file
from ontokit.graphs.record import GraphTable
from ontokit.mapping import read_mapping
from ontokit.mirror import Database
from ontokit.report.text import run_text
from ontokit.statistics.small_cells import SmallCells
from ontokit.storage.run_folder import (
    MAPPING,
    check_folder,
    check_private,
    write_run,
)
from ontokit.study.plan import Plan
from ontokit.study.result import Run
from ontokit.study.run import run_study
from ontokit.tables import write_table

Rules = PathLike | Sequence[str] | None


@documented
def learn(
    data: Table | Cohort | GraphTable,
    target: Texts = None,
    *,
    output: PathLike | None = None,
    time: str | None = None,
    horizon: float | None = None,
    censored: Texts = None,
    folds: int | None = None,
    holdout: float | None = None,
    test: Table | GraphTable | None = None,
    split: str | None = None,
    by: Texts = None,
    save_held_out: PathLike | None = None,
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
    method: str | None = None,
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
) -> Run:
    """Learn rules or a score from a table, and test them on patients that they have not seen.

    Parameters
    ----------
    target : str or list of str
        ``COLUMN[=VALUE]``, or several that must all hold. ``COLUMN=*`` gives rules for every
        class. A column of over ten different numbers is predicted as a number, unless it has a
        bound, as in ``"care_days>=8"``.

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
    table, record, plan = planned(locals())
    if is_project(table):
        raise InputError(f"{data} may hold several runs. Use ontokit.learn_project for it.")
    inputs = (table, long, test, rules)
    check_output(save_held_out, *inputs, mapping, hierarchy, output)
    if save_held_out and holdout == 0 and not folds:
        raise InputError("With --holdout 0 no rows are held out, so there are none to save.")
    if output is not None:
        check_folder(output, *inputs, save_held_out)
        if plan.min_cell > 1 and save_held_out:
            check_private(save_held_out, output)
        if codes or structured or (record and record.roles.get("codes")):
            plan = replace(plan, spec=_keeping_decisions(plan.spec, run_file(output, MAPPING)))
    with SmallCells(plan.min_cell).in_notes(), threads(plan.settings.jobs):
        run, rows = run_study(table, record, plan, bool(save_held_out))
    run = _finished(run, output)
    if save_held_out and rows is not None:
        write_table(rows, save_held_out)
    return run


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
    encoding: str | None = None,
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
        runs = dict(run_project(Path(project), given, holdout, min_cell, encoding))
    for number, (name, run) in enumerate(runs.items(), start=1):
        part = name if re.fullmatch(r"\w[\w.-]*", name) else f"run {number}"
        runs[name] = _finished(run, Path(output, part) if output and len(runs) > 1 else output)
    return runs


def _finished(run: Run, output: PathLike | None) -> Run:
    run = replace(run, summary=run_text(run))
    if output is not None:
        write_run(run, output)
    return run


def planned(options: Mapping[str, Any]) -> tuple[Table, CohortRecord | None, Plan]:
    """Return a study's table, cohort record and plan. A cohort sets default target and min_cell."""
    data, targets = options["data"], listed(options["target"])
    record = None if isinstance(data, GraphTable) else read_record(data)
    if not targets and record and len(record.outcomes) == 1:
        targets = [f"{name}=yes" for name in record.outcomes]
    plan = Plan.of(targets, options)
    if plan.min_cell == 1 and record and record.min_cell:
        plan = replace(plan, min_cell=record.min_cell)
    table = data.table if isinstance(data, Cohort | GraphTable) else data
    return table, record, replace(plan, spec=with_graph(plan.spec, data))


def _keeping_decisions(spec: DataSpec, earlier: Path) -> DataSpec:
    """Read a curator's work in the output folder, unless another mapping is given."""
    if spec.mapping or not earlier.is_file():
        return spec
    if not any(entry.is_curated for entry in read_mapping(earlier).entries):
        return spec
    log.info(f"Keeping the decisions in {earlier}.")
    return replace(spec, mapping=earlier)
