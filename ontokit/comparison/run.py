"""Run several methods on the same splits of several outcomes."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from multiprocessing.pool import ThreadPool

import numpy as np

from learner.data.examples import Examples
from learner.errors import InputError
from learner.progress import log, progress_bar, quiet
from learner.settings import warn_of_unused
from ontokit.cluster import cluster_map
from ontokit.comparison.peers import Peer, fit_forest, fit_logistic
from ontokit.comparison.results import Comparison, outcome_name, outcome_result
from ontokit.comparison.tasks import (
    METHODS,
    RULE_METHODS,
    Contest,
    FitRunner,
    FitTask,
    FoldResult,
    OnExamples,
    WithoutHierarchy,
)
from ontokit.dataset.build import Dataset, build_dataset
from ontokit.dataset.graph_leaks import check_graph_leaks
from ontokit.dataset.patients import check_patient_column
from ontokit.dataset.spec import Table
from ontokit.events.record import CohortRecord
from ontokit.outcomes.choice import outcome_of
from ontokit.outcomes.kind import OutcomeKind
from ontokit.statistics.resampling import Resampling
from ontokit.statistics.small_cells import SmallCells
from ontokit.study.baselines import baselines_for
from ontokit.study.columns import note_columns, read_with_record
from ontokit.study.fitting import Fitter
from ontokit.study.leaks import leaks
from ontokit.study.plan import Plan, rule_fitter
from ontokit.study.provenance import provenance_of
from ontokit.study.rarity import rare_text
from ontokit.study.rows import Sample, known_rows, select_rows, survey_columns

_NEEDS = {
    "aq21-og": "a hierarchy, and an outcome that is no number. Name --codes, without --no-ontology",
    "score": "one class to predict. Name it, as in --target COLUMN=VALUE",
    "rules": "a file of rules. Name it with --rules",
    "adjusted": "--adjust",
    "plain": "plain columns",
    **dict.fromkeys(["aq21", "logistic"], "an outcome that is no number"),
}


def run_comparison(
    data: Table,
    record: CohortRecord | None,
    plan: Plan,
    methods: Sequence[str],
    resampling_for: Callable[[int], Resampling],
    cluster: str | None,
) -> Comparison:
    """Compare the methods on each target. `resampling_for` gives the splits for so many rows."""
    named, settings = _named(methods), plan.settings
    table, spec = read_with_record(data, plan.spec, record)
    rows = select_rows(table, spec)
    check_patient_column(rows.table, spec)
    resampling = resampling_for(len(rows.table))
    provenance = replace(provenance_of(data, table, spec, settings), holdout=resampling.holdout)
    table, each = rows.table, [[target] for target in plan.targets] or [[]]
    outcomes = [
        *dict.fromkeys(outcome_of(table, one, spec, plan.follow_up, record) for one in each)
    ]
    predicted = [name for outcome in outcomes for name in outcome.columns]
    reserved = predicted + survey_columns(table, spec)
    dataset = build_dataset(table, reserved, spec, patients=rows.patients)
    note_columns(dataset, predicted)
    for outcome in outcomes if spec.graph else ():
        labels = rows.sample(dataset.examples, outcome, spec).labels
        check_graph_leaks(table, spec, labels, outcome.columns)
    plan = replace(plan, spec=spec, settings=replace(settings, jobs=1))  # threads go to whole tasks
    plain = dataset.examples
    if plan.rules:
        with quiet(logging.ERROR):
            dataset = plan.rules.build(table, reserved, spec, patients=rows.patients)
    samples = (rows.sample(dataset.examples, outcome, spec) for outcome in outcomes)
    contests = [
        _contest(plan, dataset, *pair, plain) for pair in zip(outcomes, samples, strict=True)
    ]
    del rows, table  # the learners need the memory
    methods = _chosen(named, contests)
    warn_of_unused(asdict(settings), {"aq" if name.startswith("aq") else name for name in methods})
    for contest in contests:
        _check_splits(contest, resampling)

    tasks = [
        FitTask(index, method, split)
        for index in range(len(contests))
        for split in [*range(resampling.splits), None]
        for method in methods
        if split is not None or method in RULE_METHODS
    ]
    log.info(f"Fitting {len(tasks):,} models.")
    results, runner = {}, FitRunner(contests, resampling)
    with progress_bar("Comparing", len(tasks), "fit") as bar:
        bar.smoothing = 0  # the methods take turns, so only their mean pace tells the time left
        for result, task in zip(
            _results(runner, tasks, settings.jobs, cluster), tasks, strict=True
        ):
            results[task] = result
            bar.update()

    extraction = dataset.ontology.extraction
    return Comparison(
        tuple(outcome_result(runner, i, results, dataset.ontology) for i in range(len(contests))),
        resampling,
        dataset.encoder.id,
        {name: v for name, v in asdict(settings).items() if name not in ("method", "jobs")},
        {**dataset.mapping.sources, **(extraction.sources if extraction else {})},
        provenance,
        plan.min_cell,
    )


def _named(lists: Sequence[str]) -> set[str]:
    named = {name.strip().lower() for given in lists for name in given.split(",")} - {""}
    if unknown := sorted(named - {*METHODS, "aq"}):
        raise InputError(f"There is no method {unknown[0]!r}. Choose from {', '.join(METHODS)}.")
    return named


def _contest(
    plan: Plan, dataset: Dataset, outcome: OutcomeKind, sample: Sample, plain: Examples
) -> Contest:
    """Return an outcome with every method that can predict it from this data."""
    if len(known := known_rows(sample.labels.classes)) < sample.examples.size:
        sample = sample.take(known)
    for _, warning in leaks(sample.examples, sample.labels):
        log.warning(warning)
    found = rule_fitter(plan, dataset, outcome)
    fitters: dict[str, Fitter] = {
        name: replace(found, settings=replace(found.settings, method=name), given=None)
        for name in outcome.methods
        if name != "score" or len(outcome.target.consequents) == 1
    }
    if aq := fitters.pop("aq", None):
        fitters["aq21"] = WithoutHierarchy(aq)
        if plan.spec.ontology and (plan.spec.codes or plan.spec.structured or plan.spec.graph):
            fitters["aq21-og"] = aq
    fitters["forest"] = Peer(fit_forest, plan.settings)
    if outcome.target.classes:
        fitters["logistic"] = Peer(fit_logistic, plan.settings)
    fitters |= baselines_for(sample.examples, found.settings.adjust)
    if found.given:
        # The other methods see the `plain` examples, without the groups that only the rules need.
        plain = plain.take(known)
        fitters = {name: OnExamples(fitter, plain) for name, fitter in fitters.items()}
        settings = replace(found.settings, method=found.given.method)
        fitters["rules"] = replace(found, settings=settings)
    return Contest(outcome, sample, fitters, rare_text(sample, SmallCells(plan.min_cell)))


def _chosen(named: set[str], contests: Sequence[Contest]) -> list[str]:
    """Return the methods in their usual order. `aq` is AQ21, and AQ21-OG where it can run."""
    usable = [name for name in METHODS if all(name in each.fitters for each in contests)]
    for name in sorted({"aq21" if name == "aq" else name for name in named} - {*usable}):
        needs = _NEEDS.get(name, "sets of ICD diagnoses. Name their columns with --codes")
        raise InputError(f"{name} needs {needs}.")
    if "aq21" in usable and "aq21-og" not in usable and (not named or "aq" in named):
        log.info("With no hierarchy AQ21-OG is the same as AQ21, so it is left out.")
    named = (named or {*METHODS}) | {"rules"} | ({"aq21", "aq21-og"} if "aq" in named else set())
    return [name for name in usable if name in named]


def _check_splits(contest: Contest, resampling: Resampling) -> None:
    """Stop unless every split has each class among both its training and its test rows."""
    labels = contest.sample.labels
    names = labels.target.classes or ("a known outcome",)
    for split in range(resampling.splits):
        fold = contest.fold(resampling, split)
        for rows in (fold.train, fold.test):
            counts = np.bincount(labels.classes[rows], minlength=len(names))
            if not counts.all():
                fix = "Change --holdout" if resampling.holdout else "Use fewer --folds"
                raise InputError(
                    f"For {outcome_name(labels.target)}, too few patients have "
                    f"{names[counts.argmin()]!r} for every split to train and test on some. "
                    f"{fix}, or group the rare classes."
                )


def _results(
    runner: FitRunner, tasks: Sequence[FitTask], jobs: int, cluster: str | None
) -> Iterator[FoldResult]:
    if cluster is not None:
        yield from cluster_map(cluster, runner, tasks)
        return
    with quiet(logging.ERROR):
        if jobs == 1:
            yield from map(runner, tasks)
            return
        with ThreadPool(jobs) as threads:  # after Ctrl-C, an executor would wait for its fits
            for fit in [threads.apply_async(runner, [task]) for task in tasks]:
                while not fit.ready():
                    fit.wait(0.5)  # an endless wait can miss a signal
                yield fit.get()
