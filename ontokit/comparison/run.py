"""Run several methods on the same splits of several outcomes."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from multiprocessing.pool import ThreadPool

import numpy as np

from learner.data.schema import Target
from learner.errors import InputError
from learner.progress import log, progress_bar, quiet
from learner.settings import Settings, warn_of_unused
from ontokit.cluster import cluster_map
from ontokit.comparison.results import Comparison, OutcomeResult, differences_of, method_result
from ontokit.comparison.tasks import METHODS, PEERS, FitRunner, FitTask, FoldResult
from ontokit.dataset.build import build_dataset
from ontokit.dataset.conditions import read_rules
from ontokit.dataset.ontology import Ontology
from ontokit.dataset.outcome import outcome_of
from ontokit.dataset.spec import DataSpec, Table
from ontokit.events.record import CohortRecord
from ontokit.statistics.resampling import Resampling
from ontokit.study.baselines import BASELINES, diagnoses
from ontokit.study.columns import note_columns, read_with_record
from ontokit.study.leaks import leaks
from ontokit.study.provenance import provenance_of
from ontokit.study.rows import design_columns, known_rows, select_rows
from ontokit.study.run import Rules


def run_comparison(
    data: Table,
    record: CohortRecord | None,
    targets: Sequence[str],
    methods: Sequence[str],
    spec: DataSpec,
    settings: Settings,
    resampling_for: Callable[[int], Resampling],
    rules: Rules,
    cluster: str | None,
) -> Comparison:
    """`resampling_for` gives the splits for a number of rows."""
    named = _named(methods)
    table, spec = read_with_record(data, spec, record)
    rows = select_rows(table, spec)
    resampling = resampling_for(len(rows.table))
    provenance = provenance_of(data, table, spec, settings, resampling.holdout)
    table, each = rows.table, [[target] for target in targets] or [[]]
    outcomes = list({o.target: o for o in (outcome_of(table, one, spec) for one in each)}.values())
    predicted = [name for outcome in outcomes for name in outcome.columns]
    dataset = build_dataset(
        table, predicted + design_columns(table, spec), spec, patients=rows.patients
    )
    note_columns(dataset, predicted)
    runner = FitRunner(
        dataset.examples,
        [rows.labels(outcome) for outcome in outcomes],
        resampling,
        replace(settings, jobs=1),  # the threads go to whole tasks
        [read_rules(rules, dataset, o.target, None, spec) for o in outcomes if rules is not None],
    )
    methods = _chosen(named, spec, runner)
    warn_of_unused(asdict(settings), {"aq" if name.startswith("aq") else name for name in methods})
    del rows, table  # the learners need the memory
    for index in range(len(outcomes)):
        _check_splits(runner, index)
        known, _ = runner.rows(index, None)
        for _, warning in leaks(dataset.examples.take(known), runner.outcomes[index].take(known)):
            log.warning(warning)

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
        bar.smoothing = 0  # the methods take turns, so only their mean pace tells the time left
        for result, task in zip(
            _results(runner, tasks, settings.jobs, cluster), tasks, strict=True
        ):
            results[task] = result
            bar.update()

    ontology, extraction = dataset.ontology, dataset.ontology.extraction
    return Comparison(
        tuple(_outcome_result(runner, i, methods, results, ontology) for i in range(len(outcomes))),
        resampling,
        dataset.encoder.id,
        {name: v for name, v in asdict(settings).items() if name not in ("method", "jobs")},
        {**dataset.mapping.sources, **(extraction.sources if extraction else {})},
        provenance,
    )


def _named(lists: Sequence[str]) -> set[str]:
    named = {name.strip().lower() for given in lists for name in given.split(",")} - {""}
    if unknown := sorted(named - {*METHODS, "aq"}):
        raise InputError(f"There is no method {unknown[0]!r}. Choose from {', '.join(METHODS)}.")
    return named


def _chosen(named: set[str], spec: DataSpec, runner: FitRunner) -> list[str]:
    """Return the methods in their usual order. `aq` is AQ21, and AQ21-OG where it can run."""
    lacks = {}
    if not (spec.ontology and (spec.codes or spec.structured)):
        lacks["aq21-og"] = "a hierarchy. Name --codes, and leave out --no-ontology"
    if any(len(labels.described) > 1 for labels in runner.outcomes):
        lacks["score"] = "one class to predict. Name it, as in --target COLUMN=VALUE"
    if not runner.given:
        lacks["rules"] = "a file of rules. Name it with --rules"
    if not diagnoses(runner.examples):
        lacks |= dict.fromkeys(BASELINES, "ICD diagnoses. Name their columns with --codes")
    if wanted := sorted(named & lacks.keys()):
        raise InputError(f"{wanted[0]} needs {lacks[wanted[0]]}.")
    if "aq21-og" in lacks and (not named or "aq" in named):
        log.info("With no hierarchy AQ21-OG is the same as AQ21, so it is left out.")
    named = (named or {*METHODS}) | {"rules"} | ({"aq21", "aq21-og"} if "aq" in named else set())
    return [method for method in METHODS if method in named - lacks.keys()]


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
    ontology: Ontology,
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
            ontology,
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
    (relation,) = target.consequents[0].relations or ("=",)
    return f"{column}{relation}{value}" if len(target.consequents) == 1 else column
