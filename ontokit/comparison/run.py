"""Run several methods on the same splits of several outcomes."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from multiprocessing.pool import ThreadPool

import numpy as np

from learner.data.hierarchy import Hierarchy
from learner.data.schema import Target
from learner.errors import InputError
from learner.progress import log, progress_bar, quiet
from learner.settings import Settings
from ontokit.cluster import cluster_map
from ontokit.comparison.resampling import Resampling
from ontokit.comparison.results import Comparison, OutcomeResult, differences_of, method_result
from ontokit.comparison.tasks import METHODS, PEERS, FitRunner, FitTask, FoldResult
from ontokit.dataset.build import build_dataset
from ontokit.dataset.outcome import outcome_of
from ontokit.dataset.spec import DataSpec, Table
from ontokit.study.evaluation import known_rows
from ontokit.study.run import provenance_of, read_rows


def run_comparison(
    data: Table,
    targets: Sequence[str],
    methods: Sequence[str],
    spec: DataSpec,
    settings: Settings,
    resampling: Resampling,
    cluster: str | None,
) -> Comparison:
    methods = _chosen(methods, spec)
    table = read_rows(data, spec)
    specs = [[target] for target in targets] or [[]]
    outcomes = list({o.target: o for o in (outcome_of(table, given) for given in specs)}.values())
    dataset = build_dataset(table, [name for o in outcomes for name in o.columns], spec)
    runner = FitRunner(
        dataset.examples,
        [outcome.labels(table, dataset.patients) for outcome in outcomes],
        resampling,
        replace(settings, jobs=1),  # the threads go to whole tasks
    )
    provenance = provenance_of(data, table, spec, settings, resampling.holdout)
    del table  # the learners need the memory
    for index in range(len(outcomes)):
        _check_splits(runner, index)

    tasks = [
        FitTask(index, method, split)
        for index in range(len(outcomes))
        for split in [*range(resampling.splits), None]
        for method in methods
        if split is not None or method not in PEERS
    ]
    log.info(f"Fitting {len(tasks):,} models.")
    results = {}
    with progress_bar("Comparing", len(tasks), "fit") as bar:
        for result, task in zip(
            _results(runner, tasks, settings.jobs, cluster), tasks, strict=True
        ):
            results[task] = result
            bar.update()

    hierarchy, extraction = dataset.ontology.hierarchy, dataset.ontology.extraction
    return Comparison(
        tuple(
            _outcome_result(runner, i, methods, results, hierarchy) for i in range(len(outcomes))
        ),
        resampling,
        dataset.encoder.id,
        {name: v for name, v in asdict(settings).items() if name not in ("method", "jobs")},
        {**dataset.mapping.sources, **(extraction.sources if extraction else {})},
        provenance,
    )


def _chosen(specs: Sequence[str], spec: DataSpec) -> list[str]:
    """Return the methods in their usual order. `aq` is AQ21, and AQ21-OG where it can run."""
    named = {name.strip().lower() for given in specs for name in given.split(",")} - {""}
    if unknown := sorted(named - {*METHODS, "aq"}):
        raise InputError(f"There is no method {unknown[0]!r}. Choose from {', '.join(METHODS)}.")
    guided = spec.ontology and bool(spec.codes or spec.structured)
    if "aq21-og" in named and not guided:
        raise InputError("aq21-og needs a hierarchy. Name --codes, and leave out --no-ontology.")
    named = named or {"aq", "ensemble", *PEERS}
    if "aq" in named:
        named |= {"aq21", "aq21-og"} if guided else {"aq21"}
        if not guided:
            log.info("With no hierarchy AQ21-OG is the same as AQ21, so it is left out.")
    return [method for method in METHODS if method in named]


def _check_splits(runner: FitRunner, outcome: int) -> None:
    """Every split needs each class on both of its sides, or its scores would mean nothing."""
    target, classes = runner.outcomes[outcome].target, runner.outcomes[outcome].classes
    known_rows(classes)
    for split in range(runner.resampling.splits):
        for rows in runner.rows(outcome, split):
            counts = np.bincount(classes[rows], minlength=len(target.classes))
            if not counts.all():
                fix = "Change --holdout" if runner.resampling.holdout else "Use fewer --folds"
                raise InputError(
                    f"For {_name(target)}, too few patients have "
                    f"{target.classes[counts.argmin()]!r} for every split to train and test on "
                    f"some. {fix}, or group the rare classes."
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


def _outcome_result(
    runner: FitRunner,
    outcome: int,
    methods: Sequence[str],
    results: dict[FitTask, FoldResult],
    hierarchy: Hierarchy,
) -> OutcomeResult:
    plan, target, classes = (
        runner.resampling,
        runner.outcomes[outcome].target,
        runner.outcomes[outcome].classes,
    )
    by_method = {
        method: method_result(
            [results[FitTask(outcome, method, split)] for split in range(plan.splits)],
            results.get(FitTask(outcome, method, None)),
            plan,
            hierarchy,
        )
        for method in methods
    }
    labels = [consequent.label for consequent in target.consequents]
    return OutcomeResult(
        _name(target),
        int((classes >= 0).sum()),
        {label: int((classes == target.classes.index(label)).sum()) for label in labels},
        by_method,
        differences_of(by_method, plan),
    )


def _name(target: Target) -> str:
    ((column, value),) = target.consequents[0].terms
    return f"{column}={value}" if len(target.consequents) == 1 else column
